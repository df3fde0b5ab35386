"""What one hook gets: what it wants, once, outside its cooldown, and with flapping damped. It does no I/O."""

import json
import logging
import math
import time
from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from monitor.alerts.age import Moment
from monitor.alerts.damping import FlapDamper
from monitor.alerts.delivery import Delivery
from monitor.config.hooks import Hook
from monitor.core import records
from monitor.core.records import Record
from monitor.store import outbox
from monitor.store.outbox import Row
from monitor.store.transactions import Statement

REMEMBERED = 10_000  # ids for each hook
PRUNE_EVERY = 1000  # deliveries
SAME_OUTAGE_S = 600.0  # a loss that an earlier run told this recently is not told again
SAME_LENGTH_S = 5.0  # a recovery is noticed up to this long after its audio began

log = logging.getLogger(__name__)


@dataclass
class Changes:
    """What the outboxes have decided. The statements are stored first, and then the deliveries begin."""

    statements: list[Statement] = field(default_factory=list)
    deliveries: list[Delivery] = field(default_factory=list)


class Outbox:
    """One hook's memory of its alerts. Only the dispatcher's thread uses it."""

    def __init__(self, hook: Hook) -> None:
        self._hook = hook
        self._follows_health = any(hook.wants(row.name) for row in records.all_types() if row.health)
        self._had: OrderedDict[str, bool] = OrderedDict()  # by id: whether it was confirmed
        self._had_frequent: OrderedDict[str, bool] = OrderedDict()  # apart, or they would push the alerts out
        self._last: dict[str, float] = {}  # by topic: the POSIX time of the last that the hook got
        self._dampers: defaultdict[str, FlapDamper] = defaultdict(FlapDamper)  # by source
        self._held: dict[str, Delivery] = {}  # by source: its true health, which the hook has yet to be told
        self._told_earlier: dict[str, float] = {}  # by source: the POSIX time of an earlier run's last word on it
        self._admitted = 0

    def restore(self, rows: Iterable[Row], changes: Changes) -> None:
        """Load this hook's rows from an earlier run. If the store was locked at first, newer alerts may have come."""
        told_anew = set(self._dampers)
        for row in rows:
            if row.id in self._had or row.id in self._had_frequent:
                continue
            try:
                self._restore(row, told_anew, changes)
            except (ValueError, LookupError, TypeError):
                log.warning('A stored alert for "%s" is damaged, and is dropped.', self._hook.label)
                changes.statements.append(outbox.delete(row.id, row.hook))

    def offer(self, record: Record, happened: float, confirmed: bool, changes: Changes) -> None:
        """Add to `changes` whatever this record means for the hook."""
        is_health = records.type_of(record).health
        if not (self._follows_health if is_health else self._wants(record)):
            return
        delivery = Delivery(self._hook.label, record, Moment.at(happened), confirmed)
        is_expired = delivery.happened.age_s() > self._hook.max_age_s
        if not confirmed and (self._hook.command or is_expired):
            return
        was_confirmed = self._memory(delivery).get(delivery.id)
        if was_confirmed is not None:
            if confirmed and not was_confirmed:
                self._confirm(delivery, changes)
        elif is_health:
            self._change_health(delivery, changes)
        elif is_expired or delivery.type.notice:
            self._admit(delivery, changes)  # it starts no cooldown. The worker gives up what has expired, and says so
        elif not self._is_cooling(delivery.topic, happened):
            self._last[delivery.topic] = happened
            self._admit(delivery, changes)

    def release(self, changes: Changes, *, everything: bool = False) -> None:
        """Send each change of health that has been held back for long enough."""
        for source, delivery in list(self._held.items()):
            if everything or self._is_due(delivery):
                del self._held[source]
                self._tell_health(delivery, changes)

    def _wants(self, record: Record) -> bool:
        """Whether the hook gets this type. The dispatcher has already chosen the hooks for notices and failures."""
        if record["type"] == "hook_failed" or records.type_of(record).notice:
            return True
        return self._hook.wants(record["type"], record.get("rule"))

    def _memory(self, delivery: Delivery) -> OrderedDict[str, bool]:
        return self._had_frequent if delivery.type.frequent else self._had

    def _remember(self, memory: OrderedDict[str, bool], delivery_id: str, confirmed: bool) -> None:
        memory[delivery_id] = confirmed
        if len(memory) > REMEMBERED:
            memory.popitem(last=False)

    def _is_cooling(self, topic: str, posix: float) -> bool:
        return 0 <= posix - self._last.get(topic, -math.inf) < self._hook.cooldown_s

    def _admit(self, delivery: Delivery, changes: Changes) -> None:
        self._remember(self._memory(delivery), delivery.id, delivery.confirmed)
        changes.statements.append(delivery.save())
        if delivery.stage == "waiting":
            changes.deliveries.append(delivery)
        if self._admitted % PRUNE_EVERY == 0:
            changes.statements.append(outbox.prune(self._hook.label, REMEMBERED))
        self._admitted += 1

    def _confirm(self, delivery: Delivery, changes: Changes) -> None:
        """Follow an unconfirmed alert with a confirmation, so that whatever acts on alerts learns that it is live."""
        delivery.part = "confirmation"
        if delivery.type.acts and delivery.id not in self._memory(delivery):
            self._admit(delivery, changes)

    def _change_health(self, delivery: Delivery, changes: Changes) -> None:
        source = delivery.record["source"]
        superseded = self._held.get(source)
        if superseded and superseded.id == delivery.id:
            return
        if superseded:
            del self._held[source]
            changes.statements.append(superseded.delete())
        damper = self._dampers[source]
        told_at = self._told_earlier.pop(source, None)
        if told_at is not None and damper.state is None and not 0 <= time.time() - told_at < SAME_OUTAGE_S:
            damper.told = None  # or else a recovery that nobody saw could hide this loss
        assert delivery.health
        damper.change(delivery.health, time.monotonic())
        if self._is_due(delivery):
            self._tell_health(delivery, changes)
        elif damper.state != damper.told:
            delivery.stage = "held"
            self._held[source] = delivery
            changes.statements.append(delivery.save())

    def _is_due(self, held: Delivery) -> bool:
        damper = self._dampers[held.record["source"]]
        if damper.state == damper.told:
            return False
        if held.happened.age_s() >= self._hook.max_age_s / 2:  # holding it must not let it expire
            return True
        return damper.is_due(time.monotonic()) and not self._is_cooling(held.topic, time.time())

    def _tell_health(self, delivery: Delivery, changes: Changes) -> None:
        """Send a change of health. A recovery that the hook does not want is still stored, for a later run."""
        lost_s = self._dampers[delivery.record["source"]].tell()
        if lost_s > delivery.record.get("lost_s", math.inf) + SAME_LENGTH_S:  # the record has only the last of many
            delivery.record = delivery.record | {"lost_s": round(lost_s, 3)}
        self._last[delivery.topic] = time.time()
        delivery.stage = "waiting" if self._wants(delivery.record) else "done"
        self._admit(delivery, changes)

    def _restore(self, row: Row, told_anew: set[str], changes: Changes) -> None:
        record_type, source, *_ = json.loads(row.topic)
        its_type = records.type_of({"type": record_type})
        delivery = None if row.stage == "done" else Delivery.from_row(row)
        if delivery and delivery.id != row.id:
            raise ValueError
        if its_type.health and source in told_anew:
            changes.statements.append(outbox.delete(row.id, row.hook))
            return
        if delivery and row.stage == "held":
            self._dampers[source].change(row.health or "", time.monotonic())
            self._held[source] = delivery
            return

        self._remember(self._had_frequent if its_type.frequent else self._had, row.id, bool(row.confirmed))
        self._last[row.topic] = max(row.raised, self._last.get(row.topic, -math.inf))
        if its_type.health:
            self._dampers[source].told = row.health
            self._told_earlier[source] = row.raised
        if delivery and row.stage == "running":  # its command started, and must not sound again
            delivery.stage = "done"
            changes.statements.append(delivery.save())
        elif delivery:
            changes.deliveries.append(delivery)
