"""What `analyze` gathers on its way: utterances, the tracks to plot, and the counts for its last line."""

import time
from collections import Counter

from monitor.batch.reading import Step
from monitor.core.records import Record
from monitor.emotion.norms import DIMENSIONS
from monitor.outputs.text import duration
from monitor.terminal.messages import say


class Tally:
    def __init__(self, task: str, per: str, hop_s: float, *, plotted: bool) -> None:
        self._task, self._plotted, self._summary = task, plotted, None
        if per != "window":
            from monitor.emotion.summary import Summary

            self._summary = Summary(hop_s, per_file=per == "file")
        self._counts, self._began = Counter[str](), time.monotonic()
        self._finished_s = self._position_s = 0.0
        self.tracks: dict[str, list[list[float]]] = {}
        self.failures = 0

    @property
    def heard(self) -> str:
        return duration(self._finished_s + self._position_s)

    def take(self, step: Step) -> list[Record]:
        """The records to print."""
        if step.error:
            say(str(step.error))
            self.failures += 1
            if not step.position_s:
                return []
        self._counts.update(record["type"] for record in step.records)
        self._finished_s += step.position_s * step.last
        self._position_s = step.position_s * (not step.last)
        if self._plotted:
            pads = (record for record in step.records if record["type"] == "pad")
            rows = ([pad[key] for key in ("start_s", "end_s", *DIMENSIONS)] for pad in pads)
            self.tracks.setdefault(step.source, []).extend(rows)
        if self._summary is None:
            return step.records
        return self._summary.push(step.records) + (
            self._summary.finish(step.source, step.position_s) if step.last else []
        )

    def tell(self, *, interrupted: bool) -> None:
        if self._finished_s + self._position_s:
            counts, took_s = self._counts, time.monotonic() - self._began
            found = f"{counts['bore']} bore(s)" if self._task == "bore" else f"{counts['pad']} window(s) of speech"
            gaps = f" and {counts['gap']} gap(s)" if counts["gap"] else ""
            ending = "; interrupted" if interrupted else f"; {self.failures} file(s) failed" if self.failures else ""
            say(f"{found}{gaps} in {self.heard} of audio, in {took_s:.1f} s{ending}.")
