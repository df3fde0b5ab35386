"""Labelled videos and stills, from Aff-Wild's layout or from the tables and folders that label voices."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles
from monitor.core.errors import MonitorError, UsageError
from monitor.emotion.training.corpus import Clip, Corpus, Hints, read_corpus
from monitor.emotion.training.corpus.clip import Note, listed
from monitor.emotion.training.report import describe
from monitor.emotion.training.targets import pad_targets
from monitor.face.records import MEASURES
from monitor.face.training import affwild
from monitor.face.training.affwild import FrameRatings


class Example(NamedTuple):
    """A clip with one label, or a video with a rating for each frame. Its clip's `speaker` is the person in it."""

    clip: Clip
    ratings: FrameRatings | None = None
    target: tuple[float, ...] = ()  # without `ratings`: pleasure and arousal, each rated, derived or NaN

    @property
    def side(self) -> str:
        return self.ratings.side if self.ratings else ""

    def targets_at(self, times_s: Doubles) -> Doubles:
        """(pictures, 2): what the pictures that start at these times should score, or NaN."""
        if self.ratings:
            return self.ratings.at(times_s)
        return np.tile(self.target, (len(times_s), 1))

    def is_rated(self, dimension: int) -> bool:
        """Whether people rated it. Otherwise its target is derived from its emotion."""
        return self.ratings is not None or not np.isnan(self.clip.pad[dimension])


def read_examples(data: Path, hints: Hints, note: Note) -> list[Example]:
    """The examples of DATA, once the user has been told how it was read."""
    rated = affwild.read(data, hints, note)
    if rated:
        return [Example(clip, ratings) for clip, ratings in rated]
    return _of_corpus(read_corpus(data, hints, note), note)


def _of_corpus(corpus: Corpus, note: Note) -> list[Example]:
    describe(corpus)
    targets = pad_targets(corpus.clips)[:, : len(MEASURES)].tolist()
    examples = [Example(clip, target=tuple(target)) for clip, target in zip(corpus.clips, targets, strict=True)]
    kept = [example for example in examples if not np.isnan(example.target).all()]
    unplaced = sorted({example.clip.emotion for example in examples if np.isnan(example.target).all()} - {""})
    remedy = f"Give it ratings, or a known emotion, as in --rename {next(iter(unplaced), 'OLD')}=angry."
    if not kept and unplaced:
        raise UsageError(f"No valence and arousal are known for {listed(unplaced)}. {remedy}")
    if not kept:
        raise MonitorError("No clip has an emotion, a valence or an arousal. Add one of those columns.")
    if unplaced:
        note(f"No valence and arousal are known for {listed(unplaced)}, so those clips are left out. {remedy}")
    return kept


def clips_of(examples: Sequence[Example]) -> list[Clip]:
    return [example.clip for example in examples]
