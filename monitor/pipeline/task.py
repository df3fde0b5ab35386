"""What a task is to the pipeline: windows in, records out."""

from typing import Any, NamedTuple, Protocol

from monitor.core.clock import Clock
from monitor.dsp.frames import FrontEnd
from monitor.pipeline.windows import Windows

Record = dict[str, Any]  # docs/records.md


def moment_s(record: Record) -> float:
    """The second that a record's `time` refers to."""
    return float(record["alert_s" if "alert_s" in record else "start_s"])


def settled_s(record: Record) -> float:
    """The last second that a record tells of."""
    return float(record["end_s"]) if "end_s" in record else moment_s(record)


class Result(NamedTuple):
    records: list[Record]
    readings: list[Any]  # one a window, of the task's own type, for display


class Processor(Protocol):
    """The state of one task on one source."""

    front: FrontEnd

    @property
    def onset_s(self) -> float | None:
        """The start of what is, or may become, an event."""

    def process(self, windows: Windows) -> Result: ...

    def state(self) -> list[float]:
        """What it remembers that a lead-in might not restore. Two tasks that agree in this will go on agreeing."""

    def idle(self, position_s: float, for_s: float) -> list[Record]:
        """No audio has come since `position_s`, for this long."""

    def finish(self, end_s: float) -> list[Record]:
        """The source is over: the records that were still open."""


class Task(Protocol):
    """A loaded model and its settings. It starts a fresh `Task` for each source."""

    name: str
    columns: list[str]  # the fields of its records, for tables
    lead_in_s: float  # of earlier audio, after which a fresh task gives the records of one that heard it all
    piece_s: float  # of a long recording, for one worker
    speed: float  # roughly, in times real time

    def start(self, name: str, clock: Clock) -> Processor: ...
