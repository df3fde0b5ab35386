"""Testing a method on clips that it did not learn from: on a corpus's own split, or in folds of speakers."""

import argparse
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from monitor.config.schema import Config
from monitor.core.errors import MonitorError, UsageError
from monitor.core.parallel import Workers
from monitor.core.records import Record
from monitor.emotion.scorer import Scorer
from monitor.emotion.training import extraction, fitting, splits
from monitor.emotion.training.augment import Variant
from monitor.emotion.training.corpus import Clip
from monitor.emotion.training.evaluation import score_clip
from monitor.emotion.training.methods import Method
from monitor.learn.folds import group_folds
from monitor.terminal.messages import say
from monitor.terminal.progress import progress

FOLDS = 5


class _Examples(NamedTuple):
    """Clips, and each one's variants, of which the first is as it was recorded."""

    clips: list[Clip]
    variants: list[list[Variant]]

    def chosen(self, indices: Sequence[int]) -> "_Examples":
        return _Examples([self.clips[index] for index in indices], [self.variants[index] for index in indices])

    def scored_by(self, scorer: Scorer) -> list[Record | None]:
        return [score_clip(scorer, of_clip[0].windows) for of_clip in self.variants]


class Validation(NamedTuple):
    """The results of a method on held-out clips, and the clips that a final model may learn from."""

    learnt: _Examples  # all that a model may be fitted on
    tested: _Examples
    results: list[Record | None]  # one for each of those
    scorer: Scorer | None = None  # fitted on all of `learnt`, where the test was of that one model


def validate(
    options: argparse.Namespace, config: Config, clips: list[Clip], method: Method, shipped: Scorer
) -> Validation:
    """Test the method on the corpus's own split if it has one, and otherwise in folds of speakers."""
    division = splits.divide(clips, options.split, say)
    if division and not division.learnt:
        raise UsageError(
            f"The given split leaves nothing to learn from besides {splits.names_of(division.tested)}. "
            "For folds of speakers, add --split none."
        )
    learnt = division.learnt if division else clips
    if len(learnt) < fitting.MIN_CLIPS:
        raise MonitorError(f"{len(learnt)} clip(s) are too few to learn from. Give at least {fitting.MIN_CLIPS}.")
    if division is None:
        examples = _extract(options, config, clips, method, shipped)
        return _cross_validate(examples, method, shipped, options.folds, is_quick=bool(method.schedule))

    say(
        f"Learning from {splits.names_of(learnt)}, and testing on {splits.names_of(division.tested)}, as given. "
        "For folds of speakers, add --split none."
    )
    splits.warn_of_shared_speakers(division, say)
    examples = _extract(options, config, learnt, method, shipped)
    tested = _extract(options, config, division.tested, method._replace(augmentations=0), shipped)
    within = Validation(examples, examples.chosen([]), [])
    if not method.calibrated:  # its probabilities are set on held-out speakers, who must not be those of the test
        within = _cross_validate(examples, method, shipped, options.folds, is_quick=True)
    say(f"Fitting on {len(examples.clips)} clip(s).")
    scorer = fit_validated(within, method, shipped)
    return Validation(examples, tested, tested.scored_by(scorer), scorer)


def _extract(
    options: argparse.Namespace, config: Config, clips: list[Clip], method: Method, shipped: Scorer
) -> _Examples:
    say(f"Reading {len(clips)} clip(s).")
    with progress("Reading", len(clips)) as advance:
        variants = extraction.extract_variants(
            clips, method.sets, method.augmentations, config.audio.channel, workers_of(options), advance
        )
    examples = _Examples(clips, variants)
    if not any(clip.is_traced for clip in clips):
        return examples
    return examples.chosen(without_pauses(clips, [result is not None for result in examples.scored_by(shipped)]))


def without_pauses(clips: Sequence[Clip], has_speech: Sequence[bool]) -> list[int]:
    """The indices of the clips that count. A trace runs on while nobody speaks, and a model says nothing then."""
    kept = [index for index, clip in enumerate(clips) if has_speech[index] or not clip.is_traced]
    if not kept:
        raise MonitorError("No speech was heard under the traces. Check the recordings, and --channel.")
    if len(kept) < len(clips):
        say(f"{len(clips) - len(kept)} of {len(clips)} stretches hold no speech, and are left out.")
    return kept


def _cross_validate(
    examples: _Examples, method: Method, shipped: Scorer, asked_folds: int | None, *, is_quick: bool
) -> Validation:
    """Test in folds of speakers. With `is_quick`, only one fold is tested, unless the user asked for a number."""
    groups = count_speakers(examples.clips)
    if groups == 1:
        say("Warning: there is one speaker, so the figures hold for that voice alone.")
        groups = len(examples.clips)
    folds = min(asked_folds or FOLDS, groups)
    while folds < groups and _fewest_learnt(examples.clips, folds) < fitting.MIN_CLIPS // 2:
        folds += 1
    if asked_folds and folds > asked_folds:
        say(f"With {asked_folds} folds, too few clips would be left to learn from.")

    max_folds = folds
    if is_quick and not asked_folds:
        max_folds = 1
        say(f"Validating on one fold of {folds}.")
    else:
        say(f"Validating in {folds} folds.")
    with progress("Validating", max_folds) as advance:
        results = fitting.cross_validate(*examples, method, shipped, folds, advance, max_folds)
    return Validation(examples, examples.chosen(list(results)), list(results.values()))


def _fewest_learnt(clips: Sequence[Clip], folds: int) -> int:
    """How many clips are left when the largest fold is held out."""
    fold_of_clip = group_folds([clip.speaker for clip in clips], len(clips), folds)
    return len(clips) - int(np.bincount(fold_of_clip).max())


def fit_validated(validation: Validation, method: Method, shipped: Scorer) -> Scorer:
    """Fit a model on all the clips that may be learnt from, and calibrate its probabilities on the validation."""
    scorer = fitting.fit(*validation.learnt, method, shipped)
    if method.calibrated:
        return scorer
    return fitting.temperature_scale(scorer, validation.tested.clips, validation.results)


def workers_of(options: argparse.Namespace) -> Workers:
    return Workers(options.jobs, options.cluster, options.resume)


def count_speakers(clips: list[Clip]) -> int:
    return len({clip.speaker for clip in clips})
