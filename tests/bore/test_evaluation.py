import numpy as np
import pytest

from monitor.bore.classifier import FLOOR, Rule
from monitor.bore.training.evaluation import evaluate
from monitor.bore.training.examples import Bore, Example

RULE = Rule(smoothing_s=0, hold_s=1, margin=0, slope=2, offset=0)
SECONDS = 8640


@pytest.mark.parametrize(
    ("alerts_s", "misses", "warning_s", "repeats", "false_alarms"),
    [([950], 0, 50, 0, 0), ([1010], 0, -10, 0, 0), ([1011], 1, None, 0, 0), ([], 1, None, 0, 0),
     ([300], 1, None, 0, 1), ([950, 1500], 0, 50, 1, 0), ([950, 5000], 0, 50, 0, 1)],
)  # fmt: skip
def test_each_alert_is_a_hit_a_repeat_late_or_false(alerts_s, misses, warning_s, repeats, false_alarms):
    times_s = np.arange(SECONDS - 1)[:, None] + [0.0, 2.0]
    margins = np.where(np.isin(times_s[:, 1], alerts_s), 1, FLOOR)
    levels_db = np.where(margins > 0, 100, 0)
    example = Example("a", "a", times_s, levels_db, margins > 0, np.empty((0, 0)), [Bore(700, 900, 1000, 1040)])
    summary = evaluate([example], [margins], RULE).summary()
    assert (summary["misses"], summary["median_warning_s"], summary["repeats"]) == (misses, warning_s, repeats)
    assert summary["false_alarms_per_day"] == 10 * false_alarms
    assert summary["bore_window_recall"] == round((950 in alerts_s) / 105, 4)
