"""What a model's mistakes cost, counted in false alarms, and the threshold at which they cost least."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from monitor.bore.classifier import Smoother
from monitor.bore.events import OVER_ANYWAY_S
from monitor.bore.tides import TIDE_S
from monitor.bore.training.evaluation import Outcome
from monitor.bore.training.examples import HOP_S, Example
from monitor.core.arrays import Doubles

MISS = 10.0  # false alarms
AMPLE_WARNING_S = 60.0  # a shorter warning is late
NO_WARNING = 0.5  # of a miss, for an alert at the passage. The cost falls evenly from there to an ample warning.
OTHERS_PER_BORE = 10.0  # scenes without a bore: a site is taken to have two bores and twenty such sounds a day

SCENE_TIDES = 10.0  # beside a site's own recordings, the simulated scenes count as so many tides

MARGIN_STEP = 0.05
MARGINS = np.arange(-12, 41) * MARGIN_STEP  # the thresholds that are tried
BLUR = 0.1  # of margin. A cost curve is blurred by this much, so that no single scene decides its lowest point.


class Costs(NamedTuple):
    """What the mistakes on some examples cost. Each array is (thresholds,)."""

    of_bores: Doubles  # misses and late warnings
    of_false_alarms: Doubles  # a repeated alert is one too

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> "Costs":
        """The costs of the outcome at each threshold."""
        of_bores = [MISS * (outcome.misses + NO_WARNING * _lateness(outcome.warnings_s)) for outcome in outcomes]
        of_false_alarms = [outcome.false_alarms + outcome.repeats for outcome in outcomes]
        return cls(np.array(of_bores), np.array(of_false_alarms, np.float64))

    def total(self, false_alarm_weight: float = 1.0) -> Doubles:
        return self.of_bores + false_alarm_weight * self.of_false_alarms


def scene_weight(scenes: Sequence[Example]) -> float:
    """What a false alarm in simulated scenes weighs, so that their mix of bores and other sounds does not matter."""
    others = sum(not scene.bores for scene in scenes)
    return OTHERS_PER_BORE * count_bores(scenes) / max(others, 1)


def cost_per_tide(site: Sequence[Example], on_site: Costs, scenes: Sequence[Example], on_scenes: Costs) -> Doubles:
    """(thresholds,): the cost to expect of one bore and of the hours until the next. There may be no `scenes`.

    A site's misses weigh by its bores, and its false alarms by its hours. The scenes give way only to whole tides,
    which take both. So a few hours of easy bores cannot make a high threshold look free, nor a low one.
    """
    bores = count_bores(site)
    tides = sum(example.covered_s for example in site if not example.is_clip) / TIDE_S
    if not scenes:
        return on_site.total() / max(bores, 1)
    of_site = on_site.of_bores / (bores + SCENE_TIDES) + on_site.of_false_alarms / (tides + SCENE_TIDES)
    of_scenes = on_scenes.total(scene_weight(scenes)) / max(count_bores(scenes), 1)
    return of_site + of_scenes * SCENE_TIDES / (min(bores, tides) + SCENE_TIDES)


def count_bores(examples: Sequence[Example]) -> int:
    """The number of bores that could give an event. Those in clips are too short to."""
    return sum(len(example.bores) for example in examples if not example.is_clip)


def costs_by_margin(
    examples: Sequence[Example], margins: Sequence[Doubles], smoothing_s: float, hold_s: float
) -> Costs:
    """The costs at each of MARGINS. `margins` holds each example's (windows,) margins, from an SVM that never saw it.

    Running the event machine at every threshold would take minutes. Here an alert is a held crossing of the
    threshold after a pause, and alerts in the flood behind a bore, which the machine suppresses, are free.
    """
    outcomes = [Outcome() for _ in MARGINS]
    for example, its_margins in zip(examples, margins, strict=True):
        if example.is_clip:
            continue
        held = _held_margins(its_margins, smoothing_s, hold_s)
        for threshold, outcome in zip(MARGINS, outcomes, strict=True):
            outcome.add_alerts(example.bores, _alerts_s(example.times_s[held >= threshold, 1]))
    for outcome in outcomes:
        outcome.repeats = 0
    return Costs.of(outcomes)


def cheapest_margin(costs: Doubles) -> float:
    """The margin at the lowest point of a cost curve. Where the curve is flat there, it is the middle of the flat."""
    blurred = ndimage.gaussian_filter1d(costs, BLUR / MARGIN_STEP, mode="nearest")
    lowest = np.flatnonzero(np.isclose(blurred, blurred.min()))
    return round(float(MARGINS[lowest[len(lowest) // 2]]), 2)


def choose_margin(scenes: Sequence[Example], margins: Sequence[Doubles], smoothing_s: float, hold_s: float) -> float:
    """A rule's `margin`, for simulated scenes and their held-out (windows,) margins."""
    costs = costs_by_margin(scenes, margins, smoothing_s, hold_s)
    return cheapest_margin(costs.total(scene_weight(scenes)))


def _lateness(warnings_s: Sequence[float]) -> float:
    """The sum over the warnings of 1 for none at all, down to 0 for an ample one."""
    return float(np.clip(1 - np.array(warnings_s) / AMPLE_WARNING_S, 0, 1).sum())


def _held_margins(margins: Doubles, smoothing_s: float, hold_s: float) -> Doubles:
    """(windows,): the lowest smoothed margin of the `hold_s` that end with each window."""
    smoothed = Smoother(smoothing_s, HOP_S).push(margins)
    windows = max(int(np.ceil(hold_s / HOP_S)), 1)
    padded = np.concatenate([np.full(windows - 1, -np.inf), smoothed])
    held: Doubles = np.lib.stride_tricks.sliding_window_view(padded, windows).min(axis=1)
    return held


def _alerts_s(crossings_s: Doubles) -> list[float]:
    """The alerts among the (windows,) times over the threshold: those after a pause long enough to end an event."""
    pauses_s = np.diff(crossings_s, prepend=-np.inf)
    alerts_s: list[float] = crossings_s[pauses_s > OVER_ANYWAY_S].tolist()
    return alerts_s
