"""When each place's events are predicted, as a tide table does for bores."""

from typing import NamedTuple, Protocol

from monitor.core.clock import Clock
from monitor.core.records import PREDICTED, Record


class Prediction(NamedTuple):
    """One predicted arrival. Times are POSIX."""

    place: str
    time: float
    earliest: float  # an event from here to `latest` counts as this one
    latest: float

    def record(self, now: float, clock: Clock) -> Record:
        """The record that gives advance notice of it."""
        return {
            "type": PREDICTED,
            "source": self.place,
            "time": clock.isoformat(now),
            "start_s": 0,
            "place": self.place,
            "predicted": clock.local(round(self.time)).isoformat(),
            "earliest": clock.local(round(self.earliest)).isoformat(),
            "latest": clock.local(round(self.latest)).isoformat(),
            "lead_s": round(self.time - now),
        }


class Timetable(Protocol):
    """What `TaskSpec.timetable` gives. It is used from one thread."""

    def between(self, since: float, until: float) -> list[Prediction]:
        """Every place's predictions, in order of time. It may read files again, and so follows their edits."""
