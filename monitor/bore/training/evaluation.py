"""Measuring a model as its users would: by misses, warning time and false alarms."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from monitor.bore.classifier import Classifier, Rule, Scorer
from monitor.bore.flood import FLOOD_S
from monitor.bore.training.examples import BORE, HOP_S, OTHER, Bore, Example
from monitor.core.arrays import Doubles
from monitor.core.records import Record

LATE_S = 10.0  # an alert later than this after the passage is a miss
DAY_S = 86_400
SENSITIVITIES = tuple(step / 10 for step in range(11))

Summary = dict[str, Any]  # an `Outcome` as `--json` prints it


class Result(StrEnum):
    """What an alert turned out to be, or that there was none."""

    FOUND = "found"
    LATE = "too late"
    REPEAT = "repeat"
    FALSE_ALARM = "false alarm"
    MISSED = "missed"
    NO_ALERT = "no alert"  # and rightly so


class Match(NamedTuple):
    """An alert's result, and the bore that it is about."""

    result: Result
    bore: Bore | None


class ScoredExample:
    """An example with a model's score for each window. Scores do not depend on the sensitivity."""

    def __init__(self, example: Example, margins: Doubles, rule: Rule) -> None:
        """`margins` are the SVM's, of shape (windows,)."""
        self.example = example
        self.scores = np.array(Scorer(rule, HOP_S).push(margins))  # (windows,), from 0 to 1
        self.rule = rule
        self._events: dict[float, list[Record]] = {}  # by sensitivity
        labels = example.labels()
        guesses = np.where(margins > 0, BORE, OTHER)
        self.windows: Counter[int] = Counter()  # by label
        self.right_windows: Counter[int] = Counter()  # by label, those on its side of the SVM's boundary
        for label in (BORE, OTHER):
            self.windows[label] = int(np.sum(labels == label))
            self.right_windows[label] = int(np.sum(guesses[labels == label] == label))

    def events(self, sensitivity: float) -> list[Record]:
        """The `bore` records that `monitor analyze` would give."""
        if sensitivity not in self._events:
            self._events[sensitivity] = self._find_events(sensitivity)
        return self._events[sensitivity]

    def _find_events(self, sensitivity: float) -> list[Record]:
        if self.scores.max() < self.rule.threshold(sensitivity):
            return []
        example = self.example
        machine = self.rule.event_machine(sensitivity)
        records = []
        windows = zip(example.times_s.tolist(), self.scores.tolist(), example.levels_db.tolist(), strict=True)
        for (start_s, end_s), score, level_db in windows:
            records += machine.step(start_s, end_s, score, level_db)
        records += machine.close(example.end_s)
        return [record for record in records if record["type"] == "bore"]


@dataclass
class Outcome:
    """How a model did on some examples, at one sensitivity."""

    bores: int = 0
    warnings_s: list[float] = field(default_factory=list)  # one for each bore found
    passage_errors_s: list[float] = field(default_factory=list)  # the same
    repeats: int = 0  # further events for a bore, or in the flood behind it
    false_alarms: int = 0
    covered_s: float = 0.0  # by recordings that are long enough to hold an event
    windows: Counter[int] = field(default_factory=Counter)  # by label
    right_windows: Counter[int] = field(default_factory=Counter)

    @property
    def misses(self) -> int:
        return self.bores - len(self.warnings_s)

    @property
    def mistakes(self) -> int:
        return self.misses + self.false_alarms + self.repeats

    def add_events(self, example: Example, events: Sequence[Record]) -> None:
        """Count an example's bores, and the `bore` records that it gave."""
        self.covered_s += example.covered_s
        matches = self.add_alerts(example.bores, [event["alert_s"] for event in events])
        for event, (result, bore) in zip(events, matches, strict=True):
            if bore and result is Result.FOUND:
                self.passage_errors_s.append(abs(event["passage_s"] - bore.passage_s))

    def add_alerts(self, bores: Sequence[Bore], alerts_s: Sequence[float]) -> list[Match]:
        """Count one recording's bores and alerts, and return what each alert was."""
        self.bores += len(bores)
        matches = match_alerts(bores, alerts_s)
        for alert_s, (result, bore) in zip(alerts_s, matches, strict=True):
            if bore is None:
                self.false_alarms += 1
            elif result is Result.REPEAT:
                self.repeats += 1
            elif result is Result.FOUND:
                self.warnings_s.append(bore.passage_s - alert_s)
        return matches

    def summary(self) -> Summary:
        return {
            "bores": self.bores,
            "misses": self.misses,
            "miss_rate": _ratio(self.misses, self.bores),
            "median_warning_s": float(np.median(self.warnings_s).round(1)) if self.warnings_s else None,
            "repeats": self.repeats,
            "false_alarms": self.false_alarms,
            "false_alarms_per_day": _ratio(self.false_alarms, self.covered_s / DAY_S),
            "hours": round(self.covered_s / 3600, 3),
            "window_accuracy": _ratio(self.right_windows.total(), self.windows.total()),
            "bore_window_recall": _ratio(self.right_windows[BORE], self.windows[BORE]),
            "other_window_recall": _ratio(self.right_windows[OTHER], self.windows[OTHER]),
        }


def score_all(examples: Sequence[Example], margins: Sequence[Doubles], rule: Rule) -> list[ScoredExample]:
    """Score each example from its own (windows,) margins."""
    return [ScoredExample(example, its, rule) for example, its in zip(examples, margins, strict=True)]


def score_with(classifier: Classifier, examples: Sequence[Example]) -> list[ScoredExample]:
    return score_all(examples, [example.margins(classifier.machine) for example in examples], classifier.rule)


def outcome_of(scored_examples: Sequence[ScoredExample], sensitivity: float = 0.5) -> Outcome:
    outcome = Outcome()
    for scored in scored_examples:
        outcome.windows += scored.windows
        outcome.right_windows += scored.right_windows
        if not scored.example.is_clip:
            outcome.add_events(scored.example, scored.events(sensitivity))
    return outcome


def match_alerts(bores: Sequence[Bore], alerts_s: Sequence[float]) -> list[Match]:
    """What each of one recording's alerts was. They are in order of time."""
    matches = []
    announced = set()
    for alert_s in alerts_s:
        bore = _bore_of(alert_s, bores)
        if bore is None:
            result = Result.FALSE_ALARM
        elif bore in announced:
            result = Result.REPEAT
        elif _is_in_time(alert_s, bore):
            result = Result.FOUND
        else:
            result = Result.LATE
        announced.add(bore)
        matches.append(Match(result, bore))
    return matches


def _bore_of(alert_s: float, bores: Sequence[Bore]) -> Bore | None:
    """The bore that an alert is about: the first that it is in time for, or else the last whose flood it falls in."""
    in_flood_of = None
    for bore in bores:
        if bore.earliest_s <= alert_s <= max(bore.end_s, bore.passage_s + FLOOD_S):
            if _is_in_time(alert_s, bore):
                return bore
            in_flood_of = bore
    return in_flood_of


def _is_in_time(alert_s: float, bore: Bore) -> bool:
    return alert_s <= bore.passage_s + LATE_S


def _ratio(part: float, whole: float) -> float | None:
    return round(part / whole, 4) if whole else None
