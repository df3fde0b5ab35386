"""One message on its way to one hook, and its row in the store."""

import json
import math
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from monitor.alerts.age import Moment
from monitor.core.records import Record, RecordType, type_of
from monitor.store import outbox
from monitor.store.outbox import Part, Row, Stage
from monitor.store.transactions import Statement

RESTORED = "restored"  # the health that a recovery tells of. A loss tells of its `state`
OVERDUE_S = 300.0  # one bore in twenty comes after its range


@dataclass(eq=False)
class Delivery:
    """An alert, or its confirmation or clip, for one hook."""

    hook: str  # its label
    record: Record  # the alert's, even for its confirmation or clip
    happened: Moment
    confirmed: bool = True
    part: Part = "alert"
    stage: Stage = "waiting"
    runs: int = 0  # of its command, counted before each starts
    reached: set[str] = field(default_factory=set)  # where a hook has several recipients: those who have it

    # The rest is not stored. Its times are by the monotonic clock.
    is_in_flight: bool = False
    failures: int = 0
    rejections: int = 0  # those of the failures that may be this message's own fault
    failing_since: float | None = None
    retry_at: float = 0.0

    @classmethod
    def from_row(cls, row: Row) -> Self:
        """The delivery that an earlier run stored. The row must still have its record."""
        return cls(
            hook=row.hook,
            record=json.loads(row.record or ""),
            happened=Moment(row.raised, row.boot, row.uptime_s, is_stored=True),
            confirmed=bool(row.confirmed),
            part=row.part,
            stage=row.stage,
            runs=row.runs,
            reached=set(row.reached.split()),
        )

    @property
    def id(self) -> str:
        alert_id = str(self.record["id"])
        return alert_id if self.part == "alert" else f"{alert_id}-{self.part}"

    @property
    def type(self) -> RecordType:
        return type_of(self.record)

    @property
    def topic(self) -> str:
        """The key that a cooldown applies to."""
        subject = self.record.get("rule") or self.record.get("hook")
        topic = [self.record["type"], self.record["source"], subject]
        if self.part != "alert":
            topic.append(self.part)
        elif not self.confirmed:
            topic.append("unconfirmed")
        return json.dumps(topic)

    @property
    def health(self) -> str | None:
        """The state of its source that it reports, or None if it is not about health."""
        if not self.type.health:
            return None
        if self.type.tone == "success":
            return RESTORED
        return str(self.record.get("state", "lost"))

    @property
    def sequence(self) -> tuple[str, str]:
        """Deliveries that share this arrive in order: a source's health, a bore's notices, an alert's confirmation."""
        if "bore" in self.record and self.type.notice:
            place = "" if "others" in self.record else self.record["place"]
            return "notice", f"{self.record['bore']} {place}"
        if self.type.health:
            return "health", self.record["source"]
        return "alert", self.record["id"]

    @property
    def useful_s(self) -> float:
        """The age at which it becomes useless. Only a forecast does, once its bore must have gone by."""
        if not (self.type.notice and "latest" in self.record):
            return math.inf
        records = [self.record, *self.record.get("others", ())]
        latest = max(datetime.fromisoformat(record["latest"]) for record in records)
        return (latest - datetime.fromisoformat(self.record["time"])).total_seconds() + OVERDUE_S

    def save(self) -> Statement:
        """The statement that stores it as it now stands."""
        row = Row(
            id=self.id,
            hook=self.hook,
            topic=self.topic,
            raised=self.happened.posix,
            record=None if self.stage == "done" else json.dumps(self.record),
            part=self.part,
            stage=self.stage,
            confirmed=self.confirmed,
            health=self.health,
            boot=self.happened.boot,
            uptime_s=self.happened.uptime_s,
            runs=self.runs,
            reached=" ".join(sorted(self.reached.copy())),  # a sender's thread may be adding to it
        )
        return outbox.save(row)

    def delete(self) -> Statement:
        return outbox.delete(self.id, self.hook)
