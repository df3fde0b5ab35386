// Faces: for each camera, the scores now and those of the last minutes.

import { Cards } from "../core/cards.js";
import { byId, html, show } from "../core/dom.js";
import { say } from "../core/words.js";
import { drawTimeline } from "../speech/timeline.js";
import { healthChip } from "../station/health.js";
import { station } from "../station/station.js";
import { expression } from "./expression.js";
import { tracksOf } from "./tracks.js";

const PICTURES = { hopS: 0.2, gapS: 1, hasTurns: false };

export class FacesPage {
  #cameras = new Cards(byId("cameras"), CameraCard);

  draw() {
    const names = station.sourceNames("face");
    byId("faces-empty").hidden = !station.status || names.length > 0;
    byId("faces-about").hidden = names.length === 0;
    this.#cameras.draw(names);
  }

  drawFrame() {
    this.draw();
  }
}

// One camera's scores.
class CameraCard {
  #name;
  #now = html("section.card");
  #timelineTitle = html("h2");
  #canvas = html("canvas.timeline", { role: "img" });
  #timeline = html("section.card", html("header", this.#timelineTitle), this.#canvas);
  element = html("div.stack", this.#now, this.#timeline);

  constructor(name) {
    this.#name = name;
  }

  draw() {
    const source = station.status.sources[this.#name];
    const history = station.histories.get(this.#name);
    const tracks = tracksOf(source, history);
    const cause = station.isLive && (source.reason || source.doubt);
    show(
      this.#now,
      html("header", html("h2", this.#name), html("div.chips", healthChip(source))),
      cause && html("p.cause", { lang: "en" }, cause),
      expression(source, tracks),
    );
    const [own] = tracks;
    this.#timeline.hidden = own.pads.length === 0;
    if (own.pads.length > 0) {
      show(this.#timelineTitle, say("speech.timeline"));
      this.#canvas.setAttribute("aria-label", say("faces.timeline_label"));
      drawTimeline(this.#canvas, tracks, history.positionS, { ...PICTURES, dimensions: own.dimensions });
    }
  }
}
