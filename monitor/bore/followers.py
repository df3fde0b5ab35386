"""A follower takes one stream's windows in order, and gives the features of those that may be a bore."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from monitor.bore import approach, sound, trends
from monitor.bore.history import History, Layout, Past
from monitor.bore.measures import centred
from monitor.core.arrays import Doubles, Flags, Floats

WARM_UP_S = 15.0  # of history, before which no window is scored


class Evidence(NamedTuple):
    """The SVM's input for some windows, and which of them it is to score."""

    features: Floats  # (eligible windows, features)
    eligible: Flags  # (windows,): it may be a bore
    ready: Flags  # (windows,): there is enough history to score it
    background: Floats  # dB, (windows, levels), as it stood at each


class Follower:
    """Turns one stream's windows into evidence. This one has no memory, like the paper's method."""

    def __init__(self, hop_s: float) -> None:
        """`hop_s` is the time between windows."""

    def __call__(self, rows: Floats, starts_s: Doubles) -> Evidence:
        """Take the next rows of the method's `extract`, and the seconds at which their windows start."""
        every = np.ones(len(rows), np.bool_)
        return Evidence(rows[:, 1:], every, every, rows[:, :0])

    def every_window(self, rows: Floats, starts_s: Doubles) -> Floats:
        """Take the next rows as a call does, but return the (windows, features) of all, eligible or not."""
        return rows[:, 1:]

    def discard(self, last_s: float) -> None:
        """Forget the last so many seconds."""

    def snapshot(self) -> dict[str, Any]:
        return {}

    def restore(self, snapshot: dict[str, Any], shift_s: float) -> None:
        """Take up a snapshot. Its seconds become this timeline's once `shift_s` is added."""


class _HistoryFollower(Follower):
    """Describes how the sound has been changing, once it has risen over the background."""

    layout: ClassVar[Layout]
    has_risen: ClassVar[Callable[[Past], Flags]]
    features: ClassVar[Callable[[Past], Floats]]
    n_features: ClassVar[int]

    def __init__(self, hop_s: float) -> None:
        self._history = History(self.layout, hop_s)

    @classmethod
    def eligible(cls, past: Past) -> Flags:
        """(windows,): those that come after the warm-up, and have risen over the background."""
        return (past.age_s >= WARM_UP_S) & cls.has_risen(past)

    def __call__(self, rows: Floats, starts_s: Doubles) -> Evidence:
        past = self._history.push(rows, starts_s)
        eligible = self.eligible(past)
        features = np.empty((0, self.n_features), np.float32)
        if eligible.any():
            features = type(self).features(past.select(eligible))
        return Evidence(features, eligible, past.age_s >= WARM_UP_S, past.background)

    def every_window(self, rows: Floats, starts_s: Doubles) -> Floats:
        return type(self).features(self._history.push(rows, starts_s))

    def discard(self, last_s: float) -> None:
        self._history.discard(last_s)

    def snapshot(self) -> dict[str, Any]:
        return self._history.snapshot()

    def restore(self, snapshot: dict[str, Any], shift_s: float) -> None:
        self._history.restore(snapshot, shift_s)


class FloorFollower(_HistoryFollower):
    """Gives the "floor" features, which the shipped model reads."""

    layout = trends.LAYOUT
    has_risen = trends.has_risen
    features = trends.features
    n_features = len(trends.NAMES)


class ApproachFollower(_HistoryFollower):
    """Gives the "approach" features, which the first release's models read."""

    layout = approach.LAYOUT
    has_risen = approach.has_risen
    features = approach.features
    n_features = len(approach.NAMES)


class ClipFollower(ApproachFollower):
    """For a model that learnt from clips, which hold no approach. After the warm-up, a sound must still have risen."""

    def __call__(self, rows: Floats, starts_s: Doubles) -> Evidence:
        past = self._history.push(rows, starts_s)
        features = self.every_window(rows, starts_s)
        eligible = (past.age_s <= 2 * WARM_UP_S) | approach.has_risen(past)
        return Evidence(features[eligible], eligible, past.age_s > 0, past.background)

    def every_window(self, rows: Floats, starts_s: Doubles) -> Floats:
        return np.hstack([centred(rows[:, sound.LEVELS], approach.UNCUT_BANDS), rows[:, sound.TEXTURE]])
