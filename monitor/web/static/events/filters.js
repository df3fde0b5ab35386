// The form that chooses events, and the downloads that follow it.

import { byId, offer } from "../core/dom.js";
import { locale, nameOf, say } from "../core/words.js";
import { station } from "../station/station.js";

const VERDICTS = ["unreviewed", "right", "wrong", "missed"];
// Each tide brings many of these, which would bury its bore. They are listed only when they are asked for.
const ROUTINE = ["bore_forecast", "bore_predicted", "acknowledged", "heartbeat"];
const ALL_TYPES = "*";

export class Filters {
  #form = byId("filters");
  #sources = new Set(); // also those of stored events, which may have left the settings

  constructor(onChange) {
    this.#form.addEventListener("change", onChange);
    this.#form.addEventListener("submit", (event) => event.preventDefault());
    // The "reset" event fires before the fields are cleared.
    this.#form.addEventListener("reset", () => setTimeout(onChange));
    byId("filters-fold").open = matchMedia("(min-width: 900px)").matches;
  }

  get query() {
    const query = this.#chosen();
    if (this.#form.elements.type.value === "") {
      for (const type of station.types.filter(isMain)) {
        query.append("type", type.name);
      }
    }
    return query;
  }

  get count() {
    return [...this.#chosen()].length;
  }

  draw(events) {
    for (const name of [...station.sourceNames(), ...events.map((event) => event.source)]) {
      this.#sources.add(name);
    }
    const { source, type, verdict } = this.#form.elements;
    const all = ["", say("filter.all")];
    offer(source, [all, ...[...this.#sources].map((name) => [name, name])]);
    offer(type, [["", say("filter.main")], [ALL_TYPES, say("filter.all")], ...typeChoices()]);
    offer(verdict, [all, ...VERDICTS.map((name) => [name, say(`verdict.${name}`)])]);
    byId("filters-count").textContent = this.count || "";
    byId("download-csv").href = `api/events.csv?${this.query}`;
    byId("download-report").href = `api/report.html?${this.#chosen()}`;
  }

  #chosen() {
    const entries = [...new FormData(this.#form)];
    const given = entries.filter(([name, value]) => value && !(name === "type" && value === ALL_TYPES));
    return new URLSearchParams(given);
  }
}

function isMain(type) {
  return !type.frequent && !ROUTINE.includes(type.name);
}

// Bores come first. An alert and its bore are one event.
function typeChoices() {
  const others = station.types.filter((type) => !type.frequent && type.event !== "bore");
  const choices = others.map((type) => [type.name, nameOf("type", type.name)]);
  choices.sort((one, other) => one[1].localeCompare(other[1], locale()));
  return [["bore", say("type.bore")], ...choices];
}
