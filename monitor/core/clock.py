"""From a source's seconds to the time of day."""

from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo


@dataclass
class Clock:
    origin: float | None = None  # the POSIX time of second 0, where it is known. A live source keeps correcting it
    zone: tzinfo | None = None  # None is this computer's

    @classmethod
    def of(cls, started: datetime | None) -> "Clock":
        return cls(started.timestamp(), started.tzinfo) if started else cls()

    def posix(self, at_s: float) -> float:
        return (self.origin or 0.0) + at_s

    def local(self, posix: float) -> datetime:
        return datetime.fromtimestamp(posix, UTC).astimezone(self.zone)

    def isoformat(self, posix: float) -> str:
        """As a record's `time`."""
        return self.local(posix).isoformat(timespec="milliseconds")

    def time(self, at_s: float) -> datetime | None:
        return None if self.origin is None else self.local(self.origin + at_s)
