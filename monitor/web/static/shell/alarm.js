// An alert that wants a person fills the screen, until somebody acknowledges it or it is hidden here.

import { onSubmit, post } from "../core/api.js";
import { byId, html, show } from "../core/dom.js";
import { chip, icon } from "../core/icons.js";
import { recall, remember } from "../core/preferences.js";
import { duration, timeOfDay } from "../core/times.js";
import { say } from "../core/words.js";
import { countdown } from "../now/countdown.js";
import { boreTitle } from "../station/health.js";
import { isForThisScreen } from "../station/places.js";
import { isBore, isForecast, placeOf, sentencesOf, titleOf } from "../station/records.js";
import { station } from "../station/station.js";
import { drawSound } from "./sound.js";

const dialog = byId("alarm");
const form = byId("alarm-form");
const hidden = new Set(); // the events that no longer fill this screen
let shown = null;

export function startAlarm() {
  onSubmit(form, acknowledge);
  byId("alarm-hide").addEventListener("click", () => hide(shown));
  dialog.addEventListener("cancel", (event) => {
    event.preventDefault();
    hide(shown);
  });
}

// Bring back one that was hidden, so that it can be acknowledged.
export function reopenAlarm(event) {
  hidden.delete(event);
  drawAlarm();
}

export function drawAlarm() {
  const alerts = station.status?.alerts ?? [];
  const calling = alerts.filter((alert) => alert.calling && isForThisScreen(alert) && !hidden.has(alert.event));
  shown = calling.find(isBore) ?? calling.find(isForecast) ?? calling[0];
  drawSound(Boolean(shown));
  if (!shown) {
    dialog.close();
    return;
  }
  dialog.dataset.tone = isDanger(shown) ? "danger" : "warning";
  show(byId("alarm-words"), wordsOf(shown, calling.length - 1));
  form.hidden = !station.mayChange;
  byId("alarm-login").hidden = station.mayChange;
  byId("alarm-blocked").hidden = byId("sound").dataset.state !== "blocked";
  if (!dialog.open) {
    form.elements.name.value = recall("name") ?? "";
    show(form.querySelector("output"));
    dialog.showModal();
    // In the field, focus would raise a keyboard over the warning, and a stray Enter would acknowledge it.
    byId("alarm-words").focus();
  }
}

function isDanger(alert) {
  return isBore(alert) || isForecast(alert);
}

function wordsOf(alert, others) {
  const age = duration(-station.secondsUntil(alert.time));
  return [
    icon(isDanger(alert) ? "wave" : "warning"),
    html("h2", { id: "alarm-title" }, headingOf(alert)),
    html("p.where", { id: "alarm-where" }, placeOf(alert)),
    isForecast(alert) && countdown(alert),
    html("div.advice", { id: "alarm-advice" }, isDanger(alert) ? say("leave_now") : sentencesOf(alert)),
    isForecast(alert) && html("p", say(alert.confirmed ? "heard_last" : "heard_once", alert)),
    html("p", { "aria-live": "off" }, say("alarm.raised", { time: timeOfDay(alert.time), age })),
    station.status.note && html("p", { lang: "en" }, station.status.note),
    others > 0 && html("p", say("alarm.others", { count: others })),
    !station.isLive && html("p", { role: "alert" }, chip("lost", "lost", say("situation.lost"))),
  ];
}

function headingOf(alert) {
  if (isForecast(alert)) {
    return say("situation.coming");
  }
  if (!isBore(alert)) {
    return titleOf(alert);
  }
  if (!alert.open) {
    return say("situation.heard");
  }
  return boreTitle(station.status.sources[alert.source]);
}

async function acknowledge() {
  const alert = shown;
  const name = form.elements.name.value.trim();
  remember("name", name);
  await post(`events/${alert.event}/acknowledge`, { name });
  hide(alert);
}

function hide(alert) {
  hidden.add(alert.event);
  drawAlarm();
}
