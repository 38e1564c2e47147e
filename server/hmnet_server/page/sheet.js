// The open transcript, with the toolbar that stays above it.

import { clock, find, isComposing, showText } from "./dom.js";
import { Editor } from "./editor.js";
import { copy, download } from "./exporting.js";
import { message } from "./language.js";
import { Player } from "./player.js";
import { dismissNotice, explain, reporting } from "./problems.js";
import { showProgress, statusText } from "./status.js";
import { Timeline } from "./timeline.js";

/** @import { Transcript } from "./transcript.js" */

const menu = find("downloads", HTMLDetailsElement);
const copyLabel = find("copy-label", HTMLElement);
const COPIED_MILLISECONDS = 2000;

/** Shows one transcript at a time, or the welcome if there is none. */
export class Sheet {
  #player = new Player();
  #timeline = new Timeline(this.#player);
  /** @type {Editor | undefined} */
  #editor;
  /** @type {Transcript | undefined} The one whose recording the player has. */
  #loaded;
  #onChange = () => this.#draw();

  constructor() {
    this.#player.addEventListener("time", () => this.#editor?.follow());
    find("copy", HTMLButtonElement).onclick = reporting(() => this.#copy());
    find("cancel", HTMLButtonElement).onclick = () => this.transcript?.cancel();
    for (const button of menu.querySelectorAll("button")) {
      button.onclick = reporting(() => this.#download(button.value));
    }
    document.addEventListener("click", (event) => {
      if (!event.composedPath().includes(menu)) menu.open = false;
    });
    document.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || isComposing(event)) return;
      if (menu.open) closeMenu();
      else this.#player.toggle();
    });
  }

  get transcript() {
    return this.#editor?.transcript;
  }

  /** @param {Transcript | undefined} transcript One that has been loaded. */
  show(transcript) {
    this.transcript?.removeEventListener("change", this.#onChange);
    transcript?.addEventListener("change", this.#onChange);
    if (transcript !== this.#loaded) {
      this.#player.unload();
      this.#loaded = undefined;
    }
    this.#editor = transcript && new Editor(transcript, this.#player);
    find("welcome", HTMLElement).hidden = Boolean(transcript);
    find("sheet", HTMLElement).hidden = !transcript;
    this.#draw();
  }

  #draw() {
    const { transcript } = this;
    if (!transcript) return;
    const { header, busy } = transcript;
    const hasText = transcript.paragraphs.length > 0;
    const isDictating = busy && Boolean(header.sampleRate);
    find("sheet", HTMLElement).dataset.state = header.state;
    showText(find("title", HTMLElement), header.name);
    showText(find("status", HTMLElement), statusText(transcript));
    showProgress(find("progress", HTMLProgressElement), transcript);
    find("cancel", HTMLElement).hidden = !busy || header.state === "listening";
    find("again", HTMLElement).hidden = busy;
    find("copy", HTMLElement).hidden = !hasText;
    find("hint", HTMLElement).hidden = !hasText || isDictating;
    menu.hidden = !hasText;
    find("rttm", HTMLElement).hidden = !transcript.speakers.length;

    const problem = find("problem", HTMLElement);
    problem.hidden = !header.problem;
    problem.replaceChildren(...(header.problem ? explain(header.problem) : []));
    showText(find("remark", HTMLElement), remarkOn(transcript));

    if (!isDictating && this.#loaded !== transcript) {
      this.#loaded = transcript;
      this.#player.load(transcript.recording());
    }
    this.#player.duration = header.duration;
    this.#timeline.show(hasText && !busy ? transcript : undefined);
    this.#editor?.draw();
  }

  async #copy() {
    if (!this.transcript) return;
    await copy(this.transcript);
    copyLabel.textContent = message("copied");
    setTimeout(() => (copyLabel.textContent = message("copy")), COPIED_MILLISECONDS);
  }

  /** @param {string} format */
  async #download(format) {
    closeMenu();
    dismissNotice();
    if (this.transcript) await download(this.transcript, format);
  }
}

function closeMenu() {
  menu.open = false;
  menu.querySelector("summary")?.focus();
}

/**
 * Say why a transcript may hold less than the user expects.
 * @param {Transcript} transcript
 */
function remarkOn(transcript) {
  const { header, paragraphs } = transcript;
  if (header.state === "stopped" || header.state === "reconnecting") return message(`remark.${header.state}`);
  if (header.skipped?.length) {
    const times = header.skipped.map(({ start, end }) => `${clock(start)}–${clock(end)}`);
    return message("remark.skipped", { times: times.join(", ") });
  }
  if (paragraphs.some(({ segment, text }) => !text && transcript.isOtherLanguage(segment))) {
    return message("remark.otherSpeech");
  }
  return header.state === "done" && !paragraphs.length ? message("remark.silent") : "";
}
