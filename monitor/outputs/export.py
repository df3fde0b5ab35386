"""Stored records with their columns, for `monitor events` and the console's download."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from monitor import tasks
from monitor.core.clock import Clock
from monitor.core.records import Record
from monitor.pipeline.levels import COLUMNS as LEVEL_COLUMNS
from monitor.store import events
from monitor.store.events import Query

# Spreadsheets depend on their order, so a new task's columns come after these.
COLUMNS = (
    "id", "time", "type", "source", "verdict", "note", "score", "start_s", "alert_s", "passage_s", "end_s", "expected",
    "predicted", "state", "reason", "rule", "level_db", "unit", "emotion", "pleasure", "arousal", "dominance", "clip",
)  # fmt: skip
LAST_COLUMNS = ("by", "alert", "place", "arrival", "earliest", "latest")  # of an acknowledgement, and of a forecast


class Export(NamedTuple):
    """What a query found, in order of time."""

    columns: list[str]
    records: Iterator[Record]


def export(connection: sqlite3.Connection, store: Path, query: Query, clock: Clock) -> Export:
    """The stored events that the query chooses, or the levels if it asks for that type."""
    if "level" in query.types:
        return Export(["time", "source", "length_s", *LEVEL_COLUMNS], events.levels(connection, query, clock))
    of_tasks = [name for spec in tasks.all_specs() for name in spec.event_columns]
    return Export([*COLUMNS, *of_tasks, *LAST_COLUMNS], events.events(connection, store, query, clock))
