// Small choices that outlast a reload. A browser may forbid storing them, and the page then works without.

/**
 * @param {string} name
 * @param {"localStorage" | "sessionStorage"} place
 */
export function recall(name, place = "localStorage") {
  try {
    return window[place].getItem(`hmnet.${name}`) ?? "";
  } catch {
    return "";
  }
}

/**
 * @param {string} name
 * @param {string} value
 * @param {"localStorage" | "sessionStorage"} place
 */
export function remember(name, value, place = "localStorage") {
  try {
    window[place].setItem(`hmnet.${name}`, value);
  } catch {
    // The choice still holds until the page is closed.
  }
}
