// The plane beside its speakers' cards, as both the Speech page and the overlay show them.

import { html } from "../core/dom.js";
import { chip } from "../core/icons.js";
import { say } from "../core/words.js";
import { canHear } from "../station/health.js";
import { station } from "../station/station.js";
import { latestSpeakers } from "./conversation.js";
import { plane } from "./plane.js";
import { speakerCard } from "./speaker.js";

// Shows the `count` speakers of this source who spoke last.
export function voices(name, speakers, count) {
  const history = station.histories.get(name);
  const isHearing = canHear(station.status.sources[name]);
  const isTalking = (speaker) => isHearing && speaker.isTalking(history);
  const shown = latestSpeakers(speakers, count);
  const cards = shown.map((speaker) => speakerCard(speaker, isTalking(speaker)));
  const waiting = isHearing && html("p.waiting", say("speech.waiting"));
  return html("div.voices", plane(shown, isTalking), cards.length > 0 ? html("ul.speakers", cards) : waiting);
}

export function laughterChip(source) {
  return canHear(source) && source.reading?.is_laughter && chip("info", "speech", say("speech.laughter"));
}
