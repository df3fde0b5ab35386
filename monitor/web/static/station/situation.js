// What people must know now, the gravest first. "No bore heard" is said only when nothing else applies.

import { duration, hoursAndMinutes, range, timeOfDay } from "../core/times.js";
import { listed, say } from "../core/words.js";
import { hearsBore } from "./health.js";
import { SOON_S, adviceFor, lastHeard, places } from "./places.js";
import { isBore } from "./records.js";
import { station } from "./station.js";

const LATELY_S = 600; // for which a bore that has ended is still a concern

// At least one. Each has `name`, `tone`, `icon`, `title` and `lines`, and may have `where`, `due` and `advice`.
export function concerns() {
  if (!station.isLive) {
    return [linkConcern()];
  }
  // One warning of a bore is enough here, since the river lists every place.
  const kinds = [boresHeard(), boresOnTheirWay(), boresLately(), boresDue()];
  const bores = kinds.find((kind) => kind.length > 0) ?? [];
  const found = [...bores, ...faults(), ...riverFaults(), ...cameraFaults()];
  return found.length > 0 ? found : [calm()];
}

export function headingOf({ title, where }) {
  return where ? `${title} · ${where}` : title;
}

function concern(name, tone, icon, details) {
  return { name, tone, icon, title: say(`situation.${name}`), lines: [], ...details };
}

function linkConcern() {
  if (station.link === "connecting") {
    return concern("connecting", "lost", "clock");
  }
  if (station.link === "locked") {
    return concern("locked", "lost", "lost", { advice: say("login.why") });
  }
  const lines = [say("situation.lost_retry"), station.refusal];
  if (station.status) {
    const fields = { time: timeOfDay(station.status.time), age: duration(station.ageMs / 1000) };
    lines.unshift(say("situation.lost_since", fields));
  }
  const [alert] = freshBoreAlerts();
  if (alert) {
    lines.unshift(heardAt(alert), say("leave_now"));
  }
  return concern("lost", "lost", "lost", { advice: say("situation.lost_advice"), lines });
}

// The bore alerts of the last hour, the newest first.
function boreAlerts() {
  return (station.status?.alerts ?? []).filter(isBore);
}

function freshBoreAlerts() {
  return boreAlerts().filter((alert) => alert.open || station.secondsUntil(alert.time) > -LATELY_S);
}

function heardAt(alert) {
  return say("situation.heard_at", { place: alert.source, time: hoursAndMinutes(alert.time) });
}

function sourcesWhere(test) {
  return station.sourceNames().filter((name) => test(station.status.sources[name]));
}

function boresHeard() {
  const passing = sourcesWhere((source) => source.reading?.phase === "passing");
  const approaching = sourcesWhere(hearsBore).filter((name) => !passing.includes(name));
  const advice = say("leave_now");
  return [
    ...about(approaching, "approaching", "danger", "wave", { advice }),
    ...about(passing, "passing", "danger", "wave", { advice }),
  ];
}

// One concern for all these places, or none.
function about(names, name, tone, icon, details) {
  if (names.length === 0) {
    return [];
  }
  return [concern(name, tone, icon, { where: listed(names), ...details })];
}

function soonest(test) {
  const awaiting = places().filter((place) => place.due && test(place.due));
  awaiting.sort((one, other) => Date.parse(one.due.arrival) - Date.parse(other.due.arrival));
  return awaiting[0];
}

function fieldsOf({ name, due }) {
  return { place: name, arrival: hoursAndMinutes(due.arrival), ...range(due) };
}

function boresOnTheirWay() {
  const place = soonest((due) => due.isHeard);
  if (place) {
    const { due } = place;
    const lines = [say("record.forecast", fieldsOf(place)), say(due.confirmed ? "heard_last" : "heard_once", due)];
    return [concern("coming", "danger", "wave", { where: place.name, due, advice: adviceFor(due), lines })];
  }
  // Another computer may hear a bore at the last place, from which there is nothing to forecast.
  if (station.status.river?.bores.length > 0) {
    return [concern("on_river", "warning", "wave", { advice: say("situation.stay_away") })];
  }
  return [];
}

