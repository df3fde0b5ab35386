// One event: what was heard, its clip, and the form that marks it.

import { explained, get, onSubmit, post } from "../core/api.js";
import { byId, html, show } from "../core/dom.js";
import { chip } from "../core/icons.js";
import { day, duration, timeOfDay } from "../core/times.js";
import { number, say } from "../core/words.js";
import { confirmed } from "../shell/confirm.js";
import { acknowledgedChip, badgeOf, isBore, placeOf, sentencesOf, titleOf } from "../station/records.js";
import { Clip } from "./clip.js";
import { verdictChip } from "./list.js";

export class EventDetail {
  id = null;
  #event = null;
  #failure = null;
  #list;
  #clip = new Clip();
  #form = byId("mark-form");
  #changes = 0; // so that an answer from before a change is not shown after it

  constructor(list) {
    this.#list = list;
    onSubmit(this.#form, (button) => this.#mark(button.value));
  }

  // Without an id, it closes.
  async open(id) {
    this.id = id;
    this.#event = null;
    this.#failure = null;
    this.#form.reset();
    show(this.#form.querySelector("output"));
    this.draw();
    if (id) {
      byId("event").focus({ preventScroll: true });
      await this.refresh();
    }
  }

  async refresh() {
    this.#changes += 1;
    const change = this.#changes;
    const id = this.id;
    const answer = await get(`events/${encodeURIComponent(id)}`).catch((failure) => ({ failure }));
    if (id !== this.id || change !== this.#changes) {
      return;
    }
    this.#failure = answer.failure;
    if (!answer.failure) {
      this.#take(answer);
    }
    this.draw();
  }

  pause() {
    this.#clip.pause();
  }

  draw() {
    const event = this.#event;
    byId("page-events").classList.toggle("has-event", Boolean(this.id));
    show(byId("event-words"), event && wordsOf(event), this.#failure && explained(this.#failure));
    this.#clip.draw(event);
    this.#drawNeighbours();
    byId("event-review").hidden = !event?.reviewable;
    byId("event-no-clip").hidden = Boolean(event?.sound);
    this.#form.dataset.verdict = event?.verdict ?? "";
    for (const button of this.#form.querySelectorAll("[aria-pressed]")) {
      button.setAttribute("aria-pressed", button.value === event?.verdict);
    }
  }

  // A note that is being typed is left alone.
  #take(event) {
    const { note } = this.#form.elements;
    if (note.value === (this.#event?.note ?? "")) {
      note.value = event.note ?? "";
    }
    this.#event = event;
  }

  #drawNeighbours() {
    const { events } = this.#list;
    const index = events.findIndex((event) => event.id === this.#event?.id);
    const neighbours = { "event-newer": events[index - 1], "event-older": events[index + 1] };
    for (const [linkId, neighbour] of Object.entries(neighbours)) {
      byId(linkId).hidden = index === -1 || !neighbour;
      byId(linkId).href = `#/events/${neighbour?.id ?? ""}`;
    }
  }

  // `action` is "right", "wrong", "note", "clear" or "remove".
  async #mark(action) {
    const event = this.#event;
    if (action === "remove" && !(await confirmed(say("mark.remove"), say("mark.remove_why"), say("mark.remove")))) {
      return;
    }
    // Saving only a note sends the present verdict. For a bore that was added as missed, "right" leaves it as it is.
    const kept = event.verdict === "missed" ? "right" : event.verdict;
    const verdicts = { right: "right", wrong: "wrong", note: kept, clear: null, remove: null };
    const note = this.#form.elements.note.value;
    const answer = await post(`events/${event.id}/mark`, { verdict: verdicts[action], note });
    if (answer.removed) {
      this.#list.remove(event.id);
      location.hash = "#/events";
      return;
    }
    this.#list.update(answer);
    if (this.#event?.id === event.id) {
      this.#changes += 1;
      this.#take(answer);
      show(this.#form.querySelector("output"), chip("info", "success", say("mark.saved")));
      this.draw();
    }
  }
}

function wordsOf(event) {
  const when = `${placeOf(event)} · ${day(event.time)} ${timeOfDay(event.time)}`;
  return [
    html("header", badgeOf(event), html("div", html("h2", titleOf(event)), html("p", when))),
    html("div.chips", verdictChip(event), acknowledgedChip(event)),
    isBore(event) ? boreFacts(event) : sentencesOf(event),
    event.note && html("p.unless-changing", html("q", event.note)),
  ];
}

function boreFacts(event) {
  const isOver = Number.isFinite(event.passage_s);
  const facts = {
    "source.score": Number.isFinite(event.score) && number(event.score, 2),
    "event.warning": isOver && duration(event.passage_s - event.alert_s),
    "event.loudest": event.passage_time && timeOfDay(event.passage_time),
    "event.peak": Number.isFinite(event.peak_db) && `${number(event.peak_db)} ${event.unit}`,
    "event.table": "expected" in event && say(event.expected ? "event.expected" : "event.unexpected"),
  };
  const known = Object.entries(facts).filter(([, value]) => value);
  const items = known.map(([name, value]) => html("div", html("dt", say(name)), html("dd", value)));
  return html("dl.facts", items);
}
