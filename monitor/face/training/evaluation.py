"""Scoring a face model on examples, and its agreement with their labels."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from monitor.core.arrays import Doubles, Ints
from monitor.face.records import MEASURES
from monitor.face.scorer import FaceModel
from monitor.face.training.examples import Example
from monitor.face.training.extraction import FoundFaces, Subject
from monitor.learn import bootstrap
from monitor.learn.metrics import DIGITS, concordance, concordance_of_means, correlation

Metrics = dict[str, Any]


class Scored(NamedTuple):
    """An example's labelled pictures, with what a model made of them."""

    example: Example
    times_s: Doubles  # (pictures,)
    targets: Doubles  # (pictures, 2), of which one may be NaN
    predicted: Doubles  # (pictures, 2), NaN where no face was found

    @property
    def no_face(self) -> int:
        return int(np.isnan(self.predicted[:, 0]).sum())

    def compared(self) -> tuple[Doubles, Doubles]:
        """The targets and predictions that count, each (rows, 2): a row for each rated face, or a clip's mean."""
        has_face = ~np.isnan(self.predicted[:, 0])
        targets = self.targets[has_face]
        predicted = self.predicted[has_face]
        if self.example.ratings or not has_face.any():
            return targets, predicted
        return targets[:1], predicted.mean(axis=0, keepdims=True)


def score(model: FaceModel, examples: Sequence[Example], faces: Mapping[Subject, FoundFaces]) -> list[Scored]:
    """The model watches each file from its start, as `analyze` does."""
    by_subject = {subject: _predict(model, faces[subject]) for subject in set(map(Subject.of, examples))}
    scored = []
    for example in examples:
        subject = Subject.of(example)
        span = faces[subject].span_of(example)
        times_s = faces[subject].times_s[span]
        targets = example.targets_at(times_s)
        is_labelled = ~np.isnan(targets).all(axis=1)
        predicted = by_subject[subject][span]
        scored.append(Scored(example, times_s[is_labelled], targets[is_labelled], predicted[is_labelled]))
    return scored


def _predict(model: FaceModel, faces: FoundFaces) -> Doubles:
    """(pictures, 2), with NaN where there is no face."""
    predicted = np.full((len(faces.times_s), len(MEASURES)), np.nan)
    for run in faces.runs:
        predicted[run.pictures] = model.score_track(run.crops)
    return predicted


def measure(scored: Sequence[Scored]) -> Metrics:
    """Counts, each dimension's "ccc", "mse" and "r", the CCCs' "intervals" over people, and each emotion's means.

    A dimension that nobody rated is compared with the word norms of the emotions, and is marked "derived".
    """
    people, person_of_example = np.unique([one.example.clip.speaker for one in scored], return_inverse=True)
    metrics: Metrics = {
        "clips": len(scored),
        "speakers": len(people),
        "pictures": sum(len(one.times_s) for one in scored),
        "no_face": sum(one.no_face for one in scored),
        "per": "picture" if scored[0].example.ratings else "clip",
    }
    pairs = [one.compared() for one in scored]
    example_of_row = np.repeat(np.arange(len(scored)), [len(targets) for targets, _ in pairs])
    targets = np.concatenate([targets for targets, _ in pairs])
    predicted = np.concatenate([predicted for _, predicted in pairs])

    moments = {}
    for dimension, name in enumerate(MEASURES):
        is_rated = np.array([one.example.is_rated(dimension) for one in scored])
        counts = ~np.isnan(targets[:, dimension])
        if is_rated.any():
            counts &= is_rated[example_of_row]
        if not counts.any():
            continue
        truth = targets[counts, dimension]
        guess = predicted[counts, dimension]
        metrics[name] = _agreement(truth, guess) | {"derived": not is_rated.any()}
        moments[f"{name}_ccc"] = _moments(truth, guess, person_of_example[example_of_row[counts]], len(people))
    metrics["intervals"] = bootstrap.intervals(lambda draws: _concordances(moments, draws), len(people))

    emotion_of_row = np.array([one.example.clip.emotion for one in scored])[example_of_row]
    metrics["emotions"] = {}
    for emotion in sorted(set(emotion_of_row.tolist()) - {""}):
        rows = predicted[emotion_of_row == emotion]
        means = rows.mean(axis=0).round(DIGITS).tolist()
        metrics["emotions"][emotion] = {"clips": len(rows), **dict(zip(MEASURES, means, strict=True))}
    return metrics


def mean_concordance(metrics: Metrics) -> float:
    """Of the dimensions that were measured. Aff-Wild's challenges rank by it."""
    return float(np.mean([metrics[name]["ccc"] for name in MEASURES if name in metrics]))


def _agreement(truth: Doubles, guess: Doubles) -> Metrics:
    mse = float(np.mean((truth - guess) ** 2))
    figures = {"ccc": concordance(truth, guess), "mse": mse, "r": correlation(truth, guess)}
    return {name: round(value, DIGITS) for name, value in figures.items()}


def _moments(truth: Doubles, guess: Doubles, person_of_row: Ints, people: int) -> Doubles:
    """(people, 6): each person's count, and then the sums that a CCC follows from."""
    terms = [np.ones(len(truth)), truth, guess, truth**2, guess**2, truth * guess]
    return np.column_stack([np.bincount(person_of_row, term, people) for term in terms])


def _concordances(moments: Mapping[str, Doubles], draws: Ints) -> dict[str, float]:
    """`draws` is (people,): how often each counts."""
    figures = {}
    for name, by_person in moments.items():
        count, *sums = (draws @ by_person).tolist()
        if count:
            figures[name] = concordance_of_means(*(total / count for total in sums))
    return figures
