"""From a label or an arrival time to a bore: when it could be heard, and when it passed."""

from collections.abc import Iterable, Sequence

import numpy as np

from monitor.bore.arrivals import Arrival
from monitor.bore.training.examples import Bore, Example
from monitor.bore.training.labels import Label
from monitor.core.errors import MonitorError

POINT_S = 2.0  # a shorter label marks a moment, and not an approach
SLACK_S = 90.0  # a moment is moved to the loudest one this near
TOUCH_S = 1.0  # labels this near to each other mark one bore
LEVEL_WINDOWS = 7  # the level is averaged over so many

# Before the passage, where the label does not say that it was longer.
EARLIEST_S = 300.0
USUALLY_AUDIBLE_S = 60.0
MIN_AUDIBLE_S = 30.0
AFTER_S = 40.0  # the same, after it


def of_whole(example: Example) -> Bore:
    """The one bore of a file in bore/."""
    if example.is_clip:
        return Bore(0, 0, example.end_s, example.end_s)
    passage_s = _loudest_s(example, 0, example.end_s, otherwise_s=0)
    return _bore(passage_s - USUALLY_AUDIBLE_S, passage_s, example.end_s)


def of_arrivals(example: Example, arrivals: Iterable[Arrival], began: float) -> list[Bore]:
    """A bore for each arrival whose middle lies within the example. It `began` at this POSIX time."""
    bores = []
    for arrival in arrivals:
        if 0 <= arrival.time.timestamp() - began <= example.end_s:
            bores.append(_near(example, arrival.earliest.timestamp() - began, arrival.latest.timestamp() - began))
    return bores


def around(doubt: Label) -> tuple[float, float]:
    """The seconds between which a bore could be heard, if this label is one."""
    return doubt.start_s - SLACK_S, doubt.end_s + AFTER_S


def of_labels(example: Example, labels: Sequence[Label]) -> list[Bore]:
    """The bores that these labels mark. The labels are in order of time."""
    for label in labels:
        if label.start_s > example.end_s:
            raise MonitorError(
                f'"{example.name}" ends at {example.end_s:.0f} s, before its label at {label.start_s:.0f} s. '
                "Check that the labels are this file's."
            )
    return [_of_label(example, label) for label in _merged(labels)]


def _of_label(example: Example, label: Label) -> Bore:
    """The bore that a label marks. Its front passes at the loudest moment of a span, or near a point."""
    if label.end_s - label.start_s < POINT_S:
        return _near(example, label.start_s, label.end_s)
    passage_s = _loudest_s(example, label.start_s, label.end_s, otherwise_s=label.start_s)
    return _bore(min(label.start_s, passage_s - MIN_AUDIBLE_S), passage_s, label.end_s)


def _near(example: Example, earliest_s: float, latest_s: float) -> Bore:
    """The bore that passed at about some moment between these two."""
    passage_s = _loudest_s(example, earliest_s - SLACK_S, latest_s + SLACK_S, otherwise_s=earliest_s)
    return _bore(passage_s - USUALLY_AUDIBLE_S, passage_s, latest_s)


def _bore(audible_s: float, passage_s: float, end_s: float) -> Bore:
    return Bore(min(audible_s, passage_s - EARLIEST_S), audible_s, passage_s, max(end_s, passage_s + AFTER_S))


def _loudest_s(example: Example, from_s: float, to_s: float, otherwise_s: float) -> float:
    """The middle of the loudest window in a span, or `otherwise_s` if the span has none."""
    middles_s = example.times_s.mean(axis=1)
    inside = np.flatnonzero((middles_s >= from_s) & (middles_s <= to_s))
    if not len(inside):
        return otherwise_s
    padded_db = np.pad(example.levels_db, LEVEL_WINDOWS // 2, mode="edge")
    levels_db = np.convolve(padded_db, np.ones(LEVEL_WINDOWS) / LEVEL_WINDOWS, "valid")
    loudest = inside[levels_db[inside].argmax()]
    return float(middles_s[loudest])


def _merged(labels: Iterable[Label]) -> list[Label]:
    """Join the labels that touch or overlap."""
    merged: list[Label] = []
    for label in labels:
        if merged and label.start_s <= merged[-1].end_s + TOUCH_S:
            merged[-1] = merged[-1]._replace(end_s=max(label.end_s, merged[-1].end_s))
        else:
            merged.append(label)
    return merged
