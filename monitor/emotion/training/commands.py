"""`train` and `evaluate` for the emotion task."""

import argparse
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from monitor import assemble
from monitor.audio.file import read_mono
from monitor.config.schema import Config
from monitor.core.errors import MonitorError, UsageError
from monitor.core.parallel import Workers
from monitor.core.printable import printable
from monitor.core.records import Record
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.scorer import OUTPUTS, Scorer
from monitor.emotion.training import comparison, fitting
from monitor.emotion.training.augment import Take
from monitor.emotion.training.corpus import Clip, read_corpus
from monitor.emotion.training.estimators import ClipFeatures
from monitor.emotion.training.evaluation import clip_result, summarise
from monitor.emotion.training.methods import METHODS, Method
from monitor.learn import modelfile, neural
from monitor.learn.neural import Schedule
from monitor.outputs import plots
from monitor.simulate.loops import RATE_HZ
from monitor.terminal.messages import say
from monitor.terminal.progress import progress
from monitor.terminal.tables import percent, print_table

FOLDS = 5
ENOUGH_SPEAKERS, ENOUGH_CLIPS = 10, 300


def train(options: argparse.Namespace, config: Config) -> None:
    name, clips = options.method or "default", read_corpus(options.data, options.scale, say)
    method = _method(name, options)
    takes, shipped, held_out = _cross_validate(options, config, clips, method)
    tested, results = [clips[index] for index in held_out], list(held_out.values())
    say("Fitting on all of the clips.")
    scorer = fitting.fit(clips, takes, method, shipped)
    scorer = scorer if name in ("default", "whisper") else fitting.temperature_scale(scorer, tested, results)
    speakers = len({clip.speaker for clip in clips})
    modelfile.save(scorer.to_model(f'Trained on {len(clips)} clips, by the "{name}" method.'), options.out)

    summaries = {
        "new": summarise(tested, results),
        "shipped": summarise(tested, [clip_result(shipped, takes[index][0].tables) for index in held_out]),
    }
    _print(summaries, as_json=options.json)
    _draw(summaries["new"], options.out.with_name(f"{options.out.stem}.confusion.png"))
    if speakers < ENOUGH_SPEAKERS or len(clips) < ENOUGH_CLIPS:
        say(f"Warning: too little data for strangers. Aim for {ENOUGH_CLIPS} clips of {ENOUGH_SPEAKERS} speakers.")
    if unrated := [name for name in DIMENSIONS if name not in summaries["new"]]:
        say(f"Nobody rated {' or '.join(unrated)}, so those are derived from the emotions or from the shipped model.")


def evaluate(options: argparse.Namespace, config: Config) -> None:
    clips = read_corpus(options.data, options.scale, say)
    if options.paper:
        _compare(clips, config, as_json=options.json)
        return
    if options.method:
        *_, held_out = _cross_validate(options, config, clips, _method(options.method, options))
        clips, results = [clips[index] for index in held_out], list(held_out.values())
    else:
        scorer = Scorer.from_model(assemble.load_model(config, options.model))
        results = [
            clip_result(scorer, its[0].tables)
            for its in _read(clips, scorer.reads("gate", *OUTPUTS), 0, options, config)
        ]
        if unknown := sorted({clip.emotion for clip in clips} - {"", *scorer.classes}):
            say(f"The model lacks {', '.join(unknown)}, so those clips count for PAD only.")
    summary = summarise(clips, results)
    if options.json:
        print(json.dumps(summary))
    else:
        _print({"all": summary, **summary.get("by", {})}, as_json=False)
    if "confusion" in summary:
        options.out.mkdir(parents=True, exist_ok=True)
    _draw(summary, options.out / "confusion.png")


def _method(name: str, options: argparse.Namespace) -> Method:
    method = METHODS[name]
    if method.schedule is None:
        if options.epochs or options.seed is not None:
            raise UsageError(f"--epochs and --seed are for the neural methods, and {name} is none. Leave them out.")
        return method
    neural.require()
    return method._replace(
        schedule=Schedule(options.epochs or method.schedule.epochs, options.seed or 0, options.resume)
    )


