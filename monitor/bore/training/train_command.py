"""`train` for the bore task."""

import argparse
import json

from monitor.bore.classifier import Classifier
from monitor.bore.methods import APPROACH, CLIPS, PAPER
from monitor.bore.settings import BoreSettings
from monitor.bore.training import commands, fitting
from monitor.bore.training.evaluation import evaluate
from monitor.bore.training.examples import Example
from monitor.config.schema import Config
from monitor.learn import modelfile
from monitor.terminal.messages import say
from monitor.terminal.progress import progress

ENOUGH_BORES, ENOUGH_HOURS, ENOUGH_CLIPS = 10, 24, 200


def train(options: argparse.Namespace, config: Config) -> None:
    recordings = commands.read_site(options, config)

    shipped = Classifier.from_model(modelfile.load(modelfile.shipped_path("bore")))
    method = PAPER if options.preset == "paper" else CLIPS if recordings.has_bore_clips() else APPROACH
    say(f"Reading {len(recordings.recordings)} file(s).")
    examples = commands.read_examples(recordings, method)
    groups = len({example.group for example in examples})
    contents = _contents(examples)
    say(f"Training on {contents}, in {groups} group(s).")
    with progress("Training", fitting.FOLDS + 1) as advance:
        classifier, held_out = fitting.train(examples, method, shipped, advance)
    modelfile.save(classifier.to_model(f'Trained on {contents}, by the "{method.features.name}" method.'), options.out)

    summaries = {}
    if held_out:
        summaries["new"] = evaluate(examples, held_out, classifier.rule, BoreSettings.of(config).sensitivity).summary()
    else:
        say("Warning: too little data to hold any out, so the new model is untested. Add recordings.")
    theirs = examples if method is shipped.method else commands.read_examples(recordings, shipped.method)
    margins = [example.margins(shipped.machine) for example in theirs]
    summaries["shipped"] = evaluate(theirs, margins, shipped.rule, BoreSettings.of(config).sensitivity).summary()
    if options.json:
        print(json.dumps(summaries))
    else:
        commands.print_summaries(
            "model", {name.replace("new", "new, held out"): row for name, row in summaries.items()}
        )

    for advice in _advice(examples, summaries):
        say(advice)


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
