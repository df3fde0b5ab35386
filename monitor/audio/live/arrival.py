"""When a stream's or a pipe's audio sounded, worked out from when it arrives.

A block's *offset* is the clock's time less the stream's. Audio that is on time has the least offset, and that is
when sample 0 sounded. Whatever a block has beyond that is lag, and how the offset grew says whether the lag is real:

| the offset                          | means                      | the origin |
|-------------------------------------|----------------------------|------------|
| creeps up by less than MAX_DRIFT    | a slow sample clock        | follows    |
| steps up, and then holds            | the source lost that time  | follows    |
| steps up, and then falls back       | delay, made up by a burst  | stays      |
| keeps rising                        | a source that is too slow  | stays      |
| falls more than a buffer explains   | a recording, sent at speed | stays      |
"""

import math
from collections import deque
from itertools import pairwise
from typing import NamedTuple

MAX_LAG_S = 20.0  # a source that is further behind than this is lagging
MAX_DRIFT = 0.005
PERIOD_S = 1.0
STEADY_PERIODS = 3
JITTER_S = 0.04
MIN_STEP_S = 2 * JITTER_S
STALL_STEP_S = 5.0  # a step this large is a stall, however many others come with it
MAX_STEPS = 3  # more steps than this, with no steady pace between them, are a slow source
PACE_TOLERANCE = 0.05


class _Period(NamedTuple):
    """The blocks that arrived within PERIOD_S of one. The least offset leaves out jitter and the starts of bursts."""

    start_s: float
    offset_s: float
    held_up: bool  # by our own full buffer, so that the pace says nothing of the source


class _Rise:
    """The steps by which the offset has risen since it last held steady."""

    def __init__(self, from_s: float) -> None:
        self._from_s = from_s
        self._count = 0
        self._stalls_s = 0.0
        self.total_s = 0.0

    def add(self, step_s: float) -> None:
        self._count += 1
        self.total_s += step_s
        if step_s >= STALL_STEP_S:
            self._stalls_s += step_s

    def lost_s(self, offset_s: float) -> float:
        """How much time the source lost, given that the offset now holds steady at `offset_s`."""
        stalled_s = self.total_s if self._count <= MAX_STEPS else self._stalls_s
        return max(min(stalled_s, offset_s - self._from_s), 0.0)


class ArrivalClock:
    """Follows the time of a source's sample 0. `burst_s` of buffered audio may come at once on connecting."""

    def __init__(self, burst_s: float) -> None:
        self.is_ahead = False  # the audio comes faster than real time, so it has no age and its times run on ahead
        self._burst_s = burst_s
        self._on_time_s = math.inf  # the offset of audio that is on time
        self._earliest_s = math.inf  # the least offset that a buffer can explain
        self._backlog_s = 0.0  # lag beyond MAX_LAG_S that a slow spell left, which only catching up takes away
        self._period: _Period | None = None
        self._periods: deque[_Period] = deque(maxlen=STEADY_PERIODS)
        self._rise: _Rise | None = None

    @property
    def origin_s(self) -> float:
        """When sample 0 sounded, by the clock that `arrived` is given."""
        return self._earliest_s if self.is_ahead else self._on_time_s

    def could_have_sounded(self, position_s: float, now_s: float) -> bool:
        """Whether the stream can have got as far as `position_s` by now."""
        return not self.is_ahead and now_s - position_s >= self._on_time_s - JITTER_S

    def arrived(self, end_s: float, now_s: float, held_up: bool = False) -> None:
        """Take a block that ends at second `end_s` of the stream. `held_up` says that we kept the source waiting."""
        offset_s = now_s - end_s
        period = self._period
        if period is None:
            self._earliest_s = offset_s - self._burst_s
            self._period = _Period(now_s, offset_s, held_up)
        elif now_s - period.start_s < PERIOD_S:
            self._period = _Period(period.start_s, min(period.offset_s, offset_s), period.held_up or held_up)
        else:
            self._close(period)
            self._period = _Period(now_s, offset_s, held_up)
        self._on_time_s = min(self._on_time_s, offset_s)
        if offset_s < self._earliest_s:
            self.is_ahead = True

    def _close(self, period: _Period) -> None:
        previous = self._periods[-1] if self._periods else period
        self._periods.append(period)
        if self.is_ahead:
            self._notice_slowing()
            return
        self._follow_drift(period, period.start_s - previous.start_s)
        step_s = period.offset_s - previous.offset_s
        if step_s > MIN_STEP_S:
            self._rise = self._rise or _Rise(previous.offset_s)
            self._rise.add(step_s)
        elif self._rise and self._is_steady(self._rise):
            lag_s = period.offset_s - self._on_time_s
            lost_s = min(self._rise.lost_s(period.offset_s), lag_s)
            self._on_time_s += lost_s
            self._backlog_s = lag_s - lost_s if lag_s - lost_s > MAX_LAG_S else 0.0
            self._rise = None

    def _follow_drift(self, period: _Period, elapsed_s: float) -> None:
        lag_s = period.offset_s - self._on_time_s
        self._backlog_s = min(self._backlog_s, lag_s + MIN_STEP_S)
        if self._backlog_s < MAX_LAG_S:
            self._backlog_s = 0.0
        drift_s = min(MAX_DRIFT * elapsed_s, lag_s - self._backlog_s)
        self._on_time_s += max(drift_s, 0.0)

    def _shows_own_pace(self) -> bool:
        return len(self._periods) == STEADY_PERIODS and not any(period.held_up for period in self._periods)

    def _is_steady(self, rise: _Rise) -> bool:
        """Whether the latest periods came at the clock's pace, closely enough to tell that from the rise itself."""
        offsets_s = [period.offset_s for period in self._periods]
        elapsed_s = self._periods[-1].start_s - self._periods[0].start_s
        tolerance_s = JITTER_S + PACE_TOLERANCE * min(elapsed_s, rise.total_s)
        return self._shows_own_pace() and max(offsets_s) - min(offsets_s) <= tolerance_s

    def _notice_slowing(self) -> None:
        """A source that has stopped gaining on the clock was sending a backlog, and is live from here on."""
        offsets_s = [period.offset_s for period in self._periods]
        is_gaining = any(later < earlier - JITTER_S for earlier, later in pairwise(offsets_s))
        if self._shows_own_pace() and not is_gaining:
            self.is_ahead = False
            self._on_time_s = min(offsets_s)
            self._earliest_s = min(self._earliest_s, self._on_time_s - self._burst_s)
            self._backlog_s = 0.0
            self._rise = None
