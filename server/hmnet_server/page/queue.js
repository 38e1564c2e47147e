// Recognising files one after another, so that a folder's worth does not crowd out the server's other users.

import { problemOf, recognize } from "./api.js";
import { Problem } from "./problems.js";

/** @import { Transcript } from "./transcript.js" */
/** @import { ServerEvent, Settings } from "./types.js" */

const NEARLY_DONE = 0.99; // the server reads ahead of its search
let lastJob = Promise.resolve();

/**
 * @param {Transcript} transcript
 * @param {File} file
 * @param {Settings} settings
 */
export function enqueue(transcript, file, settings) {
  transcript.addRecording(file);
  lastJob = lastJob.then(() => run(transcript, file, settings)).catch((error) => transcript.fail(error));
}

/**
 * @param {Transcript} transcript
 * @param {File} file
 * @param {Settings} settings
 */
async function run(transcript, file, settings) {
  const { signal } = transcript.work;
  if (signal.aborted) return;
  transcript.update({ state: "uploading" });
  statedDuration(file).then((duration) => {
    if (transcript.busy) transcript.update({ duration });
  });
  await recognize(file, settings, {
    signal,
    onUpload: (share) => showUpload(transcript, share),
    onEvent: (event) => takeEvent(transcript, event),
  });
  if (transcript.busy) throw new Problem("unreachable");
}

/**
 * @param {Transcript} transcript
 * @param {number} share
 */
function showUpload(transcript, share) {
  if (transcript.header.state !== "uploading") return;
  transcript.progress = share < 1 ? share : undefined;
  transcript.update({ state: share < 1 ? "uploading" : "recognising" });
}

/**
 * @param {Transcript} transcript
 * @param {ServerEvent} event
 */
function takeEvent(transcript, event) {
  if (event.type === "error") transcript.fail(problemOf(event.error));
  if (event.type === "done") transcript.update({ state: "done", duration: event.duration, skipped: event.skipped });
  if (event.type === "final") transcript.addSegment(event.segment); // shown with the progress that follows
  if (event.type === "progress") {
    const { duration } = transcript.header;
    transcript.progress = duration ? Math.min(event.seconds / duration, NEARLY_DONE) : undefined;
    transcript.update({ state: "recognising" });
  }
}

/**
 * @param {File} file
 * @returns {Promise<number>} Zero, if the browser cannot tell.
 */
async function statedDuration(file) {
  const audio = new Audio();
  audio.preload = "metadata";
  audio.src = URL.createObjectURL(file);
  await new Promise((resolve) => {
    audio.onloadedmetadata = resolve;
    audio.onerror = resolve;
  });
  const { duration, src } = audio;
  audio.removeAttribute("src");
  audio.load();
  URL.revokeObjectURL(src);
  return Number.isFinite(duration) ? duration : 0;
}
