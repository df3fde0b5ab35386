"""What the times at which audio arrives tell of its recorder. It does no I/O."""

from collections import deque
from typing import NamedTuple

from monitor.audio.live.arrival import MAX_LAG_S
from monitor.audio.live.folder.part import UNDATED_JOIN_S

MIN_PACE_S = 3.5  # of audio, before it can be said to keep pace
JITTER_S = 0.75  # by which an arrival may be early or late, and besides that
JITTER_SHARE = 0.1  # this share of the time since an earlier one
CLOCK_SLACK_S = 90.0  # a clock that is off by less is left alone. Some recorders name their files by the minute
DRIFT = 2e-4  # seconds a second, by which a recorder's clock may fall behind
LATE_ARRIVALS = 3  # in a row, that make a folder lagging
LAG_LASTS_S = 6.0  # and over at least this long, in which a wrong clock shows itself
STEADY_S = 30.0  # a delay that has hardly changed for so long is not a backlog that is catching up
STEADY_WITHIN_S = 5.0
MAX_INTERVAL_S = 3600.0


def slack_s(span_s: float) -> float:
    """By how much audio may be ahead of the clock or behind it, over so long, and still keep pace."""
    return JITTER_S + JITTER_SHARE * span_s


class Point(NamedTuple):
    """One arrival."""

    seen: float  # by this computer's clock
    reached_s: float  # how far the audio went, by any measure of the recorder's


class Pace:
    """Whether audio comes as fast as it is recorded, as a recorder's does and a copy's does not."""

    def __init__(self) -> None:
        self._points: deque[Point] = deque(maxlen=64)

    @property
    def latest(self) -> Point | None:
        return self._points[-1] if self._points else None

    def add(self, point: Point) -> None:
        self._points.append(point)

    def shift(self, step_s: float) -> None:
        """Follow a step of this computer's clock."""
        for index, point in enumerate(list(self._points)):
            self._points[index] = point._replace(seen=point.seen + step_s)

    def kept_since(self) -> Point | None:
        """The earliest arrival that the latest has kept pace with. One that is part of a rush keeps none."""
        if len(self._points) < 2 or _is_ahead(self._points[-2], self._points[-1]):
            return None
        latest = self._points[-1]
        for point in self._points:
            span_s = latest.reached_s - point.reached_s
            if span_s >= MIN_PACE_S and abs(latest.seen - point.seen - span_s) <= slack_s(span_s):
                return point
        return None

    def is_duty_cycle(self) -> bool:
        """Whether the last three arrivals were evenly spaced, with a sleep before each."""
        if len(self._points) < 3:
            return False
        first, second, third = list(self._points)[-3:]
        interval_s = third.seen - second.seen
        is_even = abs(second.seen - first.seen - interval_s) <= slack_s(interval_s) / 2
        longest_s = max(third.reached_s - second.reached_s, second.reached_s - first.reached_s)
        return is_even and interval_s - longest_s >= UNDATED_JOIN_S


def _is_ahead(earlier: Point, later: Point) -> bool:
    elapsed_s = later.seen - earlier.seen
    return later.reached_s - earlier.reached_s > elapsed_s + slack_s(elapsed_s)


class Cadence:
    """How long the recorder usually takes between one arrival and the next."""

    def __init__(self, interval_s: float = 0.0) -> None:
        self._intervals: deque[float] = deque([interval_s, interval_s], maxlen=8)
        self._seen: float | None = None
        self._length_s = 0.0

    @property
    def interval_s(self) -> float:
        """The longest interval may have been an outage, so it is left out."""
        return min(max(sorted(self._intervals)[-2], self._length_s), MAX_INTERVAL_S)

    def add(self, seen: float, length_s: float) -> None:
        """Take an arrival, and the length of its newest file's share."""
        if self._seen is not None:
            self._intervals.append(max(seen - self._seen, 0))
        self._seen = seen
        self._length_s = length_s


class Lag:
    """Whether the newest audio keeps arriving later than it used to.

    A steady delay from the start cannot be told from a clock that is slightly off, so only its growth is lag.
    A steady one is the `offset_s`.
    """

    def __init__(self, usual_s: float = CLOCK_SLACK_S) -> None:
        self.usual_s = usual_s  # the least delay of late
        self.is_lagging = False
        self._seen: float | None = None
        self._timely: float | None = None  # when audio last came in time, or first came
        self._lateness: deque[float] = deque(maxlen=LATE_ARRIVALS)
        self._steady_s = 0.0  # for how long the delay has been the usual one

    @property
    def offset_s(self) -> float:
        """The usual delay, once it has proved steady, and until then 0. It is negative for a fast clock."""
        return self.usual_s if self._steady_s >= STEADY_S else 0.0

    def add(self, seen: float, delay_s: float, *, after_outage: bool) -> None:
        """Take an arrival, and how long ago its audio ended. After an outage, one late arrival is enough."""
        elapsed_s = 0.0 if self._seen is None else max(seen - self._seen, 0)
        self._seen = seen
        if abs(delay_s - self.usual_s) <= STEADY_WITHIN_S:
            self._steady_s += elapsed_s
        else:
            self._steady_s = 0.0
        self.usual_s = min(self.usual_s + DRIFT * elapsed_s, delay_s)
        late_s = delay_s - self.usual_s
        self._lateness.append(late_s)
        if late_s <= MAX_LAG_S or self._timely is None:
            self._timely = seen
        is_repeated = len(self._lateness) == LATE_ARRIVALS and min(self._lateness) > MAX_LAG_S
        is_persistent = is_repeated and seen - self._timely >= LAG_LASTS_S
        if is_persistent or (after_outage and late_s > MAX_LAG_S):
            self.is_lagging = True
        elif late_s <= MAX_LAG_S / 2 or max(self._lateness) <= MAX_LAG_S:
            self.is_lagging = False
