"""Train models/bore/model.safetensors, and print the figures for docs/bore.md.

python -m models.recipes.bore DATA

The recordings are split into four folds. Fold 0 is the test: every setting comes from folds 1 to 3, and
the figures are those of a model fitted on those three. The shipped model is then fitted on all four.
"""

import math
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from sklearn.ensemble import ExtraTreesClassifier

from models.recipes import bore_scenes
from models.recipes.data import FOLDS
from monitor.bore.classifier import Classifier, Rule, Smoother
from monitor.bore.methods import APPROACH, PAPER
from monitor.bore.training import fitting
from monitor.bore.training.evaluation import ScoredExample, outcome_of, score_all
from monitor.bore.training.examples import BORE, HOP_S, OTHER, UNCERTAIN, Example
from monitor.core.arrays import Doubles
from monitor.learn import modelfile
from monitor.learn.machine import KernelMachine
from monitor.learn.svm import fit_svm
from monitor.simulate.riverbank import CONFUSERS

# The scenes in a fold.
SCENES = 2000
PLAIN_SCENES = 900
OUTSIDE_SCENES = 100
PAPER_SCENES = 100

WINDOWS = 5  # of a scene: its neighbours teach little more
SMOOTHING_S = 6.0
HOLD_S = 3.0
FALSE_ALARM_SHARE = 0.035  # of confusers in cross-validation, whose models have only two folds to learn from
TRAINING_FOLDS = range(1, FOLDS)


def fit(examples: Sequence[Example]) -> KernelMachine:
    rng = np.random.default_rng(0)
    rows = []
    labels = []
    for example in examples:
        for label in (BORE, OTHER):
            candidates = np.flatnonzero(example.labels()[example.eligible] == label)
            limit = 1 if example.bores and label == OTHER else WINDOWS
            count = min(limit, math.ceil(len(candidates) / 4))
            rows.append(example.features[rng.choice(candidates, count, replace=False)])
            labels += [label == BORE] * count
    features = np.concatenate(rows)
    is_bore = np.array(labels)
    # An RBF kernel weighs every feature equally, so the telling ones are turned up.
    trees = ExtraTreesClassifier(60, max_features=0.3, min_samples_leaf=10, random_state=0, n_jobs=-1)
    emphasis = trees.fit(features, is_bore).feature_importances_ ** 0.3
    emphasis /= np.sqrt(np.mean(emphasis**2))
    return fit_svm(features, is_bore, c=fitting.C, gamma=fitting.GAMMA, emphasis=emphasis)


def highest_held(margins: Doubles) -> float:
    """The highest smoothed margin that a scene keeps up for HOLD_S."""
    smoothed = Smoother(SMOOTHING_S, HOP_S).push(margins)
    runs = np.lib.stride_tricks.sliding_window_view(smoothed, round(HOLD_S / HOP_S))
    return float(runs.min(axis=1).max())


def choose_rule(examples: Sequence[Example]) -> Rule:
    folds = [int(example.group) for example in examples]
    margins = fitting.cross_validate(examples, folds, fit)
    slope, offset = fitting.calibrate(examples, margins, SMOOTHING_S)
    held = [highest_held(its) for example, its in zip(examples, margins, strict=True) if example.name in CONFUSERS]
    margin = round(float(np.quantile(held, 1 - FALSE_ALARM_SHARE)), 2)
    return Rule(smoothing_s=SMOOTHING_S, hold_s=HOLD_S, margin=margin, slope=slope, offset=offset)


def score(classifier: Classifier, examples: Sequence[Example]) -> list[ScoredExample]:
    margins = [example.margins(classifier.machine) for example in examples]
    return score_all(examples, margins, classifier.rule)


def alarmed(scenes: Sequence[ScoredExample], sensitivity: float = 0.5) -> Counter[str]:
    """The scenes with a false alarm, by kind."""
    return Counter(scene.example.name for scene in scenes if outcome_of([scene], sensitivity).false_alarms)


