"""The output that stores records and checkpoints, and hands alerts to the hooks."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from monitor.alerts.dispatch import Alert, AlertDispatcher
from monitor.config.schema import Config
from monitor.core.records import ACKNOWLEDGED, Record, alert_id, event_id, moment_s, type_of
from monitor.outputs.output import Output
from monitor.pipeline.update import Update
from monitor.station.score_limit import ScoreLimit
from monitor.store import bookmarks, checkpoints, events
from monitor.store.checkpoints import CheckpointWriter
from monitor.store.transactions import Statement
from monitor.store.writer import DatabaseWriter

STORING_S = 0.5  # the longest that an alert waits for the database, and again for its checkpoint's file
REMINDER_S = 86400.0  # between alerts that the store is failing

log = logging.getLogger(__name__)


class StoreOutput(Output):
    """Stores each update's records, and offers them to the hooks.

    An alert is stored before it is sent, in one transaction with its record and, if urgent, its source's checkpoint.
    """

    tick_s = 1.0

    def __init__(
        self, config: Config, writer: DatabaseWriter, dispatcher: AlertDispatcher, publish: Callable[[Record], None]
    ) -> None:
        self._config = config
        self._writer = writer
        self._dispatcher = dispatcher
        self._publish = publish
        self._checkpoints = CheckpointWriter(config.store.path)
        self._score_limit = ScoreLimit(config.store, publish)
        self._complained = -math.inf  # by the monotonic clock
        self._refusal_told = -math.inf

    @contextmanager
    def running(self) -> Iterator[None]:
        """Run the database's writer, the checkpoints' writer and the hooks for as long as the context lasts."""
        self._writer.start()
        self._checkpoints.start()
        try:
            self._dispatcher.start()
            try:
                yield
            finally:
                self._dispatcher.close()
        finally:
            self._checkpoints.close()
            self._writer.close()
        if self._writer.failure:
            log.warning("%s The latest records were not stored.", self._writer.failure)

    def write(self, update: Update) -> None:
        alerts = []
        if update.provenance != "history":
            alerts = [self._alert(update, record) for record in (*update.records, *update.repeats)]
        self._dispatcher.dispatch(alerts, partial(self._store, update))

    def tick(self) -> None:
        self._dispatcher.tick()
        failure = self._writer.failure
        if failure and time.monotonic() - self._complained >= REMINDER_S:
            self._complained = time.monotonic()
            log.warning("%s Listening and alerts go on, and records are stored once it can be used.", failure)
            self._publish({"type": "store_failed", "reason": failure})
        refusal = self._writer.take_refusal()
        if refusal and time.monotonic() - self._refusal_told >= REMINDER_S:
            self._refusal_told = time.monotonic()
            self._publish({"type": "store_failed", "reason": refusal})

    def _alert(self, update: Update, record: Record) -> Alert:
        """The record with its ids, and the time at which its sound happened."""
        identity = {
            "id": alert_id(update.timeline, record),
            "event": event_id(update.timeline, record),
            "station": self._config.site.name,
        }
        if link := self._config.web.link(self._linked_event(update, record)):
            identity["url"] = link
        if type_of(record).health:  # it tells of now, however old the audio is
            return Alert(record | identity, update.made)
        return Alert(record | identity, update.made - update.age_of(record), confirmed=update.provenance == "live")

    def _linked_event(self, update: Update, record: Record) -> str | None:
        """The stored event that the record is about, if there is one."""
        if record["type"] == ACKNOWLEDGED:
            return record["alert"] if record.get("alert_stored", True) else None
        return event_id(update.timeline, record) if self._is_kept(update, record) else None

    def _is_kept(self, update: Update, record: Record) -> bool:
        row = type_of(record)
        if row.private and not self._config.store.keeps_scores(update.source.task):
            return False
        return not row.rapid or self._score_limit.has_room()

    def _store(self, update: Update, outbox_rows: list[Statement]) -> None:
        """Store the update with the outbox's rows. The dispatcher calls this before it sends anything."""
        statements = []
        for record in (*update.records, *update.repeats):
            if self._is_kept(update, record):
                posix = update.clock.posix(moment_s(record))
                statements.append(events.statement(event_id(update.timeline, record), posix, record))
        if update.progress:
            statements += bookmarks.statements(update.progress)
        if update.checkpoint and any(type_of(record).urgent for record in update.records):
            statements.append(checkpoints.statement(update.checkpoint))
        statements += outbox_rows

        wait_s = STORING_S if outbox_rows else 0.0
        if statements:
            self._writer.add(statements, wait_s)
        if update.checkpoint:
            self._checkpoints.add(update.checkpoint, wait_s)
