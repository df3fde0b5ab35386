"""From a source's seconds to the time of day."""

from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo


@dataclass(frozen=True)
class Clock:
    """Ties a timeline to the calendar. A live source replaces its clock as it learns better."""

    origin: float | None = None  # the POSIX time of second 0, where it is known
    zone: tzinfo | None = None  # None is this computer's

    @classmethod
    def of(cls, started: datetime | None) -> "Clock":
        if started is None:
            return cls()
        return cls(started.timestamp(), started.tzinfo)

    def posix(self, at_s: float) -> float:
        return (self.origin or 0.0) + at_s

    def local(self, posix: float) -> datetime:
        return datetime.fromtimestamp(posix, UTC).astimezone(self.zone)

    def isoformat(self, posix: float) -> str:
        """As a record's `time`."""
        return self.local(posix).isoformat(timespec="milliseconds")

    def time(self, at_s: float) -> datetime | None:
        if self.origin is None:
            return None
        return self.local(self.origin + at_s)
