"""Print the misses and false alarms of simulated days, for the model that met none of their recordings.

python -m models.recipes.bore_days DATA
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from models.recipes import bore, bore_scenes
from models.recipes.bore_scenes import Extracted
from models.recipes.data import cached, outdoor_folds
from monitor.audio.source import Block, Recording
from monitor.bore.methods import FLOOR_METHOD
from monitor.bore.training.evaluation import ScoredExample, outcome_of, score_with
from monitor.bore.training.examples import Bore, WindowRows, extract
from monitor.bore.training.passages import AFTER_S
from monitor.pipeline.windows import windows_from
from monitor.simulate.days import LEAD_S, Day
from monitor.simulate.field import CONDITIONS

DAYS = 32
SENSITIVITIES = (0.1, 0.3, 0.5, 0.7)


class DaySource(Recording):
    """A simulated day as a source."""

    name = "a simulated day"
    channels = 1

    def __init__(self, day: Day) -> None:
        self.rate_hz = day.rate_hz
        self._blocks = self._numbered(day)

    @staticmethod
    def _numbered(day: Day) -> Iterator[Block]:
        start = 0
        for samples in day.blocks():
            yield Block(start, samples[:, None])
            start += len(samples)


@cached
def extracted_day(data: Path, number: int) -> Extracted:
    """The days take the conditions in turn. Each is at a site of its own."""
    condition = list(CONDITIONS)[number % len(CONDITIONS)]
    day = Day(outdoor_folds(data)[0], [3, number], CONDITIONS[condition], bore_scenes.crowds(data, 0))
    windows = extract(windows_from(DaySource(day), FLOOR_METHOD.features.front), FLOOR_METHOD)
    assert windows
    bores = [Bore(at_s - LEAD_S, at_s - bore_scenes.TAUGHT_S, at_s, at_s + AFTER_S) for at_s in day.passages_s]
    return Extracted(condition, 0, bores, WindowRows(windows.rows.astype(np.float16), windows.times_s))


def row(days: list[ScoredExample], sensitivity: float) -> str:
    outcome = outcome_of(days, sensitivity)
    warning_s = outcome.summary()["median_warning_s"] or 0
    per_day = f"{outcome.misses / len(days):.2f} | {outcome.false_alarms / len(days):.1f}"
    return f"{outcome.misses} of {outcome.bores} | {warning_s:.0f} s | {per_day} | {outcome.repeats}"


def main(data: Path) -> None:
    tested = bore.tested_classifier(data)
    by_condition: dict[str, list[ScoredExample]] = defaultdict(list)
    for number in range(DAYS):
        example = extracted_day(data, number).example(bore.METHOD)
        by_condition[example.name] += score_with(tested, [example])
        example.features = example.features[:0].copy()  # they are large, and have served

    print("| | missed | warning | misses a day | false alarms a day | repeats |")
    for condition, days in by_condition.items():
        print(f"| {condition} | {row(days, 0.5)} |")
    every_day = [day for days in by_condition.values() for day in days]
    for sensitivity in SENSITIVITIES:
        print(f"| all, at sensitivity {sensitivity} | {row(every_day, sensitivity)} |")
    print("false alarms of each day:", sorted(outcome_of([day]).false_alarms for day in every_day))
    print(f"windows that reach the SVM: {np.mean([day.example.eligible.mean() for day in every_day]):.0%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
