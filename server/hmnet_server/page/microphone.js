// Recording from the microphone. The recording stays in the page, for the waveform and the downloads.

export async function openMicrophone(context) {
  if (!navigator.mediaDevices) throw new Error("Browsers allow the microphone only on HTTPS pages and on localhost.");
  const media = await navigator.mediaDevices.getUserMedia({ audio: { noiseSuppression: false, echoCancellation: false } });
  await context.audioWorklet.addModule("page/capture.js");
  const source = context.createMediaStreamSource(media);
  const capture = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" });
  const frames = [];
  return {
    start(onFrame) {
      capture.port.onmessage = ({ data }) => {
        frames.push(data);
        onFrame(data);
      };
      source.connect(capture);
    },
    stop() {
      capture.port.onmessage = null;
      source.disconnect();
      media.getTracks().forEach((track) => track.stop());
    },
    file: () => wavFile(frames, context.sampleRate),
  };
}

function wavFile(frames, rate) {
  const size = frames.reduce((total, frame) => total + frame.byteLength, 0);
  const format = [new Uint32Array([16]), new Uint16Array([1, 1]), new Uint32Array([rate, 2 * rate]), new Uint16Array([2, 16])];
  const header = ["RIFF", new Uint32Array([36 + size]), "WAVEfmt ", ...format, "data", new Uint32Array([size])];
  return new File([...header, ...frames], "speech.wav");
}
