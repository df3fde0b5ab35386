// The plane beside a camera's gauges, as both the Faces page and the overlay show them. No picture reaches the page.

import { html } from "../core/dom.js";
import { chip } from "../core/icons.js";
import { say } from "../core/words.js";
import { plane } from "../speech/plane.js";
import { padGauges, speakerName } from "../speech/speaker.js";
import { canHear } from "../station/health.js";

const TRAIL_S = 6;

// `tracks` are those of `tracksOf`.
export function expression(source, tracks) {
  const present = canHear(source) ? tracks.filter((track) => track.isPresent) : [];
  const ownOnTop = [...present].reverse();
  const trailS = (track) => (track.isPart ? 0 : TRAIL_S);
  const picture = plane(ownOnTop, () => true, say("faces.plane_label"), trailS);
  return html("div.voices", picture, html("ul.speakers", card(source, tracks, present.length > 0)));
}

// Whether a face is in view, for the source's card on the Now page too.
export function viewChip(source, tracks) {
  if (!canHear(source)) {
    return null;
  }
  const [own, face = own] = tracks;
  return face.isPresent ? chip("info", "face", say("faces.in_view")) : html("span.hint", say("faces.no_face"));
}

function card(source, tracks, isPresent) {
  const [own, ...parts] = tracks;
  const pad = isPresent ? own.latest : null;
  const origin = pad ? say(`made_from.${pad.made_from}`) : say("made_from.neither");
  return html(
    `li.speaker.${own.colour}`,
    { "data-talking": isPresent },
    html("header", html("h3", speakerName(own)), viewChip(source, tracks)),
    source.sound && canHear(source) && html("p.hint.origin", origin),
    padGauges(pad, own.dimensions),
    parts.length > 0 && html("p.key", parts.map(speakerName)),
  );
}
