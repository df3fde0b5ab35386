"""What a source's updates tell the river, and what the river tells the source's detector."""

import logging
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from monitor.config.river import Place
from monitor.config.schema import Config
from monitor.core.printable import printable
from monitor.core.records import event_id, type_of
from monitor.outputs.river_view import POSSIBLE
from monitor.pipeline.expectations import Expectations
from monitor.pipeline.pipeline import Pipeline
from monitor.pipeline.update import Update
from monitor.river import TASK
from monitor.river.facts import MAX_GAP_S, Detection
from monitor.river.river import River
from monitor.store.passages import Span

EVENT = "bore"  # the kind of event that they detect, and the type of the record that closes one

log = logging.getLogger(__name__)


class Observation(NamedTuple):
    """One update, with POSIX times."""

    place: str
    detections: list[Detection]
    spans: list[Span]
    is_listening: bool | None  # None where the update says nothing of the present

    def shifted(self, shift_s: float) -> "Observation":
        """With its live audio dated that much later."""
        detections = [one.shifted(shift_s) if one.live else one for one in self.detections]
        spans = [Span(span.place, span.since + shift_s, span.until + shift_s) for span in self.spans]
        return self._replace(detections=detections, spans=spans)

    def give_to(self, river: River) -> bool:
        """Whether it had news of a detection."""
        for span in self.spans:
            river.hear(span)
        news = [river.take(detection) for detection in self.detections]
        return any(news)


def observe(update: Update, place: str, station: str) -> Observation:
    """Live audio is dated by this computer's clock, as alerts are. History is dated as its recorder did."""
    is_live = update.provenance == "live"
    origin = update.clock.posix(0)
    if is_live:
        origin = update.made - update.age_s - update.now_s

    detections = []
    for record in (*update.records, *update.repeats):
        if type_of(record).event == EVENT:
            identity = event_id(update.timeline, record)
            passage = origin + record["passage_s"] if "passage_s" in record else None
            alert = origin + record["alert_s"]
            late_s = update.age_of(record) if is_live else 0.0
            detections.append(Detection(identity, place, alert, passage, record["score"], station, is_live, late_s))

    is_listening = None if update.health is None else is_live and update.health.state == "listening"
    spans = []
    if is_listening and update.audio:
        since_s = update.audio[0].start_s
        for gap in (record for record in update.records if record["type"] == "gap"):
            if gap["end_s"] - gap["start_s"] > MAX_GAP_S:
                since_s = max(since_s, min(gap["end_s"], update.position_s))
        spans.append(Span(place, origin + since_s, origin + update.position_s))
    return Observation(place, detections, spans, is_listening)


def detectors_on_river(pipelines: Iterable[Pipeline], config: Config) -> dict[str, list[Expectations]]:
    """By place. A source that is named as one of the `[[places]]` is that place's microphone."""
    places = {place.name.casefold(): place.name for place in config.river_places()}
    detectors: dict[str, list[Expectations]] = {}
    for pipeline in pipelines:
        place = places.get(pipeline.info.name.casefold())
        if place and pipeline.info.task == TASK:
            detectors.setdefault(place, []).append(pipeline.expectations)
    if not config.river.mqtt:
        _warn_of_unwarned_places(config.river_places(), detectors)
    return detectors


def _warn_of_unwarned_places(places: Sequence[Place], microphones: Collection[str]) -> None:
    """Warn of places before the first microphone, as there are when the km run the wrong way."""
    first_km = min((place.km for place in places if place.name in microphones), default=-math.inf)
    if unwarned := [printable(place.name) for place in places if place.km < first_km]:
        log.warning(
            "No forecast can come for %s, since no microphone lies downstream. km must grow as the bore travels.",
            ", ".join(unwarned),
        )


class Readiness:
    """Tells this computer's detectors when to expect each bore."""

    def __init__(self, detectors: Mapping[str, Sequence[Expectations]]) -> None:
        """The detectors are given by place. A folder has two."""
        self._detectors = detectors
        self._told: dict[str, dict[str, tuple[float, float]]] = {place: {} for place in detectors}  # and then by bore

    def follow(self, river: River, now: float) -> None:
        """Pass on the likely bores only. An expecting detector errs more, so one false alarm could bring another."""
        tracks = [track for track in river.tracks if river.chance(track, now) >= POSSIBLE]
        for place, detectors in self._detectors.items():
            number = river.course.number(place)
            ranges = {
                track.id: (float(track.earliest[number]), float(track.latest[number]))
                for track in tracks
                if track.ahead[number]
            }
            for detector in detectors:
                for bore in self._told[place].keys() - ranges.keys():
                    detector.withdraw(bore)
                for bore, times in ranges.items() - self._told[place].items():
                    detector.expect(bore, *times)
            self._told[place] = ranges
