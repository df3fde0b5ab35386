// The page's words in the chosen language. Names with a dot are the page's own, from phrases.json.
// The others come from the station, so that a warning reads the same here as in a message.

import { recall } from "./preferences.js";

const LOCALES = { en: "en-GB", zh: "zh-Hans", fr: "fr" };

let stationPhrases = {}; // by language, then by name
let pagePhrases = {}; // by name, then by language
let current = "en";

export async function loadWords() {
  const loading = ["words.json", "static/phrases.json"].map(fetchJson);
  [stationPhrases, pagePhrases] = await Promise.all(loading);
  setLanguage(recall("language"));
}

export function language() {
  return current;
}

export function locale() {
  return LOCALES[current];
}

// Without a language that the page has, the browser's preferences decide.
export function setLanguage(wanted) {
  const preferred = navigator.languages.map((tag) => tag.split("-")[0]);
  current = [wanted, ...preferred, "en"].find((one) => Object.hasOwn(LOCALES, one));
  document.documentElement.lang = locale();
  for (const element of document.querySelectorAll("[data-say]")) {
    element.textContent = say(element.dataset.say);
  }
  for (const element of document.querySelectorAll("[data-label]")) {
    element.setAttribute("aria-label", say(element.dataset.label));
  }
}

export function canSay(name) {
  return phraseOf(name) !== undefined;
}

export function say(name, fields = {}) {
  const phrase = phraseOf(name) ?? name;
  return phrase.replace(/\{(\w+)\}/g, (whole, field) => fields[field] ?? "?");
}

// The name of a value, such as a type or an emotion. One that the page does not know is shown as it is.
export function nameOf(group, value) {
  const name = `${group}.${value}`;
  return canSay(name) ? say(name) : String(value);
}

// The name of a phrase's form for a camera, if it has one and this source or record is a camera's.
export function phraseFor({ camera }, name) {
  return camera && canSay(`${name}_camera`) ? `${name}_camera` : name;
}

export function listed(names) {
  return new Intl.ListFormat(locale()).format(names);
}

const numberFormats = new Map(); // making one is slow, and the gauges need several a second

export function number(value, digits = 0, signDisplay = "auto") {
  const key = `${current} ${digits} ${signDisplay}`;
  if (!numberFormats.has(key)) {
    const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay };
    numberFormats.set(key, new Intl.NumberFormat(locale(), options));
  }
  return numberFormats.get(key).format(value).replace("-", "−");
}

export function signed(value) {
  return number(value, 2, "exceptZero");
}

export function hertz(hz) {
  return hz < 1000 ? `${hz} Hz` : `${hz / 1000} kHz`;
}

function phraseOf(name) {
  return pagePhrases[name]?.[current] ?? stationPhrases[current]?.[name];
}

async function fetchJson(address) {
  const response = await fetch(address);
  return response.json();
}
