"""How the station stands, for the heartbeat, MQTT and the metrics."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from monitor.core.records import Record, event_kinds
from monitor.pipeline.update import Health, Update


@dataclass(frozen=True)
class SourceStatus:
    """One source, as its latest live update left it."""

    task: str
    unit: str  # of its levels
    has_sound: bool = True
    has_pictures: bool = False
    health: Health = field(default_factory=Health)
    open_event: str | None = None  # its kind
    level: Record | None = None  # the latest minute's
    counts: Mapping[str, int] = field(default_factory=dict)  # of records since the start, by type

    def after(self, update: Update) -> "SourceStatus":
        """The status once this update has come. An update of history changes nothing."""
        if update.health is None:
            return self
        open_event = update.open_event if update.provenance == "live" else None
        if not update.records and (update.health, open_event) == (self.health, self.open_event):
            return self
        counts = Counter(self.counts)
        level = self.level
        for record in update.records:
            counts[record["type"]] += 1
            if record["type"] == "level":
                level = record
        return replace(self, health=update.health, open_event=open_event, level=level, counts=counts)

    def summary(self) -> Record:
        """The status as the heartbeat and MQTT give it."""
        summary: Record = {"health": self.health.state}
        for kind in event_kinds():
            summary[kind] = kind == self.open_event
        if self.has_sound:
            summary["laeq"] = self.level["laeq"] if self.level else None
            summary["unit"] = self.unit
        if self.has_pictures:
            summary["camera"] = True
        return summary


Statuses = Mapping[str, SourceStatus]  # by the source's name
