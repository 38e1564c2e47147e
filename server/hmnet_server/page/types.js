// The server's JSON, as far as the page uses it, and what the page keeps. Times are in seconds.

/** @typedef {{ text: string, start: number, end: number }} Timed */

/**
 * @typedef {object} Word
 * @property {string} text
 * @property {string} reading
 * @property {number} start
 * @property {number} end
 * @property {number} confidence
 * @property {Timed[]} phones
 * @property {boolean} [filler] A hesitation, left out of the text.
 * @property {string} [punctuation] The mark that follows the word.
 * @property {string} [speaker]
 */

/**
 * @typedef {object} Segment
 * @property {number} id
 * @property {string} text
 * @property {number} start
 * @property {number} end
 * @property {Word[]} words
 * @property {boolean} rejected The speech was outside the grammar, or in a language that the model lacks.
 * @property {string} [language] `und`, if the model lacks it.
 * @property {string} [speaker]
 */

/** @typedef {{ start: number, end: number, reason: string }} Skipped */
/** @typedef {{ type: "partial", id: number, text: string, stable: string }} PartialText */

/**
 * @typedef {{ type: "ready" }
 *   | PartialText
 *   | { type: "progress", seconds: number }
 *   | { type: "final", segment: Segment }
 *   | { type: "done", duration: number, skipped?: Skipped[] }
 *   | { type: "error", error: { type: string, message: string } }} ServerEvent
 */

/**
 * @typedef {object} Model
 * @property {string} name
 * @property {boolean} default
 * @property {string} version
 * @property {string} description
 * @property {string} language
 * @property {string[]} [languages]
 * @property {string[]} units
 * @property {string | null} error
 */

/**
 * @typedef {object} Settings How one recording is to be recognised.
 * @property {Model | undefined} model Unknown while the server cannot be reached.
 * @property {Record<string, string | number>} options
 * @property {Record<string, string>} lists Added words and the grammar, if they are given.
 */

/** @typedef {"waiting" | "uploading" | "recognising" | "listening" | "reconnecting" | "finishing"} BusyState */
/** @typedef {BusyState | "done" | "stopped" | "failed"} State */

/**
 * @typedef {object} Header All that is kept of a transcript besides its paragraphs and its recording.
 * @property {string} id
 * @property {string} name
 * @property {number} created Milliseconds since 1970.
 * @property {string} model
 * @property {string} modelVersion
 * @property {string} language
 * @property {number} duration Zero until it is known.
 * @property {State} state
 * @property {Record<string, string>} speakerNames By the server's labels.
 * @property {number} [speakerCount] Once the user has added a speaker.
 * @property {number} [sampleRate] Of a dictation, whose recording is kept as pieces of raw samples.
 * @property {Skipped[]} [skipped]
 * @property {{ kind: string, detail: string }} [problem]
 */

/**
 * @typedef {object} Paragraph A segment as it was recognised, with its text and speaker as the user has left them.
 * @property {Segment} segment
 * @property {string} text
 * @property {string | undefined} speaker
 */

export {};
