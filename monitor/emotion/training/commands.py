"""`train` and `evaluate` for the emotion task."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from monitor import assemble
from monitor.config.schema import Config
from monitor.core.errors import UsageError
from monitor.core.records import Record
from monitor.emotion import plots
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.scorer import Scorer
from monitor.emotion.training import extraction, fitting, intervals, report, splits
from monitor.emotion.training.corpus import Clip, read_corpus
from monitor.emotion.training.corpus.media import AUDIO
from monitor.emotion.training.corpus.search import PREDICTIONS
from monitor.emotion.training.evaluation import Metrics, measure, score_clip
from monitor.emotion.training.hints import hints_of
from monitor.emotion.training.methods import METHODS, Method
from monitor.emotion.training.paper_command import compare_papers
from monitor.emotion.training.validation import count_speakers, fit_validated, validate, without_pauses, workers_of
from monitor.learn import modelfile, neural
from monitor.learn.neural import Schedule
from monitor.terminal.messages import say
from monitor.terminal.progress import progress

ENOUGH_SPEAKERS = 10
ENOUGH_CLIPS = 300


def train(options: argparse.Namespace, config: Config) -> None:
    """Validate a method, fit it on all of the clips but those of a given test split, and save the model."""
    name = options.method or "default"
    method = _method(name, options)
    shipped = fitting.shipped_scorer()
    validation = validate(options, config, _read(options), method, shipped)
    clips = validation.learnt.clips

    scorer = validation.scorer
    if scorer is None:
        say("Fitting on all of the clips.")
        scorer = fit_validated(validation, method, shipped)
    modelfile.save(scorer.to_model(f'Trained on {len(clips)} clips, by the "{name}" method.'), options.out)

    new = _metrics(validation.tested.clips, validation.results)
    old = _metrics(validation.tested.clips, validation.tested.scored_by(shipped))
    if options.json:
        print(json.dumps({"new": new, "shipped": old}))
    else:
        report.print_metrics({"new, held out": new, "shipped": old})
    _draw_confusion(new, options.out.with_name(f"{options.out.stem}.confusion.png"))

    if count_speakers(clips) < ENOUGH_SPEAKERS or len(clips) < ENOUGH_CLIPS:
        say(f"Warning: too little data for strangers. Aim for {ENOUGH_CLIPS} clips of {ENOUGH_SPEAKERS} speakers.")
    ratings = np.array([clip.pad for clip in clips])
    unrated = [name for name, column in zip(DIMENSIONS, ratings.T, strict=True) if np.isnan(column).all()]
    if unrated:
        say(f"Nobody rated {' or '.join(unrated)}, so those are derived from the emotions or from the shipped model.")


def evaluate(options: argparse.Namespace, config: Config) -> None:
    """Score a model, validate a method, or rerun the papers' comparisons."""
    clips = _read(options)
    if options.paper:
        compare_papers(clips, options, config)
        return
    if options.method:
        validation = validate(options, config, clips, _method(options.method, options), fitting.shipped_scorer())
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


def _score_model(
    options: argparse.Namespace, config: Config, clips: list[Clip]
) -> tuple[list[Clip], list[Record | None]]:
    """The clips that count, and their results."""
    if division := splits.divide(clips, options.split, say):
        clips = division.tested
        say(f"Scoring the given split {splits.names_of(clips)}. For every clip, add --split none.")
    scorer = Scorer.from_model(assemble.load_model(config, options.model))
    sets = scorer.needs()
    say(f"Reading {len(clips)} clip(s).")
    with progress("Reading", len(clips)) as advance:
        extracted = extraction.extract_recorded(clips, sets, config.audio.channel, workers_of(options), advance)
    unknown = sorted({clip.emotion for clip in clips} - {"", *scorer.classes})
    if unknown:
        say(f"The model lacks {', '.join(unknown)}, so those clips count for PAD only.")
    results = [score_clip(scorer, windows) for windows in extracted]
    kept = without_pauses(clips, [result is not None for result in results])
    return [clips[index] for index in kept], [results[index] for index in kept]


def _draw_confusion(metrics: Metrics, path: Path) -> None:
    if "confusion" in metrics:
        plots.confusion(metrics["confusion"], path)
        say(f"Drew {path}.")
