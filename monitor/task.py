"""What a task is to the pipeline: windows in, records out."""

from typing import Any, NamedTuple, Protocol

from monitor.audio.source import Source
from monitor.dsp.frames import FrontEnd
from monitor.windows import Windows

Record = dict[str, Any]  # docs/records.md


def moment_s(record: Record) -> float:
    """The second that a record's `time` refers to."""
    return float(record["alert_s" if "alert_s" in record else "start_s"])


class Verdict(NamedTuple):
    records: list[Record]
    readings: list[Any]  # one a window, of the task's own type, for display


class Task(Protocol):
    """The state of one task on one source."""

    front: FrontEnd

    def judge(self, windows: Windows) -> Verdict: ...

    def finish(self, end_s: float) -> list[Record]:
        """The source is over: the records that were still open."""


class Detector(Protocol):
    """A loaded model and its settings. It starts a fresh `Task` for each source."""

    name: str
    columns: list[str]  # the fields of its records, for tables

    def start(self, source: Source) -> Task: ...
