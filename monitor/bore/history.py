"""One stream's last two minutes and its background, against which each new window is measured."""

import math
from typing import Any, NamedTuple

import numpy as np

from monitor.bore.background import SLOT_S, Background
from monitor.core.arrays import Doubles, Flags, Floats, Ints, pack_rows, unpack_rows
from monitor.dsp.jit import kernel

OPENING_S = 11  # of a stream, which stand in for the time before it
RECENT_S = 6  # of which the present level is the mean
GAIN_DROP_DB = 6.0  # a stream that resumes this far under its background had its gain turned down
MIN_GAP_S = 5.0  # a shorter one is not bridged
FIRST_WIDTH = 141  # of the rows in a snapshot that states none, as those of the first release do


class Layout(NamedTuple):
    """What a history needs to know of a method's rows."""

    width: int
    n_levels: int  # the first so many columns are levels in dB
    history_s: int


def spans(*seconds_ago: range) -> Ints:
    """(spans, 3): the start, stop and step of each, for `Past.means`."""
    return np.array([(span.start, span.stop, span.step) for span in seconds_ago], np.int64)


_RECENT = spans(range(RECENT_S))


class Past(NamedTuple):
    """Some windows, and what came before each."""

    rows: Floats  # (rows, columns), the oldest first
    indices: Ints  # (seconds ago, windows), into `rows`
    recent: Floats  # dB, (windows, levels): the present level
    background: Floats  # dB, (windows, levels), as it stood at each
    age_s: Floats  # (windows,), of the history that they rest on

    @property
    def rise(self) -> Floats:
        """(windows, levels), in dB over the background."""
        return self.recent - self.background

    def select(self, chosen: Flags) -> "Past":
        """Only the chosen windows."""
        if chosen.all():
            return self
        indices = self.indices.compress(chosen, axis=1)
        return Past(self.rows, indices, self.recent[chosen], self.background[chosen], self.age_s[chosen])

    def means(self, columns: slice, seconds_ago: Ints) -> Floats:
        """(spans, windows, columns): the mean over each of the `spans`."""
        return _means(self.rows, self.indices, columns, seconds_ago)

    def recall(self, columns: slice, seconds_ago: slice) -> Floats:
        """(seconds ago, windows, columns): with time first, NumPy sums long rows at once."""
        return np.ascontiguousarray(self.rows[:, columns]).take(self.indices[seconds_ago], axis=0)


