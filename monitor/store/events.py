"""Records to rows of the database, and back."""

import json
import math
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from monitor.core.clock import Clock
from monitor.core.records import UPTIME, Record, all_types, type_of
from monitor.pipeline.levels import MEASURES
from monitor.store import clipfiles
from monitor.store.transactions import Statement, storable

_INSERT = "INSERT INTO events (id, time, type, source, record, verdict) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO "
# An event has one row. It is the opening record's, and then that of the closing record that ends latest: a stop closes
# an event early, and the next run closes it again.
_CLOSE = """UPDATE SET type = excluded.type, record = excluded.record
    WHERE coalesce(CASE WHEN json_valid(record) THEN json_extract(record, '$.end_s') <= ? END, 1)"""


def statement(identity: str, posix: float, record: Record, verdict: str | None = None) -> Statement:
    """No record changes an event's mark or note.

    A record that comes again corrects the time, as when a recorder's clock has turned out to be wrong. A closing record
    does not, since it may be from a later run, whose clock is not that of the alert and the clip.
    """
    if record["type"] == "level":
        return _level_statement(identity, posix, record)
    if record["type"] == UPTIME:
        return _uptime_statement(identity, posix, record)
    values = (identity, posix, record["type"], record.get("source"), json.dumps(record, default=_plain), verdict)
    record_type = type_of(record)
    if record_type.event and not record_type.opens:
        return _INSERT + _CLOSE, (*values, record.get("end_s"))
    return _INSERT + "UPDATE SET time = excluded.time", values


def _level_statement(identity: str, posix: float, record: Record) -> Statement:
    length_s = round(record["end_s"] - record["start_s"], 3)
    thirds = json.dumps(record["thirds"], separators=(",", ":"), default=_plain)
    measures = [record[name] for name in MEASURES]
    values = (identity, posix, record["source"], length_s, record["heard_s"], record["unit"], *measures, thirds)
    return f"REPLACE INTO levels VALUES ({placeholders(values)})", values


def _uptime_statement(identity: str, posix: float, record: Record) -> Statement:
    """A camera's minute is a row of levels that has no unit and no levels."""
    values = (identity, posix, record["source"], round(record["end_s"] - record["start_s"], 3), record["watched_s"])
    return "REPLACE INTO levels (id, time, source, length_s, heard_s, unit) VALUES (?, ?, ?, ?, ?, '')", values


def _plain(value: object) -> object:
    """For a value that JSON has no form for."""
    plain = storable(value)
    return plain if isinstance(plain, int | float) else str(plain)


def placeholders(values: Sequence[object]) -> str:
    return ", ".join("?" for _ in values)


def types_of_events() -> list[str]:
    """The types of record that open or close an event."""
    return [row.name for row in all_types() if row.event]


def closing_type(kind: str) -> str:
    """The type of the record that closes this kind of event."""
    return next((row.name for row in all_types() if row.event == kind and not row.opens), kind)


@dataclass(frozen=True)
class Query:
    """Which rows are wanted. Times are POSIX, and an empty field leaves nothing out."""

    since: float = -math.inf
    until: float = math.inf
    sources: Sequence[str] = ()
    types: Sequence[str] = ()  # either of an event's types stands for both
    without_types: Sequence[str] = ()
    verdict: str | None = None  # or "unreviewed"

    def all_types(self) -> list[str]:
        """`types`, with the other type of each event among them."""
        kinds = {row.event for row in all_types() if row.event and row.name in self.types}
        return [*self.types, *(row.name for row in all_types() if row.event in kinds)]

    def where(self) -> Statement:
        """The condition on the table of events."""
        condition, common_values = self.where_levels()
        values = list(common_values)
        if self.types:
            types = self.all_types()
            condition += f" AND type IN ({placeholders(types)})"
            values += types
        if self.without_types:
            condition += f" AND type NOT IN ({placeholders(self.without_types)})"
            values += self.without_types
        if self.verdict:
            condition += " AND coalesce(verdict, 'unreviewed') = ?"
            values.append(self.verdict)
        return condition, values

    def where_levels(self) -> Statement:
        """The condition on time and source alone."""
        condition = "time >= ? AND time < ?"
        if self.sources:
            condition += f" AND source COLLATE NOCASE IN ({placeholders(self.sources)})"
        return condition, [self.since, self.until, *map(storable, self.sources)]


def events(connection: sqlite3.Connection, store: Path, query: Query, clock: Clock) -> Iterator[Record]:
    """In order of time, each with its `id`, and its `clip`, `verdict` and `note` if it has them."""
    condition, values = query.where()
    clips = {clip.event: clip.path for clip in clipfiles.listed(store)}
    for row in connection.execute(f"SELECT * FROM events WHERE {condition} ORDER BY time", values):
        extras = {"clip": clips.get(row["id"]), "verdict": row["verdict"], "note": row["note"]}
        yield record_of(row, clock) | {name: str(value) for name, value in extras.items() if value}


def record_of(row: sqlite3.Row, clock: Clock) -> Record:
    """A row of the table of events as its record, with its `id`."""
    record = {"id": row["id"], "type": row["type"], "source": row["source"], **json.loads(row["record"])}
    record["time"] = clock.isoformat(row["time"])
    return record


def levels(connection: sqlite3.Connection, query: Query, clock: Clock) -> Iterator[Record]:
    """In order of time."""
    condition, values = query.where_levels()
    for row in connection.execute(f"SELECT * FROM levels WHERE {condition} AND unit != '' ORDER BY time", values):
        yield {"type": "level", **row, "time": clock.isoformat(row["time"]), "thirds": json.loads(row["thirds"])}


def exists(connection: sqlite3.Connection, event: str) -> bool:
    return connection.execute("SELECT 1 FROM events WHERE id = ?", (event,)).fetchone() is not None


def source_names(connection: sqlite3.Connection) -> list[str]:
    """The names of the sources that have been heard."""
    return [name for (name,) in connection.execute("SELECT DISTINCT source FROM levels")]
