"""Which hook gets which record. An alert is stored before it is sent, and forgotten only once it is delivered."""

import json
import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress

from monitor.alerts.delivery import Alert, DeliveryWorker
from monitor.alerts.senders import sender_for
from monitor.config.hooks import Hook
from monitor.config.schema import Config
from monitor.core.errors import MonitorError
from monitor.core.records import Record
from monitor.outputs.status import Statuses
from monitor.store import database
from monitor.store.database import Statement
from monitor.store.writer import DatabaseWriter

CLOSING_S = 5.0
REMEMBERED_S = 7 * 86400  # a delivered alert's row stays this long, without its record, for the cooldown
_HEALTH = ("source_lost", "source_restored")

log = logging.getLogger(__name__)

Post = tuple[DeliveryWorker, Alert]


def _topic(record: Record) -> str:
    """What a cooldown applies to."""
    return json.dumps([record["type"], record["source"], record.get("rule")])


class Outbox:
    def __init__(self, config: Config, statuses: Callable[[], Statuses], journal: DatabaseWriter) -> None:
        self._store, self._journal, self._loaded = config.store.path, journal, False
        senders = [sender_for(hook, config.site.name, statuses) for hook in config.hooks]
        self.couriers = [
            DeliveryWorker(hook, sender, self._store, self._done)
            for hook, sender in zip(config.hooks, senders, strict=True)
        ]
        self._last: dict[tuple[str, str], float] = {}  # when each hook last had each topic
        self._told: dict[tuple[DeliveryWorker, str], str] = {}  # the last word on each source's health
        self._held: dict[tuple[DeliveryWorker, str], Alert] = {}  # a later one, which a cooldown keeps back

    def load(self) -> None:
        """Take up what an earlier run left, as soon as the database can be read."""
        if self._loaded:
            return
        with suppress(MonitorError), database.opened(self._store, create=True, timeout_s=0.2) as connection:
            couriers, orphans = {courier.hook.label: courier for courier in self.couriers}, set()
            for row in connection.execute("SELECT * FROM outbox ORDER BY rowid").fetchall():
                key = row["hook"], row["topic"]
                self._last[key] = max(row["raised"], self._last.get(key, 0))
                if row["record"] and row["hook"] in couriers:
                    couriers[row["hook"]].add(Alert(json.loads(row["record"]), row["raised"]))
                elif row["record"]:
                    orphans.add(row["hook"])
            for label in orphans:
                log.warning('Alerts wait for the hook "%s", which is gone. A hook of that name would get them.', label)
            self._loaded = True

    def address(self, record: Record, raised: float) -> list[Post]:
        """For each hook that wants the record, and is not cooling down."""
        posts = []
        for courier in self.couriers:
            alert, about = Alert(record, raised), (courier, record["source"])
            if record["type"] in _HEALTH:
                self._held.pop(about, None)
            if not {record["type"], record.get("rule")} & set(courier.hook.on):
                continue
            if self._admit(courier, alert, raised):
                posts.append((courier, alert))
            elif record["type"] in _HEALTH:
                self._held[about] = alert
        return posts

    def released(self) -> list[Post]:
        """A cooldown may delay word of a source's health, but never leaves a hook believing the wrong thing."""
        posts = []
        for about, alert in list(self._held.items()):
            both_ways = set(_HEALTH) <= set(about[0].hook.on)
            if both_ways and self._told.get(about) == alert.record["type"]:
                del self._held[about]
            elif self._admit(about[0], alert, time.time()):
                posts.append((about[0], self._held.pop(about)))
        return posts

    def _admit(self, courier: DeliveryWorker, alert: Alert, now: float) -> bool:
        key = courier.hook.label, _topic(alert.record)
        if 0 <= now - self._last.get(key, -math.inf) < courier.hook.cooldown_s:
            return False
        self._last[key] = now
        if alert.record["type"] in _HEALTH:
            self._told[courier, alert.record["source"]] = alert.record["type"]
        return True

    @staticmethod
    def statement(post: Post) -> Statement:
        courier, alert = post
        row = alert.record["id"], courier.hook.label, _topic(alert.record), alert.raised, json.dumps(alert.record)
        return "INSERT OR IGNORE INTO outbox VALUES (?, ?, ?, ?, ?)", row

    def _done(self, hook: Hook, alert: Alert) -> None:
        row, stale = (alert.record["id"], hook.label), (time.time() - REMEMBERED_S,)
        if hook.cooldown_s:
            self._journal.add([
                ("UPDATE outbox SET record = NULL WHERE id = ? AND hook = ?", row),
                ("DELETE FROM outbox WHERE record IS NULL AND raised < ?", stale),
            ])  # fmt: skip
        else:
            self._journal.add([("DELETE FROM outbox WHERE id = ? AND hook = ?", row)])

    def waiting(self) -> dict[str, int]:
        return {courier.hook.label: courier.waiting for courier in self.couriers}

    def close(self) -> None:
        deadline = time.monotonic() + CLOSING_S
        for courier in self.couriers:
            courier.close(deadline)
            if courier.waiting:
                log.warning('%d alert(s) for "%s" are left for the next run.', courier.waiting, courier.hook.label)
