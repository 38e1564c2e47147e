// Words for a corrected text. Those that were left alone keep their times; new ones take the time of what they replace.

/** @import { Paragraph, Segment, Word } from "./types.js" */
/** @typedef {{ word: Word, offset: number }} Placed A word, and where it starts in the text. */
/** @typedef {{ start: number, end: number }} Span */

const SHORTEST_PAUSE = 0.1; // seconds in which an inserted word may have been said
const INSIDE_WORD = /^[\p{Script=Latin}\d]{2}$/u;

/**
 * Return the words of a paragraph's text, in order. Hesitations are not among them.
 * @param {Paragraph} paragraph
 * @returns {Placed[]}
 */
export function placeWords({ segment, text }) {
  const recognised = segment.words.filter((word) => word.text && !word.filler);
  if (text === segment.text) return locate(recognised, text);

  const words = recognised.map((word) => ({ ...word }));
  /** @type {Placed[]} */
  const placed = [];
  let nextWord = 0;
  let position = 0;
  for (const kept of [...survivors(words, text), undefined]) {
    const keptIndex = kept ? words.indexOf(kept.word) : words.length;
    const typed = newWords(text, position, kept?.offset ?? text.length);
    if (typed.length) {
      const replaced = words.slice(nextWord, keptIndex);
      spread(typed, spanOf(replaced) ?? makeRoom(segment, placed.at(-1)?.word, kept?.word));
      placed.push(...typed);
    }
    if (!kept) break;
    placed.push(kept);
    nextWord = keptIndex + 1;
    position = kept.offset + kept.word.text.length;
  }
  placed.forEach(({ word, offset }, index) => {
    word.punctuation = text.slice(offset + word.text.length, placed[index + 1]?.offset).trim();
  });
  return placed;
}

/**
 * @param {Paragraph} paragraph
 * @returns {Segment}
 */
export function correctedSegment(paragraph) {
  const { segment, text } = paragraph;
  if (text === segment.text) return segment;
  const words = placeWords(paragraph).map(({ word }) => word);
  return { ...segment, text: text.trim(), words, rejected: false };
}

/**
 * @param {Word[]} words
 * @param {string} text As it was recognised.
 */
function locate(words, text) {
  const placed = [];
  let position = 0;
  for (const word of words) {
    const offset = text.indexOf(word.text, position);
    if (offset < 0) continue;
    placed.push({ word, offset });
    position = offset + word.text.length;
  }
  return placed;
}

/**
 * Find the longest common subsequence of whole words and the text, measured in characters.
 * @param {Word[]} words
 * @param {string} text
 * @returns {Placed[]}
 */
function survivors(words, text) {
  /** @param {number} offset */
  const isBoundary = (offset) => offset === 0 || !INSIDE_WORD.test(text.slice(offset - 1, offset + 1));
  // (words + 1, characters + 1): the most that can be kept from this word and this offset on
  const best = Array.from({ length: words.length + 1 }, () => new Int32Array(text.length + 1));

  /** @type {(index: number, offset: number) => number} */
  const scoreIfKept = (index, offset) => {
    const spelling = words[index].text;
    const end = offset + spelling.length;
    const fits = text.startsWith(spelling, offset) && isBoundary(offset) && isBoundary(end);
    return fits ? spelling.length + best[index + 1][end] : -1;
  };
  for (let index = words.length - 1; index >= 0; index--) {
    for (let offset = text.length - 1; offset >= 0; offset--) {
      best[index][offset] = Math.max(scoreIfKept(index, offset), best[index + 1][offset], best[index][offset + 1]);
    }
  }

  const kept = [];
  let index = 0;
  let offset = 0;
  while (best[index][offset] > 0) {
    if (best[index][offset] === scoreIfKept(index, offset)) {
      kept.push({ word: words[index], offset });
      offset += words[index].text.length;
      index++;
    } else if (best[index][offset] === best[index + 1][offset]) {
      index++;
    } else {
      offset++;
    }
  }
  return kept;
}

/**
 * Split a stretch of typed text into words, which have no times yet.
 * @param {string} text
 * @param {number} from
 * @param {number} to
 * @returns {Placed[]}
 */
function newWords(text, from, to) {
  if (from === to) return [];
  const pieces = new Intl.Segmenter("ja", { granularity: "word" }).segment(text.slice(from, to));
  return [...pieces]
    .filter((piece) => piece.isWordLike)
    .map((piece) => ({
      word: { text: piece.segment, reading: "", start: 0, end: 0, confidence: 1, phones: [] },
      offset: from + piece.index,
    }));
}

/** @param {Word[]} words */
function spanOf(words) {
  return words.length ? { start: words[0].start, end: words[words.length - 1].end } : undefined;
}

/**
 * Find time for an insertion: the pause between its neighbours, or else half of one of them.
 * @param {Segment} segment
 * @param {Word | undefined} before
 * @param {Word | undefined} after
 * @returns {Span}
 */
function makeRoom(segment, before, after) {
  const start = before?.end ?? segment.start;
  const end = after?.start ?? segment.end;
  const neighbour = before ?? after;
  if (end - start >= SHORTEST_PAUSE || !neighbour) return { start, end };

  const middle = timeWithin(neighbour, 0.5);
  neighbour.phones = [];
  if (neighbour === before) {
    neighbour.end = middle;
    return { start: middle, end };
  }
  neighbour.start = middle;
  return { start, end: middle };
}

/**
 * @param {Placed[]} typed
 * @param {Span} span
 */
function spread(typed, span) {
  typed.forEach(({ word }, index) => {
    word.start = timeWithin(span, index / typed.length);
    word.end = timeWithin(span, (index + 1) / typed.length);
  });
}

/**
 * @param {Span} span
 * @param {number} share
 */
function timeWithin({ start, end }, share) {
  const rounded = Number((start + share * (end - start)).toFixed(3));
  return Math.max(start, Math.min(rounded, end));
}
