"""Testing a way of training on people that it did not learn from."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from monitor.core.errors import MonitorError, UsageError
from monitor.emotion.training import splits
from monitor.emotion.training.corpus.clip import Note
from monitor.face.records import MEASURES
from monitor.face.training import fitting
from monitor.face.training.examples import Example, clips_of
from monitor.face.training.extraction import FoundFaces, Subject
from monitor.learn.folds import group_folds
from monitor.learn.modelfile import Model

PAPER_FOLDS = 5  # of which one is held out, which is the paper's 4:1


class Fold(NamedTuple):
    """Examples to learn from, and others to test on."""

    learnt: list[Example]
    tested: list[Example]


def given_fold(examples: Sequence[Example], choice: str | None, note: Note) -> Fold | None:
    """The corpus's own split, if it has one. `choice` is the value of --split."""
    division = splits.divide(clips_of(examples), choice, note)
    if division is None:
        return None
    learnt = {clip.split for clip in division.learnt}
    tested = {clip.split for clip in division.tested}
    return Fold(
        [example for example in examples if example.clip.split in learnt],
        [example for example in examples if example.clip.split in tested],
    )


def check_given(fold: Fold, note: Note) -> None:
    """Say how the given split is used, if a model can learn from it."""
    division = splits.Division(clips_of(fold.learnt), clips_of(fold.tested))
    tested = splits.names_of(division.tested)
    if not fold.learnt:
        raise UsageError(f"The given split leaves nothing to learn from besides {tested}. Add --split none.")
    note(f"Learning from {splits.names_of(division.learnt)}, and testing on {tested}, as given.")
    splits.warn_of_shared_speakers(division, note)


def folds_of_people(examples: Sequence[Example], asked: int | None, note: Note) -> list[Fold]:
    """As many folds as were asked for, or else one with a fifth of the people."""
    groups = [example.clip.speaker for example in examples]
    if len(set(groups)) == 1:
        note("Warning: there is one person, so the figures hold for that face alone.")
        groups = [f"{example.clip.path} {example.clip.segment}" for example in examples]
    if len(set(groups)) == 1:
        raise MonitorError("One video is too few, since a model is tested on others than it learnt from. Give more.")
    count = min(asked or PAPER_FOLDS, len(set(groups)))
    fold_of_example = group_folds(groups, len(examples), count)
    folds = []
    for number in range(count if asked else 1):
        learnt = [examples[index] for index in np.flatnonzero(fold_of_example != number).tolist()]
        tested = [examples[index] for index in np.flatnonzero(fold_of_example == number).tolist()]
        folds.append(Fold(learnt, tested))
    if asked:
        note(f"Validating in {count} folds.")
    else:
        note(f"Learning from {len(folds[0].learnt)} clip(s), and testing on {len(folds[0].tested)} others.")
    return folds


def fit(examples: Sequence[Example], faces: Mapping[Subject, FoundFaces], plan: fitting.Plan) -> Model:
    """A model that has learnt the labels of these examples, and no others of their files."""
    targets = {}
    for example in examples:
        subject = Subject.of(example)
        times_s = faces[subject].times_s
        if subject not in targets:
            targets[subject] = np.full((len(times_s), len(MEASURES)), np.nan, np.float32)
        span = faces[subject].span_of(example)
        targets[subject][span] = example.targets_at(times_s[span])
    tracks = []
    for subject, of_subject in targets.items():
        tracks += [fitting.Track(run.crops, of_subject[run.pictures]) for run in faces[subject].runs]
    labelled = [track for track in tracks if not np.isnan(track.targets).all()]
    about = f"Trained on {len(examples)} clips, with the {plan.trunk} trunk and the {plan.head} head."
    return fitting.fit(labelled, plan, about)
