// A record in words, for the alerts and the events.

import { html } from "../core/dom.js";
import { chip, icon } from "../core/icons.js";
import { hoursAndMinutes, range, timeOfDay } from "../core/times.js";
import { canSay, language, phraseFor, say } from "../core/words.js";
import { station } from "./station.js";

// The station's phrases for the records that are about a bore. Its other phrases have the name of their type.
const PHRASES = {
  bore_alert: "alert",
  bore_forecast: "record.forecast",
  bore_withdrawn: "withdrawn",
  bore_predicted: "predicted",
  bore_unwatched: "unwatched",
  bore_missed: "missed",
};
const MAY_STILL_COME = ["bore_withdrawn", "bore_missed"];

export function isBore(record) {
  return record.type === "bore" || record.type === "bore_alert";
}

export function isForecast(record) {
  return record.type === "bore_forecast";
}

export function titleOf(record) {
  const phrase = phraseFor(record, `type.${record.type}`);
  const title = record.rule ?? (canSay(phrase) ? say(phrase) : record.type);
  return record.unconfirmed ? say("unconfirmed", { message: title }) : title;
}

export function placeOf(record) {
  return record.place ?? record.source;
}

export function badgeOf(record) {
  if (isBore(record)) {
    return html("span.badge", { "data-tone": "danger" }, icon("wave"));
  }
  const tone = station.types.find((type) => type.name === record.type)?.tone ?? "info";
  return html("span.badge", { "data-tone": tone }, icon(tone));
}

// Paragraphs. The station's own sentence is in English, and may have a cause and a remedy that no phrase has.
export function sentencesOf(record) {
  const english = html("p", { lang: "en" }, record.sentence);
  const phrase = PHRASES[record.type] ?? phraseFor(record, record.type);
  const isAboutBore = record.type in PHRASES;
  if (!canSay(phrase) || (language() === "en" && !isAboutBore)) {
    return [english];
  }
  const paragraphs = [html("p", say(phrase, fieldsOf(record)))];
  if (MAY_STILL_COME.includes(record.type)) {
    paragraphs.push(html("p", say("may_still_come")));
  }
  if (record.reason) {
    paragraphs.push(html("p", { lang: "en" }, record.reason));
  }
  return paragraphs;
}

export function acknowledgedChip({ acknowledged }) {
  if (!acknowledged) {
    return null;
  }
  const fields = { by: acknowledged.by, time: timeOfDay(acknowledged.time) };
  return chip("info", "success", say("alarm.acknowledged", fields));
}

function fieldsOf(record) {
  const awaited = record.arrival ?? record.predicted ?? record.time;
  const arrival = hoursAndMinutes(isBore(record) ? record.time : awaited);
  const fields = { place: placeOf(record), source: record.source, by: record.by, rule: record.rule, arrival };
  return record.earliest ? { ...fields, ...range(record) } : fields;
}
