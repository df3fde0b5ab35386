"""`train` for the bore task."""

import argparse
import json
from collections.abc import Iterator, Sequence

from monitor.bore.classifier import Classifier
from monitor.bore.methods import APPROACH, CLIPS, PAPER, Method
from monitor.bore.settings import BoreSettings
from monitor.bore.training import fitting
from monitor.bore.training.commands import SiteReader, print_summaries
from monitor.bore.training.evaluation import Summary, outcome_of, score_all
from monitor.bore.training.examples import Example
from monitor.bore.training.site import Site
from monitor.config.schema import Config
from monitor.learn import modelfile
from monitor.pipeline.windows import WINDOW_S
from monitor.terminal.messages import say
from monitor.terminal.progress import progress

ENOUGH_BORES = 10
ENOUGH_HOURS = 24
ENOUGH_CLIPS = 200  # of each class, and each a window long
_ROW_TITLES = {"new": "new, held out", "shipped": "shipped"}


def train(options: argparse.Namespace, config: Config) -> None:
    reader = SiteReader(options, config)
    shipped = Classifier.from_model(modelfile.load(modelfile.shipped_path("bore")))
    method = _method_for(reader.site, options.preset)
    say(f"Reading {len(reader.site.files)} file(s).")
    examples = reader.examples(method)

    contents = _contents(examples)
    groups = {example.group for example in examples}
    say(f"Training on {contents}, in {len(groups)} group(s).")
    with progress("Training", fitting.FOLDS + 1) as advance:
        classifier, held_out = fitting.train(examples, method, shipped, advance)
    about = f'Trained on {contents}, by the "{method.features.name}" method.'
    modelfile.save(classifier.to_model(about), options.out)

    sensitivity = BoreSettings.of(config).sensitivity
    summaries = {}
    if held_out:
        summaries["new"] = outcome_of(score_all(examples, held_out, classifier.rule), sensitivity).summary()
    else:
        say("Warning: too little data to hold any out, so the new model is untested. Add recordings.")
    shipped_examples = examples if method is shipped.method else reader.examples(shipped.method)
    margins = [example.margins(shipped.machine) for example in shipped_examples]
    summaries["shipped"] = outcome_of(score_all(shipped_examples, margins, shipped.rule), sensitivity).summary()
    if options.json:
        print(json.dumps(summaries))
    else:
        print_summaries("model", {_ROW_TITLES[name]: summary for name, summary in summaries.items()})
    for advice in _advice(examples, summaries.get("new"), summaries["shipped"]):
        say(advice)


def _method_for(site: Site, preset: str | None) -> Method:
    if preset == "paper":
        return PAPER
    return CLIPS if site.has_bore_clips() else APPROACH


def _contents(examples: Sequence[Example]) -> str:
    """What the examples hold, in a few words."""
    clips = [example for example in examples if example.is_clip]
    recordings = [example for example in examples if not example.is_clip]
    parts = []
    if clips:
        bore_clips = sum(len(clip.bores) for clip in clips)
        parts.append(f"{bore_clips} bore clips and {len(clips) - bore_clips} others")
    if recordings:
        bores = sum(len(recording.bores) for recording in recordings)
        hours = sum(recording.covered_s for recording in recordings) / 3600
        parts.append(f"{bores} bore(s) in {hours:.1f} h")
    return " and ".join(parts)


def _advice(examples: Sequence[Example], new: Summary | None, shipped: Summary) -> Iterator[str]:
    bore_clips = [example for example in examples if example.is_clip and example.bores]
    if bore_clips:
        yield "Clips hold no approach, which the shipped model listens for. Whole recordings train a better model."
        bores_s = sum(clip.covered_s for clip in bore_clips)
        others_s = sum(example.covered_s for example in examples if not example.bores)
        if min(bores_s, others_s) < ENOUGH_CLIPS * WINDOW_S:
            yield f"Warning: too little data to trust. Aim for {ENOUGH_CLIPS} clips of each kind, from many days."
    elif shipped["bores"] < ENOUGH_BORES or shipped["hours"] < ENOUGH_HOURS:
        yield (
            f"Warning: too little data to trust these figures. Aim for {ENOUGH_BORES} bores and {ENOUGH_HOURS} hours, "
            "with wind and rain."
        )
    if new and new["misses"] + new["false_alarms"] > shipped["misses"] + shipped["false_alarms"]:
        yield "Warning: the shipped model made fewer mistakes on these recordings. Check the labels."
