// The page: choosing a model, sending speech, and showing what was heard. Text only ever goes in as text.

import { Api } from "./api.js";
import { openMicrophone } from "./microphone.js";
import { Timeline } from "./timeline.js";

const FORMATS = { text: "txt", json: "json", srt: "srt", vtt: "vtt", ctm: "ctm", textgrid: "TextGrid", slf: "slf" };
const DOUBTFUL = 0.6;
const $ = (id) => document.getElementById(id);
const api = new Api();
const timeline = new Timeline($("timeline"), play);
let models = [];
let context, playing, shown, stopSpeaking;
let latestJob = 0;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const percent = (share) => `${Math.round(100 * share)}%`;
const settings = () => ({ model: $("model").value, unit: $("unit").value, n_best: 4 });
const audioContext = () => (context ??= new AudioContext());

function report(message, failed = false) {
  $("status").textContent = message;
  $("status").classList.toggle("failed", failed);
}

const reporting = (action) => async (...args) => {
  try {
    await action(...args);
  } catch (error) {
    if (error.status === 401) $("key-field").hidden = false;
    report(error.message, true);
  }
};

function play(start, end) {
  if (!shown.audio) return;
  playing?.stop();
  playing = new AudioBufferSourceNode(audioContext(), { buffer: shown.audio });
  playing.connect(context.destination);
  playing.start(0, start, end - start);
}

function wordButton(word) {
  const className = word.filler ? "filler" : word.confidence < DOUBTFUL ? "doubtful" : "";
  const onclick = () => {
    timeline.reveal(word.start);
    play(word.start, word.end);
  };
  return make("button", { className, onclick, title: `${word.reading} ${percent(word.confidence)}` }, word.text);
}

function segmentItem(segment) {
  const about = `${segment.start.toFixed(1)}–${segment.end.toFixed(1)} s · confidence ${percent(segment.confidence)} · ${segment.voice} voice set`;
  const rivals = segment.alternatives.map((rival) => make("div", { className: "about" }, `or ${rival.text} (${percent(rival.confidence)})`));
  return make("li", {}, make("div", { className: "words" }, ...segment.words.map(wordButton)), make("div", { className: "about" }, about), ...rivals);
}

async function show(file, used, segments, duration) {
  const audio = await new OfflineAudioContext(1, 1, 16000).decodeAudioData(await file.arrayBuffer()).catch(() => null);
  const words = segments.flatMap((segment) => segment.words);
  shown = { file, used, audio };
  $("segments").replaceChildren(...segments.filter((segment) => segment.words.length).map(segmentItem));
  $("live").hidden = true;
  $("result").hidden = false;
  timeline.show(audio, words, duration);
  report(`${file.name}: ${duration.toFixed(1)} s${words.length ? "" : ", no speech"}${audio ? "" : ". This browser cannot play it."}`);
}

async function recognize(file) {
  if (!file || stopSpeaking) return;
  const [job, used] = [++latestJob, settings()];
  report(`Recognising ${file.name}…`);
  const result = await (await api.recognize(file, used)).json();
  if (job === latestJob) await show(file, used, result.segments, result.duration);
}

function showLive(segments, partial = { text: "", stable: "" }) {
  $("finished").textContent = segments.map((segment) => `${segment.text} `).join("");
  $("stable").textContent = partial.stable;
  $("unstable").textContent = partial.text.slice(partial.stable.length);
}

async function speak() {
  if (stopSpeaking) return stopSpeaking();
  const [used, segments] = [settings(), []];
  let microphone;
  latestJob++;
  stopSpeaking = () => {};
  try {
    await audioContext().resume();
    microphone = await openMicrophone(context);
    const stream = await api.stream({ ...used, sample_rate: context.sampleRate }, (event) => {
      if (event.type === "final") segments.push(event.segment);
      showLive(segments, event.type === "partial" ? event : undefined);
    });
    stopSpeaking = () => {
      microphone.stop();
      stream.end();
    };
    microphone.start(stream.send);
    showLive(segments);
    [$("live").hidden, $("result").hidden, $("speak").textContent] = [false, true, "Stop"];
    report("Listening. Bold text is stable and will not change.");
    const { duration } = await stream.ended;
    await show(microphone.file(), used, segments, duration);
  } finally {
    microphone?.stop();
    [stopSpeaking, $("speak").textContent] = [null, "Speak"];
  }
}

async function download(format) {
  const blob = await (await api.recognize(shown.file, { ...shown.used, format })).blob();
  const link = make("a", { href: URL.createObjectURL(blob), download: `${shown.file.name.replace(/\.[^.]*$/, "")}.${FORMATS[format]}` });
  link.click();
  URL.revokeObjectURL(link.href);
}

function offerUnits() {
  const { units, language } = models.find((model) => model.name === $("model").value);
  const chosen = $("unit").value;
  $("unit").replaceChildren(...units.map((unit) => make("option", { selected: unit === chosen }, unit)));
  $("live").lang = $("segments").lang = language;
}

async function offerModels() {
  api.key = $("key").value;
  models = (await api.models()).filter((model) => !model.error);
  $("model").replaceChildren(...models.map((model) => make("option", { selected: model.default, title: model.description }, model.name)));
  offerUnits();
  report("");
}

$("speak").onclick = reporting(speak);
$("choose").onclick = () => $("file").click();
$("file").onchange = reporting(async ({ target }) => {
  const [file] = target.files;
  target.value = "";
  await recognize(file);
});
$("model").onchange = $("unit").onchange = reporting(async () => {
  offerUnits();
  await recognize(shown?.file);
});
$("key").onchange = reporting(offerModels);
document.ondragover = (event) => event.preventDefault();
document.ondrop = reporting(async (event) => {
  event.preventDefault();
  await recognize(event.dataTransfer.files[0]);
});
$("downloads").append(...Object.keys(FORMATS).map((format) => make("button", { onclick: reporting(() => download(format)) }, format)));
reporting(offerModels)();
