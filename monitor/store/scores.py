"""Means of stored scores. SQLite computes them, since a day of video has nearly half a million records."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles
from monitor.store.events import Query


class Span(NamedTuple):
    """The stored records of one type from one source."""

    source: str
    type: str
    first: float  # POSIX
    last: float


class Bins(NamedTuple):
    """Records in equal stretches of time. Each array is (bins,), or a table of them by measure."""

    times: Doubles  # POSIX, of the middles
    length_s: float  # of all the records together
    counts: dict[str, Doubles]  # of the records that have the measure
    sums: dict[str, Doubles]


def spans(connection: sqlite3.Connection, query: Query) -> list[Span]:
    condition, values = query.where()
    rows = connection.execute(
        f"""SELECT source, type, min(time), max(time) FROM events WHERE {condition}
            GROUP BY source COLLATE NOCASE, type""",
        values,
    )
    return [Span(*row) for row in rows]


def binned(connection: sqlite3.Connection, span: Span, measures: Sequence[str], step_s: float) -> Bins:
    """The first bin begins with the span."""
    totals = ", ".join("count(json_extract(record, ?)), total(json_extract(record, ?))" for _ in measures)
    paths = [f"$.{name}" for name in measures for _ in ("count", "total")]
    rows = connection.execute(
        f"""SELECT CAST((time - ?) / ? AS INTEGER) AS bin,
            total(json_extract(record, '$.end_s') - json_extract(record, '$.start_s')), {totals} FROM events
            WHERE type = ? AND source = ? COLLATE NOCASE AND time BETWEEN ? AND ? AND json_valid(record)
            GROUP BY bin""",
        (span.first, step_s, *paths, span.type, span.source, span.first, span.last),
    )
    table = np.zeros((int((span.last - span.first) / step_s) + 1, 1 + len(paths)))  # (bins, columns after `bin`)
    for number, *columns in rows:
        table[number] = columns
    return Bins(
        times=span.first + (np.arange(len(table)) + 0.5) * step_s,
        length_s=float(table[:, 0].sum()),
        counts=dict(zip(measures, table[:, 1::2].T, strict=True)),
        sums=dict(zip(measures, table[:, 2::2].T, strict=True)),
    )
