"""A stretch of one source's audio at the clips' rate, from which clips are cut."""

from collections import deque

import numpy as np

from monitor.core.arrays import Floats
from monitor.store.clipfiles import RATE_HZ

LONGEST_S = 1200.0


class AudioHistory:
    def __init__(self) -> None:
        self._pieces: deque[tuple[float, float, Floats]] = deque()  # start, end and samples, in order

    @property
    def start_s(self) -> float | None:
        return self._pieces[0][0] if self._pieces else None

    def add(self, start_s: float, samples: Floats) -> None:
        self._pieces.append((start_s, start_s + len(samples) / RATE_HZ, samples))

    def forget(self, before_s: float) -> None:
        while self._pieces and self._pieces[0][1] < before_s:
            self._pieces.popleft()

    def cut(self, from_s: float, to_s: float) -> tuple[float, Floats]:
        """As much of it as there is, and where that begins. A gap is silence."""
        inside = [piece for piece in self._pieces if piece[0] < to_s and piece[1] > from_s]
        if not inside:
            return from_s, np.empty(0, np.float32)
        from_s = max(from_s, inside[0][0])
        out = np.zeros(round(min(min(to_s, inside[-1][1]) - from_s, LONGEST_S) * RATE_HZ), np.float32)
        for start_s, _, samples in inside:
            at = round((start_s - from_s) * RATE_HZ)
            part = samples[max(-at, 0) : max(len(out) - at, 0)]
            out[max(at, 0) : max(at, 0) + len(part)] = part
        return from_s, out
