// The last minutes of a conversation or a camera: who spoke when, and a lane for each dimension.

import { AXIS_HEIGHT, drawTimeAxis, prepare, strokeLine, unbrokenRuns } from "../core/canvas.js";
import { say } from "../core/words.js";
import { DIMENSIONS } from "./conversation.js";

const PIXELS_PER_S = 5;
const TURNS_HEIGHT = 30;
const LABEL_HEIGHT = 22;
const SPEECH = { dimensions: DIMENSIONS, hopS: 1, gapS: 2.5, hasTurns: true };

// The first of `speakers` has the earliest scores. A line breaks where two are over `gapS` apart.
export function drawTimeline(canvas, speakers, positionS, { dimensions, hopS, gapS, hasTurns } = SPEECH) {
  const surface = prepare(canvas);
  if (!surface) {
    return;
  }
  // Whole minutes: as many as the conversation has lasted, if they fit.
  const lastedMinutes = Math.ceil((positionS - speakers[0].pads[0].start_s) / 60);
  const fittingMinutes = Math.round(surface.width / PIXELS_PER_S / 60);
  const spanS = 60 * Math.max(Math.min(lastedMinutes, fittingMinutes), 1);
  const x = (atS) => surface.width * (1 - (positionS - atS) / spanS);
  const runsOf = (dimension) =>
    speakers.flatMap((speaker) => {
      const visible = speaker.pads.filter((pad) => pad.end_s > positionS - spanS && Number.isFinite(pad[dimension]));
      return unbrokenRuns(visible, gapS).map((pads) => ({ speaker, pads }));
    });
  const top = hasTurns ? TURNS_HEIGHT : 0;
  const laneHeight = (surface.height - top - AXIS_HEIGHT) / dimensions.length;
  surface.context.textBaseline = "middle";
  if (hasTurns) {
    drawTurns(surface, runsOf(dimensions[0]), x);
  }
  const middleX = (endS) => x(endS - hopS / 2);
  for (const [index, dimension] of dimensions.entries()) {
    drawLane(surface, runsOf(dimension), middleX, dimension, top + index * laneHeight, laneHeight);
  }
  drawTimeAxis(surface, spanS);
}

// Each turn has its speaker's sign, which tells whose the lines under it are.
function drawTurns({ context, colour }, runs, x) {
  context.textAlign = "center";
  for (const { speaker, pads } of runs) {
    const left = x(pads[0].end_s - 1);
    const width = Math.max(x(pads.at(-1).end_s) - left, 11);
    context.fillStyle = colour(speaker.colour);
    context.fillRect(left, 2, width, 22);
    context.fillStyle = colour("card");
    context.fillText(speaker.sign, left + width / 2, 14);
  }
  context.textAlign = "left";
}

// The parts of a fused track are thin lines.
function drawLane({ context, width, colour }, runs, x, dimension, top, height) {
  const plotHeight = height - LABEL_HEIGHT - 2;
  const y = (value) => top + LABEL_HEIGHT + (plotHeight * (1 - value)) / 2;
  context.fillStyle = colour("well");
  context.fillRect(0, y(1), width, plotHeight);
  context.fillStyle = colour("rule");
  context.fillRect(0, y(0), width, 1);
  context.fillStyle = colour("soft-ink");
  context.fillText(say(`pad.${dimension}`), 0, top + LABEL_HEIGHT / 2);
  for (const { speaker, pads } of runs) {
    const points = pads.map((pad) => [x(pad.end_s), y(pad[dimension])]);
    strokeLine(context, points, colour(speaker.colour), speaker.isPart ? 1 : 3);
  }
}
