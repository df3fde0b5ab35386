"""Events against a table of predicted arrivals. It marks events and adds records, and never hides one."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path

from monitor.bore.arrivals import read_arrivals
from monitor.core.clock import Clock
from monitor.pipeline.task import Record
from monitor.pipeline.windows import WINDOW_S


@dataclass(frozen=True)
class TideTable:
    arrivals: list[float]  # POSIX seconds, in order
    tolerance_s: float

    @classmethod
    def read(cls, path: Path, zone: tzinfo | None, tolerance_min: float) -> "TideTable":
        return cls([time.timestamp() for time in read_arrivals(path, zone)], 60 * tolerance_min)


class TideWatch:
    """The state of one source."""

    def __init__(self, table: TideTable, clock: Clock) -> None:
        self._table, self._clock = table, clock
        self._next: int | None = None  # the first arrival that is neither heard nor missed

    def _first_open(self, now_s: float) -> int:
        return bisect_left(self._table.arrivals, self._clock.posix(now_s)) if self._next is None else self._next

    def next_arrival(self) -> datetime | None:
        arrivals, index = self._table.arrivals, self._first_open(0)
        return self._clock.local(arrivals[index]) if index < len(arrivals) else None

    def review(self, records: list[Record], now_s: float) -> list[Record]:
        """The records, marked, after a `bore_missed` for each arrival whose time has run out."""
        arrivals, tolerance_s, missed = self._table.arrivals, self._table.tolerance_s, []
        origin, index = self._clock.posix(0), self._first_open(now_s - WINDOW_S)
        now = origin + now_s
        while index < len(arrivals) and arrivals[index] + tolerance_s < now:
            at_s = arrivals[index] - origin
            missed.append(
                {"type": "bore_missed", "start_s": at_s, "end_s": at_s + tolerance_s, "predicted": self._spell(index)}
            )
            index += 1
        for record in records:
            alert = origin + record["alert_s"]
            after = bisect_left(arrivals, alert)
            nearest = min(
                range(max(after - 1, 0), min(after + 1, len(arrivals))), key=lambda i: abs(arrivals[i] - alert)
            )
            record["expected"] = abs(arrivals[nearest] - alert) <= tolerance_s
            if record["expected"]:
                record["predicted"] = self._spell(nearest)
                index = max(index, nearest + 1)
        self._next = index
        return missed + records

    def _spell(self, index: int) -> str:
        return self._clock.local(self._table.arrivals[index]).isoformat()
