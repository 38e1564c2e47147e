// One recording's transcript: its state, its paragraphs and its sound, each kept as soon as it changes.

import { message } from "./language.js";
import { Problem } from "./problems.js";
import * as storage from "./storage.js";

/** @import { Header, Model, Paragraph, PartialText, Segment } from "./types.js" */

/** Fires `change` whenever there is something new to show. */
export class Transcript extends EventTarget {
  /** @type {Paragraph[]} */
  paragraphs = [];
  /** @type {PartialText[]} A dictation's open segments. */
  partials = [];
  /** @type {number | undefined} The share of the present step that is done, if that is known. */
  progress;
  /** Aborted when the user cancels the work. */
  work = new AbortController();
  /** @type {Blob[]} A file, or the pieces of a dictation. */
  #recording = [];
  /** @type {Promise<void> | undefined} */
  #loading;
  #erased = false;

  /** @param {Header} header */
  constructor(header) {
    super();
    this.header = header;
  }

  /**
   * @param {string} name
   * @param {Model | undefined} model
   */
  static create(name, model) {
    const transcript = new Transcript({
      id: crypto.getRandomValues(new Uint32Array(3)).join("-"),
      name,
      created: performance.timeOrigin + performance.now(),
      model: model?.name ?? "",
      modelVersion: model?.version ?? "",
      language: model?.language ?? "",
      duration: 0,
      state: "waiting",
      speakerNames: {},
    });
    transcript.#loading = Promise.resolve();
    transcript.update({});
    return transcript;
  }

  /** Return the kept transcripts, oldest first. Work that a reload cut short has stopped. */
  static async restoreAll() {
    const headers = await storage.read("headers");
    const transcripts = headers.map((header) => new Transcript(header));
    for (const transcript of transcripts) {
      if (transcript.busy) transcript.header.state = "stopped";
    }
    return transcripts.sort((first, second) => first.header.created - second.header.created);
  }

  get busy() {
    return !["done", "stopped", "failed"].includes(this.header.state);
  }

  /** The speakers' labels, which count from 1. */
  get speakers() {
    const recognised = this.paragraphs.map(({ segment }) => segment.speaker);
    const length = Math.max(highest(recognised), this.header.speakerCount ?? 0);
    return Array.from({ length }, (_, index) => String(index + 1));
  }

  /**
   * Give a paragraph to a speaker whom the server did not tell from the others. Doing so twice adds only one.
   * @param {Paragraph} paragraph
   */
  giveToNewSpeaker(paragraph) {
    const taken = this.paragraphs.flatMap((each) => [each.segment.speaker, each === paragraph ? "" : each.speaker]);
    const number = highest(taken) + 1;
    this.correct(paragraph, { speaker: String(number) });
    this.update({ speakerCount: Math.max(number, this.speakers.length) });
  }

  /**
   * Tell whether a segment is empty for its language, and not for lying outside a grammar.
   * @param {Segment} segment
   */
  isOtherLanguage({ rejected, language }) {
    return rejected && language === "und" && this.header.language !== "und";
  }

  /** @param {string} label */
  speakerName(label) {
    return this.header.speakerNames[label]?.trim() || message("speaker", { label });
  }

  /** Read the paragraphs and the recording, which stay in storage until they are wanted. */
  load() {
    this.#loading ??= this.#read();
    return this.#loading;
  }

  async #read() {
    this.paragraphs = await storage.read("paragraphs", this.header.id);
    this.#recording = await storage.read("recordings", this.header.id);
  }

  /** @returns {File | undefined} Nothing, if the browser had no room to keep it. */
  recording() {
    const { name, sampleRate } = this.header;
    const [first] = this.#recording;
    if (!first) return undefined;
    return sampleRate ? wavFile(this.#recording, sampleRate, name) : new File([first], name, { type: first.type });
  }

  /** @param {Blob} piece */
  addRecording(piece) {
    this.#keep("recordings", this.#recording.length, piece);
    this.#recording.push(piece);
  }

  /** @param {Segment} segment */
  addSegment(segment) {
    if (!segment.text && !segment.rejected) return;
    const id = this.paragraphs.length;
    const paragraph = { segment: { ...segment, id }, text: segment.text, speaker: segment.speaker };
    this.paragraphs.push(paragraph);
    this.#keep("paragraphs", id, paragraph);
  }

  /**
   * @param {Paragraph} paragraph
   * @param {Partial<Paragraph>} correction
   */
  correct(paragraph, correction) {
    Object.assign(paragraph, correction);
    this.#keep("paragraphs", paragraph.segment.id, paragraph);
  }

  /** @param {Partial<Header>} changes */
  update(changes) {
    Object.assign(this.header, changes);
    this.#keep("headers", 0, this.header);
    this.announce();
  }

  announce() {
    this.dispatchEvent(new Event("change"));
  }

  /** @param {unknown} error */
  fail(error) {
    const { kind, detail } = Problem.of(error);
    this.update({ state: "failed", problem: { kind, detail } });
  }

  cancel() {
    this.work.abort();
    if (this.busy) this.update({ state: "stopped" });
  }

  erase() {
    this.#erased = true;
    this.cancel();
    storage.erase(this.header.id);
  }

  /**
   * @template {keyof storage.Records} Store
   * @param {Store} store
   * @param {number} number
   * @param {storage.Records[Store]} record
   */
  #keep(store, number, record) {
    if (!this.#erased) storage.write(store, this.header.id, number, record);
  }
}

/** @param {(string | undefined)[]} labels */
function highest(labels) {
  return labels.reduce((most, label) => Math.max(most, Number(label ?? 0)), 0);
}

/**
 * @param {Blob[]} pieces Mono 16-bit samples.
 * @param {number} rate
 * @param {string} name
 */
function wavFile(pieces, rate, name) {
  const size = pieces.reduce((total, piece) => total + piece.size, 0);
  const format = [Uint16Array.of(1, 1), Uint32Array.of(rate, 2 * rate), Uint16Array.of(2, 16)];
  const chunks = ["WAVEfmt ", Uint32Array.of(16), ...format, "data", Uint32Array.of(size), ...pieces];
  return new File(["RIFF", Uint32Array.of(36 + size), ...chunks], name, { type: "audio/wav" });
}