class History:
    """One stream's latest rows. A gap is interpolated, or a rise during an outage would seem to have been sudden."""

    def __init__(self, layout: Layout, hop_s: float) -> None:
        self._layout = layout
        self._hop_s = hop_s
        self._lags = np.rint(np.arange(layout.history_s) / hop_s).astype(np.int64)  # in windows, of each second ago
        self._rows = np.empty((0, layout.width), np.float32)
        self._seen = 0  # windows
        self._last_start_s: float | None = None
        self._background = Background(round(SLOT_S / hop_s))
        self._is_resuming = False

    def push(self, rows: Floats, starts_s: Doubles) -> Past:
        """Take the next (windows, columns), and the seconds at which those windows start."""
        levels = rows[:, : self._layout.n_levels]
        if self._is_resuming and len(rows):
            self._check_gain(levels[0])
        history, now = self._extended(rows, starts_s)
        indices = now - self._lags[:, None]
        if len(self._rows) < self._lags[-1]:
            # The time before the start is taken to be like the first few windows. The first may hold a click.
            opening = np.minimum(now + 1, round(OPENING_S / self._hop_s))
            indices = np.where(indices < 0, -indices % opening, indices)
        age_s = ((self._seen + 1 + np.arange(len(rows))) * self._hop_s).astype(np.float32)
        self._rows = history[-self._lags[-1] :]
        self._seen += len(rows)

        places = np.rint(starts_s / self._hop_s).astype(np.int64)
        background = self._background.follow(levels, places)
        (recent,) = _means(history, indices, slice(0, self._layout.n_levels), _RECENT)
        return Past(history, indices, recent, background, age_s)

    def discard(self, last_s: float) -> None:
        """Forget the last so many seconds."""
        kept = math.floor(max(len(self._rows) - last_s / self._hop_s, 0))
        if self._last_start_s is not None:
            self._last_start_s -= (len(self._rows) - kept) * self._hop_s
        self._rows = self._rows[:kept]
        self._background.discard(last_s)
        if self._background.level is None:
            self._seen = 0

    def snapshot(self) -> dict[str, Any]:
        return {
            "history": pack_rows(self._rows),
            "width": self._layout.width,
            "seen": self._seen,
            "last_start_s": self._last_start_s,
            "background": self._background.snapshot(),
        }

    def restore(self, snapshot: dict[str, Any], shift_s: float) -> None:
        """Take up a snapshot, unless its rows have another width than this layout's."""
        if snapshot.get("width", FIRST_WIDTH) != self._layout.width:
            return
        self._rows = unpack_rows(snapshot["history"], self._layout.width).copy()  # read-only rows need another kernel
        self._seen = snapshot["seen"]
        if snapshot.get("last_start_s") is not None:
            self._last_start_s = snapshot["last_start_s"] + shift_s
        self._background.restore(snapshot["background"], self._layout.n_levels)
        self._is_resuming = True

    def _extended(self, rows: Floats, starts_s: Doubles) -> tuple[Floats, Ints]:
        """The rows so far with the new ones after them, and where each new one stands."""
        if not len(rows):
            return self._rows, np.empty(0, np.int64)
        previous_s = float(starts_s[0])
        if self._last_start_s is not None and len(self._rows):
            previous_s = self._last_start_s
        gaps_s = starts_s - np.concatenate([[previous_s], starts_s[:-1]]) - self._hop_s
        self._last_start_s = float(starts_s[-1])

        history = np.concatenate([self._rows, rows])
        now = np.arange(len(self._rows), len(history))
        for window in np.flatnonzero(gaps_s >= MIN_GAP_S):
            at = now[window]
            bridge = self._bridge(history[at - 1], history[at], round(gaps_s[window] / self._hop_s))
            history = np.insert(history, at, bridge, axis=0)
            now[window:] += len(bridge)
        return history, now

    def _bridge(self, before: Floats, after: Floats, count: int) -> Floats:
        """(rows, columns) that go evenly from one row to the other in `count` windows, as far back as they matter."""
        steps = np.arange(max(count - self._lags[-1], 0), count) + 1
        progress = (steps / (count + 1)).astype(np.float32)[:, None]
        return np.asarray(before + progress * (after - before))

    def _check_gain(self, levels_db: Floats) -> None:
        """Start afresh if the stream resumes much quieter. A background learnt at a higher gain would hide a bore."""
        self._is_resuming = False
        background_db = self._background.level
        if background_db is not None and np.mean(background_db - levels_db) > GAIN_DROP_DB:
            self.discard(math.inf)


def _means(rows: Floats, indices: Ints, columns: slice, seconds_ago: Ints) -> Floats:
    """(spans, windows, columns), from the fields of a `Past`."""
    means = np.zeros((len(seconds_ago), indices.shape[1], columns.stop - columns.start), np.float32)
    _add_means(rows, indices, columns.start, seconds_ago, means)
    return means


@kernel
def _add_means(rows: Floats, indices: Ints, first_column: int, seconds_ago: Ints, out: Floats) -> None:
    for span in range(len(seconds_ago)):
        seconds = range(seconds_ago[span, 0], seconds_ago[span, 1], seconds_ago[span, 2])
        count = np.float32(len(seconds))
        for window in range(indices.shape[1]):
            for second in seconds:
                row = np.uint64(indices[second, window])
                for column in range(out.shape[2]):
                    out[span, window, column] += rows[row, np.uint64(first_column + column)]
            for column in range(out.shape[2]):
                out[span, window, column] /= count
