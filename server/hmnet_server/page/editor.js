// The text of the open transcript: its speakers' names, its paragraphs, and a dictation's unfinished words.

import { find, make } from "./dom.js";
import { message } from "./language.js";
import { ParagraphRow } from "./paragraph.js";

/** @import { Player } from "./player.js" */
/** @import { Transcript } from "./transcript.js" */

const list = find("paragraphs", HTMLElement);
const names = find("speaker-names", HTMLElement);
const live = find("live", HTMLElement);
const SEEK_SLACK = 0.002; // seconds; a browser may land just before the time that it was given

/** Shows one transcript, adding rows as they arrive without disturbing those being corrected. */
export class Editor {
  /** @type {ParagraphRow[]} */
  #rows = [];
  /** @type {ParagraphRow | undefined} */
  #current;

  /**
   * @param {Transcript} transcript
   * @param {Player} player
   */
  constructor(transcript, player) {
    this.transcript = transcript;
    this.player = player;
    list.replaceChildren();
    names.replaceChildren();
  }

  draw() {
    const { transcript } = this;
    const wasAtEnd = !live.hidden && isOnScreen(live);
    const added = transcript.paragraphs.slice(this.#rows.length);
    const rows = added.map((paragraph) => new ParagraphRow(transcript, paragraph, this.player));
    this.#rows.push(...rows);
    list.append(...rows.map((row) => row.element));

    const labels = transcript.speakers;
    const newLabels = labels.slice(names.children.length);
    names.append(...newLabels.map((label) => this.#nameField(label)));
    find("speaker-panel", HTMLElement).hidden = !labels.length;
    for (const row of newLabels.length ? this.#rows : rows) row.drawSpeaker(labels);

    this.#drawPartials();
    if (wasAtEnd && !isTyping()) live.scrollIntoView({ block: "nearest" });
  }

  /** Highlight what is being said. The page scrolls along, unless the user is typing or has scrolled away. */
  follow() {
    const time = this.player.time + SEEK_SLACK;
    const row = this.#rows.filter(({ paragraph }) => paragraph.segment.start <= time).at(-1);
    const previous = this.#current;
    if (row !== previous) {
      previous?.highlight(undefined);
      const seeking = document.activeElement?.id === "position";
      const watching = this.player.playing && (!previous || isOnScreen(previous.element));
      if (seeking || (watching && !isTyping())) row?.element.scrollIntoView({ block: "nearest" });
    }
    row?.highlight(time);
    this.#current = row;
  }

  #drawPartials() {
    const { header, partials, busy } = this.transcript;
    live.hidden = !(busy && header.sampleRate);
    live.lang = header.language;
    const pieces = partials.flatMap(({ text, stable }) => [make("b", {}, stable), text.slice(stable.length)]);
    live.replaceChildren(...pieces);
  }

  /** @param {string} label */
  #nameField(label) {
    const { transcript } = this;
    const placeholder = message("speaker", { label });
    const field = make("input", { placeholder, value: transcript.header.speakerNames[label] ?? "", maxLength: 40 });
    field.setAttribute("aria-label", placeholder);
    field.oninput = () => {
      transcript.update({ speakerNames: { ...transcript.header.speakerNames, [label]: field.value } });
    };
    field.onchange = () => {
      const labels = transcript.speakers;
      for (const row of this.#rows) row.drawSpeaker(labels);
    };
    return field;
  }
}

function isTyping() {
  return document.activeElement instanceof HTMLTextAreaElement;
}

/** @param {Element} element */
function isOnScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}
