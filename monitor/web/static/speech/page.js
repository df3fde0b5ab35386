// Speech: for each source that listens to it, the speakers now, the last minutes, and a summary.

import { byId, html, show } from "../core/dom.js";
import { duration } from "../core/times.js";
import { say } from "../core/words.js";
import { speakersOf } from "./conversation.js";
import { ScoresCard, ScoresPage } from "./scores.js";
import { summary } from "./summary.js";
import { laughterChip, voices } from "./voices.js";

const MAX_CARDS = 6;

export function speechPage() {
  return new ScoresPage("emotion", "speech", byId("conversations"), ConversationCard);
}

// One source's conversation.
class ConversationCard extends ScoresCard {
  #summary = this.element.appendChild(html("section.card"));

  draw() {
    const speakers = speakersOf(this.history);
    this.drawNow(voices(this.name, speakers, MAX_CARDS), laughterChip(this.source));
    this.drawPast(speakers, say("speech.timeline_label"));
    this.#summary.hidden = speakers.length === 0;
    if (speakers.length > 0) {
      const span = duration(this.history.positionS - speakers[0].pads[0].start_s);
      const header = html("header", html("h2", say("speech.summary")), html("span.hint", say("speech.span", { span })));
      show(this.#summary, header, summary(speakers));
    }
  }
}
