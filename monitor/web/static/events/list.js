// The stored events that the filters choose, newest first and a page at a time.

import { explained, get } from "../core/api.js";
import { byId, html, show } from "../core/dom.js";
import { chip } from "../core/icons.js";
import { day, timeOfDay } from "../core/times.js";
import { language, number, say } from "../core/words.js";
import { badgeOf, placeOf, titleOf } from "../station/records.js";
import { Filters } from "./filters.js";

const PAGE_SIZE = 50;
const MAX_PAGE_SIZE = 500;
const VERDICTS = {
  right: ["info", "success"],
  wrong: ["warning", "cross"],
  missed: ["warning", "plus"],
  unreviewed: ["plain", "unknown"],
};

export function verdictChip(event) {
  const verdict = event.verdict ?? "unreviewed";
  return event.reviewable && chip(...VERDICTS[verdict], say(`verdict.${verdict}`));
}

export class EventList {
  events = [];
  #filters = new Filters(() => this.#load(PAGE_SIZE));
  #next = null;
  #failure = null;
  #isLoaded = false;
  #requests = 0;
  #selected = null;
  #drawn = ""; // what the list was last drawn from

  constructor() {
    byId("events-more").addEventListener("click", () => this.#load(PAGE_SIZE, this.#next));
  }

  // Reload as many as are shown, so that the reader keeps their place. A list too long for one request is left alone.
  refresh() {
    if (this.events.length <= MAX_PAGE_SIZE) {
      this.#load(Math.max(this.events.length, PAGE_SIZE));
    }
  }

  // A marked event stays in the list, even if the filters would now leave it out.
  update(event) {
    this.events = this.events.map((one) => (one.id === event.id ? event : one));
    this.draw();
  }

  remove(id) {
    this.events = this.events.filter((one) => one.id !== id);
    this.draw();
  }

  select(id) {
    this.#selected = id;
    this.draw();
  }

  draw() {
    this.#filters.draw(this.events);
    byId("events-more").hidden = !this.#next;
    show(byId("events-outcome"), this.#outcome());
    const gist = JSON.stringify([this.events, this.#selected, language()]);
    if (gist !== this.#drawn) {
      this.#drawn = gist;
      show(byId("events-list"), this.#days());
    }
  }

  async #load(size, before) {
    const query = this.#filters.query;
    query.set("limit", size);
    if (before) {
      query.set("before", before);
    }
    this.#requests += 1;
    const request = this.#requests;
    const page = await get(`events?${query}`).catch((failure) => ({ failure }));
    if (request !== this.#requests) {
      return; // a later request has other filters
    }
    this.#failure = page.failure;
    if (!page.failure) {
      this.events = before ? [...this.events, ...page.events] : page.events;
      this.#next = page.next;
      this.#isLoaded = true;
    }
    this.draw();
  }

  #outcome() {
    if (this.#failure) {
      return explained(this.#failure);
    }
    if (this.#isLoaded && this.events.length === 0) {
      return html("p.empty", say(this.#filters.count > 0 ? "events.none_match" : "events.none"));
    }
    return null;
  }

  #days() {
    const days = new Map();
    for (const event of this.events) {
      const date = event.time.slice(0, 10);
      if (!days.has(date)) {
        days.set(date, []);
      }
      days.get(date).push(row(event, event.id === this.#selected));
    }
    return [...days].map(([date, rows]) => [html("h2.day", day(date)), html("ul.card.rows", rows)]);
  }
}

function row(event, isSelected) {
  const score = Number.isFinite(event.score) && say("event.score_is", { score: number(event.score, 2) });
  const facts = [timeOfDay(event.time), placeOf(event), score].filter(Boolean).join(" · ");
  const words = html("span.words", html("b", titleOf(event)), html("span", facts), event.note && html("q", event.note));
  const attributes = { href: `#/events/${event.id}`, "aria-current": isSelected };
  return html("li", html("a", attributes, badgeOf(event), words, verdictChip(event)));
}
