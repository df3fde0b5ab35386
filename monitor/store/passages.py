"""What the river's microphones heard, on this computer and on the others, and when they could hear."""

import json
import math
import sqlite3
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from monitor.core.records import Record
from monitor.store.events import placeholders
from monitor.store.transactions import Statement, storable


class Passage(NamedTuple):
    """One detection at one place. Times are POSIX, by this computer's clock."""

    id: str  # of its event, in the store of the station that heard it
    place: str
    km: float | None  # unknown for an event that was stored before its source had one
    station: str | None
    alert: float
    passage: float | None  # unknown until the event has closed
    score: float
    live: bool  # or else it is from a folder's history
    bore: str | None = None  # the id in its forecasts
    confirmed: bool = False  # it is on the path of a bore that more than one station heard
    late_s: float = 0.0  # from the sound of its alert until that was raised


class Span(NamedTuple):
    """A stretch of POSIX time throughout which a place's microphone could hear a bore."""

    place: str
    since: float
    until: float


# An event's row has the time of its alert. Those that a person has marked as wrong teach nothing.
_LATEST = """
    SELECT * FROM (
        SELECT id, place, km, station, alert, passage, score, live, bore, confirmed, late_s FROM passages
        WHERE place = :place COLLATE NOCASE AND id NOT IN (SELECT id FROM events WHERE verdict = 'wrong')
        UNION ALL
        SELECT id, source, NULL, NULL, time,
            time + json_extract(record, '$.passage_s') - json_extract(record, '$.alert_s'),
            json_extract(record, '$.score'), 0, NULL, 0, 0
        FROM events
        WHERE source = :place COLLATE NOCASE AND type = :type AND coalesce(verdict, 'right') = 'right'
            AND json_valid(record) AND id NOT IN (SELECT id FROM passages)
    ) ORDER BY alert DESC LIMIT :count"""


def statement(passage: Passage) -> Statement:
    """A row keeps its position when it changes, so the table is in the order in which detections became known."""
    changes = ", ".join(f"{name} = excluded.{name}" for name in Passage._fields[1:])
    return f"INSERT INTO passages VALUES ({placeholders(passage)}) ON CONFLICT (id) DO UPDATE SET {changes}", passage


def span_statement(span: Span) -> Statement:
    return "INSERT INTO hearing VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET until = max(until, excluded.until)", span


def between(connection: sqlite3.Connection, since: float = -math.inf, until: float = math.inf) -> list[Passage]:
    """Those whose alert came in this time, in the order in which they became known."""
    rows = connection.execute("SELECT * FROM passages WHERE alert >= ? AND alert < ? ORDER BY rowid", (since, until))
    return list(map(_passage, rows))


def latest(connection: sqlite3.Connection, place: str, count: int, event_type: str) -> list[Passage]:
    """A place's last passages. They include its closed events of this type from before it was on the river."""
    rows = connection.execute(_LATEST, {"place": storable(place), "type": event_type, "count": count})
    return list(map(_passage, rows))


def places(connection: sqlite3.Connection, since: float) -> list[Passage]:
    """The last passage of each place that has had one since then."""
    rows = connection.execute("SELECT *, max(alert) FROM passages WHERE alert >= ? GROUP BY place", (since,))
    return list(map(_passage, rows))


def spans(connection: sqlite3.Connection, since: float = -math.inf, until: float = math.inf) -> list[Span]:
    """Those that reach into this time, in order. A place's spans may overlap."""
    rows = connection.execute("SELECT * FROM hearing WHERE until >= ? AND since < ? ORDER BY since", (since, until))
    return [Span(*row) for row in rows]


def last_told(connection: sqlite3.Connection, types: Sequence[str], since: float) -> Iterator[Record]:
    """The last record of these types for each bore and place, in the order in which they were made."""
    query = f"""
        SELECT record, max(rowid) AS position FROM events
        WHERE time >= ? AND type IN ({placeholders(types)}) AND json_valid(record)
        GROUP BY json_extract(record, '$.bore'), json_extract(record, '$.place') ORDER BY position"""
    for record, _ in connection.execute(query, (since, *types)):
        yield json.loads(record)


def _passage(row: sqlite3.Row) -> Passage:
    passage = Passage(*row[: len(Passage._fields)])
    return passage._replace(live=bool(passage.live), confirmed=bool(passage.confirmed))
