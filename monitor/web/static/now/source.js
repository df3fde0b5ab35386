// One source's card: its health, its level, its score and its spectrogram. A camera may have no sound.

import { html, show } from "../core/dom.js";
import { gauge } from "../core/gauge.js";
import { chip } from "../core/icons.js";
import { duration } from "../core/times.js";
import { number, say } from "../core/words.js";
import { viewChip } from "../faces/expression.js";
import { tracksOf } from "../faces/tracks.js";
import { boreTitle, canHear, causeOf, healthChip, hearsBore } from "../station/health.js";
import { station } from "../station/station.js";
import { drawSpectrogram, spanS } from "./spectrogram.js";

const METER_FLOOR_DB = -80;

export class SourceCard {
  #name;
  #words = html("div");
  #canvas = html("canvas.spectrogram", { role: "img" });
  element = html("section.card.source", this.#words, this.#canvas);

  constructor(name) {
    this.#name = name;
  }

  draw() {
    const source = station.status.sources[this.#name];
    const history = station.histories.get(this.#name);
    const isHearing = canHear(source);
    const meter = isHearing ? (history?.meter ?? source) : {};
    const reading = isHearing ? source.reading : null;
    const isBoreSource = source.task === "bore";
    const chips = [phaseChip(source), meter.clipping && chip("warning", "warning", say("source.clipping"))];
    if (source.task === "face") {
      chips.push(viewChip(source, tracksOf(source, history)));
    }
    show(
      this.#words,
      html("header", html("h2", this.#name), html("div.chips", chips, healthChip(source))),
      causeOf(source),
      source.sound && html("div.gauges", isBoreSource && scoreGauge(reading), levelGauge(meter)),
      isHearing && Number.isFinite(source.laeq) && html("p.hint", minuteLevel(source)),
      source.task === "emotion" && html("p.hint", html("a", { href: "#/speech" }, say("source.see_speech"))),
      source.task === "face" && html("p.hint", html("a", { href: "#/faces" }, say("source.see_faces"))),
    );
    this.element.classList.toggle("stopped", !isHearing);
    this.#canvas.hidden = !history || !source.sound;
    if (!this.#canvas.hidden) {
      this.#canvas.setAttribute("aria-label", say("source.spectrogram", { span: duration(spanS(history)) }));
      drawSpectrogram(this.#canvas, history, isBoreSource);
    }
  }
}

function phaseChip(source) {
  if (!canHear(source)) {
    return null;
  }
  if (hearsBore(source)) {
    return chip("danger", "wave", boreTitle(source));
  }
  return source.reading?.phase === "learning" && chip("warning", "clock", say("source.learning"));
}

function scoreGauge(reading) {
  const name = reading ? say("source.score_of", { threshold: number(reading.threshold, 2) }) : say("source.score");
  const text = reading && number(reading.score, 2);
  return gauge({ name, text, value: reading?.score, low: 0, high: 1, mark: reading?.threshold });
}

function levelGauge({ level_db: levelDb, peak_db: peakDb }) {
  const text = Number.isFinite(levelDb) ? `${number(levelDb)} dBFS` : null;
  const mark = peakDb > levelDb ? peakDb : null;
  return gauge({ name: say("source.level"), text, value: levelDb, low: METER_FLOOR_DB, high: 0, mark });
}

function minuteLevel(source) {
  return say("source.laeq", { level: number(source.laeq, 1), unit: source.unit });
}
