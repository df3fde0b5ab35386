"""Train models/bore/model.safetensors, and print the figures for docs/bore.md.

python -m models.recipes.bore DATA

The recordings are dealt into four folds. Fold 0 is the test: every setting comes from folds 1 to 3, and
the figures are those of a model fitted on those three. The shipped model is then fitted on all four.
"""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from sklearn.ensemble import ExtraTreesClassifier

from models.recipes import bore_scenes
from models.recipes.data import FOLDS
from monitor.bore.classifier import Classifier, Rule, Smoother
from monitor.bore.methods import APPROACH, PAPER
from monitor.bore.training import fitting
from monitor.bore.training.evaluation import evaluate, scores_of
from monitor.bore.training.examples import BORE, HOP_S, OTHER, UNCERTAIN, Example
from monitor.core.arrays import Doubles
from monitor.learn import modelfile
from monitor.learn.machine import KernelMachine
from monitor.learn.svm import fit_svm
from monitor.simulate.riverbank import CONFUSERS

SCENES, PLAIN_SCENES, OUTSIDE_SCENES, PAPER_SCENES = 2000, 900, 100, 100  # in a fold
WINDOWS = 5  # of a scene: its neighbours teach little more
SMOOTHING_S, HOLD_S = 6.0, 3.0
FALSE_ALARM_SHARE = 0.035  # of confusers in cross-validation, whose models have only two folds to learn from


def fit(examples: Sequence[Example]) -> KernelMachine:
    rng, rows, labels = np.random.default_rng(0), [], []
    for example in examples:
        for label in (BORE, OTHER):
            candidates = np.flatnonzero(example.labels()[example.eligible] == label)
            count = min(1 if example.bores and label == OTHER else WINDOWS, -(-len(candidates) // 4))
            rows.append(example.features[rng.choice(candidates, count, replace=False)])
            labels += [label == BORE] * count
    features, is_bore = np.concatenate(rows), np.array(labels)
    # An RBF kernel hears every feature equally, so the telling ones are turned up.
    trees = ExtraTreesClassifier(60, max_features=0.3, min_samples_leaf=10, random_state=0, n_jobs=-1)
    emphasis = trees.fit(features, is_bore).feature_importances_ ** 0.3
    return fit_svm(
        features, is_bore, c=fitting.C, gamma=fitting.GAMMA, emphasis=emphasis / np.sqrt(np.mean(emphasis**2))
    )


def choose_rule(examples: Sequence[Example]) -> Rule:
    margins = fitting.cross_validate(examples, [int(example.group) for example in examples], fit)
    slope, offset = fitting.calibrate(examples, margins, SMOOTHING_S)
    held = [
        np.lib.stride_tricks.sliding_window_view(Smoother(SMOOTHING_S, HOP_S).push(its), round(HOLD_S / HOP_S))
        .min(axis=1)
        .max()
        for example, its in zip(examples, margins, strict=True)
        if example.name in CONFUSERS
    ]
    margin = round(float(np.quantile(held, 1 - FALSE_ALARM_SHARE)), 2)
    return Rule(smoothing_s=SMOOTHING_S, hold_s=HOLD_S, margin=margin, slope=slope, offset=offset)


def score(machine: KernelMachine, examples: Sequence[Example]) -> list[Doubles]:
    return [example.margins(machine) for example in examples]


def alarmed(
    examples: Sequence[Example], margins: Sequence[Doubles], rule: Rule, sensitivity: float = 0.5
) -> Counter[str]:
    """The scenes with a false alarm, by kind."""
    pairs = zip(examples, margins, strict=True)
    return Counter(one.name for one, its in pairs if evaluate([one], [its], rule, sensitivity).false_alarms)


def cells(examples: Sequence[Example], margins: Sequence[Doubles], rule: Rule, sensitivity: float = 0.5) -> str:
    """Bores found, median warning, and confusers that raised an alarm."""
    outcome, alarms = (evaluate(examples, margins, rule, sensitivity), alarmed(examples, margins, rule, sensitivity))
    confusers = sum(example.name in CONFUSERS for example in examples)
    share = f" | {sum(alarms[kind] for kind in CONFUSERS) / confusers:.1%}" if confusers else ""
    return f"{1 - outcome.misses / outcome.bores:.1%} | {outcome.summary()['median_warning_s'] or 0:.0f} s{share}"


def report(data: Path, tested: Classifier, tests: dict[str, list[Example]]) -> None:
    rule, margins = (tested.rule, {family: score(tested.machine, examples) for family, examples in tests.items()})
    print(rule, "\n\n| sensitivity | threshold | plain: found | warning | false | wide: found | warning | false |")
    for step in (0.1, 0.3, 0.5, 0.7, 0.9):
        print(
            f"| {step} | {rule.threshold(step):.2f} |",
            *(f"{cells(tests[name], margins[name], rule, step)} |" for name in ("plain", "wide")),
        )
    for family in bore_scenes.OUTSIDE:
        print(f"| {family} | {cells(tests[family], margins[family], rule)} |")
    for family in ("plain", "wide", "real"):
        outcome = evaluate(tests[family], margins[family], rule)
        print(f"\n{family}: {Counter(example.name for example in tests[family])}\n{outcome.summary()}")
        print("false alarms:", alarmed(tests[family], margins[family], rule))
        if outcome.bores:
            print("passage error, median and 90th percentile:", np.percentile(outcome.passage_errors_s, [50, 90]))

    wide = tests["wide"]
    labels = np.concatenate([np.where(example.eligible, example.labels(), UNCERTAIN) for example in wide])
    scores = np.concatenate([scores_of(its, rule) for its in margins["wide"]])
    print("\nmean score, and the share of those windows that are a bore:")
    for fifth in range(5):
        chosen = (labels != UNCERTAIN) & ((scores * 5).astype(int) == fifth)
        print(f"{scores[chosen].mean():.2f} {np.mean(labels[chosen] == BORE):.2f}")

    jobs = [(fold, "wide", PAPER_SCENES) for fold in range(1, FOLDS)] + [(0, "plain", PLAIN_SCENES)]
    *taught, plain = Parallel(-1)(delayed(bore_scenes.examples)(data, *job, "paper") for job in jobs)
    paper = fitting.train([one for fold in taught for one in fold], PAPER, tested, lambda _: None).classifier
    level = bore_scenes.level_margins(data, 0, "plain", PLAIN_SCENES)
    print(f"\n| the paper's recipe | {cells(plain, score(paper.machine, plain), paper.rule)} |")
    print(f"| a level threshold | {cells(tests['plain'], level, paper.rule)} |")


def main(data: Path) -> None:
    others = {"plain": PLAIN_SCENES, "real": 0} | dict.fromkeys(bore_scenes.OUTSIDE, OUTSIDE_SCENES)
    jobs = [(fold, "wide", SCENES) for fold in range(FOLDS)] + [(0, *job) for job in others.items()]
    made = Parallel(-1)(delayed(bore_scenes.examples)(data, *job, "approach") for job in jobs)
    taught = [example for fold in made[1:FOLDS] for example in fold]
    rule = choose_rule(taught)
    about = "Trained on simulated bores only: a starting point until tried on site."
    shipped = Classifier(APPROACH, fit(made[0] + taught), rule)
    modelfile.save(shipped.to_model(about), modelfile.shipped_path("bore"))
    report(
        data,
        Classifier(APPROACH, fit(taught), rule),
        dict(zip(["wide", *others], [made[0], *made[FOLDS:]], strict=True)),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
