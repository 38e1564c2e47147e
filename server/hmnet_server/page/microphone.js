// Opening the microphone.

import { Problem } from "./problems.js";

/** @typedef {Int16Array<ArrayBuffer>} Frame */

/**
 * @typedef {object} Microphone
 * @property {number} sampleRate
 * @property {(onFrame: (frame: Frame) => void, onUnplugged: () => void) => void} start
 * @property {() => void} stop
 */

/** @returns {Promise<Microphone>} */
export async function openMicrophone() {
  if (!navigator.mediaDevices) throw new Problem("microphone_insecure");
  const unprocessed = { noiseSuppression: false, echoCancellation: false };
  const media = await navigator.mediaDevices.getUserMedia({ audio: unprocessed }).catch((error) => {
    throw new Problem(error.name === "NotAllowedError" ? "microphone_denied" : "microphone_missing", error.message);
  });
  const [track] = media.getAudioTracks();
  const context = new AudioContext();

  function stop() {
    track.stop();
    if (context.state !== "closed") context.close();
  }

  await context.audioWorklet.addModule("page/capture.js").catch(() => {
    stop();
    throw new Problem("unreachable");
  });
  const source = context.createMediaStreamSource(media);
  const capture = new AudioWorkletNode(context, "capture", {
    numberOfOutputs: 0,
    channelCount: 1,
    channelCountMode: "explicit",
  });
  return {
    sampleRate: context.sampleRate,
    start(onFrame, onUnplugged) {
      capture.port.onmessage = (event) => onFrame(event.data);
      track.onended = onUnplugged;
      source.connect(capture);
      context.resume();
    },
    stop,
  };
}
