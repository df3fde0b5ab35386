"""A source's tide table as the web console shows it."""

from functools import lru_cache
from pathlib import Path

from monitor.bore.arrivals import Hints
from monitor.bore.settings import BoreSettings
from monitor.bore.tides import TideTable, stamp_of
from monitor.config.schema import Config
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.core.records import Record
from monitor.pipeline.expectations import Expectation

COMING = 14  # arrivals: about a week


def shown_tides(config: Config, now: float) -> list[Record]:
    """The table with its next arrivals, if there is one. `now` is POSIX."""
    settings = BoreSettings.of(config)
    if not settings.tides:
        return []
    try:
        table = _read(settings.tides, settings.hints(config), settings.tide_tolerance_min, stamp_of(settings.tides))
    except MonitorError as error:
        return [{"name": "tides", "error": str(error), "summary": None, "coming": []}]
    assert table.source
    summary = table.source.summary(now)
    summary["file"] = Path(summary.pop("path")).name
    clock = Clock(zone=config.site.timezone)
    times = [at for at in table.arrivals if table.expectation(at).latest > now]
    coming = [_arrival(at, table.expectation(at), clock) for at in times[:COMING]]
    return [{"name": "tides", "error": None, "summary": summary, "coming": coming}]


@lru_cache(maxsize=32)
def _read(path: Path, hints: Hints, tolerance_min: float, stamp: object) -> TideTable:
    """The table, which is read again only when the file's `stamp` has changed."""
    return TideTable.read(path, hints, tolerance_min)


def _arrival(posix: float, expected: Expectation, clock: Clock) -> Record:
    times = {"time": posix, "earliest": expected.earliest, "latest": expected.latest}
    return {name: clock.isoformat(moment) for name, moment in times.items()}
