"""Records to rows of the database, and back."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from monitor.core.clock import Clock
from monitor.core.records import Record
from monitor.pipeline.levels import MEASURES
from monitor.store import clipfiles
from monitor.store.database import Statement

BORES = ("bore", "bore_alert")  # one event: its row is the alert's until the bore is over


def statement(identity: str, posix: float, record: Record, verdict: str | None = None) -> Statement:
    if record["type"] == "level":
        head = (
            identity,
            posix,
            record["source"],
            round(record["end_s"] - record["start_s"], 3),
            record["heard_s"],
            record["unit"],
        )
        values = *head, *(record[name] for name in MEASURES), json.dumps(record["thirds"], separators=(",", ":"))
        return f"REPLACE INTO levels VALUES ({', '.join('?' * len(values))})", values
    return (
        "INSERT INTO events (id, time, type, source, record, verdict) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE "
        "SET type = excluded.type, record = excluded.record WHERE excluded.type = 'bore'",
        (identity, posix, record["type"], record["source"], json.dumps(record), verdict),
    )


@dataclass(frozen=True)
class Query:
    since: float = float("-inf")
    until: float = float("inf")
    sources: Sequence[str] = ()
    types: Sequence[str] = ()
    verdict: str | None = None  # or "unreviewed"

    def where(self) -> Statement:
        types = [*self.types, *BORES * bool(set(BORES) & set(self.types))]
        tests, values = ["time >= ?", "time < ?"], list[object]([self.since, self.until])
        for column, chosen in (("source COLLATE NOCASE", self.sources), ("type", types)):
            tests += [f"{column} IN ({', '.join('?' * len(chosen))})"] * bool(chosen)
            values += chosen
        if self.verdict:
            tests, values = [*tests, "coalesce(verdict, 'unreviewed') = ?"], [*values, self.verdict]
        return " AND ".join(tests), values


def events(database: sqlite3.Connection, folder: Path, query: Query, clock: Clock) -> Iterator[Record]:
    """In order of time, each with its `id`, and its `clip`, `verdict` and `note` if it has them."""
    (where, values), clips = query.where(), {clip.event: clip.path for clip in clipfiles.listed(folder)}
    for row in database.execute(f"SELECT * FROM events WHERE {where} ORDER BY time", values):
        record = {"id": row["id"], "type": row["type"], "source": row["source"], **json.loads(row["record"])}
        extras = {"clip": clips.get(row["id"]), "verdict": row["verdict"], "note": row["note"]}
        record["time"] = clock.isoformat(row["time"])
        yield record | {name: str(value) for name, value in extras.items() if value}


def levels(database: sqlite3.Connection, query: Query, clock: Clock) -> Iterator[Record]:
    where, values = Query(query.since, query.until, query.sources).where()
    for row in database.execute(f"SELECT * FROM levels WHERE {where} ORDER BY time", values):
        time = clock.isoformat(row["time"])
        yield {"type": "level", **row, "time": time, "thirds": json.loads(row["thirds"])}


def exists(database: sqlite3.Connection, event: str) -> bool:
    return database.execute("SELECT 1 FROM events WHERE id = ?", (event,)).fetchone() is not None
