// The settings for new transcripts. Only what the server has is offered.

import { fetchModels } from "./api.js";
import { find, make, showText } from "./dom.js";
import { hasMessage, languageName, message } from "./language.js";
import { recall, remember } from "./preferences.js";

/** @import { Model, Settings } from "./types.js" */

const modelChoice = find("model", HTMLSelectElement);
const unit = find("unit", HTMLSelectElement);
const spoken = find("spoken", HTMLSelectElement);
const speakers = find("speakers", HTMLSelectElement);
const words = find("words", HTMLTextAreaElement);
const grammar = find("grammar", HTMLTextAreaElement);
/** @type {Model[]} */
let models = [];

for (const field of [modelChoice, spoken, unit, speakers, words, grammar]) {
  if (recall(field.id)) field.value = recall(field.id);
  field.oninput = () => {
    remember(field.id, field.value);
    showSettings();
  };
}

/** Ask the server what it offers, unless it has already said. */
export async function loadOffer() {
  if (models.length) return;
  models = (await fetchModels()).filter((model) => !model.error);
  const chosen = models.find((model) => model.name === recall("model")) ?? models.find((model) => model.default);
  modelChoice.replaceChildren(...models.map((model) => make("option", { selected: model === chosen }, model.name)));
  showSettings();
}

/**
 * @param {"file" | "microphone"} source
 * @returns {Settings}
 */
export function currentSettings(source) {
  const model = chosenModel();
  /** @type {Settings} */
  const settings = { model, options: {}, lists: {} };
  if (model) settings.options = { model: model.name, unit: unit.value };
  if (fixesLanguage()) settings.options.language = spoken.value;
  const lacksChannels = source === "microphone" && speakers.value === "channels";
  if (wantsSpeakers() && !lacksChannels) settings.options.speakers = Number(speakers.value) || speakers.value;
  for (const list of listsInUse()) settings.lists[list.id] = list.value;
  return settings;
}

export function showSettings() {
  const model = chosenModel();
  const noteKey = `model.${model?.name}`;
  showText(find("model-note", HTMLElement), hasMessage(noteKey) ? message(noteKey) : (model?.description ?? ""));
  if (model) {
    for (const option of unit.options) option.disabled = !model.units.includes(option.value);
    if (!model.units.includes(unit.value)) unit.value = model.units[0];
    offerLanguages(model);
  }

  // Settings outlast a reload, so those in force show while the panel is closed.
  const languages = fixesLanguage() ? [spoken.value] : model ? languagesOf(model) : [];
  const inForce = [model?.name, ...languages.map(languageName)];
  if (wantsSpeakers()) inForce.push(message("speakers"));
  for (const list of listsInUse()) inForce.push(message(list === words ? "words" : "grammar"));
  if (unit.value === "phones") inForce.push(message("unit.phones"));
  showText(find("in-force", HTMLElement), inForce.filter(Boolean).join(" · "));
}

/** @param {Model} model */
function offerLanguages(model) {
  const codes = languagesOf(model);
  const isChoice = codes.length > 1;
  const wanted = fixesLanguage() ? spoken.value : recall("spoken");
  const named = isChoice ? codes.map((value) => make("option", { value }, languageName(value))) : [];
  spoken.replaceChildren(make("option", { value: "auto" }, message("spoken.auto")), ...named);
  if (isChoice && codes.includes(wanted)) spoken.value = wanted;
  find("spoken-field", HTMLElement).hidden = !isChoice;
}

/** @param {Model} model */
function languagesOf(model) {
  return (model.languages ?? [model.language]).filter((code) => code !== "und");
}

function fixesLanguage() {
  return spoken.selectedIndex > 0;
}

function chosenModel() {
  return models.find((model) => model.name === modelChoice.value);
}

function wantsSpeakers() {
  return speakers.value !== "off";
}

function listsInUse() {
  return [words, grammar].filter((list) => list.value.trim());
}
