"""What the report asks of the database, besides its events."""

import sqlite3
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from monitor.core.records import FORECAST
from monitor.store.events import Query

LEVEL_ROW = np.dtype(
    [
        ("time", "f8"),  # POSIX
        ("length_s", "f8"),
        ("heard_s", "f8"),
        ("laeq", "f8"),
        ("lafmax", "f8"),
        ("l90", "f8"),
        ("is_calibrated", "?"),  # the levels are in dB, or else in dBFS
    ]
)
LevelTable = NDArray[np.void]  # (minutes,) of LEVEL_ROW, in order of time


def span(connection: sqlite3.Connection, query: Query) -> tuple[float, float] | None:
    """The POSIX times from the start of the first thing stored to the end of the last."""
    condition, values = query.where_levels()
    first, last = connection.execute(
        f"""SELECT min(first), max(last) FROM (
            SELECT min(time) first, max(time) + 1 last FROM events WHERE {condition}
            UNION ALL SELECT min(time), max(time + length_s) FROM levels WHERE {condition})""",
        [*values, *values],
    ).fetchone()
    return None if first is None else (first, last)


def first_seen(connection: sqlite3.Connection, source: str) -> float:
    """The POSIX time at which a source was first heard, or first failed to be."""
    row = connection.execute(
        """SELECT min(time) FROM (
            SELECT min(time) time FROM levels WHERE source = ?
            UNION ALL SELECT min(time) FROM events WHERE source = ? AND type = 'source_lost')""",
        (source, source),
    ).fetchone()
    return float(row[0] or 0.0)


def first_hearing(connection: sqlite3.Connection) -> dict[str, float]:
    """By place: the POSIX time at which its microphone first heard as part of the river."""
    return dict(connection.execute("SELECT place, min(since) FROM hearing GROUP BY place COLLATE NOCASE").fetchall())


def forecast_places(connection: sqlite3.Connection, query: Query) -> list[tuple[str, float]]:
    """The name and the km of each place that had a forecast in the query's time."""
    rows = connection.execute(
        """SELECT DISTINCT json_extract(record, '$.place') AS place, json_extract(record, '$.km') AS km FROM events
            WHERE time >= ? AND time < ? AND type = ? AND json_valid(record)""",
        (query.since, query.until, FORECAST),
    )
    return [(place, km) for place, km in rows if isinstance(place, str) and isinstance(km, int | float)]


def level_tables(connection: sqlite3.Connection, query: Query) -> dict[str, LevelTable]:
    """By source."""
    condition, values = query.where_levels()
    found = connection.execute(
        f"""SELECT source, time, length_s, heard_s, laeq, lafmax, l90, unit = 'dB' FROM levels
            WHERE {condition} AND laeq + lafmax + l90 IS NOT NULL ORDER BY time""",
        values,
    )
    return _by_source(found)


def uptime_tables(connection: sqlite3.Connection, query: Query) -> dict[str, LevelTable]:
    """By camera. `heard_s` is the time that it watched, and the levels are NaN."""
    condition, values = query.where_levels()
    found = connection.execute(
        f"""SELECT source, time, length_s, heard_s, NULL, NULL, NULL, 0 FROM levels
            WHERE {condition} AND unit = '' ORDER BY time""",
        values,
    )
    return _by_source(found)


def _by_source(found: sqlite3.Cursor) -> dict[str, LevelTable]:
    rows = defaultdict(list)
    for row in found:
        rows[row[0]].append(row[1:])
    return {source: np.array(its_rows, LEVEL_ROW) for source, its_rows in rows.items()}
