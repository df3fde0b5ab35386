"""One `pad` record per utterance or per file, in place of one per window."""

from collections.abc import Iterable

import numpy as np

from monitor.core.arrays import Doubles
from monitor.core.records import Record
from monitor.emotion.processor import pad_fields, scores_of

PAUSE_HOPS = 1.5  # from one window with speech to the next, which parts two utterances


class Summary:
    """Averages windows. An utterance ends at a window without speech. Other records pass through."""

    def __init__(self, hop_s: float, *, per_file: bool) -> None:
        self._hop_s = hop_s
        self._per_file = per_file
        self._first: Record | None = None  # of the windows that are being averaged
        self._last: Record = {}
        self._count = 0
        self._total: Doubles | float = 0.0  # (3 + classes,): the sum of their scores

    def push(self, records: Iterable[Record]) -> list[Record]:
        """The other records, and the utterances that these end."""
        finished = []
        for record in records:
            if record["type"] != "pad":
                finished.append(record)
                continue
            if self._follows_a_pause(record):
                finished += self._close()
            self._first = self._first or record
            self._last = record
            self._count += 1
            self._total += scores_of(record)
        return finished

    def finish(self, source: str, end_s: float) -> list[Record]:
        """The last utterance, or the file's record. A file without speech still gets one."""
        if self._per_file and not self._first:
            return [{"type": "no_speech", "source": source, "start_s": 0.0, "end_s": round(end_s, 3)}]
        return self._close()

    def _follows_a_pause(self, record: Record) -> bool:
        if self._per_file or not self._first:
            return False
        return bool(record["start_s"] - self._last["start_s"] > PAUSE_HOPS * self._hop_s)

    def _close(self) -> list[Record]:
        if not self._first:
            return []
        mean = np.asarray(self._total) / self._count
        fields = pad_fields(mean, self._first["probabilities"])
        record = self._first | fields | {"end_s": self._last["end_s"], "windows": self._count}
        self._first = None
        self._count = 0
        self._total = 0.0
        return [record]
