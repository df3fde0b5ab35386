"""The cost of mistakes, and the threshold that is chosen by it."""

import numpy as np
import pytest

from monitor.bore.classifier import LOWEST_MARGIN, Rule
from monitor.bore.training import cost
from monitor.bore.training.evaluation import Outcome, outcome_of, score_all
from monitor.bore.training.examples import Bore, Example

SECONDS = 300
PASSAGE_S = 200
TIMES_S = np.arange(SECONDS)[:, None] + [0.0, 2.0]


def scenes_peaking_at(bore_peaks, other_peaks, rise_s=1):
    """Examples, and their (windows,) margins, which rise from 100 s on, and fall after the passage."""
    examples = []
    margins = []
    for peaks, bores in ((bore_peaks, [Bore(50, 140, PASSAGE_S, 240)]), (other_peaks, [])):
        for peak in peaks:
            margins.append(
                np.interp(TIMES_S[:, 1], [100, 100 + rise_s, 220, 230], [LOWEST_MARGIN, peak, peak, LOWEST_MARGIN])
            )
            examples.append(
                Example("a", "a", TIMES_S, margins[-1], margins[-1] > LOWEST_MARGIN, np.empty((0, 0)), bores)
            )
    return examples, margins


def cost_of(outcome):
    return cost.Costs.of([outcome]).total().item()


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        (Outcome(bores=1), 10),
        (Outcome(bores=1, warnings_s=[-10]), 5),
        (Outcome(bores=1, warnings_s=[30]), 2.5),
        (Outcome(bores=2, warnings_s=[60, 200]), 0),
        (Outcome(false_alarms=3, repeats=1), 4),
    ],
)
def test_a_miss_is_ten_false_alarms_and_a_late_warning_part_of_one(outcome, expected):
    assert cost_of(outcome) == expected


def test_the_curve_is_the_cost_of_the_event_machines_alerts():
    rng = np.random.default_rng(0)
    examples, margins = scenes_peaking_at(rng.normal(1, 0.6, 10), rng.normal(0, 0.6, 10), rise_s=100)
    curve = cost.costs_by_margin(examples, margins, smoothing_s=6, hold_s=3).total()
    for index in (5, 15, 30):
        rule = Rule(smoothing_s=6, hold_s=3, margin=cost.MARGINS[index], slope=2, offset=0)
        assert curve[index] == pytest.approx(cost_of(outcome_of(score_all(examples, margins, rule))))


def test_the_threshold_lies_between_the_classes_whatever_their_mix():
    assert cost.choose_margin(*scenes_peaking_at([1.52], [0.48]), 0, 1) == 1
    for copies in (1, 5):
        examples, margins = scenes_peaking_at([0.5, 2.5, 2.5], [-0.4, -0.4, -0.4, 1.2] * copies)
        assert -0.4 < cost.choose_margin(examples, margins, 0, 1) < 0.5
