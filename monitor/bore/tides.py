"""A table of predicted arrivals, as the station uses it."""

from __future__ import annotations

import logging
import time
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.pipeline.expectations import Expectation

if TYPE_CHECKING:
    from monitor.bore.arrivals import ArrivalTable, Hints

LEAD_S = 240.0  # an alert may come this long before its bore passes
TIDE_S = 44_700.0  # from one tide to the next

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TideTable:
    """Predicted arrivals, and the file that they came from."""

    arrivals: list[float]  # POSIX seconds, in order. Of a range, its middle
    tolerance_s: float
    spreads_s: Mapping[float, float] = field(default_factory=dict)  # half the length of each arrival that is a range
    source: ArrivalTable | None = None  # the file as it was read
    stamp: tuple[int, int] | None = None  # the file's size and time of change

    @classmethod
    def read(cls, path: Path, hints: Hints, tolerance_min: float) -> TideTable:
        from monitor.bore.arrivals import read_table  # its patterns take a while to compile

        stamp = stamp_of(path)
        source = read_table(path, hints)
        arrivals = sorted(arrival.time.timestamp() for arrival in source.arrivals)
        ranges = [arrival for arrival in source.arrivals if arrival.earliest < arrival.latest]
        spreads_s = {arrival.time.timestamp(): (arrival.latest - arrival.time).total_seconds() for arrival in ranges}
        return cls(arrivals, 60 * tolerance_min, spreads_s, source, stamp)

    @cached_property
    def max_spread_s(self) -> float:
        return max(self.spreads_s.values(), default=0.0)

    def spread_s(self, arrival: float) -> float:
        return self.spreads_s.get(arrival, 0.0)

    def margin_s(self, arrival: float) -> float:
        """How far from the arrival its bore may pass."""
        return self.spread_s(arrival) + self.tolerance_s

    def expectation(self, arrival: float) -> Expectation:
        """The time in which this arrival's bore may pass."""
        margin_s = self.margin_s(arrival)
        return Expectation(arrival - margin_s, arrival + margin_s)

    def between(self, earliest: float, latest: float) -> list[float]:
        """The arrivals that lie between these times, or whose ranges reach there."""
        first = bisect_left(self.arrivals, earliest - self.max_spread_s)
        stop = bisect_right(self.arrivals, latest + self.max_spread_s)
        nearby = self.arrivals[first:stop]
        return [at for at in nearby if earliest - self.spread_s(at) <= at <= latest + self.spread_s(at)]

    def warn(self) -> None:
        """Log what the reader left unused, or had to assume."""
        for caveat in self.source.caveats() if self.source else []:
            log.warning("%s", caveat)

    def check(self) -> str:
        """Describe how it was read, for `monitor doctor`. If it has run out, the description goes into the error."""
        now = time.time()
        description = self.source.describe(now) if self.source else ""
        try:
            self.check_current(now)
        except MonitorError as error:
            raise MonitorError(f"{error} {description}") from None
        return description

    def check_current(self, now: float) -> None:
        """Raises `MonitorError` if the table has run out."""
        if self.source and self.expectation(self.arrivals[-1]).latest < now:
            last = Clock(zone=self.source.hints.site_zone).local(self.arrivals[-1])
            raise MonitorError(
                f'The tide table "{self.source.path}" ran out on {last:%Y-%m-%d}, so a missed bore cannot be told. '
                "Add the coming arrivals to it."
            )


def stamp_of(path: Path) -> tuple[int, int] | None:
    """The file's size and time of change, or None if it cannot be found."""
    with suppress(OSError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns
    return None
