"""The output that stores records and raises alerts, and adds the station's own: the heartbeat, and a failing store."""

import logging
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress

from monitor.alerts.outbox import Outbox, Post
from monitor.config.schema import Config
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.outputs.output import Output
from monitor.outputs.status import Status
from monitor.pipeline.pipeline import Update
from monitor.pipeline.task import Record, moment_s
from monitor.store import database, events
from monitor.store.database import Statement
from monitor.store.writer import DatabaseWriter

STORING_S = 0.5  # the longest that an alert waits for the disk
SETTLING_S = 10.0  # after the start, until the heartbeat can say how the sources are
REMINDER_S = 86400.0  # between alerts that the store is failing

log = logging.getLogger(__name__)


class Keeper(Output):
    tick_s = 1.0

    def __init__(self, config: Config, statuses: Mapping[str, Status]) -> None:
        self._config, self._statuses, self._clock = config, statuses, Clock(zone=config.site.timezone)
        self._journal = DatabaseWriter(config.store.path)
        self.outbox = Outbox(config, statuses, self._journal)
        self._began, self._complained = time.monotonic(), -REMINDER_S
        self._beats = any("heartbeat" in hook.on for hook in config.hooks)
        self._beaten: str | None = None  # the last heartbeat's id
        self._journal.add([])
        self.outbox.load()

    def write(self, update: Update) -> None:
        pipeline, statements, posts = update.pipeline, list[Statement](), list[Post]()
        for record in update.records:
            event = events.event_id(pipeline.key, record)
            if record["type"] not in events.SCORES or self._config.store.emotion_scores:
                statements.append(events.statement(event, pipeline.posix(moment_s(record)), record))
            if not update.backlog:
                self._statuses[pipeline.name].take(record)
                posts += self._address(event, record, update.raised)
        self._post([*statements, *update.progress], posts)
        for courier in self.outbox.couriers:
            courier.sender.show(self._statuses)

    def tick(self) -> None:
        self.outbox.load()
        self._post([], self.outbox.released())
        if (failure := self._journal.failure) and time.monotonic() - self._complained >= REMINDER_S:
            self._complained = time.monotonic()
            log.warning("%s Listening and alerts go on, and records wait in memory.", failure)
            self._announce(
                events.event_id(str(time.time()), {"type": "", "start_s": 0}), "store_failed", reason=failure
            )
        if self._beats and time.monotonic() - self._began >= SETTLING_S:
            self._beat()

    def close(self) -> None:
        self.outbox.close()
        self._journal.close()
        if self._journal.failure:
            log.warning("%s The latest records were not stored.", self._journal.failure)

    def _beat(self) -> None:
        """Once a day at the set time, or as soon after it as the station is running."""
        site, store, now = self._config.site, self._config.store.path, self._clock.local(time.time())
        event = events.event_id(f"{site.name} {now.date()}", {"type": "heartbeat", "start_s": 0})
        if now.time() < site.heartbeat_at or event == self._beaten:
            return
        self._beaten, free_mb = event, None
        with suppress(MonitorError, OSError), database.opened(store, timeout_s=0.2) as connection:
            if connection.execute("SELECT 1 FROM events WHERE id = ?", (event,)).fetchone():
                return
            free_mb = shutil.disk_usage(store).free // 10**6
        sources = {name: status.summary() for name, status in self._statuses.items()}
        self._announce(
            event, "heartbeat", sources=sources, free_mb=free_mb, waiting=sum(self.outbox.waiting().values())
        )

    def _announce(self, event: str, kind: str, **fields: object) -> None:
        now = time.time()
        record = {
            "type": kind, "source": self._config.site.name,
            "time": self._clock.isoformat(now),
            "start_s": round(time.monotonic() - self._began, 3), **fields,
        }  # fmt: skip
        self._post([events.statement(event, now, record)], self._address(event, record, now))

    def _address(self, event: str, record: Record, raised: float) -> list[Post]:
        extra = {"id": f"{event}-{record['type']}", "event": event, "station": self._config.site.name}
        return self.outbox.address(record | extra, raised)

    def _post(self, statements: list[Statement], posts: list[Post]) -> None:
        if statements or posts:
            self._journal.add([*statements, *map(self.outbox.statement, posts)], STORING_S if posts else 0)
        for courier, alert in posts:
            courier.add(alert)
