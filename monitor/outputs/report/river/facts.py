"""What the store knows of a river over some time. Times are POSIX, by this computer's clock."""

import sqlite3
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from monitor.config.river import Place, River
from monitor.config.schema import Config
from monitor.core.clock import Clock
from monitor.core.records import ALERT, FORECAST, PREDICTED, WITHDRAWN, Record
from monitor.outputs.timetable import Timetable
from monitor.store import events, passages, summaries
from monitor.store.events import Query

MARGIN_S = 6 * 3600.0  # read on either side, so that no tide is cut in two
SAME_PREDICTION_S = 3 * 3600.0  # two predictions this near are of one tide, before and after an edit of the table
CLOCK_ERROR_S = 5.0  # a forecast whose own times disagree more with its row's was corrected by other computers' clocks
JOINED_S = 2.0  # a break in hearing that is this short is rounding


@dataclass(frozen=True)
class Plan:
    """What the settings say of the river. The store adds the places that only other computers have."""

    places: Sequence[Place] = ()
    settings: River = field(default_factory=River)
    timetable: Timetable | None = None

    @classmethod
    def of(cls, config: Config, timetable: Timetable | None) -> "Plan":
        return cls(config.river_places(), config.river, timetable)


class Detection(NamedTuple):
    """One detection, or a bore that a person has marked as missed."""

    id: str
    place: str
    alert: float | None  # there was none if it was missed
    passage: float | None  # unknown if the station stopped first
    live: bool = True
    bore: str | None = None  # unknown if it was stored before its source was on the river
    confirmed: bool = False
    late_s: float = 0.0  # from the sound of its alert until that was raised
    verdict: str | None = None

    @property
    def time(self) -> float:
        return self.passage or self.alert or 0.0

    @property
    def stored_at(self) -> float:
        """The time of its event, by which it falls in a report or not."""
        return self.alert or self.time


class Issued(NamedTuple):
    """One forecast."""

    time: float
    arrival: float
    earliest: float
    latest: float


class Forecasts(NamedTuple):
    """The first and last forecast of one bore at one place, since any withdrawal."""

    first: Issued
    last: Issued


class Hearing:
    """When one place's microphone could hear."""

    def __init__(self, spans: Iterable[tuple[float, float]]) -> None:
        self.spans: list[tuple[float, float]] = []  # in order, and apart
        for since, until in sorted(spans):
            if self.spans and since <= self.spans[-1][1] + JOINED_S:
                self.spans[-1] = (self.spans[-1][0], max(until, self.spans[-1][1]))
            else:
                self.spans.append((since, until))

    def share(self, since: float, until: float) -> float:
        """The share of this time, from 0 to 1, in which it could hear."""
        first = bisect_right(self.spans, since, key=lambda span: span[1])
        stop = bisect_right(self.spans, until, key=lambda span: span[0])
        heard_s = sum(min(end, until) - max(start, since) for start, end in self.spans[first:stop])
        return heard_s / (until - since) if until > since else 0.0


@dataclass
class Facts:
    """A river's stored detections, forecasts, predictions and uptime, under each place's configured spelling."""

    km: dict[str, float]  # by place, in the order in which a bore reaches them
    settings: River
    detections: list[Detection] = field(default_factory=list)  # in order of time
    forecasts: dict[tuple[str, str], Forecasts] = field(default_factory=dict)  # by bore and place
    withdrawn: dict[str, float] = field(default_factory=dict)  # when, by bore
    predictions: dict[str, list[float]] = field(default_factory=dict)  # by place
    hearing: dict[str, Hearing] = field(default_factory=dict)  # by place, for those that have a microphone
    first_heard: dict[str, float] = field(default_factory=dict)  # when each of those first could


