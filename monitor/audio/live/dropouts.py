"""Counting the samples that a device lost, by the clock.

PortAudio flags an overflow without saying how large it was, and a sound server may drop audio with no flag.
"""

import math
import sys
import time

PERIOD_S = 1.5
MIN_LOSS_S = 0.2  # a lag that grows by less than this in a period is jitter, or the sample clock's drift


def steady_clock() -> float:
    """Seconds that no clock step disturbs. Linux's monotonic clock stands still in sleep, which would hide the gap."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    return time.monotonic()


class DropoutCounter:
    """Finds a device's losses. A block that is merely late is followed by others that catch up.

    After a loss, all stay late.
    """

    def __init__(self, rate_hz: int) -> None:
        self._rate_hz = rate_hz
        self._position = 0
        self._usual_s = math.inf  # lag: the clock's time less the stream's
        self._least_s = math.inf  # lag in this period
        self._least_before_s = math.inf  # and in the one before
        self._period_end_s: float | None = None

    @property
    def origin_s(self) -> float:
        """When sample 0 was, by the clock. It follows the sample clock's drift."""
        return self._usual_s

    def missing_before(self, count: int, now_s: float, overflowed: bool) -> int:
        """Take a block of `count` samples that arrived at `now_s`. An unflagged loss shows some seconds late."""
        self._position += count
        lag_s = now_s - self._position / self._rate_hz
        self._usual_s = min(self._usual_s, lag_s)
        self._least_s = min(self._least_s, lag_s)
        missing = 0
        if self._period_end_s is None:
            self._period_end_s = now_s + PERIOD_S
        if overflowed:
            missing = max(1, round((lag_s - self._usual_s) * self._rate_hz))
        elif now_s >= self._period_end_s:
            lasting_s = min(self._least_s, self._least_before_s)
            if lasting_s - self._usual_s > MIN_LOSS_S:
                missing = round((lasting_s - self._usual_s) * self._rate_hz)
            else:
                self._usual_s = lasting_s
            self._least_before_s = self._least_s
            self._least_s = math.inf
            self._period_end_s = None
        if missing:
            self._position += missing
            self._least_s = self._usual_s
        return missing
