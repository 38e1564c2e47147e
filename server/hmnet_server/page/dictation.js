// Live speech. Sound that no final covers yet is held, and is sent again if the connection has to be remade.

import { openStream, problemOf } from "./api.js";

/** @import { Frame, Microphone } from "./microphone.js" */
/** @import { Transcript } from "./transcript.js" */
/** @import { Segment, ServerEvent, Settings, Timed } from "./types.js" */

const RETRY_MILLISECONDS = 1500;
const STALL_MILLISECONDS = 15_000; // a network that vanishes closes no socket, but sound stops leaving
const FRAMES_PER_PIECE = 10; // of the kept recording
const PASSING_ERRORS = ["busy", "timeout"];

/** Feeds one transcript from the microphone, over as many connections as it takes. */
export class Dictation {
  /** @type {WebSocket | undefined} */
  #socket;
  #ready = false;
  #recording = true;
  #recordedSamples = 0;
  /** @type {Frame[]} From the end of the last final until now. */
  #held = [];
  #heldFrom = 0; // samples
  /** @type {Frame[]} */
  #unsaved = [];
  #streamStart = 0; // seconds of the recording that came before this connection
  #endSent = false;
  #backlog = 0; // bytes that had not left after the last frame
  #lastMoved = 0; // milliseconds

  /**
   * @param {Transcript} transcript
   * @param {Microphone} microphone
   * @param {Settings} settings
   */
  constructor(transcript, microphone, settings) {
    this.transcript = transcript;
    this.microphone = microphone;
    this.settings = settings;
  }

  get recording() {
    return this.#recording;
  }

  start() {
    this.transcript.update({ state: "listening", sampleRate: this.microphone.sampleRate });
    this.transcript.work.signal.addEventListener("abort", () => this.#close());
    this.microphone.start(
      (frame) => this.#takeFrame(frame),
      () => this.finish(),
    );
    this.#connect();
  }

  /** Stop listening. The rest of the text follows, after reconnecting if need be. */
  finish() {
    if (!this.#recording) return;
    this.#stopRecording();
    if (this.#ready) this.#sendEnd();
    const { state } = this.transcript.header;
    this.transcript.update({ state: state === "reconnecting" ? state : "finishing" });
  }

  #connect() {
    if (!this.transcript.busy) return;
    this.#streamStart = this.#heldFrom / this.microphone.sampleRate;
    this.#socket = openStream(this.settings, this.microphone.sampleRate);
    this.#socket.onmessage = (event) => this.#takeEvent(JSON.parse(event.data));
    this.#socket.onclose = () => this.#reconnect();
  }

  #disconnect() {
    if (this.#socket) {
      this.#socket.onmessage = null;
      this.#socket.onclose = null;
      this.#socket.close();
    }
    this.#ready = false;
    this.#endSent = false;
  }

  #reconnect() {
    this.#disconnect();
    this.transcript.update({ state: "reconnecting" });
    setTimeout(() => this.#connect(), RETRY_MILLISECONDS);
  }

  #close() {
    this.#stopRecording();
    this.#disconnect();
    this.transcript.partials = [];
  }

  #stopRecording() {
    if (!this.#recording) return;
    this.#recording = false;
    this.microphone.stop();
    this.#savePiece();
  }

  #sendEnd() {
    this.#socket?.send(JSON.stringify({ type: "end" }));
    this.#endSent = true;
  }

  #savePiece() {
    this.transcript.addRecording(new Blob(this.#unsaved.splice(0)));
    this.transcript.update({ duration: this.#recordedSamples / this.microphone.sampleRate });
  }

  /** @param {Frame} frame */
  #takeFrame(frame) {
    if (!this.#recording) return;
    this.#recordedSamples += frame.length;
    this.#held.push(frame);
    this.#unsaved.push(frame);
    if (this.#unsaved.length === FRAMES_PER_PIECE) this.#savePiece();
    if (!this.#ready || !this.#socket) return;

    const waiting = this.#socket.bufferedAmount;
    if (waiting === 0 || waiting < this.#backlog) this.#lastMoved = performance.now();
    this.#socket.send(frame);
    this.#backlog = this.#socket.bufferedAmount;
    if (performance.now() - this.#lastMoved > STALL_MILLISECONDS) this.#reconnect();
  }

  /** @param {ServerEvent} event */
  #takeEvent(event) {
    const { transcript } = this;
    if (event.type === "ready") {
      this.#catchUp();
    } else if (event.type === "partial") {
      transcript.partials = [...transcript.partials.filter(({ id }) => id !== event.id), event];
      transcript.announce();
    } else if (event.type === "final") {
      transcript.partials = transcript.partials.filter(({ id }) => id !== event.segment.id);
      transcript.addSegment(delayed(event.segment, this.#streamStart));
      this.#release(event.segment.end);
      transcript.announce();
    } else if (event.type === "done") {
      this.#takeDone(event.duration);
    } else if (event.type === "error" && !PASSING_ERRORS.includes(event.error.type)) {
      this.#close();
      transcript.fail(problemOf(event.error));
    }
  }

  #catchUp() {
    this.#ready = true;
    this.#lastMoved = performance.now();
    for (const frame of this.#held) this.#socket?.send(frame);
    if (!this.#recording) this.#sendEnd();
    this.transcript.partials = [];
    this.transcript.update({ state: this.#recording ? "listening" : "finishing" });
  }

  /**
   * A server that shuts down also says `done`, for as much as it had read.
   * @param {number} duration
   */
  #takeDone(duration) {
    this.#release(duration);
    if (this.#endSent && this.#held.length <= 1) {
      this.#close();
      this.transcript.update({ state: "done" });
    } else {
      this.#reconnect();
    }
  }

  /**
   * Let go of the sound that has been recognised.
   * @param {number} seconds From the start of this connection's stream.
   */
  #release(seconds) {
    const until = Math.round((this.#streamStart + seconds) * this.microphone.sampleRate);
    while (this.#held.length && this.#heldFrom < until) {
      const [frame] = this.#held;
      const count = Math.min(frame.length, until - this.#heldFrom);
      if (count < frame.length) this.#held[0] = frame.subarray(count);
      else this.#held.shift();
      this.#heldFrom += count;
    }
  }
}

/**
 * Count a segment's times from the start of the recording instead of its stream.
 * @param {Segment} segment
 * @param {number} seconds
 * @returns {Segment}
 */
function delayed(segment, seconds) {
  /** @param {Timed} item */
  const times = (item) => ({
    start: Number((item.start + seconds).toFixed(3)),
    end: Number((item.end + seconds).toFixed(3)),
  });
  const words = segment.words.map((word) => {
    const phones = word.phones.map((phone) => ({ ...phone, ...times(phone) }));
    return { ...word, ...times(word), phones };
  });
  return { ...segment, ...times(segment), words };
}