def read(connection: sqlite3.Connection, store: Path, plan: Plan, since: float, until: float) -> Facts | None:
    """Read the river's facts from the store, or return None if there is no river."""
    query = Query(since - MARGIN_S, until + MARGIN_S)
    heard = passages.between(connection, query.since, query.until)
    stored_km = [(one.place, one.km) for one in heard if one.km is not None]
    stored_km += summaries.forecast_places(connection, query)
    by_name = {name.casefold(): (name, km) for name, km in stored_km}
    by_name |= {place.name.casefold(): (place.name, place.km) for place in plan.places}
    if not by_name:
        return None
    facts = Facts(dict(sorted(by_name.values(), key=lambda place: place[1])), plan.settings)
    spelling = {key: name for key, (name, _) in by_name.items()}

    def records(*types: str) -> Iterable[Record]:
        """The stored records of these types that are about a place on the river, each with its `place`."""
        for record in events.events(connection, store, Query(query.since, query.until, types=types), Clock()):
            if place := spelling.get(str(record.get("place") or record["source"]).casefold()):
                yield record | {"place": place}

    own = list(records(ALERT))
    facts.detections = _detections(own, [one._replace(place=spelling[one.place.casefold()]) for one in heard])
    for record in records(FORECAST, WITHDRAWN):
        with suppress(LookupError, TypeError, ValueError):  # another program has changed it
            _take_forecast(record, facts)
    predicted = (
        [(one.place, one.time) for one in plan.timetable.between(query.since, query.until)] if plan.timetable else []
    )
    for record in [*own, *records("bore_missed", PREDICTED)]:
        if "predicted" in record:
            predicted.append((record["place"], _posix(record["predicted"])))
    facts.predictions = _one_for_each_tide(predicted, spelling)
    _read_hearing(connection, query, spelling, facts)
    return facts


def _posix(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def _detections(own: Iterable[Record], heard: Iterable[passages.Passage]) -> list[Detection]:
    """Every computer's detections, with this computer's verdicts and its events from before it joined the river."""
    by_id = {
        one.id: Detection(one.id, one.place, one.alert, one.passage, one.live, one.bore, one.confirmed, one.late_s)
        for one in heard
    }
    for record in own:
        time = _posix(record["time"])
        detection = Detection(record["id"], record["place"], None, time)
        if "alert_s" in record:
            passage = time + record["passage_s"] - record["alert_s"] if "passage_s" in record else None
            detection = Detection(record["id"], record["place"], time, passage)
        by_id[detection.id] = by_id.get(detection.id, detection)._replace(verdict=record.get("verdict"))
    return sorted(by_id.values(), key=lambda detection: detection.time)


def _take_forecast(record: Record, facts: Facts) -> None:
    time = _posix(record["time"])
    bore = record["bore"]
    if record["type"] == WITHDRAWN:
        facts.withdrawn[bore] = time
        return
    arrival = _posix(record["arrival"])
    error_s = arrival - time - record.get("lead_s", arrival - time)
    if abs(error_s) < CLOCK_ERROR_S:
        error_s = 0.0
    issued = Issued(time, *(_posix(record[name]) - error_s for name in ("arrival", "earliest", "latest")))
    before = facts.forecasts.get((bore, record["place"]))
    is_first = before is None or record.get("revision") == 0
    facts.forecasts[bore, record["place"]] = Forecasts(before.first if before and not is_first else issued, issued)
    facts.withdrawn.pop(bore, None)


def _one_for_each_tide(predicted: Iterable[tuple[str, float]], spelling: dict[str, str]) -> dict[str, list[float]]:
    """One prediction a tide at each place. Later ones win, so a stored one prevails over today's table."""
    by_place: dict[str, list[float]] = defaultdict(list)
    for name, time in predicted:
        if place := spelling.get(name.casefold()):
            times = by_place[place]
            first = bisect_right(times, time - SAME_PREDICTION_S)
            times[first : bisect_right(times, time + SAME_PREDICTION_S)] = [time]
    return by_place


def _read_hearing(connection: sqlite3.Connection, query: Query, spelling: dict[str, str], facts: Facts) -> None:
    """Fill in when each place could hear. For the time before a source joined the river, its levels show that."""
    spans = defaultdict(list)
    for span in passages.spans(connection, query.since, query.until):
        spans[span.place.casefold()].append((span.since, span.until))
    joined = {place.casefold(): time for place, time in summaries.first_hearing(connection).items()}
    heard_at = {detection.place for detection in facts.detections}
    for key, place in spelling.items():
        first_level = summaries.first_seen(connection, place)
        if not (first_level or key in joined or place in heard_at):
            continue
        before = Query(query.since, min(query.until, joined.get(key, query.until)), [place])
        for table in summaries.level_tables(connection, before).values():
            spans[key] += zip(table["time"].tolist(), (table["time"] + table["heard_s"]).tolist(), strict=True)
        facts.hearing[place] = Hearing(spans[key])
        facts.first_heard[place] = min(filter(None, [first_level, joined.get(key)]), default=query.since)
