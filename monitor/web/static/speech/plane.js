// The pleasure–arousal plane. Each speaker is a disc with its sign and a trail, and is hollow while silent.

import { svg } from "../core/dom.js";
import { say } from "../core/words.js";

const RADIUS = 140; // from the centre to a value of 1
const TRAIL_S = 12;
const CORNERS = [
  ["plane.tense", -1, 1],
  ["plane.excited", 1, 1],
  ["plane.gloomy", -1, -1],
  ["plane.relaxed", 1, -1],
];

// `isTalking` and `trailS` take a speaker. The speakers' cards have the same values as text.
export function plane(speakers, isTalking, label = say("plane.label"), trailS = () => TRAIL_S) {
  const side = 2 * RADIUS;
  const latestOnTop = [...speakers].sort((one, other) => one.latest.end_s - other.latest.end_s);
  return svg(
    "svg.plane",
    { viewBox: "-166 -156 322 324", role: "img", "aria-label": label },
    svg("rect.ground", { x: -RADIUS, y: -RADIUS, width: side, height: side, rx: 12 }),
    svg("circle.grid", { r: RADIUS / 2 }),
    svg("path.grid", { d: `M${-RADIUS} 0h${side}M0 ${-RADIUS}v${side}` }),
    CORNERS.map(cornerLabel),
    svg("text.axis", { y: RADIUS + 19 }, `−  ${say("pad.pleasure")}  +`),
    svg("text.axis", { y: -RADIUS - 9, transform: "rotate(-90)" }, `−  ${say("pad.arousal")}  +`),
    latestOnTop.map((speaker) => marker(speaker, isTalking(speaker), trailS(speaker))),
  );
}

function cornerLabel([phrase, pleasure, arousal]) {
  const position = { x: pleasure * (RADIUS - 10), y: -arousal * (RADIUS - 16) + 4 };
  return svg("text.corner", position, { "text-anchor": pleasure < 0 ? "start" : "end" }, say(phrase));
}

function pointOf(pad) {
  return `${(RADIUS * pad.pleasure).toFixed(1)},${(-RADIUS * pad.arousal).toFixed(1)}`;
}

function marker(speaker, isTalking, trailS) {
  const recent = speaker.pads.filter((pad) => pad.end_s > speaker.latest.end_s - trailS);
  const disc = [svg("circle", { r: 13 }), svg("text", { y: 5 }, speaker.sign)];
  return svg(
    `g.marker.${speaker.colour}`,
    { "data-talking": isTalking },
    svg("polyline", { points: recent.map(pointOf).join(" ") }),
    svg("g", { transform: `translate(${pointOf(speaker.latest)})` }, disc),
  );
}
