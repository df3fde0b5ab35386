// The alerts of the last hour, each linked to its event.

import { html } from "../core/dom.js";
import { timeOfDay } from "../core/times.js";
import { say } from "../core/words.js";
import { isForThisScreen } from "../station/places.js";
import { acknowledgedChip, badgeOf, isForecast, placeOf, sentencesOf, titleOf } from "../station/records.js";
import { station } from "../station/station.js";

export function recentAlerts() {
  // The river's card shows the forecasts, so only those that sound the alarm are listed here.
  const alerts = station.status.alerts.filter((alert) => !isForecast(alert) || (alert.open && isForThisScreen(alert)));
  if (alerts.length === 0) {
    return null;
  }
  return html("section.card", html("header", html("h2", say("alerts.title"))), html("ul.alerts", alerts.map(row)));
}

function row(alert) {
  const title = `${titleOf(alert)} · ${placeOf(alert)}`;
  const isStored = station.status.stored && "start_s" in alert; // one that is not stored has no seconds
  const heading = isStored ? html("a", { href: `#/events/${alert.event}` }, title) : title;
  const isCalling = alert.calling && isForThisScreen(alert);
  const button = isCalling && html("button", { "data-event": alert.event }, say("alarm.acknowledge"));
  return html(
    "li",
    badgeOf(alert),
    html("div", html("h3", heading), sentencesOf(alert), acknowledgedChip(alert), button),
    html("time", timeOfDay(alert.time)),
  );
}
