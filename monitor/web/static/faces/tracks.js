// A camera's scores as tracks, which have all that the plane and the timeline ask of a speaker.

import { say } from "../core/words.js";
import { DIMENSIONS } from "../speech/conversation.js";

const KEPT_S = 600; // more than the widest timeline shows
const NOW_S = 1; // a face that is missed for less, as in a blink, stays on the page
const FUSED_NOW_S = 2.5; // fused records come together, once in each hop of the sound

// The first is the source's own: the fused track if it has sound, and otherwise the face. The others are its parts.
export function tracksOf(source, history) {
  const readings = (history?.readings ?? []).filter((reading) => reading.end_s > history.positionS - KEPT_S);
  if (!source.sound) {
    const seen = readings.filter((reading) => reading.face);
    const faces = seen.map((reading) => reading.face);
    return [new Track("face", 1, faces, history?.positionS - seen.at(-1)?.end_s < NOW_S)];
  }
  const finished = readings.filter((reading) => reading.fused.length > 0);
  const fused = finished.flatMap((reading) => reading.fused);
  const isPresent = history?.positionS - finished.at(-1)?.end_s < FUSED_NOW_S;
  const parts = ["face", "voice"].map((name, index) => {
    const pads = fused.filter((record) => record[name]).map((record) => partOf(record, name));
    return new Track(name, index + 2, pads, isPresent && name in fused.at(-1), true);
  });
  return [new Track("fused", 1, fused, isPresent), ...parts];
}

function partOf(record, name) {
  return { start_s: record.start_s, end_s: record.end_s, ...record[name] };
}

// The scores of the face, of the voice, or of both together.
class Track {
  constructor(name, colourNumber, pads, isPresent, isPart = false) {
    this.label = say(`track.${name}`);
    this.sign = say(`sign.${name}`);
    this.colour = `speaker-${colourNumber}`;
    this.pads = pads;
    this.isPresent = isPresent;
    this.isPart = isPart;
    this.dimensions = name === "fused" ? DIMENSIONS : ["pleasure", "arousal"];
  }

  get latest() {
    return this.pads.at(-1);
  }
}
