// An audio worklet that posts the microphone's samples as 16-bit PCM, a tenth of a second at a time.

/**
 * @typedef {object} WorkletScope TypeScript's libraries do not describe it.
 * @property {number} sampleRate
 * @property {new () => { port: MessagePort }} AudioWorkletProcessor
 * @property {(name: string, processor: Function) => void} registerProcessor
 */
const scope = /** @type {WorkletScope} */ (/** @type {unknown} */ (globalThis));
const FULL_SCALE = 32767;

/** Gathers the browser's short blocks into frames. */
class Capture extends scope.AudioWorkletProcessor {
  frame = new Int16Array(Math.round(scope.sampleRate / 10));
  filled = 0;

  /** @param {Float32Array[][]} inputs (inputs, channels, samples) */
  process(inputs) {
    for (const sample of inputs[0][0] ?? []) {
      this.frame[this.filled++] = Math.max(-1, Math.min(1, sample)) * FULL_SCALE;
      if (this.filled === this.frame.length) {
        this.port.postMessage(this.frame);
        this.filled = 0;
      }
    }
    return true;
  }
}

scope.registerProcessor("capture", Capture);
