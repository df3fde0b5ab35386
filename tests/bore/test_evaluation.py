import numpy as np
import pytest

from monitor.audio.source import ArraySource
from monitor.bore.classifier import LOWEST_MARGIN, Rule
from monitor.bore.processor import BoreTask
from monitor.bore.training.evaluation import ScoredExample, outcome_of
from monitor.bore.training.examples import Bore, Example, extract
from monitor.bore.training.fitting import folds_of
from monitor.learn import modelfile
from monitor.pipeline.pipeline import replay
from monitor.pipeline.windows import windows_of
from tests.support import RATE_HZ, bore, of_type, untimed

RULE = Rule(smoothing_s=0, hold_s=1, margin=0, slope=2, offset=0)
SECONDS = 8640


@pytest.mark.parametrize(
    ("alerts_s", "misses", "warning_s", "repeats", "false_alarms"),
    [([950], 0, 50, 0, 0), ([1010], 0, -10, 0, 0), ([1011], 1, None, 0, 0), ([], 1, None, 0, 0),
     ([300], 1, None, 0, 1), ([950, 1500], 0, 50, 1, 0), ([950, 5000], 0, 50, 0, 1)],
)  # fmt: skip
def test_each_alert_is_a_hit_a_repeat_late_or_false(alerts_s, misses, warning_s, repeats, false_alarms):
    times_s = np.arange(SECONDS - 1)[:, None] + [0.0, 2.0]
    margins = np.where(np.isin(times_s[:, 1], alerts_s), 1, LOWEST_MARGIN)
    levels_db = np.where(margins > 0, 100, 0)
    example = Example("a", "a", times_s, levels_db, margins > 0, np.empty((0, 0)), [Bore(700, 900, 1000, 1040)])
    summary = outcome_of([ScoredExample(example, margins, RULE)]).summary()
    assert summary["misses"] == misses
    assert summary["median_warning_s"] == warning_s
    assert summary["repeats"] == repeats
    assert summary["false_alarms_per_day"] == 10 * false_alarms
    assert summary["bore_window_recall"] == (round(1 / 105, 4) if 950 in alerts_s else 0)


@pytest.mark.parametrize("sensitivity", [0.2, 0.5, 1.0])
def test_evaluation_gives_the_events_of_live_audio(sensitivity):
    samples = np.concatenate([bore(1), np.zeros(40 * RATE_HZ, np.float32), bore(2)])
    samples[100 * RATE_HZ : 109 * RATE_HZ] = np.nan
    task = BoreTask(modelfile.load(modelfile.shipped_path("bore")), sensitivity=sensitivity)
    updates = replay(ArraySource("test", samples, RATE_HZ), task)
    live = of_type([record for update in updates for record in update.records], "bore")

    method = task.classifier.method
    example = Example.of("a", "a", extract(windows_of(samples, RATE_HZ, task.front), method), method)
    scored = ScoredExample(example, example.margins(task.classifier.machine), task.classifier.rule)
    for event in live:  # an example holds no sound level
        event["peak_db"] = None
        del event["unit"]
    assert scored.events(sensitivity) == untimed(live) != []


def test_groups_with_a_bore_are_spread_over_the_folds():
    def example(group, bores):
        return Example(group, group, np.empty((0, 2)), np.empty(0), np.empty(0, bool), np.empty((0, 0)), bores)

    one = [Bore(0, 0, 1, 1)]
    examples = [example(group, one if group in "bdgi" else []) for group in "abbcdefghi"]
    assert folds_of(examples) == [0, 0, 0, 1, 1, 2, 3, 2, 0, 3]
    assert folds_of([example("a", one), example("a", []), example("a", [])]) == [0, 0, 0]
