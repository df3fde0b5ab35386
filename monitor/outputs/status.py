"""How each source stands, as its records tell: for the heartbeat, MQTT and metrics."""

from collections import Counter
from dataclasses import dataclass, field

from monitor.pipeline.task import Record


@dataclass
class Status:
    task: str
    unit: str
    health: str = "listening"
    bore: bool = False
    level: Record | None = None  # the latest minute's
    counts: Counter[str] = field(default_factory=Counter)  # of records, by type

    def take(self, record: Record) -> None:
        self.counts[record["type"]] += 1
        match record["type"]:
            case "source_lost" | "source_restored":
                self.health = record.get("state", "listening")
            case "bore_alert" | "bore":
                self.bore = record["type"] == "bore_alert"
            case "level":
                self.level = record

    def summary(self) -> Record:
        laeq = self.level["laeq"] if self.level else None
        return {"health": self.health, "bore": self.bore, "laeq": laeq, "unit": self.unit}
