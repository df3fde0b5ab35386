"""Each source's part of the report: its levels, its uptime and its losses."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

import numpy as np

from monitor.audio.timestamps import localise
from monitor.core.clock import Clock
from monitor.core.records import Record, health_word, type_of
from monitor.outputs.report import figures
from monitor.store import summaries
from monitor.store.events import Query
from monitor.store.summaries import LEVEL_ROW, LevelTable


@dataclass
class Day:
    """One row of a source's table. It has no levels if nothing was stored."""

    date: date
    uptime: float  # the share of the time that was heard or watched, and not deaf
    laeq: float | None = None
    lafmax: float | None = None
    unit: str = ""


@dataclass
class SourceSummary:
    """One source over the time that the report covers."""

    name: str
    is_camera: bool
    unit: str  # of its latest levels, if it has any
    uptime: float
    losses: Counter[str]  # by state
    days: list[Day]
    chart: str | None  # as a data URL


def loss_state(record: Record) -> str:
    return health_word(str(record.get("state", "disconnected")), has_pictures=bool(record.get("camera")))


def summarise(connection: sqlite3.Connection, query: Query, clock: Clock, found: list[Record]) -> list[SourceSummary]:
    """Every source that was heard, watched or lost. `found` are the query's events."""
    tables = summaries.level_tables(connection, query)
    watched = summaries.uptime_tables(connection, query)
    lost = {record["source"] for record in found if record["type"] == "source_lost"}
    result = []
    for name in sorted({*tables, *watched, *lost}):
        table = tables.get(name, np.empty(0, LEVEL_ROW))
        records = [record for record in found if record["source"] == name]
        is_camera = name in watched or any(record.get("camera") for record in records)
        minutes = watched.get(name, np.empty(0, LEVEL_ROW)) if is_camera else table
        since = max(query.since, summaries.first_seen(connection, name))  # it is not down before it exists
        since = min(since, query.until - 1)
        summary = SourceSummary(
            name=name,
            is_camera=is_camera,
            unit=_unit(table),
            uptime=_uptime(minutes, since, query.until),
            losses=Counter(loss_state(record) for record in records if record["type"] == "source_lost"),
            days=list(_days(table, minutes, since, query.until, clock)),
            chart=_chart(table, records, query, clock),
        )
        result.append(summary)
    return result


def _unit(table: LevelTable) -> str:
    if not len(table):
        return ""
    return "dB" if table["is_calibrated"][-1] else "dBFS"


def _in_latest_unit(table: LevelTable) -> LevelTable:
    """The rows in the latest unit, since levels from before and after a calibration cannot be compared."""
    alike: LevelTable = table[table["is_calibrated"] == table["is_calibrated"][-1]]
    return alike


def _uptime(table: LevelTable, since: float, until: float) -> float:
    return min(float(table["heard_s"].sum()) / (until - since), 1.0)


def _chart(table: LevelTable, records: list[Record], query: Query, clock: Clock) -> str | None:
    if not len(table):
        return None
    marks: dict[str, list[float]] = {}
    for record in records:
        kind = type_of(record).event
        if kind:
            name = figures.FALSE_ALARM if record.get("verdict") == "wrong" else kind
            marks.setdefault(name, []).append(datetime.fromisoformat(record["time"]).timestamp())
    picture = figures.levels(_in_latest_unit(table), _unit(table), marks, query.since, query.until, clock)
    return figures.inline("image/png", picture)


def _days(table: LevelTable, minutes: LevelTable, since: float, until: float, clock: Clock) -> Iterator[Day]:
    """A row for each day, with the levels of `table` and the uptime of `minutes`."""
    level_times = np.ascontiguousarray(table["time"])
    minute_times = np.ascontiguousarray(minutes["time"])
    day = clock.local(since).date()
    while since < until:
        midnight = localise(datetime.combine(day + timedelta(1), time.min), clock.zone)
        day_end = min(midnight.timestamp(), until)
        its_levels = table[slice(*np.searchsorted(level_times, [since, day_end]))]
        its_minutes = minutes[slice(*np.searchsorted(minute_times, [since, day_end]))]
        yield _day(day, its_levels, _uptime(its_minutes, since, day_end))
        day += timedelta(1)
        since = day_end


def _day(day: date, table: LevelTable, uptime: float) -> Day:
    if not len(table):
        return Day(day, uptime)
    alike = _in_latest_unit(table)
    power = np.average(10 ** (alike["laeq"] / 10), weights=alike["length_s"] + 1e-9)
    return Day(day, uptime, 10 * np.log10(power), alike["lafmax"].max(), _unit(table))
