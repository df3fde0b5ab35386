"""`train` and `evaluate` for the emotion task."""

import argparse
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from monitor import assemble
from monitor.audio.segment import read_segment
from monitor.config.schema import Config
from monitor.core.arrays import Floats
from monitor.core.errors import MonitorError, UsageError
from monitor.core.parallel import Workers
from monitor.core.records import Record
from monitor.emotion import plots
from monitor.emotion.features import fpfmn
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.processor import feature_sets_of
from monitor.emotion.scorer import Scorer
from monitor.emotion.training import comparison, extraction, fitting, intervals, report, splits
from monitor.emotion.training.augment import Variant
from monitor.emotion.training.corpus import Clip, read_corpus
from monitor.emotion.training.corpus.media import AUDIO
from monitor.emotion.training.corpus.search import PREDICTIONS
from monitor.emotion.training.estimators import ClipFeatures
from monitor.emotion.training.evaluation import Metrics, measure, score_clip
from monitor.emotion.training.hints import hints_of
from monitor.emotion.training.methods import METHODS, Method
from monitor.learn import modelfile, neural
from monitor.learn.folds import group_folds
from monitor.learn.neural import Schedule
from monitor.terminal.messages import say
from monitor.terminal.progress import progress
from monitor.terminal.tables import percent, print_table

FOLDS = 5
ENOUGH_SPEAKERS = 10
ENOUGH_CLIPS = 300


class _Examples(NamedTuple):
    """Clips, and each one's variants, of which the first is as it was recorded."""

    clips: list[Clip]
    variants: list[list[Variant]]

    def chosen(self, indices: Sequence[int]) -> "_Examples":
        return _Examples([self.clips[index] for index in indices], [self.variants[index] for index in indices])

    def scored_by(self, scorer: Scorer) -> list[Record | None]:
        return [score_clip(scorer, of_clip[0].windows) for of_clip in self.variants]


class _Validation(NamedTuple):
    """What testing a method on clips that it did not learn from leaves."""

    learnt: _Examples  # all that a model may be fitted on
    tested: _Examples
    results: list[Record | None]  # one for each of those
    scorer: Scorer | None = None  # fitted on all of `learnt`, where the test was of that one model


def train(options: argparse.Namespace, config: Config) -> None:
    """Validate a method, fit it on all of the clips but those of a given test split, and save the model."""
    name = options.method or "default"
    method = _method(name, options)
    shipped = fitting.shipped_scorer()
    validation = _validate(options, config, _read(options), method, shipped)
    clips = validation.learnt.clips

    scorer = validation.scorer
    if scorer is None:
        say("Fitting on all of the clips.")
        scorer = _fit(validation, method, shipped)
    modelfile.save(scorer.to_model(f'Trained on {len(clips)} clips, by the "{name}" method.'), options.out)

    new = _metrics(validation.tested.clips, validation.results)
    old = _metrics(validation.tested.clips, validation.tested.scored_by(shipped))
    if options.json:
        print(json.dumps({"new": new, "shipped": old}))
    else:
        report.print_metrics({"new, held out": new, "shipped": old})
    _draw_confusion(new, options.out.with_name(f"{options.out.stem}.confusion.png"))

    if _count_speakers(clips) < ENOUGH_SPEAKERS or len(clips) < ENOUGH_CLIPS:
        say(f"Warning: too little data for strangers. Aim for {ENOUGH_CLIPS} clips of {ENOUGH_SPEAKERS} speakers.")
    ratings = np.array([clip.pad for clip in clips])
    unrated = [name for name, column in zip(DIMENSIONS, ratings.T, strict=True) if np.isnan(column).all()]
    if unrated:
        say(f"Nobody rated {' or '.join(unrated)}, so those are derived from the emotions or from the shipped model.")


