// The language of the page itself: the user's choice, or else the browser's.

import { en } from "./messages/en.js";
import { ja } from "./messages/ja.js";
import { recall, remember } from "./preferences.js";

/** @typedef {keyof typeof en} Key */

const MESSAGES = { en, ja };
const preferred = recall("language") || navigator.languages.find((tag) => /^(ja|en)\b/.test(tag));

/** @type {keyof typeof MESSAGES} */
export let language = preferred?.startsWith("ja") ? "ja" : "en";

/**
 * @param {Key} key
 * @param {Record<string, string | number>} values For the message's `{names}`.
 */
export function message(key, values = {}) {
  return MESSAGES[language][key].replace(/\{(\w+)\}/g, (_, name) => String(values[name]));
}

/**
 * @param {string} key
 * @returns {key is Key}
 */
export function hasMessage(key) {
  return key in en;
}

/** @param {string} code A model's card may hold any text here. */
export function languageName(code) {
  try {
    return new Intl.DisplayNames(language, { type: "language" }).of(code) ?? code;
  } catch {
    return code;
  }
}

/** Fill each element whose `data-text`, `data-aria-label` or `data-label` names a message. */
export function translatePage() {
  document.documentElement.lang = language;
  for (const target of ["text", "aria-label", "label"]) {
    for (const element of document.querySelectorAll(`[data-${target}]`)) {
      const text = message(/** @type {Key} */ (element.getAttribute(`data-${target}`)));
      if (target === "text") element.textContent = text;
      else element.setAttribute(target, text);
    }
  }
}

export function switchLanguage() {
  language = language === "ja" ? "en" : "ja";
  remember("language", language);
  translatePage();
}
