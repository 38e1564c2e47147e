// A paragraph that can be corrected. Its text is a plain text area, so typing, pasting, undoing and input methods work
// as they do anywhere. An invisible copy behind it carries the underlines and the highlight, and sets its height.

import { placeWords } from "./corrections.js";
import { clock, isComposing, make } from "./dom.js";
import { message } from "./language.js";

/** @import { Placed } from "./corrections.js" */
/** @import { Player } from "./player.js" */
/** @import { Transcript } from "./transcript.js" */
/** @import { Paragraph } from "./types.js" */

const DOUBTFUL = 0.6; // confidence below which a word is underlined
const SPEAKER_COLOURS = 6;
const NEW_SPEAKER = "new";

/** One row of the transcript: its time, its speaker and its text. */
export class ParagraphRow {
  /** @type {(Placed & { mark: HTMLElement })[]} */
  #words = [];
  #backdrop = make("div", { className: "backdrop" });
  #field = make("textarea", { rows: 1, spellcheck: false });
  #speaker = make("select", { className: "speaker" });

  /**
   * @param {Transcript} transcript
   * @param {Paragraph} paragraph
   * @param {Player} player
   */
  constructor(transcript, paragraph, player) {
    this.transcript = transcript;
    this.paragraph = paragraph;
    const { start, rejected, language = transcript.header.language } = paragraph.segment;
    const time = clock(start);
    const playButton = make("button", { className: "start", onclick: () => player.play(start) }, time);
    playButton.setAttribute("aria-label", message("playFrom", { time }));

    const field = this.#field;
    field.value = paragraph.text;
    const reason = transcript.isOtherLanguage(paragraph.segment) ? "otherSpeech" : "rejected";
    field.placeholder = rejected ? message(reason) : "";
    field.setAttribute("aria-label", message("textAt", { time }));
    field.oninput = () => {
      transcript.correct(paragraph, { text: field.value.replaceAll("\n", " ") });
      this.#drawWords();
    };
    field.onclick = () => player.seek(this.#timeAtCursor());
    field.onkeydown = (event) => {
      if (event.key !== "Enter" || isComposing(event)) return;
      event.preventDefault();
      player.play(this.#timeAtCursor());
    };
    this.#speaker.setAttribute("aria-label", message("speakerAt", { time }));
    this.#speaker.onchange = () => {
      if (this.#speaker.value === NEW_SPEAKER) transcript.giveToNewSpeaker(paragraph);
      else transcript.correct(paragraph, { speaker: this.#speaker.value });
      this.drawSpeaker(transcript.speakers);
    };

    this.#backdrop.setAttribute("aria-hidden", "true");
    const text = make("div", { className: "text", lang: language }, this.#backdrop, field);
    this.element = make("li", {}, playButton, this.#speaker, text);
    this.#drawWords();
  }

  /** @param {string[]} labels All the transcript's speakers. */
  drawSpeaker(labels) {
    const { speaker } = this.paragraph;
    const options = labels.map((value) => make("option", { value }, this.transcript.speakerName(value)));
    this.#speaker.replaceChildren(...options, make("option", { value: NEW_SPEAKER }, message("newSpeaker")));
    this.#speaker.value = speaker ?? "";
    this.#speaker.hidden = !speaker;
    this.#speaker.dataset.colour = String(this.#speaker.selectedIndex % SPEAKER_COLOURS);
  }

  /** @param {number | undefined} time Nothing, once the player has left this paragraph. */
  highlight(time) {
    this.element.classList.toggle("current", time !== undefined);
    for (const { word, mark } of this.#words) {
      mark.classList.toggle("current", time !== undefined && word.start <= time && time < word.end);
    }
  }

  #drawWords() {
    const text = this.#field.value;
    const pieces = [];
    let position = 0;
    this.#words = [];
    for (const { word, offset } of placeWords(this.paragraph)) {
      const mark = make("span", { className: word.confidence < DOUBTFUL ? "doubtful" : "" }, word.text);
      pieces.push(text.slice(position, offset), mark);
      this.#words.push({ word, offset, mark });
      position = offset + word.text.length;
    }
    this.#backdrop.replaceChildren(...pieces, `${text.slice(position)} `); // the space keeps an empty line's height
  }

  #timeAtCursor() {
    const passed = this.#words.filter(({ offset }) => offset <= this.#field.selectionStart);
    return passed.at(-1)?.word.start ?? this.paragraph.segment.start;
  }
}
