"""Every emotion method on the same two splits by speaker: the table in docs/papers.md.

python -m models.recipes.comparison DATA [METHOD...]
"""

import logging
import sys
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from models.recipes.data import CACHE, FOLDS, cached
from models.recipes.emotion_targets import CLASSES
from models.recipes.speech_labels import clip_of, labels_of
from monitor import assemble
from monitor.config.loading import from_table
from monitor.core.parallel import Workers
from monitor.core.records import Record
from monitor.demo import sounds
from monitor.emotion.training import extraction, fitting
from monitor.emotion.training.evaluation import Metrics, measure, rated_dimensions
from monitor.emotion.training.methods import METHODS
from monitor.learn import modelfile
from monitor.learn.neural import CLASSIFIERS, REGRESSORS
from monitor.pipeline.pipeline import replay

MODELS = CACHE / "comparison"
BORROW_PAD = (*CLASSIFIERS, "fcm", "backprop", "svm-pad", "svm-both")  # these take their PAD from another method


def _model_path(name: str, corpus: str) -> Path:
    return MODELS / f"{name}-{corpus}.safetensors"


@cached
def validate(data: Path, name: str, corpus: str) -> Metrics:
    """CREMA-D's four classes with a quarter of the speakers held out, or EMO-DB with each quarter in turn."""
    rows = labels_of(data, corpus)
    folds = FOLDS
    if corpus == "cremad":
        rows = [row for row in rows if row["emotion"] in CLASSES]
        folds = 1
    clips = [clip_of(data, row) for row in rows]
    fold_of_clip = np.array([int(row["fold"]) for row in rows])
    method = METHODS[name]
    variants = extraction.extract_variants(clips, method.sets, method.augmentations, 0, Workers(1), lambda _: None)
    shipped = fitting.shipped_scorer()

    results: dict[int, Record | None] = {}
    for fold in range(folds):
        scorer, of_fold = fitting.score_held_out(clips, variants, method, shipped, fold_of_clip == fold)
        results |= of_fold
    MODELS.mkdir(parents=True, exist_ok=True)
    modelfile.save(scorer.to_model(f"{name} on part of {corpus}"), _model_path(name, corpus))

    tested = [clips[index] for index in results]
    metrics = measure(tested, list(results.values()))
    for dimension, (ratings, predictions) in rated_dimensions(tested, list(results.values())).items():
        metrics[dimension]["mse"] = float(np.mean((predictions - ratings) ** 2))
    return metrics


def class_cells(data: Path, name: str) -> list[str]:
    """Accuracy and mean recall."""
    if name in REGRESSORS:
        return ["–", "–"]
    if name.endswith("lssvm"):  # they share one SVM
        name = "lssvm"
    metrics = validate(data, name, "cremad")
    return [f"{100 * metrics[key]:.1f}" for key in ("accuracy", "uar")]


def pad_cells(data: Path, name: str) -> list[str]:
    """The CCC and mean squared error of pleasure, and of arousal."""
    if name in BORROW_PAD:
        return ["–", "–"]
    metrics = validate(data, name, "emodb")
    return [f"{metrics[key]['ccc']:.2f} ({metrics[key]['mse']:.3f})" for key in ("pleasure", "arousal")]


def cost_cells(name: str) -> list[str]:
    """The size of a model that `validate` saved, and the share of a core that it takes on the demo's speech."""
    path = _model_path(name, "cremad")
    if not path.exists():
        path = _model_path(name, "emodb")
    shares = []
    with threadpool_limits(1):
        task = assemble.load_task(from_table({}), path)
        for source in (sounds.speech(), sounds.speech()):
            began_s = time.process_time()
            *_, last = replay(source, task)
            shares.append((time.process_time() - began_s) / last.position_s)
    return [f"{path.stat().st_size / 1e6:.0f} MB", f"{min(shares):.1%}"]


def main(data: Path, names: list[str]) -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    for name in names or METHODS:
        cells = [name, *class_cells(data, name), *pad_cells(data, name), *cost_cells(name)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
