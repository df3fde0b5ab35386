"""The daily record that says that the station is still there."""

import shutil
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date

from monitor.config.schema import Config
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.core.records import event_id
from monitor.outputs.output import Output
from monitor.pipeline.update import Update
from monitor.station.station import Station
from monitor.store import database, events

SETTLING_S = 10.0  # after the start, until it can say how the sources are


class Heartbeat(Output):
    """Publishes once a day at the set time, or as soon after it as the station is running."""

    tick_s = 1.0

    def __init__(self, config: Config, station: Station, waiting: Callable[[], Mapping[str, int]]) -> None:
        self._config = config
        self._station = station
        self._waiting = waiting
        self._began: float | None = None  # by the monotonic clock
        self._last_day: date | None = None

    def write(self, update: Update) -> None:
        """Updates are ignored, since the station's status has all that a heartbeat says."""

    def tick(self) -> None:
        if self._began is None:
            self._began = time.monotonic()
        site = self._config.site
        now = Clock(zone=site.timezone).local(time.time())
        is_due = now.time() >= site.heartbeat_at and now.date() != self._last_day
        if not is_due or time.monotonic() - self._began < SETTLING_S:
            return
        self._last_day = now.date()

        timeline = f"{site.name} {now.date()}"
        record = {"type": "heartbeat", "start_s": 0}
        if self._was_stored(event_id(timeline, record)):
            return
        record["sources"] = {name: status.summary() for name, status in self._station.status().items()}
        record["free_mb"] = self._free_mb()
        record["waiting"] = sum(self._waiting().values())
        self._station.publish(record, timeline)

    def _was_stored(self, event: str) -> bool:
        """Whether an earlier run has sent today's heartbeat."""
        with suppress(MonitorError), database.opened(self._config.store.path, timeout_s=0.2) as connection:
            return events.exists(connection, event)
        return False

    def _free_mb(self) -> int | None:
        with suppress(OSError):
            return shutil.disk_usage(self._config.store.path).free // 10**6
        return None
