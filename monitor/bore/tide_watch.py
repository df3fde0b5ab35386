"""One source's events against the tide table. It marks events and adds records, and never hides one."""

import math
from bisect import bisect_left
from typing import Any

from monitor.bore.tides import LEAD_S, TideTable, stamp_of
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.core.records import Record
from monitor.pipeline.expectations import Expectation
from monitor.pipeline.windows import WINDOW_S

CLOCK_STEP_S = 300.0  # a clock that moves this far at once was set, and the time between never happened
LOOK_BACK_S = 12 * 3600.0  # after a long pause, only the last tide is reported as missed
REREAD_S = 10.0  # between looks at the file
REMINDER_S = 86400.0  # between alerts that the table is of no use


class TideWatch:
    """One source's events against the table. All that it remembers is in POSIX time, so the table may be replaced."""

    def __init__(self, table: TideTable) -> None:
        self._table = table
        self._origin: float | None = None  # of the clock, when it was last seen
        self._checked: float | None = None  # arrivals before this are settled
        self._heard: list[tuple[float, float]] = []  # the latest bores' alerts and passages
        self._stamp = table.stamp
        self._unreadable: str | None = None  # why the file as it is now cannot be used
        self._reread_s = -math.inf
        self._reminded_s = -math.inf

    def next_arrival(self, clock: Clock) -> float | None:
        """The first arrival that has been neither detected nor reported as missed."""
        arrivals = self._table.arrivals
        settled = clock.posix(0) if self._checked is None else self._checked
        for index in range(bisect_left(arrivals, settled - self._table.max_spread_s), len(arrivals)):
            arrival = arrivals[index]
            if arrival + self._table.spread_s(arrival) >= settled and not self._was_heard(arrival):
                return arrival
        return None

    def expectations(self, now: float) -> list[Expectation]:
        """The arrivals whose bores could be approaching at this POSIX time, each with its tolerance."""
        table = self._table
        arrivals = table.between(now - table.tolerance_s, now + table.tolerance_s + LEAD_S)
        return [table.expectation(arrival) for arrival in arrivals]

    def review(self, records: list[Record], now_s: float, clock: Clock) -> list[Record]:
        """Mark the records, and put a `bore_missed` before them for each arrival whose time has run out."""
        for record in records:
            if "alert_s" in record:
                self._mark(record, clock)
        return self._missed(now_s, clock) + records

    def maintain(self, now_s: float, clock: Clock) -> list[Record]:
        """Read the file again if it was edited, and report once a day while the table cannot be used."""
        if 0 <= now_s - self._reread_s < REREAD_S:
            return []
        self._reread_s = now_s
        self._reread()
        reason = self._unreadable
        try:
            self._table.check_current(clock.posix(now_s))
        except MonitorError as error:
            reason = reason or str(error)
        if reason is None or now_s - self._reminded_s < REMINDER_S:
            return []
        self._reminded_s = now_s
        return [{"type": "tides_unusable", "start_s": now_s, "reason": reason}]

    def snapshot(self) -> dict[str, Any]:
        return {"checked": self._checked, "heard": list(self._heard)}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self._checked = snapshot["checked"]
        self._heard = [(alert, passage) for alert, passage in snapshot["heard"]]

    def _reread(self) -> None:
        table = self._table
        source = table.source
        if source is None or stamp_of(source.path) == self._stamp:
            return
        self._stamp = stamp_of(source.path)
        self._reminded_s = -math.inf
        try:
            self._table = TideTable.read(source.path, source.hints, table.tolerance_s / 60)
            self._unreadable = None
        except MonitorError as error:
            self._unreadable = f"{error} The table that was read before stays in use."

    def _mark(self, record: Record, clock: Clock) -> None:
        """Add `expected` and `predicted`. A table predicts the passage, which at an alert is up to LEAD_S away."""
        alert = clock.posix(record["alert_s"])
        passage = clock.posix(record.get("passage_s", record["alert_s"] + LEAD_S))
        tolerance_s = self._table.tolerance_s
        matching = self._table.between(alert - tolerance_s, passage + tolerance_s)
        record["expected"] = bool(matching)
        if matching:
            nearest = min(matching, key=lambda arrival: abs(arrival - alert))
            record["predicted"] = clock.local(nearest).isoformat()
        if "passage_s" in record and self._heard:
            self._heard.pop()  # the guess that its alert made
        self._heard = [bore for bore in self._heard if bore[1] > alert - LOOK_BACK_S]
        self._heard.append((alert, passage))

    def _was_heard(self, arrival: float) -> bool:
        margin_s = self._table.margin_s(arrival)
        return any(alert - margin_s <= arrival <= passage + margin_s for alert, passage in self._heard)

    def _missed(self, now_s: float, clock: Clock) -> list[Record]:
        origin = clock.posix(0)
        now = origin + now_s
        was_set = self._origin is not None and abs(origin - self._origin) > CLOCK_STEP_S
        self._origin = origin
        if self._checked is None or was_set or self._checked > now:
            self._checked = now - WINDOW_S

        due = now - self._table.tolerance_s
        if due <= self._checked:
            return []
        records = []
        for arrival in self._table.between(max(self._checked, due - LOOK_BACK_S), due):
            if arrival + self._table.spread_s(arrival) < due and not self._was_heard(arrival):
                at_s = arrival - origin
                end_s = at_s + self._table.margin_s(arrival)
                predicted = clock.local(arrival).isoformat()
                records.append({"type": "bore_missed", "start_s": at_s, "end_s": end_s, "predicted": predicted})
        self._checked = due
        return records
