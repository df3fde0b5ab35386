"""Train a bore model on a site's own recordings."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from monitor.cli import common, site
from monitor.errors import UsageError

if TYPE_CHECKING:
    from monitor.bore.examples import Example

ENOUGH_BORES, ENOUGH_HOURS, ENOUGH_CLIPS = 10, 24, 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    site.add_arguments(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="where to save the model")
    parser.add_argument(
        "--preset",
        type=str.lower,
        choices=("default", "paper"),
        default="default",
        help="paper: the recipe of Wang et al. (2016)",
    )


def main(options: argparse.Namespace) -> int:
    config, recordings = site.read_site(options)

    from monitor.bore import training
    from monitor.bore.classifier import Classifier, margins_of
    from monitor.bore.evaluation import evaluate
    from monitor.bore.methods import APPROACH, CLIPS, PAPER
    from monitor.cli.progress import progress
    from monitor.learn import modelfile

    _check_destination(options.out)
    shipped = Classifier.from_model(modelfile.load(modelfile.shipped_path("bore")))
    method = PAPER if options.preset == "paper" else CLIPS if recordings.has_bore_clips() else APPROACH
    common.say(f"Reading {len(recordings.recordings)} file(s).")
    examples = site.read_examples(recordings, method)
    groups = len({example.group for example in examples})
    contents = _contents(examples)
    common.say(f"Training on {contents}, in {groups} group(s).")
    with progress("Training", training.FOLDS + 1) as advance:
        classifier, held_out = training.train(examples, method, shipped, advance)
    modelfile.save(classifier.to_model(f'Trained on {contents}, by the "{method.features.name}" method.'), options.out)

    summaries = {}
    if held_out:
        summaries["new"] = evaluate(examples, held_out, classifier.rule, config.bore.sensitivity).summary()
    else:
        common.say("Warning: too little data to hold any out, so the new model is untested. Add recordings.")
    theirs = examples if method is shipped.method else site.read_examples(recordings, shipped.method)
    margins = [margins_of(shipped.machine, example.eligible, example.features) for example in theirs]
    summaries["shipped"] = evaluate(theirs, margins, shipped.rule, config.bore.sensitivity).summary()
    if options.json:
        print(json.dumps(summaries))
    else:
        site.print_summaries("model", {name.replace("new", "new, held out"): row for name, row in summaries.items()})

    for advice in _advice(examples, summaries):
        common.say(advice)
    common.say(f"Saved. Use it with --model {options.out}")
    return 0


def _check_destination(path: Path) -> None:
    """Before the work and not after it. Only a model is ever replaced."""
    from monitor.learn import modelfile

    if path.is_dir() or not path.parent.is_dir():
        raise UsageError(f'--out cannot be "{path}". Give a file in a folder that exists, such as site.safetensors.')
    if path.is_file() and path.stat().st_size and not modelfile.is_model(path):
        raise UsageError(f'"{path}" exists and is not a model, so it is left alone. Give --out another name.')


def _contents(examples: list[Example]) -> str:
    clips, long = ([example for example in examples if example.is_clip is kind] for kind in (True, False))
    bore_clips, hours = (sum(len(clip.bores) for clip in clips), sum(example.heard_s for example in long) / 3600)
    parts = [f"{bore_clips} bore clips and {len(clips) - bore_clips} others"] * bool(clips)
    return " and ".join(
        parts + [f"{sum(len(example.bores) for example in long)} bore(s) in {hours:.1f} h"] * bool(long)
    )


def _advice(examples: list[Example], summaries: dict[str, dict[str, float]]) -> list[str]:
    advice, shipped, new = [], summaries["shipped"], summaries.get("new")
    if bore_clips := [example for example in examples if example.is_clip and example.bores]:
        advice.append(
            "Clips hold no approach, which the shipped model listens for. Whole recordings train a better model."
        )
        others_s = sum(example.heard_s for example in examples if not example.bores)
        if min(sum(clip.heard_s for clip in bore_clips), others_s) < 2 * ENOUGH_CLIPS:
            advice.append(
                f"Warning: too little data to trust. Aim for {ENOUGH_CLIPS} clips of each kind, from many days."
            )
    elif shipped["bores"] < ENOUGH_BORES or shipped["hours"] < ENOUGH_HOURS:
        advice.append(
            f"Warning: too little data to trust these figures. Aim for {ENOUGH_BORES} bores and {ENOUGH_HOURS} hours, "
            "with wind and rain."
        )
    if new and new["misses"] + new["false_alarms"] > shipped["misses"] + shipped["false_alarms"]:
        advice.append("Warning: the shipped model made fewer mistakes on these recordings. Check the labels.")
    return advice
