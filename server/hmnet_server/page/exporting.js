// Taking a transcript away, as the page shows it. The server's formatters write the files.

import { formatResult } from "./api.js";
import { correctedSegment } from "./corrections.js";
import { make } from "./dom.js";
import { Problem } from "./problems.js";

/** @import { Transcript } from "./transcript.js" */

/** @type {Record<string, string>} */
const SUFFIXES = { text: "txt", textgrid: "TextGrid" }; // other formats are named after theirs
const LONGEST_NAME = 200; // characters that the server takes
const LINK_MILLISECONDS = 60_000; // Safari reads a download's link some time after the click

/**
 * @param {Transcript} transcript
 * @param {string} format
 */
export async function download(transcript, format) {
  const stem = transcript.header.name.replace(/(.)\.[^.]*$/, "$1");
  const file = await formatResult(resultOf(transcript), format, stem.slice(0, LONGEST_NAME));
  const link = make("a", { href: URL.createObjectURL(file), download: `${stem}.${SUFFIXES[format] ?? format}` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), LINK_MILLISECONDS);
}

/**
 * Copy a line for each paragraph. This needs no server.
 * @param {Transcript} transcript
 */
export async function copy(transcript) {
  const spoken = transcript.paragraphs.filter(({ text }) => text.trim());
  const lines = spoken.map(({ speaker, text }) => (speaker ? `${transcript.speakerName(speaker)}: ${text}` : text));
  const text = lines.join("\n");
  if (navigator.clipboard) {
    return navigator.clipboard.writeText(text).catch((error) => {
      throw new Problem("clipboard", error.message);
    });
  }
  // A page on plain HTTP has only the older command.
  document.oncopy = (event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  const copied = document.execCommand("copy");
  document.oncopy = null;
  if (!copied) throw new Problem("clipboard");
}

/** @param {Transcript} transcript */
function resultOf(transcript) {
  const { header } = transcript;
  const segments = transcript.paragraphs.map((paragraph) => {
    const segment = correctedSegment(paragraph);
    const speaker = paragraph.speaker && transcript.speakerName(paragraph.speaker);
    return { ...segment, speaker, words: segment.words.map((word) => ({ ...word, speaker })) };
  });
  return {
    text: "", // the server makes it from the segments
    duration: segments.reduce((latest, segment) => Math.max(latest, segment.end), header.duration),
    model: header.model,
    model_version: header.modelVersion,
    segments,
    skipped: header.skipped,
  };
}
