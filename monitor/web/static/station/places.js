// The places on the river, each with the bore that it awaits.

import { recall } from "../core/preferences.js";
import { range } from "../core/times.js";
import { say } from "../core/words.js";
import { station } from "./station.js";

export const SOON_S = 600; // people are told to leave at once if the bore may come within this, as in messages

// Each has `name` and `due`. Off a river, they are the places that a tide table names.
export function places() {
  const { river, predicted } = station.status;
  const known = [...(river?.places ?? [])];
  for (const { place } of predicted) {
    if (!known.some((one) => one.name === place)) {
      known.push({ name: place, forecasts: [] });
    }
  }
  return known.map((place) => ({ ...place, due: dueAt(place, predicted) }));
}

// The place that this screen's user stands at, if they have chosen one and it is still on the river.
export function ownPlace() {
  return station.status?.river?.places.find((place) => place.name === recall("place"))?.name;
}

// Whether an alert should fill this screen. One from the station's own sources has no `place`, and always does.
export function isForThisScreen(alert) {
  if (!alert.place) {
    return true;
  }
  if (ownPlace()) {
    return alert.place === ownPlace();
  }
  return alert.hearing !== "listening"; // a microphone that listens will raise an alert of its own
}

export function adviceFor(due) {
  const isSoon = station.secondsUntil(due.earliest) <= SOON_S;
  return say(isSoon ? "leave_now" : "leave_before", range(due));
}

// When a bore was last heard at a place, if that was lately.
export function lastHeard(place) {
  const alert = station.status.alerts.find((one) => one.type === "bore_alert" && one.source === place.name);
  return place.passed ?? alert?.time;
}

// The next forecast, or else the tide table's prediction, with `arrival`, `earliest`, `latest` and `isHeard`.
// A prediction `isMet` once a bore has been heard in its range. It still stands, since that alert may have been false.
function dueAt(place, predicted) {
  if (place.forecasts.length > 0) {
    return { ...place.forecasts[0], isHeard: true };
  }
  const prediction = predicted.find((one) => one.place === place.name);
  if (!prediction) {
    return null;
  }
  const isMet = Date.parse(lastHeard(place)) >= Date.parse(prediction.earliest);
  return { ...prediction, arrival: prediction.time, isHeard: false, isMet };
}
