"""What `analyze` does with records on their way out: it counts them, and lets the task sum them up or draw them."""

import time
from collections import Counter
from collections.abc import Sequence

from monitor.batch.reading import Step
from monitor.core.records import Record
from monitor.outputs.text import duration
from monitor.tasks import TaskSpec


class RecordFilter:
    """A task's say in what `analyze` prints. This one passes every record on."""

    columns: Sequence[str] = ()  # the fields that it adds, for tables

    def push(self, source: str, records: list[Record]) -> list[Record]:
        """Take a recording's next records, and return those to print."""
        return records

    def finish(self, source: str, end_s: float) -> list[Record]:
        """The recording is over. Returns what was held back."""
        return []

    def close(self) -> None:
        """The run is over, or was interrupted."""


class Tally:
    """The counts of one run of `analyze`."""

    def __init__(self, spec: TaskSpec, record_filter: RecordFilter) -> None:
        self.failures = 0
        self._spec = spec
        self._filter = record_filter
        self._counts: Counter[str] = Counter()  # by type of record
        self._began = time.monotonic()
        self._finished_s = 0.0  # of the recordings that are over
        self._position_s = 0.0  # in the present one

    @property
    def audio_s(self) -> float:
        """How much has been analysed."""
        return self._finished_s + self._position_s

    @property
    def duration(self) -> str:
        return duration(self.audio_s)

    def take(self, step: Step) -> list[Record]:
        """Count the step, and return the records to print."""
        if step.error:
            self.failures += 1
            if not step.position_s:
                return []
        self._counts.update(record["type"] for record in step.records)
        records = self._filter.push(step.source, step.records)
        if not step.last:
            self._position_s = step.position_s
            return records
        self._finished_s += step.position_s
        self._position_s = 0.0
        return records + self._filter.finish(step.source, step.position_s)

    def last_line(self, *, interrupted: bool) -> str:
        line = self._spec.findings(self._counts)
        if self._counts["gap"]:
            line += f" and {self._counts['gap']} gap(s)"
        if self._counts["source_lost"]:
            line += f" and {self._counts['source_lost']} fault(s)"
        medium = "video" if self._spec.sees else "audio"
        line += f" in {self.duration} of {medium}, in {time.monotonic() - self._began:.1f} s"
        if interrupted:
            line += "; interrupted"
        elif self.failures:
            line += f"; {self.failures} file(s) failed"
        return line + "."