// A bore also ends when it drowns its microphone, and then it may not have passed yet.
function boresLately() {
  const alerts = freshBoreAlerts();
  const names = alerts.map((alert) => alert.source);
  const lines = alerts.map(heardAt);
  if (sourcesWhere((source) => source.health !== "listening").some((name) => names.includes(name))) {
    return about(names, "heard", "danger", "wave", { advice: say("leave_now"), lines });
  }
  return about(names, "heard", "warning", "wave", { advice: say("situation.stay_away"), lines });
}

function boresDue() {
  const isSoon = (due) => station.secondsUntil(due.earliest) <= SOON_S;
  const place = soonest((due) => isSoon(due) && !due.isMet) ?? soonest(isSoon);
  if (!place) {
    return [];
  }
  const { due } = place;
  const lines = [say("predicted", fieldsOf(place))];
  if (due.isMet) {
    const advice = say("may_still_come");
    lines.push(say("place.heard", { time: hoursAndMinutes(lastHeard(place)) }));
    return [concern("tide_time", "warning", "clock", { where: place.name, advice, lines })];
  }
  return [concern("due", "warning", "clock", { where: place.name, due, advice: adviceFor(due), lines })];
}

function faults() {
  const lost = sourcesWhere((source) => source.lost && !source.camera);
  const masked = sourcesWhere((source) => source.health === "masked");
  const doubted = sourcesWhere((source) => isDoubted(source) && !source.camera);
  const unready = sourcesWhere(isUnready);
  const boreNames = station.sourceNames("bore");
  const adviceAbout = (names) => names.some((name) => boreNames.includes(name)) && say("situation.no_warning");
  return [
    ...about(lost, "deaf", "failure", "deaf", { advice: adviceAbout(lost) }),
    ...about(masked, "masked", "warning", "warning", { advice: adviceAbout(masked) }),
    ...about(doubted, "doubt", "warning", "warning", { advice: adviceAbout(doubted) }),
    ...about(unready, "starting", "warning", "clock", { advice: adviceAbout(unready) }),
  ];
}

function isDoubted(source) {
  return source.health === "listening" && source.doubt;
}

// These come last, so that no camera's fault hides that a bore may come without a warning.
function cameraFaults() {
  const lost = sourcesWhere((source) => source.camera && source.lost);
  const doubted = sourcesWhere((source) => source.camera && isDoubted(source));
  return [...about(lost, "blind", "failure", "blind"), ...about(doubted, "doubt_camera", "warning", "warning")];
}

function isUnready(source) {
  if (source.lost || source.health === "masked") {
    return false;
  }
  const isLearning = source.task === "bore" && (!source.reading || source.reading.phase === "learning");
  return source.health !== "listening" || isLearning;
}

// The faults of the other computers on the river.
function riverFaults() {
  const { river } = station.status;
  const advice = say("situation.no_warning");
  if (river?.connected === false) {
    return [concern("cut_off", "failure", "lost", { advice })];
  }
  const own = station.sourceNames();
  const others = (river?.places ?? []).filter((place) => !own.includes(place.name));
  const unheard = others.filter((place) => ["deaf", "unknown"].includes(place.hearing));
  const names = unheard.map((place) => place.name);
  return about(names, "unwatched", "warning", "deaf", { advice });
}

function calm() {
  const listening = (station.status.river?.places ?? []).filter((place) => place.hearing === "listening");
  const names = new Set([...station.sourceNames("bore"), ...listening.map((place) => place.name)]);
  if (names.size > 0) {
    const lines = [say("situation.listening_at", { places: listed([...names]) }), ...boreAlerts().map(heardAt)];
    return concern("quiet", "calm", "microphone", { advice: say("may_still_come"), lines });
  }
  const lines = [say("situation.no_bore_source_next")];
  if (sourcesWhere((source) => !source.camera).length > 0) {
    return concern("no_bore_source", "calm", "microphone", { lines });
  }
  if (station.sourceNames().length > 0) {
    return concern("no_bore_source", "calm", "camera", { title: say("health.listening_camera"), lines });
  }
  return concern("empty", "warning", "deaf", { lines: [say("situation.empty_next")] });
}
