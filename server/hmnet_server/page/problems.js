// What went wrong, and telling the user what to do about it.

import { find, make } from "./dom.js";
import { hasMessage, message } from "./language.js";

const notice = find("notice", HTMLElement);
const noticeText = find("notice-text", HTMLElement);
find("dismiss", HTMLButtonElement).onclick = dismissNotice;

/** A failure whose kind has advice among the messages. The server's error types are kinds too. */
export class Problem extends Error {
  /**
   * @param {string} kind
   * @param {string} detail The server's or the browser's own words.
   */
  constructor(kind, detail = "") {
    super(detail);
    this.kind = kind;
    this.detail = detail;
  }

  /** @param {unknown} error */
  static of(error) {
    return error instanceof Problem ? error : new Problem("internal", String(error));
  }
}

/** @param {{ kind: string, detail: string }} problem */
export function explain({ kind, detail }) {
  const named = `problem.${kind}`;
  const key = hasMessage(named) ? named : "problem.internal";
  const advice = make("p", {}, message(key));
  advice.dataset.text = key;
  return detail ? [advice, make("p", { className: "detail", lang: "en" }, detail)] : [advice];
}

/** @param {unknown} error */
export function showNotice(error) {
  notice.hidden = false;
  noticeText.replaceChildren(...explain(Problem.of(error)));
}

export function dismissNotice() {
  notice.hidden = true;
}

/**
 * Make a handler that shows its failure as a notice.
 * @template {unknown[]} Arguments
 * @param {(...values: Arguments) => unknown} action
 * @returns {(...values: Arguments) => Promise<void>}
 */
export function reporting(action) {
  return async (...values) => {
    try {
      await action(...values);
    } catch (error) {
      showNotice(error);
    }
  };
}
