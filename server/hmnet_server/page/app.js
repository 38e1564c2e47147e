// The page's entry: what the user can start, and which transcript is open.

import { fetchSample, serverEvents, useKey } from "./api.js";
import { Dictation } from "./dictation.js";
import { find, showText } from "./dom.js";
import { message, switchLanguage, translatePage } from "./language.js";
import { Library } from "./library.js";
import { openMicrophone } from "./microphone.js";
import { recall, remember } from "./preferences.js";
import { dismissNotice, Problem, reporting } from "./problems.js";
import { enqueue } from "./queue.js";
import { currentSettings, loadOffer, showSettings } from "./settings.js";
import { Sheet } from "./sheet.js";
import { Transcript } from "./transcript.js";

const fileInput = find("file", HTMLInputElement);
const keyForm = find("key-form", HTMLFormElement);
const sheet = new Sheet();
const library = new Library(reporting(openAndFocus));
/** @type {Dictation | undefined} */
let dictation;
let openingMicrophone = false;
/** @type {Transcript | undefined} The last one asked for, which may still be loading. */
let wanted;

/** @param {Transcript | undefined} transcript */
async function open(transcript) {
  wanted = transcript;
  await transcript?.load();
  if (wanted !== transcript) return;
  remember("open", transcript?.header.id ?? "");
  library.markOpen(transcript);
  sheet.show(transcript);
}

/** @param {Transcript} transcript */
async function openAndFocus(transcript) {
  await open(transcript);
  find("sheet", HTMLElement).scrollIntoView();
  find("title", HTMLElement).focus({ preventScroll: true });
}

/** @param {File[]} files */
async function transcribe(files) {
  dismissNotice();
  await loadOffer().catch(() => {}); // each file then fails with the reason, and is kept for another try
  const settings = currentSettings("file");
  const transcripts = files.map((file) => {
    const transcript = Transcript.create(file.name, settings.model);
    library.add(transcript);
    enqueue(transcript, file, settings);
    return transcript;
  });
  if (transcripts.length && !dictation?.recording) await openAndFocus(transcripts[0]);
}

/**
 * Make new transcripts with the present settings. An old one goes only if it has no text.
 * @param {Transcript[]} transcripts
 */
async function transcribeAgain(transcripts) {
  const files = [];
  for (const transcript of transcripts) {
    await transcript.load();
    const file = transcript.recording();
    if (!file) throw new Problem("no_recording", transcript.header.name);
    files.push(file);
  }
  await transcribe(files);
  for (const transcript of transcripts) {
    if (!transcript.paragraphs.length) await erase(transcript);
  }
}

/** @param {Transcript} transcript */
async function erase(transcript) {
  transcript.erase();
  library.remove(transcript);
  if (transcript === wanted) await open(library.transcripts.at(-1));
}

async function toggleDictation() {
  if (dictation?.recording) return dictation.finish();
  if (openingMicrophone) return;
  dismissNotice();
  openingMicrophone = true;
  const microphone = await loadOffer()
    .then(openMicrophone)
    .finally(() => (openingMicrophone = false));
  const settings = currentSettings("microphone");
  const time = new Date().toLocaleString("sv").replaceAll(":", ""); // Swedish dates are ISO 8601's
  const transcript = Transcript.create(`${message("dictation")} ${time}.wav`, settings.model);
  dictation = new Dictation(transcript, microphone, settings);
  transcript.addEventListener("change", showDictation);
  library.add(transcript);
  dictation.start();
  await openAndFocus(transcript);
}

function showDictation() {
  const recording = Boolean(dictation?.recording);
  showText(find("speak-label", HTMLElement), message(recording ? "stop" : "speak"));
  find("stop", HTMLElement).hidden = !recording;
  document.body.classList.toggle("recording", recording);
}

/** @param {DragEvent} event */
function carriesFiles(event) {
  return event.dataTransfer?.types.includes("Files");
}

/** @param {DataTransfer} dropped */
async function takeDrop(dropped) {
  const items = [...dropped.items].filter((item) => item.kind === "file");
  const plain = items.filter((item) => !item.webkitGetAsEntry()?.isDirectory);
  await transcribe(plain.flatMap((item) => item.getAsFile() ?? []));
  if (plain.length < items.length) throw new Problem("folder");
}

find("choose", HTMLElement).onclick = () => fileInput.click();
fileInput.onchange = reporting(() => {
  const files = [...(fileInput.files ?? [])];
  fileInput.value = "";
  return transcribe(files);
});
find("sample", HTMLElement).onclick = reporting(async () => {
  return transcribe([new File([await fetchSample()], "sample.wav", { type: "audio/wav" })]);
});
find("speak", HTMLElement).onclick = reporting(toggleDictation);
find("stop", HTMLElement).onclick = () => dictation?.finish();
find("again", HTMLElement).onclick = reporting(() => sheet.transcript && transcribeAgain([sheet.transcript]));
find("retry-failed", HTMLElement).onclick = reporting(() => transcribeAgain(library.failed));
find("delete", HTMLElement).onclick = reporting(async () => {
  const { transcript } = sheet;
  if (transcript && confirm(message("confirmDelete", { name: transcript.header.name }))) await erase(transcript);
});
find("language", HTMLElement).onclick = () => {
  switchLanguage();
  showSettings();
  showDictation();
  open(wanted);
};

document.ondragover = (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  document.body.classList.add("dropping");
};
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondrop = reporting(async (event) => {
  if (!event.dataTransfer || !carriesFiles(event)) return;
  event.preventDefault();
  document.body.classList.remove("dropping");
  await takeDrop(event.dataTransfer);
});
window.onbeforeunload = (event) => {
  if (library.transcripts.some((transcript) => transcript.busy)) event.preventDefault();
};

serverEvents.addEventListener("unauthorized", () => (keyForm.hidden = false));
keyForm.onsubmit = reporting(async (/** @type {Event} */ event) => {
  event.preventDefault();
  useKey(find("key", HTMLInputElement).value.trim());
  keyForm.hidden = true;
  dismissNotice();
  await loadOffer();
});

translatePage();
showDictation();
reporting(loadOffer)();
for (const transcript of await Transcript.restoreAll()) library.add(transcript);
await open(library.transcripts.find(({ header }) => header.id === recall("open")) ?? library.transcripts.at(-1));