def evaluate(options: argparse.Namespace, config: Config) -> None:
    """Score a model, validate a method, or rerun the papers' comparisons."""
    clips = _read(options)
    if options.paper:
        _compare_papers(clips, options, config)
        return
    if options.method:
        validation = _validate(options, config, clips, _method(options.method, options), fitting.shipped_scorer())
        clips = validation.tested.clips
        results = validation.results
    else:
        clips, results = _score_model(options, config, clips)

    metrics = _metrics(clips, results)
    if options.json:
        print(json.dumps(metrics))
    else:
        report.print_metrics({"all": metrics, **metrics.get("by", {})})
    options.out.mkdir(parents=True, exist_ok=True)
    report.write_predictions(options.out / PREDICTIONS, clips, results)
    say(f"Wrote {options.out / PREDICTIONS}.")
    _draw_confusion(metrics, options.out / "confusion.png")


def _read(options: argparse.Namespace) -> list[Clip]:
    """The clips of DATA, once the user has been told how it was read."""
    corpus = read_corpus(options.data, hints_of(options, AUDIO, options.audio), say)
    report.describe(corpus)
    return corpus.clips


def _metrics(clips: Sequence[Clip], results: Sequence[Record | None]) -> Metrics:
    return measure(clips, results) | intervals.by_speaker(clips, results)


def _method(name: str, options: argparse.Namespace) -> Method:
    """The named method, with the schedule that the options ask for."""
    method = METHODS[name]
    if method.schedule is None:
        if options.epochs or options.seed is not None:
            raise UsageError(f"--epochs and --seed are for the neural methods, and {name} is none. Leave them out.")
        return method
    neural.require()
    epochs = options.epochs or method.schedule.epochs
    return method._replace(schedule=Schedule(epochs, options.seed or 0, options.resume))


def _workers(options: argparse.Namespace) -> Workers:
    return Workers(options.jobs, options.cluster, options.resume)


def _count_speakers(clips: list[Clip]) -> int:
    return len({clip.speaker for clip in clips})


def _score_model(
    options: argparse.Namespace, config: Config, clips: list[Clip]
) -> tuple[list[Clip], list[Record | None]]:
    """The clips that count, and their results."""
    if division := splits.divide(clips, options.split, say):
        clips = division.tested
        say(f"Scoring the given split {splits.names_of(clips)}. For every clip, add --split none.")
    scorer = Scorer.from_model(assemble.load_model(config, options.model))
    sets = feature_sets_of(scorer)
    say(f"Reading {len(clips)} clip(s).")
    with progress("Reading", len(clips)) as advance:
        extracted = extraction.extract_recorded(clips, sets, config.audio.channel, _workers(options), advance)
    unknown = sorted({clip.emotion for clip in clips} - {"", *scorer.classes})
    if unknown:
        say(f"The model lacks {', '.join(unknown)}, so those clips count for PAD only.")
    results = [score_clip(scorer, windows) for windows in extracted]
    kept = _without_pauses(clips, [result is not None for result in results])
    return [clips[index] for index in kept], [results[index] for index in kept]


def _without_pauses(clips: Sequence[Clip], has_speech: Sequence[bool]) -> list[int]:
    """The indices of the clips that count. A trace runs on while nobody speaks, and a model says nothing then."""
    kept = [index for index, clip in enumerate(clips) if has_speech[index] or not clip.is_traced]
    if not kept:
        raise MonitorError("No speech was heard under the traces. Check the recordings, and --channel.")
    if len(kept) < len(clips):
        say(f"{len(clips) - len(kept)} of {len(clips)} stretches hold no speech, and are left out.")
    return kept


def _validate(
    options: argparse.Namespace, config: Config, clips: list[Clip], method: Method, shipped: Scorer
) -> _Validation:
    """On the corpus's own split if it has one, and otherwise in folds of speakers."""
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
    within = _Validation(examples, examples.chosen([]), [])
    if not method.calibrated:  # its probabilities are set on held-out speakers, who must not be those of the test
        within = _cross_validate(examples, method, shipped, options.folds, is_quick=True)
    say(f"Fitting on {len(examples.clips)} clip(s).")
    scorer = _fit(within, method, shipped)
    return _Validation(examples, tested, tested.scored_by(scorer), scorer)


