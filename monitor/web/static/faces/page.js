// Faces: for each camera, the scores now and those of the last minutes.

import { byId } from "../core/dom.js";
import { say } from "../core/words.js";
import { ScoresCard, ScoresPage } from "../speech/scores.js";
import { expression } from "./expression.js";
import { tracksOf } from "./tracks.js";

const TIMELINE = { hopS: 0.2, gapS: 1, hasTurns: false };

export function facesPage() {
  return new ScoresPage("face", "faces", byId("cameras"), CameraCard);
}

// One camera's scores.
class CameraCard extends ScoresCard {
  draw() {
    const tracks = tracksOf(this.source, this.history);
    this.drawNow(expression(this.source, tracks));
    this.drawPast(tracks, say("faces.timeline_label"), { ...TIMELINE, dimensions: tracks[0].dimensions });
  }
}
