"""Comparing a new model with one that it would replace, on a site's recordings and on simulated scenes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from monitor.bore.training import cost
from monitor.bore.training.cost import Costs
from monitor.bore.training.evaluation import Result, ScoredExample, Summary, outcome_of
from monitor.bore.training.predictions import Prediction, predictions_of
from monitor.bore.training.scenes import condition_of

TOLERATED_COST = 0.2  # false alarms a tide, or one miss in 50 bores. Less is within what chance gives.
SAME_SOUND_S = 120.0  # two models' false alarms that are this near are taken for one
_OF_BORES = (Result.FOUND, Result.LATE, Result.MISSED)


class Scores(NamedTuple):
    """One model's scores. Either list may be empty."""

    site: Sequence[ScoredExample]
    scenes: Sequence[ScoredExample]


class Changes(NamedTuple):
    """Where two models differ on the same examples."""

    lost: list[Prediction]  # bores that only the old model found
    gained: list[Prediction]  # bores that only the new one found
    new_false_alarms: list[Prediction]  # with no false alarm of the old model's near them


@dataclass(frozen=True)
class Comparison:
    """An old and a new model's scores of the same examples, at one sensitivity."""

    old: Scores
    new: Scores
    sensitivity: float

    @classmethod
    def of(cls, old: Scores, new: Scores, sensitivity: float) -> "Comparison":
        """Compare on the recordings and scenes that both have scores for. Clips give no events, and are left out."""
        old_site = {scored.example.name: scored for scored in old.site if not scored.example.is_clip}
        new_site = [scored for scored in new.site if scored.example.name in old_site]
        has_scenes = bool(old.scenes and new.scenes)
        if not has_scenes and not any(scored.example.bores for scored in new_site):
            new_site = []  # by false alarms alone, a deaf model would win
        old = Scores([old_site[scored.example.name] for scored in new_site], old.scenes if has_scenes else [])
        new = Scores(new_site, new.scenes if has_scenes else [])
        return cls(old, new, sensitivity)

    def costs(self) -> tuple[float, float]:
        """The cost of the old and of the new model's mistakes, in false alarms a tide."""
        return self._cost(self.old), self._cost(self.new)

    def is_worse(self) -> bool:
        old_cost, new_cost = self.costs()
        return new_cost > old_cost + TOLERATED_COST

    def on_site(self) -> Changes:
        return self._changes(self.old.site, self.new.site)

    def by_condition(self) -> dict[str, dict[str, Any]]:
        """For each condition of the scenes: both models' summaries, and the numbers of bores lost and gained."""
        conditions = {}
        for condition in dict.fromkeys(condition_of(scene.example) for scene in self.new.scenes):
            old = [scene for scene in self.old.scenes if condition_of(scene.example) == condition]
            new = [scene for scene in self.new.scenes if condition_of(scene.example) == condition]
            changes = self._changes(old, new)
            conditions[condition] = {
                "without_bore": sum(not scene.example.bores for scene in new),
                "old": self._summary(old),
                "new": self._summary(new),
                "lost": len(changes.lost),
                "gained": len(changes.gained),
            }
        return conditions

    def as_json(self) -> dict[str, Any]:
        old_cost, new_cost = self.costs()
        on_site = {name: [one._asdict() for one in found] for name, found in self.on_site()._asdict().items()}
        costs = {"old_cost": round(old_cost, 3), "new_cost": round(new_cost, 3)}
        return {"is_worse": self.is_worse(), **costs, **on_site, "scenes": self.by_condition()}

    def _summary(self, scored: Sequence[ScoredExample]) -> Summary:
        summary = outcome_of(scored, self.sensitivity).summary()
        return {name: summary[name] for name in ("bores", "misses", "median_warning_s", "false_alarms")}

    def _cost(self, scores: Scores) -> float:
        site = [scored.example for scored in scores.site]
        scenes = [scored.example for scored in scores.scenes]
        on_site = Costs.of([outcome_of(scores.site, self.sensitivity)])
        on_scenes = Costs.of([outcome_of(scores.scenes, self.sensitivity)])
        return float(cost.cost_per_tide(site, on_site, scenes, on_scenes)[0])

    def _changes(self, old: Sequence[ScoredExample], new: Sequence[ScoredExample]) -> Changes:
        changes = Changes([], [], [])
        for old_scored, new_scored in zip(old, new, strict=True):
            before = predictions_of(old_scored, self.sensitivity)
            after = predictions_of(new_scored, self.sensitivity)
            _add_changes(before, after, changes)
        return changes


def _add_changes(before: Sequence[Prediction], after: Sequence[Prediction], changes: Changes) -> None:
    """Add the differences between two models' predictions for one example."""
    old_bores = [one for one in before if one.result in _OF_BORES]
    new_bores = [one for one in after if one.result in _OF_BORES]
    for old_bore, new_bore in zip(old_bores, new_bores, strict=False):
        if old_bore.result is Result.FOUND and new_bore.result is not Result.FOUND:
            changes.lost.append(new_bore)
        elif new_bore.result is Result.FOUND and old_bore.result is not Result.FOUND:
            changes.gained.append(new_bore)
    old_alarms = [one for one in before if one.result is Result.FALSE_ALARM]
    for alarm in after:
        if alarm.result is Result.FALSE_ALARM and not any(_is_same_sound(alarm, old) for old in old_alarms):
            changes.new_false_alarms.append(alarm)


def _is_same_sound(one: Prediction, other: Prediction) -> bool:
    return one.file == other.file and abs(one.at_s - other.at_s) <= SAME_SOUND_S