def cells(scenes: Sequence[ScoredExample], sensitivity: float = 0.5) -> str:
    """Bores found, median warning, and confusers that raised an alarm."""
    outcome = outcome_of(scenes, sensitivity)
    warning_s = outcome.summary()["median_warning_s"] or 0
    text = f"{1 - outcome.misses / outcome.bores:.1%} | {warning_s:.0f} s"
    confusers = [scene for scene in scenes if scene.example.name in CONFUSERS]
    if confusers:
        text += f" | {alarmed(confusers, sensitivity).total() / len(confusers):.1%}"
    return text


def print_accuracy(families: Mapping[str, Sequence[ScoredExample]], rule: Rule) -> None:
    print(rule, "\n\n| sensitivity | threshold | plain: found | warning | false | wide: found | warning | false |")
    for sensitivity in (0.1, 0.3, 0.5, 0.7, 0.9):
        plain = cells(families["plain"], sensitivity)
        wide = cells(families["wide"], sensitivity)
        print(f"| {sensitivity} | {rule.threshold(sensitivity):.2f} | {plain} | {wide} |")
    for family in bore_scenes.OUTSIDE:
        print(f"| {family} | {cells(families[family])} |")
    for family in ("plain", "wide", "real"):
        scenes = families[family]
        outcome = outcome_of(scenes)
        kinds = Counter(scene.example.name for scene in scenes)
        print(f"\n{family}: {kinds}\n{outcome.summary()}")
        print("false alarms:", alarmed(scenes))
        if outcome.passage_errors_s:
            print("passage error, median and 90th percentile:", np.percentile(outcome.passage_errors_s, [50, 90]))


def print_calibration(scenes: Sequence[ScoredExample]) -> None:
    examples = [scene.example for scene in scenes]
    labels = np.concatenate([np.where(example.eligible, example.labels(), UNCERTAIN) for example in examples])
    scores = np.concatenate([scene.scores for scene in scenes])
    print("\nmean score, and the share of those windows that are a bore:")
    for fifth in range(5):
        chosen = (labels != UNCERTAIN) & ((scores * 5).astype(int) == fifth)
        print(f"{scores[chosen].mean():.2f} {np.mean(labels[chosen] == BORE):.2f}")


def print_baselines(data: Path, tested: Classifier, plain: Sequence[Example]) -> None:
    """The paper's recipe and a level threshold, on the plain scenes."""
    jobs = [(fold, "wide", PAPER_SCENES) for fold in TRAINING_FOLDS] + [(0, "plain", PLAIN_SCENES)]
    *folds, paper_plain = make_examples(data, jobs, "paper")
    training = [example for fold in folds for example in fold]
    paper = fitting.train(training, PAPER, tested, advance=lambda _: None).classifier
    level_margins = bore_scenes.level_margins(data, 0, "plain", PLAIN_SCENES)
    print(f"\n| the paper's recipe | {cells(score(paper, paper_plain))} |")
    print(f"| a level threshold | {cells(score_all(plain, level_margins, paper.rule))} |")


def make_examples(data: Path, jobs: Sequence[tuple[int, str, int]], method: str) -> list[list[Example]]:
    """The examples of each job, which is a fold, a family of scenes and their number."""
    return list(Parallel(-1)(delayed(bore_scenes.examples)(data, *job, method) for job in jobs))


def main(data: Path) -> None:
    counts = {"wide": SCENES, "plain": PLAIN_SCENES, "real": 0} | dict.fromkeys(bore_scenes.OUTSIDE, OUTSIDE_SCENES)
    training_jobs = [(fold, "wide", SCENES) for fold in TRAINING_FOLDS]
    test_jobs = [(0, family, count) for family, count in counts.items()]
    made = make_examples(data, training_jobs + test_jobs, "approach")
    training = [example for fold in made[: len(training_jobs)] for example in fold]
    tests = dict(zip(counts, made[len(training_jobs) :], strict=True))

    rule = choose_rule(training)
    shipped = Classifier(APPROACH, fit(tests["wide"] + training), rule)
    about = "Trained on simulated bores only: a starting point until tried on site."
    modelfile.save(shipped.to_model(about), modelfile.shipped_path("bore"))

    tested = Classifier(APPROACH, fit(training), rule)
    families = {family: score(tested, examples) for family, examples in tests.items()}
    print_accuracy(families, rule)
    print_calibration(families["wide"])
    print_baselines(data, tested, tests["plain"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
