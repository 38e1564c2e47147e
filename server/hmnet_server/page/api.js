// Calls to the server. Addresses are relative, so the page works under any sub-path.

import { recall, remember } from "./preferences.js";
import { Problem } from "./problems.js";

/** @import { Model, ServerEvent, Settings } from "./types.js" */

/** Fires `unauthorized` when the server wants another key. */
export const serverEvents = new EventTarget();
let key = recall("key", "sessionStorage");

/** @param {string} value */
export function useKey(value) {
  key = value;
  remember("key", value, "sessionStorage");
}

/** @returns {Promise<Model[]>} */
export async function fetchModels() {
  const response = await request("v1/models");
  return (await response.json()).data;
}

export async function fetchSample() {
  return (await request("page/sample.wav")).blob();
}

/**
 * @param {object} result
 * @param {string} format
 * @param {string} name The recording's.
 */
export async function formatResult(result, format, name) {
  return (await request(`v1/format?${new URLSearchParams({ format, name })}`, JSON.stringify(result))).blob();
}

/**
 * Recognise a file. Only XMLHttpRequest reports an upload's progress, and it can read a reply as it grows.
 * @param {File} file
 * @param {Settings} settings
 * @param {{ signal: AbortSignal, onUpload: (share: number) => void, onEvent: (event: ServerEvent) => void }} watcher
 * @returns {Promise<void>} Resolves when the reply ends or the signal aborts it.
 */
export function recognize(file, settings, { signal, onUpload, onEvent }) {
  const query = new URLSearchParams({ ...settings.options, format: "ndjson", progress: "true" });
  const form = new FormData();
  for (const [name, text] of Object.entries(settings.lists)) form.append(name, text);
  form.append("file", file);

  const call = new XMLHttpRequest();
  let consumed = 0;
  function readLines() {
    if (call.status !== 200) return;
    const end = call.responseText.lastIndexOf("\n") + 1;
    const lines = call.responseText.slice(consumed, end).split("\n");
    consumed = end;
    for (const line of lines.filter(Boolean)) onEvent(JSON.parse(line));
  }

  return new Promise((resolve, reject) => {
    call.open("POST", `v1/recognize?${query}`);
    if (key) call.setRequestHeader("Authorization", `Bearer ${key}`);
    call.upload.onprogress = (event) => onUpload(event.loaded / event.total);
    call.onprogress = readLines;
    call.onabort = () => resolve();
    call.onerror = async () => reject(new Problem((await isReachable()) ? "cut_off" : "unreachable"));
    call.onload = () => {
      if (call.status !== 200) return reject(refusal(call.status, call.responseText));
      readLines();
      resolve();
    };
    signal.addEventListener("abort", () => call.abort());
    call.send(form);
  });
}

/**
 * @param {Settings} settings
 * @param {number} sampleRate
 */
export function openStream(settings, sampleRate) {
  const socket = new WebSocket(new URL("v1/stream", location.href).href.replace(/^http/, "ws"));
  const start = { type: "start", ...settings.options, ...settings.lists, sample_rate: sampleRate, api_key: key };
  socket.onopen = () => socket.send(JSON.stringify(start));
  return socket;
}

/** @param {{ type: string, message: string }} error */
export function problemOf(error) {
  if (error.type === "unauthorized") serverEvents.dispatchEvent(new Event("unauthorized"));
  return new Problem(error.type, error.message);
}

/**
 * @param {string} path
 * @param {string} [json] A body to post.
 */
async function request(path, json) {
  const headers = new Headers();
  if (key) headers.set("Authorization", `Bearer ${key}`);
  if (json) headers.set("Content-Type", "application/json");
  const response = await fetch(path, { method: json ? "POST" : "GET", headers, body: json }).catch(() => {
    throw new Problem("unreachable");
  });
  if (!response.ok) throw refusal(response.status, await response.text());
  return response;
}

/**
 * @param {number} status
 * @param {string} body
 */
function refusal(status, body) {
  try {
    return problemOf(JSON.parse(body).error);
  } catch {
    // A proxy has answered in the server's place.
    return new Problem(status === 413 ? "too_large" : "unreachable", `HTTP ${status}`);
  }
}

function isReachable() {
  return request("healthz").then(
    () => true,
    () => false,
  );
}
