// How a source stands, in words. While the station is lost, nothing is known of it.

import { html } from "../core/dom.js";
import { chip } from "../core/icons.js";
import { canSay, phraseFor, say } from "../core/words.js";
import { station } from "./station.js";

export function canHear(source) {
  return station.isLive && !source.lost && source.health !== "starting";
}

// Unconfirmed audio has a phase but no open bore, and is shown as a bore all the same.
export function hearsBore(source) {
  return source.bore || ["approaching", "passing"].includes(source.reading?.phase);
}

export function boreTitle(source) {
  return say(source?.reading?.phase === "passing" ? "situation.passing" : "situation.approaching");
}

// Why the source is lost or in doubt, in the station's own English.
export function causeOf(source) {
  const cause = station.isLive && (source.reason || source.doubt);
  return cause && html("p.cause", { lang: "en" }, cause);
}

export function healthChip(source) {
  if (!station.isLive) {
    return chip("lost", "unknown", say("health.unknown"));
  }
  const phrase = phraseFor(source, `health.${source.health}`);
  const words = canSay(phrase) ? say(phrase) : source.health;
  if (source.lost) {
    return chip("failure", source.camera ? "blind" : "deaf", words);
  }
  if (source.health === "starting") {
    return chip("info", "clock", words);
  }
  if (source.health !== "listening") {
    return chip("warning", "warning", words);
  }
  if (source.doubt) {
    return chip("warning", "warning", say(phraseFor(source, "health.doubt")));
  }
  return chip("info", source.camera ? "camera" : "microphone", words);
}
