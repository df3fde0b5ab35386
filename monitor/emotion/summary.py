"""One `pad` record per utterance or per file, in place of one per window."""

from collections.abc import Iterable

import numpy as np

from monitor.core.arrays import Doubles
from monitor.core.records import Record
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.processor import pad_fields


class Summary:
    """Averages windows. An utterance ends at a window without speech. Other records pass through."""

    def __init__(self, hop_s: float, *, per_file: bool) -> None:
        self._hop_s, self._per_file = hop_s, per_file
        self._open: Record | None = None
        self._total: Doubles | float = 0.0
        self._last_start_s = 0.0

    def push(self, records: Iterable[Record]) -> list[Record]:
        out = []
        for record in records:
            if record["type"] != "pad":
                out.append(record)
                continue
            if not self._per_file and record["start_s"] - self._last_start_s > 1.5 * self._hop_s:
                out += self._close()
            self._open = self._open or record | {"windows": 0}
            self._open.update(end_s=record["end_s"], windows=self._open["windows"] + 1)
            self._total += np.array([*(record[name] for name in DIMENSIONS), *record["probabilities"].values()])
            self._last_start_s = record["start_s"]
        return out

    def finish(self, source: str, end_s: float) -> list[Record]:
        """A file without speech still gets its row."""
        silent = {"type": "no_speech", "source": source, "start_s": 0.0, "end_s": round(end_s, 3)}
        return self._close() or [silent] * self._per_file

    def _close(self) -> list[Record]:
        record, total, self._open, self._total = self._open, self._total, None, 0.0
        return [record | pad_fields(np.asarray(total) / record["windows"], record["probabilities"])] if record else []
