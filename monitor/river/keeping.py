"""The river in the store: taking up what earlier runs knew, and adding to it."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress

from monitor.config.river import MAX_PLACES, Place
from monitor.core.records import FORECAST, WITHDRAWN
from monitor.river.facts import Detection
from monitor.river.observing import EVENT
from monitor.river.river import DAY_S, KEPT, Label, River
from monitor.store import passages
from monitor.store.passages import Passage, Span
from monitor.store.transactions import Statement

PEERS_KEPT_S = 30 * DAY_S  # another computer's microphone stays on the river for this long after its last detection
SPANS_EVERY_S = 60.0  # more often would wear out a memory card


def restore(river: River, connection: sqlite3.Connection, station: str, now: float) -> None:
    """A bore that was under way goes on under its id, and what was said of it is not said again."""
    for last in passages.places(connection, now - PEERS_KEPT_S):
        is_new = river.course.number(last.place) is None
        if is_new and last.station != station and len(river.course) < MAX_PLACES:
            river.add_place(Place.model_construct(name=last.place, km=last.km))

    since = now - river.horizon_s
    stored = [one for name in river.course.names for one in passages.latest(connection, name, KEPT, EVENT)]
    ranks = {one.id: rank for rank, one in enumerate(passages.between(connection, since))}
    for one in sorted(stored, key=lambda one: (ranks.get(one.id, -1), one.alert)):
        place = river.course.place(one.place).name
        detection = Detection(one.id, place, one.alert, one.passage, one.score, one.station, one.live, one.late_s)
        river.restore(detection, Label(one.bore, one.confirmed))
    for span in passages.spans(connection, since, now):
        if river.course.number(span.place) is not None:
            river.hear(Span(river.course.place(span.place).name, span.since, min(span.until, now)))
    for record in passages.last_told(connection, (FORECAST, WITHDRAWN), since):
        with suppress(KeyError, TypeError):  # another program has changed it
            river.announcer.remember([record])


class RiverSaver:
    """Makes the statements that keep the store up to date with the river."""

    def __init__(self, river: River) -> None:
        self._river = river
        self._spans: set[Span] = set()  # as they were last stored
        self._spans_s: float | None = None  # that uptime

    def statements(self, uptime_s: float, *, last: bool = False) -> Iterator[Statement]:
        course = self._river.course
        for one, label in self._river.take_changes():
            km = course.place(one.place).km
            passage = Passage(
                one.id, one.place, km, one.station, one.alert, one.passage, one.score, one.live, *label, one.late_s
            )
            yield passages.statement(passage)
        if last or self._spans_s is None or uptime_s - self._spans_s >= SPANS_EVERY_S:
            spans = {span for name in course.names for span in self._river.hearing.spans(name)}
            yield from map(passages.span_statement, spans - self._spans)
            self._spans = spans
            self._spans_s = uptime_s
