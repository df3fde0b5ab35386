"""`train` for the bore task."""

import argparse
import json
from collections.abc import Iterator, Mapping, Sequence

from monitor.bore.classifier import shipped_classifier
from monitor.bore.methods import CLIPS, PAPER, Method
from monitor.bore.settings import BoreSettings
from monitor.bore.training import checked_training, fitting, scenes
from monitor.bore.training.check import Comparison, Scores
from monitor.bore.training.destination import Destination, EarlierModel, with_fingerprints
from monitor.bore.training.evaluation import ScoredExample, Summary, outcome_of, score_with
from monitor.bore.training.examples import Example
from monitor.bore.training.printing import print_comparison, print_summaries
from monitor.bore.training.site import Site
from monitor.bore.training.site_reader import SiteReader
from monitor.config.schema import Config
from monitor.core.errors import MonitorError
from monitor.learn import modelfile
from monitor.learn.modelfile import Model
from monitor.pipeline.windows import WINDOW_S
from monitor.terminal.messages import say
from monitor.terminal.progress import progress

ENOUGH_BORES = 10
ENOUGH_HOURS = 24
ENOUGH_CLIPS = 200  # of each class, and each a window long
_ROW_TITLES = {"new": "new, held out", "shipped": "shipped", "earlier": "earlier, on what is new to it"}


def train(options: argparse.Namespace, config: Config) -> None:
    destination = Destination(options.out)
    reader = SiteReader(options, config)
    shipped = shipped_classifier()
    check_scenes = scenes.read(scenes.shipped_path(), shipped.method)
    method = _method_for(reader.site, options.preset, shipped.method)
    say(f"Reading {len(reader.site.files)} file(s).")
    examples = reader.examples(method)

    contents = _contents(examples)
    groups = {example.group for example in examples}
    say(f"Training on {contents}, in {len(groups)} group(s).")
    with progress("Training", fitting.FOLDS + 1) as advance:
        classifier, new, shipped_scenes = checked_training.train(examples, method, shipped, check_scenes, advance)

    sensitivity = BoreSettings.of(config).sensitivity
    old_models = {"shipped": Scores(score_with(shipped, reader.examples(shipped.method)), shipped_scenes)}
    earlier = destination.earlier_model()
    if earlier:
        its_scenes = check_scenes if earlier.classifier.method is shipped.method else []
        old_models["earlier"] = _scores_of(earlier, reader, its_scenes)
    comparisons = {name: Comparison.of(scores, new, sensitivity) for name, scores in old_models.items()}
    on_site = {name: scores.site for name, scores in {"new": new, **old_models}.items()}
    summaries = _summaries(on_site, sensitivity)
    _print_results(summaries, comparisons, as_json=options.json)
    for advice in _advice(examples, new, summaries["shipped"]):
        say(advice)

    if method is PAPER:  # whoever asks for it does not expect the better model
        del comparisons["shipped"]
    model = classifier.to_model(f'Trained on {contents}, by the "{method.features.name}" method.')
    _save(with_fingerprints(model, examples), destination, comparisons)


def _method_for(site: Site, preset: str | None, shipped: Method) -> Method:
    if preset == "paper":
        return PAPER
    return CLIPS if site.has_bore_clips() else shipped


def _scores_of(earlier: EarlierModel, reader: SiteReader, its_scenes: Sequence[Example]) -> Scores:
    unseen = []
    if earlier.fingerprints is not None:
        unseen = list(filter(earlier.has_not_seen, reader.examples(earlier.classifier.method)))
    return Scores(score_with(earlier.classifier, unseen), score_with(earlier.classifier, its_scenes))


def _summaries(on_site: Mapping[str, Sequence[ScoredExample]], sensitivity: float) -> dict[str, Summary]:
    """A summary for each model. The new one has none if nothing could be held out."""
    tested = {name: scored for name, scored in on_site.items() if scored or name != "new"}
    return {name: outcome_of(scored, sensitivity).summary() for name, scored in tested.items()}


def _print_results(summaries: Mapping[str, Summary], comparisons: Mapping[str, Comparison], *, as_json: bool) -> None:
    if as_json:
        results = dict(summaries)
        for name, comparison in comparisons.items():
            results[name] = summaries[name] | {"comparison": comparison.as_json()}
        print(json.dumps(results))
        return
    tested = {name: summary for name, summary in summaries.items() if summary["window_accuracy"] is not None}
    print_summaries("model", {_ROW_TITLES[name]: summary for name, summary in tested.items()})
    for name, comparison in comparisons.items():
        print_comparison(name, comparison)


def _save(model: Model, destination: Destination, comparisons: Mapping[str, Comparison]) -> None:
    """Save the model. If it is worse than one that it was compared with, put it aside and raise `MonitorError`."""
    for name, comparison in comparisons.items():
        if comparison.is_worse():
            modelfile.save(model, destination.rejected_path)
            raise MonitorError(
                f'The new model is worse than the {name} one, so "{destination.path}" was not written. Check the '
                f'labels, or add recordings. To use it all the same, it is in "{destination.rejected_path}".'
            )
    if destination.save(model):
        say(f'The model that it replaces is kept as "{destination.previous_path}".')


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


def _advice(examples: Sequence[Example], new: Scores, shipped: Summary) -> Iterator[str]:
    if not new.site:
        yield "Warning: too little data to hold any out, so the new model is untested on this site. Add recordings."
    if not new.scenes:
        yield "The simulated scenes hold the shipped model's features, so a model of this kind is not checked on them."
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
