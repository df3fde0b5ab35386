// What stays in sight on every page: the station's name and clock, the link, and the gravest concern.

import { byId, html, show } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { timeOfDay } from "../core/times.js";
import { say } from "../core/words.js";
import { concerns, headingOf } from "../station/situation.js";
import { station } from "../station/station.js";

export function drawHeader() {
  const [gravest] = concerns();
  const headline = headingOf(gravest);
  const name = station.status?.station ?? "monitor";
  document.body.dataset.link = station.link;
  document.title = `${headline} – ${name}`;
  show(byId("station-name"), name);
  show(byId("link"), linkWords());
  show(byId("note"), station.status?.note);
  byId("tab-faces").hidden = station.sourceNames("face").length === 0;

  const banner = byId("banner");
  banner.hidden = gravest.tone === "calm";
  banner.dataset.tone = gravest.tone;
  show(banner, icon(gravest.icon), html("span", html("strong", headline), " ", gravest.advice));
  // Only what changes seldom, or a screen reader would never stop.
  show(byId("announcer"), [headline, gravest.advice].filter(Boolean).join(". "));
}

function linkWords() {
  if (station.isLive) {
    return [icon("live"), html("span", say("link.live"), " ", html("time", timeOfDay(station.time)))];
  }
  return [icon("lost"), html("span", say(`situation.${station.link}`))];
}
