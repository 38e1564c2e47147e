// The waveform, with a row of words and a row of phones. Only the visible part is drawn, so any length will do.

const PIXELS_PER_SECOND = 240;
const [WORDS_TOP, PHONES_TOP, HEIGHT] = [124, 160, 190];

export class Timeline {
  constructor(scroller, play) {
    Object.assign(this, { scroller, canvas: scroller.querySelector("canvas"), words: [], phones: [], duration: 0 });
    scroller.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(scroller);
    this.canvas.addEventListener("click", ({ offsetX, offsetY }) => {
      const time = (scroller.scrollLeft + offsetX) / this.scale;
      const hit = (offsetY < PHONES_TOP ? this.words : this.phones).find(({ start, end }) => start <= time && time < end);
      if (hit) play(hit.start, hit.end);
    });
  }

  get scale() {
    return Math.max(PIXELS_PER_SECOND, this.scroller.clientWidth / (this.duration || 1));
  }

  // `audio` is null if the browser cannot decode the recording.
  show(audio, words, duration) {
    const samples = audio?.getChannelData(0) ?? [];
    const peak = samples.reduce((most, sample) => Math.max(most, Math.abs(sample)), 1e-4);
    Object.assign(this, { samples, peak, rate: audio?.sampleRate, words, duration, phones: words.flatMap((word) => word.phones) });
    this.reveal(words[0]?.start ?? 0);
    this.draw();
  }

  reveal(time) {
    this.canvas.parentElement.style.width = `${Math.floor(this.duration * this.scale)}px`;
    this.scroller.scrollLeft = time * this.scale - 60;
  }

  draw() {
    if (!this.duration) return;
    const { canvas, scale, scroller } = this;
    const [left, width, pen, style] = [scroller.scrollLeft, scroller.clientWidth, canvas.getContext("2d"), getComputedStyle(canvas)];
    Object.assign(canvas, { width: width * devicePixelRatio, height: HEIGHT * devicePixelRatio });
    canvas.style.width = `${width}px`;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.fillStyle = style.caretColor;
    for (let x = 0; x < width && this.samples.length; x++) {
      const column = this.samples.subarray(((left + x) / scale) * this.rate, ((left + x + 1) / scale) * this.rate);
      const size = (column.reduce((most, sample) => Math.max(most, Math.abs(sample)), 0) / this.peak) * (WORDS_TOP / 2 - 6);
      pen.fillRect(x, WORDS_TOP / 2 - size, 1, 2 * size + 1);
    }
    Object.assign(pen, { fillStyle: style.color, textAlign: "center", textBaseline: "middle" });
    for (const [items, top, lineTop, size] of [[this.words, WORDS_TOP, 0, 16], [this.phones, PHONES_TOP, PHONES_TOP, 12]]) {
      pen.font = `${size}px system-ui, sans-serif`;
      for (const { start, end, text } of items) {
        const [from, to] = [start * scale - left, end * scale - left];
        if (to < 0 || from > width) continue;
        pen.globalAlpha = 0.18;
        for (const x of [from, to]) pen.fillRect(Math.round(x), lineTop, 1, HEIGHT);
        pen.fillRect(from, top, to - from, 1);
        pen.globalAlpha = 1;
        pen.fillText(text, (from + to) / 2, top + size + 2, to - from);
      }
    }
  }
}
