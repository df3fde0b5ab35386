"""Judging a detector as its users would: by misses, warning time and false alarms."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from monitor.bore.classifier import Rule, Smoother
from monitor.bore.events import FLOOD_S, EventMachine
from monitor.bore.training.examples import BORE, HOP_S, OTHER, Example
from monitor.core.arrays import Doubles
from monitor.core.records import Record

LATE_S = 10.0  # an alert later than this after the passage is a miss
SENSITIVITIES = tuple(step / 10 for step in range(11))


@dataclass
class Outcome:
    bores: int = 0
    warnings_s: list[float] = field(default_factory=list)  # one for each bore found
    passage_errors_s: list[float] = field(default_factory=list)
    repeats: int = 0  # further events for a bore, or in the flood behind it
    false_alarms: int = 0
    heard_s: float = 0.0  # in recordings long enough to hold an event
    windows: list[int] = field(default_factory=lambda: [0, 0, 0, 0])  # other right, other wrong, bore right, bore wrong

    @property
    def misses(self) -> int:
        return self.bores - len(self.warnings_s)

    def summary(self) -> dict[str, Any]:
        other_right, other_wrong, bore_right, bore_wrong = self.windows

        def ratio(part: float, whole: float) -> float | None:
            return round(part / whole, 4) if whole else None

        return {
            "bores": self.bores,
            "misses": self.misses,
            "median_warning_s": float(np.median(self.warnings_s).round(1)) if self.warnings_s else None,
            "repeats": self.repeats,
            "false_alarms": self.false_alarms,
            "false_alarms_per_day": ratio(self.false_alarms, self.heard_s / 86_400),
            "hours": round(self.heard_s / 3600, 3),
            "window_accuracy": ratio(other_right + bore_right, sum(self.windows)),
            "bore_window_recall": ratio(bore_right, bore_right + bore_wrong),
            "other_window_recall": ratio(other_right, other_right + other_wrong),
        }


def scores_of(margins: Doubles, rule: Rule) -> list[float]:
    return list(map(rule.probability, Smoother(rule.smoothing_s, HOP_S).push(margins)))


def events_of(example: Example, scores: Sequence[float], threshold: float, hold_s: float) -> list[Record]:
    """The `bore` records that `monitor analyze` would give."""
    if max(scores) < threshold:
        return []
    machine = EventMachine(threshold, hold_s)
    steps = zip(example.times_s.tolist(), scores, example.levels_db.tolist(), strict=True)
    records = [
        record for times_s, score, level_db in steps for record in machine.step(times_s[0], times_s[1], score, level_db)
    ]
    return [record for record in records + machine.close(example.times_s[-1, 1]) if record["type"] == "bore"]


def evaluate(examples: Sequence[Example], margins: Sequence[Doubles], rule: Rule, sensitivity: float = 0.5) -> Outcome:
    """`margins` are the SVM's, for every window of every example."""
    outcome = Outcome()
    for example, its_margins in zip(examples, margins, strict=True):
        labels, guesses = example.labels(), its_margins > 0
        for index, (label, guess) in enumerate([(OTHER, False), (OTHER, True), (BORE, True), (BORE, False)]):
            outcome.windows[index] += int(np.sum((labels == label) & (guesses == guess)))
        if not example.is_clip:
            _tally(
                outcome,
                example,
                events_of(example, scores_of(its_margins, rule), rule.threshold(sensitivity), rule.hold_s),
            )
    return outcome


def _tally(outcome: Outcome, example: Example, events: list[Record]) -> None:
    outcome.bores += len(example.bores)
    outcome.heard_s += example.heard_s
    heard = set()
    for event in events:
        alert_s = event["alert_s"]
        near = [
            bore for bore in example.bores if bore.earliest_s <= alert_s <= max(bore.end_s, bore.passage_s + FLOOD_S)
        ]
        bore = next((bore for bore in near if alert_s <= bore.passage_s + LATE_S), near[-1] if near else None)
        if bore is None:
            outcome.false_alarms += 1
        elif bore in heard:
            outcome.repeats += 1
        elif alert_s <= bore.passage_s + LATE_S:
            outcome.warnings_s.append(bore.passage_s - alert_s)
            outcome.passage_errors_s.append(abs(event["passage_s"] - bore.passage_s))
        heard.add(bore)
