"""`evaluate` for the bore task."""

import argparse
import json
from collections.abc import Mapping

from monitor import assemble
from monitor.bore.classifier import Classifier
from monitor.bore.methods import APPROACH
from monitor.bore.settings import BoreSettings
from monitor.bore.training import comparison, paper_samples, plots
from monitor.bore.training.commands import SiteReader, print_summaries
from monitor.bore.training.evaluation import SENSITIVITIES, Summary, outcome_of, score_all
from monitor.config.schema import Config
from monitor.terminal.messages import say
from monitor.terminal.progress import progress
from monitor.terminal.tables import print_table


def evaluate(options: argparse.Namespace, config: Config) -> None:
    if options.paper:
        _compare(options, config)
    else:
        _evaluate_model(options, config)


def _evaluate_model(options: argparse.Namespace, config: Config) -> None:
    classifier = Classifier.from_model(assemble.load_model(config, options.model))
    examples = SiteReader(options, config).examples(classifier.method)
    margins = [example.margins(classifier.machine) for example in examples]
    scored = score_all(examples, margins, classifier.rule)

    chosen = BoreSettings.of(config).sensitivity
    curve = {sensitivity: outcome_of(scored, sensitivity).summary() for sensitivity in sorted({*SENSITIVITIES, chosen})}
    has_events = bool(curve[chosen]["hours"])  # clips have none, so the sensitivity changes nothing
    if options.json:
        print(json.dumps({"sensitivity": chosen, **curve[chosen], "trade_off": curve}))
    else:
        _print_curve(curve if has_events else {chosen: curve[chosen]}, chosen)
    if classifier.method is APPROACH and any(example.is_clip and example.bores for example in examples):
        say("This model listens for an approach, which clips do not hold. Evaluate it on whole recordings.")
    if has_events:
        options.out.mkdir(parents=True, exist_ok=True)
        plots.trade_off(curve, chosen, options.out / "trade-off.png")
        plots.timelines(scored, chosen, config.audio.channel, options.out / "timeline.png")
        say(f"Drew trade-off.png and timeline.png in {options.out}.")


def _print_curve(curve: Mapping[float, Summary], chosen: float) -> None:
    rows = {}
    for sensitivity, summary in curve.items():
        mark = " (set)" if sensitivity == chosen else ""
        rows[f"{sensitivity:g}{mark}"] = summary
    print_summaries("sensitivity", rows)


def _compare(options: argparse.Namespace, config: Config) -> None:
    """Rerun the paper's comparisons."""
    examples = SiteReader(options, config).examples(APPROACH)
    with progress("Cutting samples", len(examples)) as advance:
        samples = paper_samples.collect(examples, config.audio.channel, advance)
    bores = int(samples.is_bore.sum())
    others = len(samples.is_bore) - bores
    say(f"Accuracy in percent on {bores} bore and {others} others: {' · '.join(comparison.SPLITS)}.")
    with progress("Comparing", len(comparison.FEATURES) * len(comparison.CLASSIFIERS)) as advance:
        table = comparison.compare(samples, advance)
    if options.json:
        print(json.dumps(table))
        return
    rows = [["features", *comparison.CLASSIFIERS]]
    for features, by_classifier in table.items():
        rows.append([features, *map(_accuracy_cell, by_classifier.values())])
    print_table(rows)


def _accuracy_cell(by_split: comparison.Accuracies) -> str:
    return " · ".join("–" if accuracy is None else f"{100 * accuracy:.1f}" for accuracy in by_split.values())
