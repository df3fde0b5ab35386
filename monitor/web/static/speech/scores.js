// What the Speech and Faces pages share: a card for each source, with its scores now and their timeline.

import { Cards } from "../core/cards.js";
import { byId, html, show } from "../core/dom.js";
import { say } from "../core/words.js";
import { causeOf, healthChip } from "../station/health.js";
import { station } from "../station/station.js";
import { drawTimeline } from "./timeline.js";

export class ScoresPage {
  #task;
  #page;
  #cards;

  // `page` begins the ids of its parts in index.html. `Card` extends `ScoresCard`.
  constructor(task, page, parent, Card) {
    this.#task = task;
    this.#page = page;
    this.#cards = new Cards(parent, Card);
  }

  draw() {
    const names = station.sourceNames(this.#task);
    byId(`${this.#page}-empty`).hidden = !station.status || names.length > 0;
    byId(`${this.#page}-about`).hidden = names.length === 0;
    this.#cards.draw(names);
  }

  drawFrame() {
    this.draw();
  }
}

export class ScoresCard {
  #now = html("section.card");
  #timelineTitle = html("h2");
  #canvas = html("canvas.timeline", { role: "img" });
  #timeline = html("section.card", html("header", this.#timelineTitle), this.#canvas);
  element = html("div.stack", this.#now, this.#timeline);

  constructor(name) {
    this.name = name;
  }

  get source() {
    return station.status.sources[this.name];
  }

  get history() {
    return station.histories.get(this.name);
  }

  drawNow(scores, chip) {
    const header = html("header", html("h2", this.name), html("div.chips", chip, healthChip(this.source)));
    show(this.#now, header, causeOf(this.source), scores);
  }

  // `tracks` and `layout` are as for `drawTimeline`. The timeline is hidden until there is a score.
  drawPast(tracks, label, layout) {
    this.#timeline.hidden = !tracks[0]?.latest;
    if (!this.#timeline.hidden) {
      show(this.#timelineTitle, say("speech.timeline"));
      this.#canvas.setAttribute("aria-label", label);
      drawTimeline(this.#canvas, tracks, this.history.positionS, layout);
    }
  }
}
