"""The station's record as one HTML page that needs nothing else."""

import base64
import gc
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from monitor.audio.file import read_mono
from monitor.audio.timestamps import localise
from monitor.core.arrays import Doubles
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.core.printable import printable
from monitor.core.records import Record
from monitor.outputs.report import figures
from monitor.outputs.text import duration, sentence
from monitor.store import clipfiles, events
from monitor.store.events import BORES, Query
from monitor.store.history import LONGEST_S

DEFAULT_S = 30 * 86400  # up to the latest thing stored
PLAYER_BITS = 32_000
SILENT_S = 600  # with nothing stored for this long, the page says so
_FIRST = """SELECT min(time) FROM (SELECT min(time) time FROM levels WHERE source = ?
    UNION ALL SELECT min(time) FROM events WHERE source = ? AND type = 'source_lost')"""


def _inline(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def page(database: sqlite3.Connection, store: Path, query: Query, clock: Clock, station: str) -> Iterator[str]:
    """A piece at a time, so that only one clip is in memory."""
    is_open, query = np.isinf(query.until), _bounded(database, query)
    found = list(events.events(database, store, query, clock))
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    environment.filters |= {
        "printable": printable, "sentence": sentence, "duration": duration,
        "when": lambda text: f"{datetime.fromisoformat(text):%Y-%m-%d %H:%M:%S}",
    }  # fmt: skip
    sounds = [event for event in found if event["type"] in BORES or "clip" in event]
    return environment.get_template("page.html").generate(
        station=station,
        stopped=is_open and time.time() - query.until > SILENT_S,
        since=clock.local(query.since),
        until=clock.local(query.until),
        sources=list(_sources(database, query, clock, found)),
        bores=sum(event["type"] in BORES for event in found),
        sounds=(event | _sound(event) for event in reversed(sounds)),
        others=[event for event in reversed(found) if event["type"] not in (*BORES, "pad") and "clip" not in event],
    )


def _bounded(database: sqlite3.Connection, query: Query) -> Query:
    """With an open end narrowed to what is stored."""
    where, values = query.where()
    first, last = database.execute(
        f"SELECT min(a), max(b) FROM (SELECT min(time) a, max(time) + 1 b FROM events WHERE {where} "
        f"UNION ALL SELECT min(time), max(time + length_s) FROM levels WHERE {where})",
        [*values, *values],
    ).fetchone()
    if first is None:
        raise MonitorError("Nothing was stored in that time, or for that source. `monitor events` lists what was.")
    until = query.until if np.isfinite(query.until) else last
    return replace(query, since=query.since if np.isfinite(query.since) else max(first, until - DEFAULT_S), until=until)


def _sources(database: sqlite3.Connection, query: Query, clock: Clock, found: list[Record]) -> Iterator[dict[str, Any]]:
    where, values = query.where()
    rows, heard = defaultdict(list), "time, length_s, heard_s, laeq, lafmax, l90, unit = 'dB'"
    for source, *row in database.execute(f"SELECT source, {heard} FROM levels WHERE {where} ORDER BY time", values):
        rows[source].append(row)
    for source in sorted({*rows, *(event["source"] for event in found if event["type"] == "source_lost")}):
        table, its = np.reshape(rows[source], (-1, 7)), [event for event in found if event["source"] == source]
        alerts = [datetime.fromisoformat(event["time"]).timestamp() for event in its if event["type"] in BORES]
        alike = table[table[:, 6] == table[-1, 6]] if len(table) else table  # one unit to a chart
        first = database.execute(_FIRST, (source, source)).fetchone()[0]  # it is not down before it exists
        span = replace(query, since=min(max(query.since, first), query.until - 1))
        unit = "dB" if alike[:, 6].any() else "dBFS"
        yield {
            "name": source,
            "unit": unit,
            "uptime": min(table[:, 2].sum() / (span.until - span.since), 1),
            "losses": sum(event["type"] == "source_lost" for event in its),
            "days": list(_days(table, span, clock)),
            "chart": _inline("image/png", figures.levels(alike, unit, alerts, query.since, query.until, clock))
            if len(table)
            else None,
        }


def _days(table: Doubles, query: Query, clock: Clock) -> Iterator[dict[str, Any]]:
    """Uptime is the time heard and not deaf, over all of the day that the report covers."""
    day, since = clock.local(query.since).date(), query.since
    while since < query.until:
        until = min(
            localise(datetime.combine(day + timedelta(1), datetime.min.time()), clock.zone).timestamp(), query.until
        )
        rows = table[slice(*np.searchsorted(table[:, 0], [since, until]))]
        alike = rows[rows[:, 6] == rows[-1, 6]] if len(rows) else rows
        cells = {"date": day, "uptime": min(rows[:, 2].sum() / (until - since), 1)}
        if len(rows):
            laeq = 10 * np.log10(np.average(10 ** (alike[:, 3] / 10), weights=alike[:, 1] + 1e-9))
            cells |= {"laeq": laeq, "lafmax": alike[:, 4].max(), "unit": "dB" if alike[0, 6] else "dBFS"}
        yield cells
        day, since = day + timedelta(1), until


def _sound(event: Record) -> dict[str, Any]:
    try:
        path = Path(event["clip"])
        samples = read_mono(path, clipfiles.RATE_HZ, most_s=2 * LONGEST_S)
    except (KeyError, MonitorError):
        return {}
    length_s = len(samples) / clipfiles.RATE_HZ
    at_s = datetime.fromisoformat(event["time"]).timestamp() - clipfiles.began(path)
    gc.collect(1)  # or the clips before pile up in PyAV's reference cycles
    loud = samples * np.float32(0.9 / (np.abs(samples).max() + 1e-9))
    return {
        "length_s": length_s,
        "mark": min(max(at_s / length_s, 0), 1),
        "picture": _inline("image/png", figures.spectrogram(samples)),
        "audio": _inline("audio/mpeg", clipfiles.encode(loud, "mp3", "libmp3lame", PLAYER_BITS)),
    }
