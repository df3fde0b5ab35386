"""Training a model with its rule, and the scores by which it is compared with others."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from monitor.bore.classifier import Classifier
from monitor.bore.methods import Method
from monitor.bore.training import fitting
from monitor.bore.training.check import Scores
from monitor.bore.training.evaluation import ScoredExample, score_all
from monitor.bore.training.examples import Example
from monitor.bore.training.recalibration import Recalibration
from monitor.core.arrays import Doubles


class Checked(NamedTuple):
    """A new model, and scores on what it has not learnt from."""

    classifier: Classifier
    scores: Scores  # with no site if the groups are too few to hold any out
    shipped_scenes: list[ScoredExample]


def train(
    examples: Sequence[Example],
    method: Method,
    shipped: Classifier,
    scenes: Sequence[Example],
    advance: Callable[[int], None],
) -> Checked:
    """Fit a model and choose its rule. The `scenes` hold the shipped method's features, so they test no other."""
    classifier, held_out = fitting.train(examples, method, shipped, advance)
    tested = examples if held_out else []
    held_out = held_out or []
    if method is not shipped.method:
        return Checked(classifier, Scores(score_all(tested, held_out, classifier.rule), []), [])

    shipped_margins = [scene.margins(shipped.machine) for scene in scenes]
    margins = [scene.margins(classifier.machine) for scene in scenes]
    recalibration = Recalibration(shipped.rule, scenes, shipped_margins, margins)
    rule = recalibration.rule(tested, held_out)
    scores = Scores(_score_by_fold(tested, held_out, recalibration), score_all(scenes, margins, rule))
    shipped_scenes = score_all(scenes, shipped_margins, shipped.rule)
    return Checked(Classifier(method, classifier.machine, rule), scores, shipped_scenes)


def _score_by_fold(
    examples: Sequence[Example], held_out: Sequence[Doubles], recalibration: Recalibration
) -> list[ScoredExample]:
    """Each fold is scored with a rule that was chosen without it."""
    if not examples:
        return []
    folds = fitting.folds_of(examples)
    rules = {}
    for fold in set(folds):
        others = [index for index, its_fold in enumerate(folds) if its_fold != fold]
        rules[fold] = recalibration.rule([examples[index] for index in others], [held_out[index] for index in others])
    rows = zip(examples, held_out, folds, strict=True)
    return [ScoredExample(example, margins, rules[fold]) for example, margins, fold in rows]
