// Saying how far a transcript has come.

import { clock } from "./dom.js";
import { language, message } from "./language.js";

/** @import { Transcript } from "./transcript.js" */

/** @type {Intl.DateTimeFormatOptions} */
const DATE = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" };

/** @param {Transcript} transcript */
export function statusText(transcript) {
  const { state, duration, model, created, sampleRate } = transcript.header;
  if (state === "done") {
    const date = new Date(created).toLocaleString(language, DATE);
    return [clock(duration), model, date].filter(Boolean).join(" · ");
  }
  const step = message(`state.${state}`);
  if (!transcript.busy) return step;
  if (transcript.progress !== undefined) return `${step} ${Math.floor(100 * transcript.progress)}%`;
  const reached = sampleRate ? duration : transcript.paragraphs.at(-1)?.segment.end;
  return reached ? `${step} ${clock(reached)}` : step;
}

/**
 * @param {HTMLProgressElement} bar
 * @param {Transcript} transcript
 */
export function showProgress(bar, transcript) {
  bar.hidden = !["uploading", "recognising", "finishing"].includes(transcript.header.state);
  if (transcript.progress === undefined) bar.removeAttribute("value");
  else bar.value = transcript.progress;
}
