"""Train models/bore/model.safetensors, and the scenes that ship beside it.

python -m models.recipes.bore DATA

The recordings are split into four folds. Fold 0 is the test: every setting comes from folds 1 to 3, and the figures
of `bore_figures` are those of a model fitted on those three. The shipped model is fitted on all four.
"""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from models.recipes import bore_scenes
from models.recipes.bore_scenes import Batch, Extracted
from models.recipes.data import FOLDS, cached
from monitor.bore import trends
from monitor.bore.classifier import Classifier, Rule
from monitor.bore.followers import FloorFollower
from monitor.bore.history import History
from monitor.bore.methods import FLOOR_METHOD
from monitor.bore.training import cost, fitting, scenes
from monitor.bore.training.examples import BORE, HOP_S, OTHER, Example
from monitor.core.arrays import Flags, Floats
from monitor.learn import modelfile
from monitor.learn.machine import KernelMachine
from monitor.learn.reduced import fit_reduced_svm

METHOD = FLOOR_METHOD.features.name
TRAINING_FOLDS = tuple(range(1, FOLDS))
BATCH_SIZES = {"wide": 250, "warm": 250, "plain": 100, "unseen": 100}  # each is recorded in several conditions
BATCHES = {"wide": 4, "warm": 2, "plain": 3, "unseen": 2}  # in a fold
TESTED_FAMILIES = ("wide", "warm", "plain")
RULE_BATCHES = 2  # of each family and fold, on which the threshold is chosen
CHECK_SCENES = Batch("wide", 0, 100_000, 100_280)  # which no model learns from

WINDOWS = 4  # of a scene: its neighbours teach little more
CENTRES = 3000
C = 1.5
GAMMA = 0.6
NARROW_EMPHASIS = 25  # deviations from a microphone to a camera, so that each learns mostly from its own kind
SMOOTHING_S = 8.0
HOLD_S = 3.0


class TrainingSet(NamedTuple):
    """A few windows of each scene."""

    features: Floats  # (windows, features)
    is_bore: Flags  # (windows,)
    conditions: list[str]  # of each window


def batches(families: Sequence[str], folds: Sequence[int], limit: int | None = None) -> list[Batch]:
    """The batches of these families and folds. With `limit`, only the first so many of each."""
    return [
        Batch(family, fold, number * BATCH_SIZES[family], (number + 1) * BATCH_SIZES[family])
        for family in families
        for fold in folds
        for number in range(BATCHES[family])[:limit]
    ]


def examples_of(data: Path, chosen: Sequence[Batch], method: str = METHOD) -> list[Example]:
    return [scene.example(method) for batch in chosen for scene in bore_scenes.extracted(data, batch, method)]


@cached
def training_set(data: Path, batch: Batch) -> TrainingSet:
    rng = np.random.default_rng([batch.fold, batch.first])
    features = []
    labels: list[bool] = []
    conditions = []
    for scene in bore_scenes.extracted(data, batch, METHOD):
        its_features, is_bore = _some_windows(rng, scene)
        features.append(its_features)
        labels += is_bore.tolist()
        conditions += [scene.condition] * len(is_bore)
    return TrainingSet(np.concatenate(features), np.array(labels), conditions)


def _some_windows(rng: np.random.Generator, scene: Extracted) -> tuple[Floats, Flags]:
    """(windows, features) and whether each is of a bore. A scene with a bore gives one window of its flood at most."""
    rows, times_s = scene.windows
    past = History(trends.LAYOUT, HOP_S).push(rows.astype(np.float32), times_s[:, 0])
    eligible = FloorFollower.eligible(past)
    labels = Example(scene.name, "", times_s, rows[:, 0], eligible, rows[:0], scene.bores).labels()
    chosen = np.zeros(len(rows), np.bool_)
    for label in (BORE, OTHER):
        candidates = np.flatnonzero(eligible & (labels == label))
        limit = 1 if scene.bores and label == OTHER else WINDOWS
        chosen[rng.choice(candidates, min(limit, (len(candidates) + 3) // 6), replace=False)] = True
    return trends.features(past.select(chosen)), labels[chosen] == BORE


def fit(
    data: Path, chosen: Sequence[Batch], is_wanted: Callable[[str], bool] = lambda condition: True
) -> KernelMachine:
    """An SVM, fitted on those of the batches' scenes whose condition `is_wanted`."""
    sets = [training_set(data, batch) for batch in chosen]
    wanted = np.array([is_wanted(condition) for its in sets for condition in its.conditions])
    features = np.concatenate([its.features for its in sets])[wanted]
    is_bore = np.concatenate([its.is_bore for its in sets])[wanted]
    is_narrow_band = np.array([name.endswith(trends.NARROW) for name in trends.NAMES])
    emphasis = np.where(is_narrow_band, NARROW_EMPHASIS * features.std(axis=0), 1.0)
    return fit_reduced_svm(features, is_bore, c=C, gamma=GAMMA, n_centres=CENTRES, emphasis=emphasis)


@cached
def choose_rule(data: Path) -> Rule:
    """The calibration, and the threshold that costs least, by cross-validation within the training folds."""
    examples = []
    margins = []
    for held_out in TRAINING_FOLDS:
        machine = fit(data, batches(TESTED_FAMILIES, [fold for fold in TRAINING_FOLDS if fold != held_out]))
        for example in examples_of(data, batches(TESTED_FAMILIES, [held_out], RULE_BATCHES)):
            margins.append(example.margins(machine))
            example.features = example.features[:0].copy()  # they are large, and have served
            examples.append(example)
    slope, offset = fitting.calibrate(examples, margins, SMOOTHING_S)
    margin = cost.choose_margin(examples, margins, SMOOTHING_S, HOLD_S)
    return Rule(smoothing_s=SMOOTHING_S, hold_s=HOLD_S, margin=margin, slope=slope, offset=offset)


@cached
def tested_classifier(data: Path) -> Classifier:
    """The model that the figures are of. It has met neither fold 0's recordings nor the "unseen" simulator."""
    return Classifier(FLOOR_METHOD, fit(data, batches(TESTED_FAMILIES, TRAINING_FOLDS)), choose_rule(data))


def main(data: Path) -> None:
    every_batch = batches(list(BATCHES), range(FOLDS))
    Parallel(-1)(delayed(training_set)(data, batch) for batch in every_batch)  # to fill the cache
    shipped = Classifier(FLOOR_METHOD, fit(data, every_batch), choose_rule(data))
    about = "Trained on simulated bores only: a starting point until tried on site."
    modelfile.save(shipped.to_model(about), modelfile.shipped_path("bore"))
    scenes.write(examples_of(data, [CHECK_SCENES]), FLOOR_METHOD, scenes.shipped_path())
    print(shipped.rule)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
