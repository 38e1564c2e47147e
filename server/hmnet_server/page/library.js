// The list of transcripts, newest first.

import { find, make, showText } from "./dom.js";
import { message } from "./language.js";
import { showProgress, statusText } from "./status.js";

/** @import { Transcript } from "./transcript.js" */

const list = find("transcripts", HTMLElement);

/** Lists transcripts with their progress, and passes on which one the user picks. */
export class Library {
  /** @type {Map<Transcript, { item: HTMLElement, draw: () => void }>} */
  #entries = new Map();
  /** @type {Transcript | undefined} */
  #open;

  /** @param {(transcript: Transcript) => void} onPick */
  constructor(onPick) {
    this.onPick = onPick;
  }

  /** Oldest first. */
  get transcripts() {
    return [...this.#entries.keys()];
  }

  get failed() {
    return this.transcripts.filter((transcript) => transcript.header.state === "failed");
  }

  /** @param {Transcript} transcript */
  add(transcript) {
    const name = make("span", { className: "name" }, transcript.header.name);
    const status = make("span", { className: "status" });
    const bar = make("progress");
    const button = make("button", { onclick: () => this.onPick(transcript) }, name, status, bar);
    const cancel = make("button", { className: "quiet" });
    cancel.onclick = () => {
      transcript.cancel();
      button.focus();
    };
    const item = make("li", {}, button, cancel);

    const draw = () => {
      item.dataset.state = transcript.header.state;
      button.setAttribute("aria-current", String(transcript === this.#open));
      showText(status, statusText(transcript));
      showProgress(bar, transcript);
      showText(cancel, transcript.busy ? message("cancel") : "");
    };
    let lastState = transcript.header.state;
    transcript.addEventListener("change", () => {
      draw();
      if (transcript.header.state === lastState) return;
      lastState = transcript.header.state;
      find("announcer", HTMLElement).textContent = `${transcript.header.name}: ${message(`state.${lastState}`)}`;
      this.#drawFrame();
    });
    this.#entries.set(transcript, { item, draw });
    list.prepend(item);
    draw();
    this.#drawFrame();
  }

  /** @param {Transcript} transcript */
  remove(transcript) {
    this.#entries.get(transcript)?.item.remove();
    this.#entries.delete(transcript);
    this.#drawFrame();
  }

  /** @param {Transcript | undefined} transcript */
  markOpen(transcript) {
    this.#open = transcript;
    for (const entry of this.#entries.values()) entry.draw();
  }

  #drawFrame() {
    find("library", HTMLElement).hidden = !this.#entries.size;
    find("retry-failed", HTMLElement).hidden = this.failed.length < 2;
  }
}
