// The river as a line of places, in the order in which a bore reaches them, with each front where it is now.

import { html, svg } from "../core/dom.js";
import { chip } from "../core/icons.js";
import { dayAndTime, hoursAndMinutes, range } from "../core/times.js";
import { number, say } from "../core/words.js";
import { healthChip, hearsBore } from "../station/health.js";
import { lastHeard, places } from "../station/places.js";
import { station } from "../station/station.js";
import { countdown } from "./countdown.js";

// The tone and icon for a microphone on another computer.
const HEARING = {
  listening: ["info", "microphone"],
  deaf: ["failure", "deaf"],
  unknown: ["warning", "unknown"],
  none: ["plain", "deaf"],
};

// Returns null unless the station is on a river or has a tide table.
export function river() {
  const all = places();
  if (all.length === 0) {
    return null;
  }
  const frontsKm = (station.status.river?.bores ?? []).map(frontKm);
  const fronts = frontsKm.map((km) => chip("danger", "wave", say("river.front", { km: number(km, 1) })));
  const rows = all.map((place, index) => row(place, all[index + 1], frontsKm));
  return html(
    "section.card",
    html("header", html("h2", say("river.title")), html("div.chips", fronts)),
    !station.isLive && html("p.stale", chip("lost", "lost", say("river.stale"))),
    html("ol.river", rows),
  );
}

// A front moves in straight lines between the points of its path.
function frontKm({ path }) {
  const index = path.findIndex((point) => station.secondsUntil(point.time) > 0);
  if (index === -1) {
    return path.at(-1).km;
  }
  if (index === 0) {
    return path[0].km;
  }
  const behind = path[index - 1];
  const ahead = path[index];
  const sinceS = -station.secondsUntil(behind.time);
  const share = sinceS / (sinceS + station.secondsUntil(ahead.time));
  return behind.km + share * (ahead.km - behind.km);
}

function row(place, next, frontsKm) {
  const distance = place.km !== undefined && html("span.km", say("river.km", { km: number(place.km, 1) }));
  return html(
    "li",
    { "data-awaits": place.due?.isHeard },
    reach(place, next, frontsKm),
    html("div.place", html("h3", place.name), distance, hearingChip(place)),
    html("div.arrival", arrival(place)),
  );
}

// The water from this place to the next. The part that a front has covered is hatched.
function reach(place, next, frontsKm) {
  const lengthKm = (next?.km ?? place.km) - place.km;
  const picture = svg("svg.reach", { "aria-hidden": "true" });
  if (lengthKm >= 0 && next?.km !== undefined) {
    const covered = Math.min(Math.max(...frontsKm, place.km) - place.km, lengthKm);
    const y2 = `${(100 * covered) / (lengthKm || 1)}%`;
    picture.append(svg("line.water", { y2: "100%" }), svg("line.covered", { y2 }), svg("line.hatching", { y2 }));
  }
  picture.append(svg("circle", { r: 9 }));
  const fronts = svg("svg.reach.fronts", { "aria-hidden": "true" });
  for (const km of frontsKm) {
    const share = (km - place.km) / lengthKm;
    if (km === place.km || (share > 0 && share < 1)) {
      const arrow = svg("path.front", { d: "M-16-12 0-5l16-7L0 15z" });
      fronts.append(svg("svg", { y: `${100 * (share || 0)}%` }, arrow));
    }
  }
  return [picture, fronts];
}

function hearingChip(place) {
  if (station.sourceNames().includes(place.name)) {
    return healthChip(station.status.sources[place.name]);
  }
  const hearing = place.hearing ?? "none";
  if (!station.isLive && hearing !== "none") {
    return chip("lost", "unknown", say("health.unknown"));
  }
  return chip(...HEARING[hearing], say(`hearing.${hearing}`));
}

function whatHasBeen(place) {
  const heard = lastHeard(place);
  if (!heard) {
    return say(station.isLive ? "place.no_forecast" : "health.unknown");
  }
  const isToday = heard.slice(0, 10) === station.time.slice(0, 10);
  return say("place.heard", { time: isToday ? hoursAndMinutes(heard) : dayAndTime(heard) });
}

function arrival(place) {
  const source = station.status.sources[place.name];
  if (station.isLive && source && hearsBore(source)) {
    return html("p.countdown.words.here", say("place.now"));
  }
  const { due } = place;
  if (!due || due.isMet) {
    return html("p", whatHasBeen(place));
  }
  const later = place.forecasts.slice(1).map((forecast) => hoursAndMinutes(forecast.arrival));
  return [
    countdown(due),
    html("p", html("b", hoursAndMinutes(due.arrival)), " ", html("span.unbroken", say("place.range", range(due)))),
    !due.isHeard && html("p", say("place.by_table")),
    later.map((time) => html("p", say("place.another", { time }))),
  ];
}