def _extract(
    options: argparse.Namespace, config: Config, clips: list[Clip], method: Method, shipped: Scorer
) -> _Examples:
    say(f"Reading {len(clips)} clip(s).")
    with progress("Reading", len(clips)) as advance:
        variants = extraction.extract_variants(
            clips, method.sets, method.augmentations, config.audio.channel, _workers(options), advance
        )
    examples = _Examples(clips, variants)
    if not any(clip.is_traced for clip in clips):
        return examples
    return examples.chosen(_without_pauses(clips, [result is not None for result in examples.scored_by(shipped)]))


def _cross_validate(
    examples: _Examples, method: Method, shipped: Scorer, asked_folds: int | None, *, is_quick: bool
) -> _Validation:
    """With `is_quick`, only one fold is tested, unless the user asked for a number of them."""
    groups = _count_speakers(examples.clips)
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
    return _Validation(examples, examples.chosen(list(results)), list(results.values()))


def _fewest_learnt(clips: Sequence[Clip], folds: int) -> int:
    """How many clips are left when the largest fold is held out."""
    fold_of_clip = group_folds([clip.speaker for clip in clips], len(clips), folds)
    return len(clips) - int(np.bincount(fold_of_clip).max())


def _fit(validation: _Validation, method: Method, shipped: Scorer) -> Scorer:
    """A model of all that may be learnt from, which is as sure as the validation showed it to be right."""
    scorer = fitting.fit(*validation.learnt, method, shipped)
    if method.calibrated:
        return scorer
    return fitting.temperature_scale(scorer, validation.tested.clips, validation.results)


def _draw_confusion(metrics: Metrics, path: Path) -> None:
    if "confusion" in metrics:
        plots.confusion(metrics["confusion"], path)
        say(f"Drew {path}.")


def _compare_papers(clips: list[Clip], options: argparse.Namespace, config: Config) -> None:
    if any(clip.split for clip in clips):
        say("The comparisons make their own splits, so the given one is not used.")
    features = _whole_clip_features(clips, config.audio.channel)
    fpfmn_table, teager_table = np.hsplit(features, [len(fpfmn.NAMES)])
    with progress("Comparing", comparison.STEPS) as advance:
        study = comparison.Comparison(clips, fpfmn_table, teager_table, advance)
        regression = study.regression()
        classification = study.classification()
    if not regression and not classification:
        raise MonitorError(
            f"The comparisons need {comparison.MIN_CLIPS} clips with ratings, or of angry, happy, and sad or neutral."
        )
    if options.json:
        print(json.dumps({"regression": regression, "classification": classification}))
        return
    if regression:
        rows = [[title, *map(_agreement_cell, by_split.values())] for title, by_split in regression.items()]
        print_table([["CCC · r · R² · MAE", *comparison.SPLITS], *rows])
        print()
    if classification:
        rows = [[title, *map(percent, by_split.values())] for title, by_split in classification.items()]
        print_table([["accuracy", *comparison.SPLITS], *rows])


def _whole_clip_features(clips: list[Clip], channel: int) -> Floats:
    """(clips, 121 + 24): FPFMN, and then the Teager spectrum."""
    extractor = ClipFeatures(("fpfmn", "teager"))
    rows = []
    with progress("Reading", len(clips)) as advance:
        for clip in clips:
            samples = read_segment(clip.path, clip.segment, extractor.rate_hz, channel)
            try:
                rows.append(extractor.transform([samples]))
            except ValueError:
                raise MonitorError(f'"{clip.path}" is too short. Remove it from the data.') from None
            advance(1)
    return np.concatenate(rows)


def _agreement_cell(agreement: Mapping[str, float]) -> str:
    return " · ".join(f"{value:.2f}" for value in agreement.values())
