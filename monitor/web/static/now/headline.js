// The gravest concern, large enough to read at arm's length, and the others under it.

import { html } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { concerns, headingOf } from "../station/situation.js";
import { countdown } from "./countdown.js";

export function headline() {
  const [gravest, ...others] = concerns();
  return [large(gravest), others.map((other) => small(other, gravest))];
}

function large({ tone, icon: iconName, title, where, due, advice, lines }) {
  const details = lines.filter(Boolean).map((line) => html("p", line));
  return html(
    "div.hero",
    { "data-tone": tone },
    icon(iconName),
    html("div.what", html("h2", title), where && html("p.where", where), due && countdown(due)),
    html("div.why", advice && html("p.advice", advice), details),
  );
}

function small(concern, gravest) {
  const advice = concern.advice !== gravest.advice && concern.advice;
  const words = html("span", html("strong", headingOf(concern)), " ", advice);
  return html("p.notice", { "data-tone": concern.tone }, icon(concern.icon), words);
}
