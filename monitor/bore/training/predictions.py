"""What a model made of each bore, alert and clip, and how far its figures can be trusted."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from monitor.bore.training.evaluation import DAY_S, Result, ScoredExample, match_alerts, outcome_of
from monitor.bore.training.examples import Bore, Example
from monitor.core.arrays import Ints
from monitor.core.records import Record
from monitor.learn import bootstrap


class Prediction(NamedTuple):
    """One row of predictions.csv. Its seconds count from the start of `file`."""

    file: str
    group: str
    result: Result
    passage_s: float | None  # of the labelled bore
    alert_s: float | None
    warning_s: float | None
    score: float  # an event's highest, or else the highest that there was

    @property
    def at_s(self) -> float:
        """The moment to listen to."""
        return self.passage_s or self.alert_s or 0.0


def predictions_of(scored: ScoredExample, sensitivity: float) -> list[Prediction]:
    """A row for each bore, and then for each other alert. A clip, or a recording with neither, has one row."""
    example = scored.example
    if example.is_clip:
        return [_whole(scored, _result_of_clip(scored))]
    events = scored.events(sensitivity)
    matches = match_alerts(example.bores, [event["alert_s"] for event in events])
    of_bores = {bore: _missed(scored, bore) for bore in example.bores}
    others = []
    for event, (result, bore) in zip(events, matches, strict=True):
        if bore and result is not Result.REPEAT:
            of_bores[bore] = _alerted(example, result, event, bore)
        else:
            others.append(_alerted(example, result, event, None))
    rows = [of_bores[bore] for bore in example.bores] + others
    return rows or [_whole(scored, Result.NO_ALERT)]


def intervals(scored_examples: Sequence[ScoredExample], sensitivity: float) -> dict[str, list[float]]:
    """The [low, high] of a summary's main figures, from a bootstrap of whole days or recordings."""
    by_group = defaultdict(list)
    for scored in scored_examples:
        by_group[scored.example.group].append(scored)
    outcomes = [outcome_of(group, sensitivity) for group in by_group.values()]
    parts_and_wholes = {
        "miss_rate": np.array([(one.misses, one.bores) for one in outcomes]),
        "false_alarms_per_day": np.array([(one.false_alarms, one.covered_s / DAY_S) for one in outcomes]),
        "window_accuracy": np.array([(one.right_windows.total(), one.windows.total()) for one in outcomes]),
    }
    warnings_s = np.concatenate([one.warnings_s for one in outcomes])
    group_of_warning = np.repeat(np.arange(len(outcomes)), [len(one.warnings_s) for one in outcomes])

    def measure(draws: Ints) -> dict[str, float]:
        figures = {}
        for name, totals in parts_and_wholes.items():
            part, whole = draws @ totals
            if whole:
                figures[name] = part / whole
        drawn_s = np.repeat(warnings_s, draws[group_of_warning])
        if len(drawn_s):
            figures["median_warning_s"] = np.median(drawn_s)
        return figures

    found = bootstrap.intervals(measure, len(outcomes))
    # Where nothing ever went wrong, every resample is perfect too. The rule of three says what is still possible.
    for name in ("miss_rate", "false_alarms_per_day"):
        part, whole = parts_and_wholes[name].sum(axis=0)
        if name in found and not part:
            found[name] = [0.0, round(float(3 / whole), 4)]
    if "miss_rate" in found:
        found["miss_rate"][1] = min(found["miss_rate"][1], 1.0)
    return found


def _result_of_clip(scored: ScoredExample) -> Result:
    """A clip is too short for an alert, so its result is that of most of its windows."""
    is_right = 2 * scored.right_windows.total() > scored.windows.total()
    if scored.example.bores:
        return Result.FOUND if is_right else Result.MISSED
    return Result.NO_ALERT if is_right else Result.FALSE_ALARM


def _whole(scored: ScoredExample, result: Result) -> Prediction:
    example = scored.example
    return Prediction(example.name, example.group, result, None, None, None, round(float(scored.scores.max()), 4))


def _missed(scored: ScoredExample, bore: Bore) -> Prediction:
    example = scored.example
    file, start_s = _file_at(example, bore.passage_s)
    ends_s = example.times_s[:, 1]
    score = scored.scores[(ends_s >= bore.earliest_s) & (ends_s <= bore.end_s)].max(initial=0)
    passage_s = round(bore.passage_s - start_s, 1)
    return Prediction(file, example.group, Result.MISSED, passage_s, None, None, round(float(score), 4))


def _alerted(example: Example, result: Result, event: Record, bore: Bore | None) -> Prediction:
    file, start_s = _file_at(example, bore.passage_s if bore else event["alert_s"])
    alert_s = round(event["alert_s"] - start_s, 1)
    if bore is None:
        return Prediction(file, example.group, result, None, alert_s, None, event["score"])
    passage_s = round(bore.passage_s - start_s, 1)
    return Prediction(file, example.group, result, passage_s, alert_s, round(passage_s - alert_s, 1), event["score"])


def _file_at(example: Example, at_s: float) -> tuple[str, float]:
    """The one of an example's files that holds this second, and the second at which that file starts."""
    for file in reversed(example.files):
        if file.start_s <= at_s:
            return str(file.path), file.start_s
    return example.name, 0.0
