"""`train` and `evaluate` for the emotion task."""

import argparse
import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from monitor import assemble
from monitor.audio.file import read_mono
from monitor.config.schema import Config
from monitor.core.arrays import Floats
from monitor.core.errors import MonitorError, UsageError
from monitor.core.parallel import Workers
from monitor.core.printable import printable
from monitor.core.records import Record
from monitor.emotion import plots
from monitor.emotion.features import fpfmn
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.processor import feature_sets_of
from monitor.emotion.scorer import Scorer
from monitor.emotion.training import comparison, extraction, fitting
from monitor.emotion.training.augment import Variant
from monitor.emotion.training.corpus import Clip, read_corpus
from monitor.emotion.training.estimators import ClipFeatures
from monitor.emotion.training.evaluation import Metrics, measure, score_clip
from monitor.emotion.training.methods import METHODS, Method
from monitor.learn import modelfile, neural
from monitor.learn.neural import Schedule
from monitor.terminal.messages import say
from monitor.terminal.progress import progress
from monitor.terminal.tables import percent, print_table

FOLDS = 5
ENOUGH_SPEAKERS = 10
ENOUGH_CLIPS = 300


class _Validation(NamedTuple):
    """What cross-validating a method leaves."""

    variants: list[list[Variant]]  # of every clip
    shipped: Scorer
    tested: list[int]  # the indices of the clips that were held out
    results: list[Record | None]  # one for each of those


def train(options: argparse.Namespace, config: Config) -> None:
    """Validate a method, fit it on all of the clips, and save the model."""
    name = options.method or "default"
    clips = read_corpus(options.data, options.scale, say)
    method = _method(name, options)
    validation = _cross_validate(options, config, clips, method)
    tested = [clips[index] for index in validation.tested]

    say("Fitting on all of the clips.")
    scorer = fitting.fit(clips, validation.variants, method, validation.shipped)
    if not method.calibrated:
        scorer = fitting.temperature_scale(scorer, tested, validation.results)
    modelfile.save(scorer.to_model(f'Trained on {len(clips)} clips, by the "{name}" method.'), options.out)

    recorded = [validation.variants[index][0] for index in validation.tested]
    shipped_results = [score_clip(validation.shipped, variant.windows) for variant in recorded]
    new = measure(tested, validation.results)
    shipped = measure(tested, shipped_results)
    if options.json:
        print(json.dumps({"new": new, "shipped": shipped}))
    else:
        _print_metrics({"new, held out": new, "shipped": shipped})
    _draw_confusion(new, options.out.with_name(f"{options.out.stem}.confusion.png"))

    if _count_speakers(clips) < ENOUGH_SPEAKERS or len(clips) < ENOUGH_CLIPS:
        say(f"Warning: too little data for strangers. Aim for {ENOUGH_CLIPS} clips of {ENOUGH_SPEAKERS} speakers.")
    unrated = [dimension for dimension in DIMENSIONS if dimension not in new]
    if unrated:
        say(f"Nobody rated {' or '.join(unrated)}, so those are derived from the emotions or from the shipped model.")


def evaluate(options: argparse.Namespace, config: Config) -> None:
    """Score a model, cross-validate a method, or rerun the papers' comparisons."""
    clips = read_corpus(options.data, options.scale, say)
    if options.paper:
        _compare_papers(clips, config, as_json=options.json)
        return
    if options.method:
        validation = _cross_validate(options, config, clips, _method(options.method, options))
        metrics = measure([clips[index] for index in validation.tested], validation.results)
    else:
        metrics = measure(clips, _score_model(options, config, clips))

    if options.json:
        print(json.dumps(metrics))
    else:
        _print_metrics({"all": metrics, **metrics.get("by", {})})
    if "confusion" in metrics:
        options.out.mkdir(parents=True, exist_ok=True)
    _draw_confusion(metrics, options.out / "confusion.png")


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


def _score_model(options: argparse.Namespace, config: Config, clips: list[Clip]) -> list[Record | None]:
    scorer = Scorer.from_model(assemble.load_model(config, options.model))
    sets = feature_sets_of(scorer)
    say(f"Reading {len(clips)} clip(s).")
    with progress("Reading", len(clips)) as advance:
        extracted = extraction.extract_recorded(clips, sets, config.audio.channel, _workers(options), advance)
    unknown = sorted({clip.emotion for clip in clips} - {"", *scorer.classes})
    if unknown:
        say(f"The model lacks {', '.join(unknown)}, so those clips count for PAD only.")
    return [score_clip(scorer, windows) for windows in extracted]


def _cross_validate(options: argparse.Namespace, config: Config, clips: list[Clip], method: Method) -> _Validation:
    if len(clips) < fitting.MIN_CLIPS:
        raise MonitorError(f"{len(clips)} clip(s) are too few to learn from. Give at least {fitting.MIN_CLIPS}.")
    groups = _count_speakers(clips)
    if groups == 1:
        say("Warning: there is one speaker, so the figures hold for that voice alone.")
        groups = len(clips)
    folds = min(options.folds or FOLDS, groups)

    say(f"Reading {len(clips)} clip(s).")
    with progress("Reading", len(clips)) as advance:
        variants = extraction.extract_variants(
            clips, method.sets, method.augmentations, config.audio.channel, _workers(options), advance
        )

    max_folds = folds
    if method.schedule and not options.folds:  # a network takes long
        max_folds = 1
        say(f"Validating on one fold of {folds}.")
    else:
        say(f"Validating in {folds} folds.")
    shipped = fitting.shipped_scorer()
    with progress("Validating", max_folds) as advance:
        results = fitting.cross_validate(clips, variants, method, shipped, folds, advance, max_folds)
    return _Validation(variants, shipped, list(results), list(results.values()))


def _print_metrics(by_title: Mapping[str, Metrics]) -> None:
    rated = [name for name in DIMENSIONS if any(name in metrics for metrics in by_title.values())]
    rows = [["", "clips", "no speech", "classes", "UAR", *(f"{name} CCC" for name in rated)]]
    for title, metrics in by_title.items():
        counts = (metrics["clips"], metrics["no_speech"], len(metrics.get("confusion", ())))
        agreements = [f"{metrics[name]['ccc']:.2f}" if name in metrics else "–" for name in rated]
        rows.append([printable(title), *map(str, counts), percent(metrics["uar"]), *agreements])
    print_table(rows)


def _draw_confusion(metrics: Metrics, path: Path) -> None:
    if "confusion" in metrics:
        plots.confusion(metrics["confusion"], path)
        say(f"Drew {path}.")


def _compare_papers(clips: list[Clip], config: Config, *, as_json: bool) -> None:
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
    if as_json:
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
            samples = read_mono(clip.path, extractor.rate_hz, channel)
            try:
                rows.append(extractor.transform([samples]))
            except ValueError:
                raise MonitorError(f'"{clip.path}" is too short. Remove it from the data.') from None
            advance(1)
    return np.concatenate(rows)


def _agreement_cell(agreement: Mapping[str, float]) -> str:
    return " · ".join(f"{value:.2f}" for value in agreement.values())
