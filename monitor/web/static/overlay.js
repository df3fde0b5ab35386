// The overlay for OBS: the speakers, the faces' scores, and any concern, on a transparent page.
// It takes its settings from the address, as in /overlay#key=PASSWORD&source=Studio&lang=fr.

import { post } from "./core/api.js";
import { byId, html, show } from "./core/dom.js";
import { icon } from "./core/icons.js";
import { loadWords, say, setLanguage } from "./core/words.js";
import { expression } from "./faces/expression.js";
import { tracksOf } from "./faces/tracks.js";
import { speakersOf } from "./speech/conversation.js";
import { voices } from "./speech/voices.js";
import { concerns, headingOf } from "./station/situation.js";
import { station } from "./station/station.js";

const MAX_CARDS = 3;

// A + in a password is itself, and not a space.
const settings = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));
let key = settings.get("key");
let isLoggingIn = false;

async function logInIfLocked() {
  if (!station.isLocked || !key || isLoggingIn) {
    return;
  }
  isLoggingIn = true;
  try {
    station.takeSession(await post("login", { password: key }));
  } catch (failure) {
    if (failure.code === "wrong_password") {
      key = null; // more tries would lock this address out
    }
  }
  isLoggingIn = false;
}

function chosenSources() {
  const wanted = settings.get("source")?.toLowerCase();
  const names = [...station.sourceNames("emotion"), ...station.sourceNames("face")];
  return names.filter((name) => !wanted || name.toLowerCase() === wanted);
}

function panel(name) {
  const source = station.status.sources[name];
  const history = station.histories.get(name);
  if (source.task === "face") {
    return expression(source, tracksOf(source, history));
  }
  return voices(name, speakersOf(history), MAX_CARDS);
}

function notice(tone, iconName, title, advice) {
  return html("p.notice", { "data-tone": tone }, icon(iconName), html("span", html("strong", title), " ", advice));
}

function notices() {
  if (station.isLocked) {
    return notice("lost", "lost", say("situation.locked"), say("overlay.key"));
  }
  const [gravest] = concerns();
  if (gravest.tone === "calm" && chosenSources().length > 0) {
    return null;
  }
  if (gravest.name === "no_bore_source") {
    return notice("warning", "warning", say("overlay.empty"), settings.get("source"));
  }
  return notice(gravest.tone, gravest.icon, headingOf(gravest), gravest.advice);
}

// An audience cannot tell old values from new, so a lost station leaves only its notice.
function contents() {
  const names = station.isLive ? chosenSources() : [];
  const panels = names.map(panel);
  const note = station.status?.note && html("p.notice", { lang: "en" }, station.status.note);
  return [notices(), note, panels];
}

function draw() {
  try {
    show(byId("overlay"), contents());
  } catch (error) {
    console.error(error);
    show(byId("overlay"), notice("lost", "failure", say("shell.failed")));
  }
}

await loadWords();
setLanguage(settings.get("lang"));
window.addEventListener("hashchange", () => location.reload());
station.addEventListener("change", logInIfLocked);
station.addEventListener("change", draw);
station.addEventListener("frame", draw);
station.start();
