// One speaker's name, emotion and three gauges.

import { html } from "../core/dom.js";
import { gauge } from "../core/gauge.js";
import { chip } from "../core/icons.js";
import { nameOf, number, say, signed } from "../core/words.js";
import { DIMENSIONS } from "./conversation.js";

export function speakerName(speaker) {
  const name = speaker.guestNumber ? say("speech.guest", { number: speaker.guestNumber }) : speaker.label;
  const disc = html(`span.disc.${speaker.colour}`, { "aria-hidden": "true" }, speaker.sign);
  return html("span.who", disc, html("span", name));
}

export function speakerCard(speaker, isTalking) {
  const pad = speaker.latest;
  const state = isTalking ? chip("info", "speech", say("speech.talking")) : html("span.hint", say("speech.earlier"));
  return html(
    `li.speaker.${speaker.colour}`,
    { "data-talking": isTalking },
    html("header", html("h3", speakerName(speaker)), state),
    html("p.emotion", emotionOf(pad), pad.poor && chip("warning", "warning", say("speech.poor"))),
    padGauges(pad, DIMENSIONS),
  );
}

// A gauge is empty without a `pad`, or where that lacks its dimension.
export function padGauges(pad, dimensions) {
  const gauges = dimensions.map((dimension) => {
    const value = pad?.[dimension];
    const text = Number.isFinite(value) ? signed(value) : null;
    return gauge({ name: say(`pad.${dimension}`), text, value, low: -1, high: 1, origin: 0, mark: 0 });
  });
  return html("div.gauges", gauges);
}

export function percent(share) {
  return say("unit.percent", { value: number(100 * share) });
}

function emotionOf(pad) {
  if (pad.unsure) {
    return html("b", say("speech.unsure"));
  }
  return [html("b", nameOf("emotion", pad.emotion)), html("span.hint", percent(pad.probabilities[pad.emotion]))];
}
