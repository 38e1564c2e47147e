// The player of the open transcript's recording.

import { clock, find, showText } from "./dom.js";

const audio = find("audio", HTMLAudioElement);
const controls = find("player", HTMLElement);
const playButton = find("play", HTMLButtonElement);
const position = find("position", HTMLInputElement);
const speed = find("speed", HTMLSelectElement);
const KEY_STEP = 5; // seconds that an arrow key moves

/** Fires `time` as the position moves. */
export class Player extends EventTarget {
  #duration = 0;
  #stopAt = Infinity;
  #frameRequest = 0;

  constructor() {
    super();
    playButton.onclick = () => this.toggle();
    position.oninput = () => this.seek(position.valueAsNumber);
    position.onkeydown = (event) => {
      if (event.key !== "ArrowLeft" && event.key !== "ArrowRight") return;
      event.preventDefault();
      this.seek(this.time + (event.key === "ArrowLeft" ? -KEY_STEP : KEY_STEP));
    };
    speed.onchange = () => {
      audio.defaultPlaybackRate = Number(speed.value);
      audio.playbackRate = Number(speed.value);
    };
    audio.onplay = () => this.#tick();
    audio.onpause = () => this.#tick();
    audio.onerror = () => this.#showControls(false);
  }

  get time() {
    return audio.currentTime;
  }

  get playing() {
    return !audio.paused;
  }

  /** @param {number} seconds The server's figure: a browser knows none for some files. */
  set duration(seconds) {
    this.#duration = seconds;
    position.max = String(seconds);
    this.#drawPosition();
  }

  /** @param {File | undefined} file Nothing, if it was not kept. */
  load(file) {
    this.unload();
    if (file) audio.src = URL.createObjectURL(file);
    this.#showControls(Boolean(file));
  }

  unload() {
    URL.revokeObjectURL(audio.src);
    audio.removeAttribute("src");
    audio.load();
    controls.hidden = true;
    find("unplayable", HTMLElement).hidden = true;
    this.#tick();
  }

  /** @param {number} seconds */
  seek(seconds) {
    this.#stopAt = Infinity;
    audio.currentTime = Math.max(seconds, 0);
    this.#tick();
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  play(start, end = Infinity) {
    this.seek(start);
    this.#resume(end);
  }

  toggle() {
    if (this.playing) audio.pause();
    else this.#resume(Infinity);
  }

  /** @param {number} end */
  #resume(end) {
    if (controls.hidden) return;
    this.#stopAt = end;
    audio.play().catch(() => {}); // a pause overtook it, or `onerror` tells
  }

  /** @param {boolean} playable */
  #showControls(playable) {
    controls.hidden = !playable;
    find("unplayable", HTMLElement).hidden = playable;
  }

  /** `timeupdate` comes too seldom to follow words. */
  #tick() {
    cancelAnimationFrame(this.#frameRequest);
    if (this.time >= this.#stopAt) audio.pause();
    playButton.setAttribute("aria-pressed", String(this.playing));
    this.#drawPosition();
    this.dispatchEvent(new Event("time"));
    if (this.playing) this.#frameRequest = requestAnimationFrame(() => this.#tick());
  }

  #drawPosition() {
    position.valueAsNumber = this.time;
    position.setAttribute("aria-valuetext", clock(this.time));
    showText(find("time", HTMLElement), `${clock(this.time)} / ${clock(this.#duration)}`);
  }
}
