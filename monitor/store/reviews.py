"""People's marks on events.

Each marked event also has an empty file in `state/reviewed/`, so that its clip is spared when the database cannot be
read, or has been moved away.
"""

import json
import sqlite3
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from monitor.core import private
from monitor.core.errors import MonitorError, suggest
from monitor.core.records import Record
from monitor.store import clipfiles, database, events
from monitor.store.clipfiles import Clip
from monitor.store.transactions import storable

MARKERS = Path("state", "reviewed")
LOCKED_S = 2.0  # of waiting for the database, where the marker files cannot stand in for it


class Review(NamedTuple):
    """A marked event."""

    record: Record
    time: float  # POSIX: of its alert, or of its passage if it was missed
    verdict: str
    clip: Clip | None


def mark(store: Path, event: str, verdict: str | None, note: str | None = None) -> None:
    """`event` is an id, or an alert's. Without a verdict it is unreviewed again, or gone if it was added by hand."""
    event = str(storable(event)).lower().partition("-")[0]
    with database.opened(store) as connection:
        row = connection.execute("SELECT verdict FROM events WHERE id = ?", (event,)).fetchone()
        if row is None:
            latest = connection.execute("SELECT id FROM events ORDER BY time DESC LIMIT 1000")
            known = [identity for (identity,) in latest]
            raise MonitorError(f'There is no event "{event}". {suggest(event, known, "`monitor events` lists them.")}')
        was_missed = row["verdict"] == "missed"
        if was_missed:
            verdict = "missed" if verdict == "right" else None
        if was_missed and verdict is None:
            connection.execute("DELETE FROM events WHERE id = ?", (event,))
        else:
            connection.execute(
                "UPDATE events SET verdict = ?, note = coalesce(?, note) WHERE id = ?", (verdict, storable(note), event)
            )
        connection.commit()
        if verdict is None:
            _remove_marker(store, event)
        update_markers(connection, store)


def update_markers(connection: sqlite3.Connection, store: Path) -> set[str]:
    """Returns the marked events. Markers of events that the database does not hold stay, since a backup may."""
    known = _markers(store) or set()
    marked = {event for (event,) in connection.execute("SELECT id FROM events WHERE verdict IS NOT NULL")}
    cleared = {event for event in known - marked if events.exists(connection, event)}
    _add_markers(store, marked - known)
    for event in cleared:
        _remove_marker(store, event)
    return (known | marked) - cleared


def marked_events(store: Path, with_clips: Collection[str]) -> set[str]:
    """The events whose clips must be kept. If there is no record of the marks at all, every present clip may be one."""
    markers = _markers(store)
    timeout_s = LOCKED_S if markers is None else 0.0
    with suppress(MonitorError), database.opened(store, timeout_s=timeout_s) as connection:
        return update_markers(connection, store)
    if markers is None:
        _add_markers(store, with_clips)
        return set(with_clips)
    return markers


def _markers(store: Path) -> set[str] | None:
    """None if none has been kept so far."""
    with suppress(OSError):
        return {path.name for path in (store / MARKERS).iterdir()}
    return None


def _add_markers(store: Path, marked: Collection[str]) -> None:
    with suppress(OSError):
        private.make_folder(store / MARKERS)
        for event in marked:
            private.create_file(store / MARKERS / event)


def _remove_marker(store: Path, event: str) -> None:
    with suppress(OSError):
        (store / MARKERS / event).unlink()


def reviews_of(store: Path, kind: str) -> list[Review]:
    """The marked events of one kind, in order of time."""
    condition, values = events.Query(types=[events.closing_type(kind)]).where()
    with database.opened(store) as connection:
        rows = connection.execute(
            f"SELECT * FROM events WHERE {condition} AND verdict IS NOT NULL ORDER BY time", values
        ).fetchall()
    clips = {clip.event: clip for clip in clipfiles.listed(store)}
    return [Review(json.loads(row["record"]), row["time"], row["verdict"], clips.get(row["id"])) for row in rows]
