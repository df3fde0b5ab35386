"""Events against a table of predicted arrivals. It marks events and adds records, and never hides one."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path

from monitor.bore.arrivals import read_arrivals
from monitor.task import Record


@dataclass(frozen=True)
class TideTable:
    arrivals: list[float]  # POSIX seconds, in order
    tolerance_s: float

    @classmethod
    def read(cls, path: Path, zone: tzinfo | None, tolerance_min: float) -> "TideTable":
        return cls([time.timestamp() for time in read_arrivals(path, zone)], 60 * tolerance_min)


class TideWatch:
    """The state of one source."""

    def __init__(self, table: TideTable, started: datetime) -> None:
        self._table, self._origin, self._zone = table, started.timestamp(), started.tzinfo
        self._next = bisect_left(table.arrivals, self._origin)  # the first arrival that is neither heard nor missed

    def next_arrival(self) -> datetime | None:
        arrivals, index = self._table.arrivals, self._next
        return datetime.fromtimestamp(arrivals[index], self._zone) if index < len(arrivals) else None

    def review(self, records: list[Record], now_s: float) -> list[Record]:
        """The records, marked, after a `bore_missed` for each arrival whose time has run out."""
        arrivals, tolerance_s, missed = self._table.arrivals, self._table.tolerance_s, []
        now = self._origin + now_s
        index = self._next
        while index < len(arrivals) and arrivals[index] + tolerance_s < now:
            at_s = arrivals[index] - self._origin
            missed.append(
                {"type": "bore_missed", "start_s": at_s, "end_s": at_s + tolerance_s, "predicted": self._spell(index)}
            )
            index += 1
        for record in records:
            alert = self._origin + record["alert_s"]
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
        return datetime.fromtimestamp(self._table.arrivals[index], self._zone).isoformat()
