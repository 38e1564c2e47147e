// The waveform, with a row of recognised words and a row of phones. Only the visible part is drawn.

import { find } from "./dom.js";

/** @import { Player } from "./player.js" */
/** @import { Transcript } from "./transcript.js" */
/** @import { Timed } from "./types.js" */

const PIXELS_PER_SECOND = 240;
const WORDS_TOP = 84; // pixels
const PHONES_TOP = 120;
const HEIGHT = 150;
const MARGIN = 60;
const SAMPLE_RATE = 16000;
const LONGEST_WAVEFORM = 600; // seconds; a browser decodes a file whole, in memory

const panel = find("timeline-panel", HTMLDetailsElement);
const scroller = find("timeline", HTMLElement);
const canvas = find("waveform", HTMLCanvasElement);
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** Draws a finished transcript while its panel is open. A click plays a word or a phone. */
export class Timeline {
  /** @type {Transcript | undefined} */
  #transcript;
  /** @type {Timed[]} */
  #words = [];
  /** @type {Timed[]} */
  #phones = [];
  #samples = new Float32Array();
  #peak = 1;

  /** @param {Player} player */
  constructor(player) {
    this.player = player;
    panel.ontoggle = () => this.#read();
    scroller.onscroll = () => this.#draw();
    new ResizeObserver(() => this.#draw()).observe(scroller);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#draw());
    player.addEventListener("time", () => this.#follow());
    canvas.onclick = ({ offsetX, offsetY }) => {
      const time = (scroller.scrollLeft + offsetX) / PIXELS_PER_SECOND;
      const row = offsetY < PHONES_TOP ? this.#words : this.#phones;
      const hit = row.find(({ start, end }) => start <= time && time < end);
      if (hit) player.play(hit.start, hit.end);
    };
  }

  /** @param {Transcript | undefined} transcript */
  show(transcript) {
    panel.hidden = !transcript;
    if (transcript === this.#transcript) return;
    this.#transcript = transcript;
    this.#samples = new Float32Array();
    panel.open = false;
  }

  async #read() {
    const transcript = this.#transcript;
    if (!transcript || !panel.open) return;
    const { duration } = transcript.header;
    const words = transcript.paragraphs.flatMap(({ segment }) => segment.words);
    this.#words = words;
    this.#phones = words.flatMap((word) => word.phones);
    find("track", HTMLElement).style.width = `${duration * PIXELS_PER_SECOND}px`;
    this.#follow();

    const file = transcript.recording();
    if (!file || duration > LONGEST_WAVEFORM || this.#samples.length) return;
    const context = new OfflineAudioContext(1, 1, SAMPLE_RATE);
    const sound = await context.decodeAudioData(await file.arrayBuffer()).catch(() => undefined);
    if (!sound || transcript !== this.#transcript) return;
    this.#samples = sound.getChannelData(0);
    this.#peak = peakOf(this.#samples) || 1;
    this.#draw();
  }

  #follow() {
    if (!panel.open) return;
    const x = this.player.time * PIXELS_PER_SECOND - scroller.scrollLeft;
    if (x < 0 || x > scroller.clientWidth) scroller.scrollLeft += x - MARGIN;
    this.#draw();
  }

  #draw() {
    if (!panel.open) return;
    const width = scroller.clientWidth;
    const style = getComputedStyle(canvas);
    canvas.width = width * devicePixelRatio;
    canvas.height = HEIGHT * devicePixelRatio;
    canvas.style.width = `${width}px`;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.fillStyle = style.getPropertyValue("--accent");
    this.#drawWaveform(width);
    pen.fillStyle = style.color;
    this.#drawRow(this.#words, WORDS_TOP, 16);
    this.#drawRow(this.#phones, PHONES_TOP, 12);
    pen.fillRect(this.player.time * PIXELS_PER_SECOND - scroller.scrollLeft, 0, 2, WORDS_TOP);
  }

  /** @param {number} width */
  #drawWaveform(width) {
    const samplesPerPixel = SAMPLE_RATE / PIXELS_PER_SECOND;
    const middle = WORDS_TOP / 2;
    const left = scroller.scrollLeft;
    for (let x = 0; x < width; x++) {
      const first = (left + x) * samplesPerPixel;
      const column = this.#samples.subarray(first, first + samplesPerPixel);
      const size = (0.9 * middle * peakOf(column)) / this.#peak;
      pen.fillRect(x, middle - size, 1, 2 * size + 1);
    }
  }

  /**
   * @param {Timed[]} items
   * @param {number} top
   * @param {number} fontSize
   */
  #drawRow(items, top, fontSize) {
    const { scrollLeft, clientWidth } = scroller;
    pen.font = `${fontSize}px system-ui, sans-serif`;
    pen.textAlign = "center";
    for (const { start, end, text } of items) {
      const from = start * PIXELS_PER_SECOND - scrollLeft;
      const to = end * PIXELS_PER_SECOND - scrollLeft;
      if (to < 0 || from > clientWidth) continue;
      pen.globalAlpha = 0.2;
      pen.fillRect(Math.round(from), top, 1, HEIGHT);
      pen.fillRect(Math.round(to), top, 1, HEIGHT);
      pen.fillRect(from, top, to - from, 1);
      pen.globalAlpha = 1;
      pen.fillText(text, (from + to) / 2, top + fontSize + 7, to - from);
    }
  }
}

/** @param {Float32Array} samples */
function peakOf(samples) {
  return samples.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 0);
}