def _read(
    clips: list[Clip], sets: Iterable[str], copies: int, options: argparse.Namespace, config: Config
) -> list[list[Take]]:
    say(f"Reading {len(clips)} clip(s).")
    with progress("Reading", len(clips)) as advance:
        return fitting.read_takes(
            clips, sets, copies, config.audio.channel, Workers(options.jobs, options.cluster, options.resume), advance
        )


def _cross_validate(
    options: argparse.Namespace, config: Config, clips: list[Clip], method: Method
) -> tuple[list[list[Take]], Scorer, dict[int, Record | None]]:
    if len(clips) < fitting.MIN_CLIPS:
        raise MonitorError(f"{len(clips)} clip(s) are too few to learn from. Give at least {fitting.MIN_CLIPS}.")
    speakers = len({clip.speaker for clip in clips})
    if speakers == 1:
        say("Warning: there is one speaker, so the figures hold for that voice alone.")
    folds = min(options.folds or FOLDS, speakers if speakers > 1 else len(clips))
    takes = _read(clips, method.sets, method.copies, options, config)
    shipped = Scorer.from_model(modelfile.load(modelfile.shipped_path("emotion")))
    tried = 1 if method.schedule and not options.folds else folds  # a network takes long
    say(f"Validating in {folds} folds." if tried == folds else f"Validating on one fold of {folds}.")
    with progress("Validating", tried) as advance:
        return takes, shipped, fitting.cross_validate(clips, takes, method, shipped, folds, advance, tried)


def _print(summaries: Mapping[str, Mapping[str, Any]], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(summaries))
        return
    rated = [name for name in DIMENSIONS if any(name in row for row in summaries.values())]
    rows = [["", "clips", "no speech", "classes", "UAR", *(f"{name} CCC" for name in rated)]]
    for title, row in summaries.items():
        counts = map(str, (row["clips"], row["no_speech"], len(row.get("confusion", ()))))
        agreements = (f"{row[name]['ccc']:.2f}" if name in row else "–" for name in rated)
        rows.append(
            ["new, held out" if title == "new" else printable(title), *counts, percent(row["uar"]), *agreements]
        )
    print_table(rows)


def _draw(summary: Mapping[str, Any], path: Path) -> None:
    if "confusion" in summary:
        plots.confusion(summary["confusion"], path)
        say(f"Drew {path}.")


def _compare(clips: list[Clip], config: Config, *, as_json: bool) -> None:
    rows, extractor = [], ClipFeatures(("fpfmn", "teager"))
    with progress("Reading", len(clips)) as advance:
        for clip in clips:
            try:
                rows.append(extractor.transform([read_mono(clip.path, RATE_HZ, config.audio.channel)]))
            except ValueError:
                raise MonitorError(f'"{clip.path}" is too short. Remove it from the data.') from None
            advance(1)
    fpfmn, teager = np.hsplit(np.concatenate(rows), [len(ClipFeatures().get_feature_names_out())])
    with progress("Comparing", comparison.STEPS) as advance:
        study = comparison.Comparison(clips, fpfmn, teager, advance)
        regression, classification = study.regression(), study.classification()
    if not regression and not classification:
        raise MonitorError(
            f"The comparisons need {comparison.MIN_CLIPS} clips with ratings, or of angry, happy, and sad or neutral."
        )
    if as_json:
        print(json.dumps({"regression": regression, "classification": classification}))
        return
    if regression:
        cells = [
            [name, *(" · ".join(f"{value:.2f}" for value in cell.values()) for cell in row.values())]
            for name, row in regression.items()
        ]
        print_table([["CCC · r · R² · MAE", *comparison.SPLITS], *cells])
        print()
    if classification:
        print_table(
            [
                ["accuracy", *comparison.SPLITS],
                *([name, *map(percent, row.values())] for name, row in classification.items()),
            ]
        )
