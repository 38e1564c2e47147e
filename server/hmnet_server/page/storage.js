// Transcripts in the browser's IndexedDB. Paragraphs are records of their own, so a keystroke writes little.

import { Problem, showNotice } from "./problems.js";

/** @import { Header, Paragraph } from "./types.js" */
/** @typedef {{ headers: Header, paragraphs: Paragraph, recordings: Blob }} Records */

/** @type {(keyof Records)[]} */
const STORES = ["headers", "paragraphs", "recordings"]; // each keyed by [transcript's id, number]

/** @type {Promise<IDBDatabase>} */
const database = new Promise((resolve, reject) => {
  const opening = indexedDB.open("hmnet", 1);
  opening.onupgradeneeded = () => STORES.forEach((store) => opening.result.createObjectStore(store));
  opening.onsuccess = () => resolve(opening.result);
  opening.onerror = () => reject(opening.error);
});

/**
 * @template {keyof Records} Store
 * @param {Store} store
 * @param {string} [id] One transcript's records, in order; otherwise all.
 * @returns {Promise<Records[Store][]>}
 */
export async function read(store, id) {
  const range = id ? recordsOf(id) : null;
  return (await transact(store, "readonly", (records) => records.getAll(range))) ?? [];
}

/**
 * @template {keyof Records} Store
 * @param {Store} store
 * @param {string} id
 * @param {number} number
 * @param {Records[Store]} record
 */
export function write(store, id, number, record) {
  transact(store, "readwrite", (records) => records.put(record, [id, number]));
}

/** @param {string} id */
export function erase(id) {
  for (const store of STORES) transact(store, "readwrite", (records) => records.delete(recordsOf(id)));
}

/** @param {string} id */
function recordsOf(id) {
  return IDBKeyRange.bound([id, 0], [id, Infinity]);
}

/**
 * A failure, such as a full disk, is shown and not thrown: the transcript is still in memory and can be downloaded.
 * @template Value
 * @param {keyof Records} store
 * @param {IDBTransactionMode} mode
 * @param {(records: IDBObjectStore) => IDBRequest<Value>} action
 * @returns {Promise<Value | undefined>}
 */
async function transact(store, mode, action) {
  try {
    const transaction = (await database).transaction(store, mode);
    const request = action(transaction.objectStore(store));
    transaction.commit(); // at once, in case the page is about to close
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    return request.result;
  } catch (error) {
    showNotice(new Problem("storage", String(error)));
    return undefined;
  }
}
