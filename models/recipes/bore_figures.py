"""Print the figures of docs/accuracy.md, for the model that met none of the test's recordings.

python -m models.recipes.bore_figures DATA
"""

import sys
from collections import Counter
from collections.abc import Sequence
from functools import partial
from operator import ne
from pathlib import Path

import numpy as np

from models.recipes import bore, bore_scenes
from models.recipes.bore_scenes import GOOD, UNUSUAL, Batch
from monitor.bore.classifier import Classifier
from monitor.bore.methods import FLOOR_METHOD, PAPER
from monitor.bore.training import fitting
from monitor.bore.training.evaluation import ScoredExample, outcome_of, score_all, score_with
from monitor.bore.training.examples import BORE, UNCERTAIN
from monitor.bore.training.scenes import SceneName
from monitor.simulate.field import CONDITIONS
from monitor.simulate.riverbank import CONFUSERS

TESTS = {
    "unseen": [Batch("unseen", 0, first, first + 100) for first in (0, 100, 200)],
    "plain": bore.batches(["plain"], [0]),
    "wide": bore.batches(["wide", "warm"], [0]),
}
UNUSUAL_SCENES = 60
PAPER_SCENES = 80  # in each training fold

Scenes = Sequence[ScoredExample]


def kind_of(scene: ScoredExample) -> str:
    return SceneName.parse(scene.example.name).kind


def in_condition(scenes: Scenes, condition: str) -> Scenes:
    return [scene for scene in scenes if scene.example.name.startswith(condition)]


def alarmed(scenes: Scenes, sensitivity: float = 0.5) -> Counter[str]:
    """The scenes with a false alarm, by kind."""
    return Counter(kind_of(scene) for scene in scenes if outcome_of([scene], sensitivity).false_alarms)


def cells(scenes: Scenes, sensitivity: float = 0.5) -> str:
    """Bores found, median warning, and confusers that raised an alarm."""
    outcome = outcome_of(scenes, sensitivity)
    warning_s = outcome.summary()["median_warning_s"] or 0
    text = f"{1 - outcome.misses / outcome.bores:.0%} | {warning_s:.0f} s"
    confusers = [scene for scene in scenes if kind_of(scene) in CONFUSERS]
    if confusers:
        text += f" | {alarmed(confusers, sensitivity).total() / len(confusers):.1%}"
    return text


def print_conditions(families: dict[str, Scenes]) -> None:
    print("| condition |", " | ".join(f"{family}: found | warning | false" for family in families), "|")
    for condition in CONDITIONS:
        row = " | ".join(cells(in_condition(scenes, condition)) for scenes in families.values())
        print(f"| {condition} | {row} |")
    for family, scenes in families.items():
        outcome = outcome_of(scenes)
        print(f"\n{family}: {Counter(map(kind_of, scenes))}\n{outcome.summary()}\nfalse alarms: {alarmed(scenes)}")
        for condition in CONDITIONS:
            errors_s = outcome_of(in_condition(scenes, condition)).passage_errors_s
            print(f"{condition}: median passage error {np.median(errors_s):.1f} s")


def print_sensitivities(families: dict[str, Scenes], tested: Classifier) -> None:
    print("\n| sensitivity | threshold | unseen: found | warning | false | wide: found | warning | false |")
    for sensitivity in (0.1, 0.3, 0.5, 0.7, 0.9):
        row = " | ".join(cells(families[family], sensitivity) for family in ("unseen", "wide"))
        print(f"| {sensitivity} | {tested.rule.threshold(sensitivity):.2f} | {row} |")


def print_calibration(scenes: Scenes) -> None:
    examples = [scene.example for scene in scenes]
    labels = np.concatenate([np.where(example.eligible, example.labels(), UNCERTAIN) for example in examples])
    scores = np.concatenate([scene.scores for scene in scenes])
    print("\nmean score, and the share of those windows that are a bore:")
    for fifth in range(5):
        chosen = (labels != UNCERTAIN) & ((scores * 5).astype(int) == fifth)
        print(f"{scores[chosen].mean():.2f} {np.mean(labels[chosen] == BORE):.2f}")


def print_left_out(data: Path, unseen: Scenes, tested: Classifier) -> None:
    """Each condition, heard by a model that learnt from all the others. The threshold stays."""
    print("\n| left out of training | found | warning | false |")
    training = bore.batches(bore.TESTED_FAMILIES, bore.TRAINING_FOLDS)
    for condition in list(CONDITIONS)[1:]:
        machine = bore.fit(data, training, partial(ne, condition))
        examples = [scene.example for scene in in_condition(unseen, condition)]
        print(f"| {condition} | {cells(score_with(Classifier(FLOOR_METHOD, machine, tested.rule), examples))} |")


def print_unusual(data: Path, tested: Classifier) -> None:
    print()
    for family in UNUSUAL:
        examples = bore.examples_of(data, [Batch(family, 0, 0, UNUSUAL_SCENES)])
        print(f"| {family} | {cells(score_with(tested, examples))} |")
    real = score_with(tested, bore.examples_of(data, [Batch("real", 0, 0, 0)]))
    print(f"real recordings: {Counter(map(kind_of, real))}, alarmed: {alarmed(real)}")


def print_baselines(data: Path, tested: Classifier) -> None:
    """The paper's recipe and a level threshold, through a good microphone."""
    test = TESTS["unseen"][0]
    training = [Batch("wide", fold, 0, PAPER_SCENES) for fold in bore.TRAINING_FOLDS]
    paper = fitting.train(bore.examples_of(data, training, "paper"), PAPER, tested, advance=lambda _: None).classifier
    examples = bore.examples_of(data, [test])
    detectors = {
        "this model": score_with(tested, examples),
        "the paper's recipe": score_with(paper, bore.examples_of(data, [test], "paper")),
        "a level threshold": score_all(examples, bore_scenes.level_margins(data, test), paper.rule),
    }
    print()
    for name, scenes in detectors.items():
        print(f"| {name} | {cells(in_condition(scenes, GOOD))} |")


def main(data: Path) -> None:
    tested = bore.tested_classifier(data)
    print(tested.rule, "\n")
    families: dict[str, Scenes] = {
        family: score_with(tested, bore.examples_of(data, batches)) for family, batches in TESTS.items()
    }
    print_conditions(families)
    print_sensitivities(families, tested)
    print_calibration(families["wide"])
    print_left_out(data, families["unseen"], tested)
    print_unusual(data, tested)
    print_baselines(data, tested)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
