"""A stretch of one source's audio at the clips' rate, from which clips are cut."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Floats
from monitor.dsp.resample import resampler
from monitor.store.clipfiles import RATE_HZ

LONGEST_S = 1200.0


class Segment(NamedTuple):
    """Audio, and where it lies on a timeline."""

    start_s: float
    samples: Floats  # (n,), at RATE_HZ

    @property
    def end_s(self) -> float:
        return self.start_s + len(self.samples) / RATE_HZ


class AudioHistory:
    """A source's recent audio at RATE_HZ. It takes audio of any rate, in order of time and with gaps."""

    def __init__(self) -> None:
        self._segments: deque[Segment] = deque()
        self._rate_hz = RATE_HZ
        self._resample = resampler(RATE_HZ, RATE_HZ)
        self._input_s = -math.inf  # where the resampler's input has reached
        self._output_s = -math.inf

    @property
    def start_s(self) -> float | None:
        return self._segments[0].start_s if self._segments else None

    @property
    def end_s(self) -> float:
        """Of the latest audio, even if that has been forgotten."""
        return self._output_s

    def add(self, start_s: float, samples: Floats, rate_hz: int = RATE_HZ) -> None:
        """`samples` is (n,), at `rate_hz`."""
        if rate_hz != self._rate_hz or abs(start_s - self._input_s) > 0.5 / rate_hz:
            self._rate_hz = rate_hz
            self._resample = resampler(rate_hz, RATE_HZ)
            self._output_s = start_s
        self._input_s = start_s + len(samples) / rate_hz
        segment = Segment(self._output_s, self._resample(samples, False))
        self._output_s = segment.end_s
        self._segments.append(segment)

    def forget(self, before_s: float) -> None:
        while self._segments and self._segments[0].end_s < before_s:
            self._segments.popleft()

    def cut(self, from_s: float, to_s: float) -> Segment:
        """As much of that stretch as there is, and LONGEST_S at most. A gap is silence."""
        inside = [segment for segment in self._segments if segment.start_s < to_s and segment.end_s > from_s]
        if not inside or to_s <= from_s:
            return Segment(from_s, np.empty(0, np.float32))
        from_s = max(from_s, min(segment.start_s for segment in inside))
        to_s = min(to_s, max(segment.end_s for segment in inside), from_s + LONGEST_S)
        joined = np.zeros(round((to_s - from_s) * RATE_HZ), np.float32)
        for start_s, samples in inside:
            offset = round((start_s - from_s) * RATE_HZ)
            first = max(offset, 0)
            part = samples[first - offset : max(len(joined) - offset, 0)]
            joined[first : first + len(part)] = part
        return Segment(from_s, joined)
