"""`evaluate` for the bore task."""

import argparse
import io
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from monitor import assemble
from monitor.bore.classifier import Classifier, shipped_classifier
from monitor.bore.methods import CLIPS, PAPER
from monitor.bore.settings import BoreSettings
from monitor.bore.training import paper_comparison, paper_samples, plots, predictions
from monitor.bore.training.evaluation import SENSITIVITIES, ScoredExample, Summary, outcome_of, score_with
from monitor.bore.training.printing import print_summaries
from monitor.bore.training.site_reader import SiteReader
from monitor.config.schema import Config
from monitor.core.files import atomic_write
from monitor.learn import bootstrap
from monitor.outputs.writers import Csv
from monitor.terminal.messages import say
from monitor.terminal.progress import progress
from monitor.terminal.tables import print_table

# Each figure's title and format.
_INTERVALS = {
    "miss_rate": ("bores missed", ".0%"),
    "median_warning_s": ("median warning, s", ".0f"),
    "false_alarms_per_day": ("false alarms per day", ".1f"),
    "window_accuracy": ("window accuracy", ".1%"),
}


def evaluate(options: argparse.Namespace, config: Config) -> None:
    if options.paper:
        _compare(options, config)
    else:
        _evaluate_model(options, config)


def _evaluate_model(options: argparse.Namespace, config: Config) -> None:
    classifier = Classifier.from_model(assemble.load_model(config, options.model))
    examples = SiteReader(options, config).examples(classifier.method)
    scored = score_with(classifier, examples)

    chosen = BoreSettings.of(config).sensitivity
    curve = {sensitivity: outcome_of(scored, sensitivity).summary() for sensitivity in sorted({*SENSITIVITIES, chosen})}
    has_events = bool(curve[chosen]["hours"])  # clips have none, so the sensitivity changes nothing
    intervals = predictions.intervals(scored, chosen)
    if options.json:
        print(json.dumps({"sensitivity": chosen, **curve[chosen], "intervals": intervals, "trade_off": curve}))
    else:
        _print_curve(curve if has_events else {chosen: curve[chosen]}, chosen)
        _print_intervals(intervals, groups=len({example.group for example in examples}))
    if classifier.method not in (CLIPS, PAPER) and any(example.is_clip and example.bores for example in examples):
        say("This model listens for an approach, which clips do not hold. Evaluate it on whole recordings.")
    _write_predictions(scored, chosen, options.out / "predictions.csv")
    if has_events:
        plots.trade_off(curve, chosen, options.out / "trade-off.png")
        plots.timelines(scored, chosen, config.audio.channel, options.out / "timeline.png")
        say(f"Drew trade-off.png and timeline.png in {options.out}.")


def _print_curve(curve: Mapping[float, Summary], chosen: float) -> None:
    rows = {}
    for sensitivity, summary in curve.items():
        mark = " (set)" if sensitivity == chosen else ""
        rows[f"{sensitivity:g}{mark}"] = summary
    print_summaries("sensitivity", rows)


def _print_intervals(intervals: Mapping[str, Sequence[float]], groups: int) -> None:
    if not intervals:
        say(f"Confidence intervals need {bootstrap.MIN_GROUPS} days or recordings.")
        return
    print(f"\n95% confidence intervals at the set sensitivity, from {groups} days or recordings:")
    for name, (title, form) in _INTERVALS.items():
        if name in intervals:
            low, high = intervals[name]
            print(f"  {title}: {low:{form}} to {high:{form}}")


def _write_predictions(scored_examples: Sequence[ScoredExample], sensitivity: float, path: Path) -> None:
    text = io.StringIO()
    table = Csv(text, predictions.Prediction._fields)
    for scored in scored_examples:
        rows = predictions.predictions_of(scored, sensitivity)
        table.write_records({"type": "prediction", **row._asdict()} for row in rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    atomic_write(path, text.getvalue().encode(errors="replace"))
    say(f"Wrote {path}.")


def _compare(options: argparse.Namespace, config: Config) -> None:
    """Rerun the paper's comparisons."""
    examples = SiteReader(options, config).examples(shipped_classifier().method)
    with progress("Cutting samples", len(examples)) as advance:
        samples = paper_samples.collect(examples, config.audio.channel, advance)
    bores = int(samples.is_bore.sum())
    others = len(samples.is_bore) - bores
    say(f"Accuracy in percent on {bores} bore and {others} others: {' · '.join(paper_comparison.SPLITS)}.")
    with progress("Comparing", len(paper_comparison.FEATURES) * len(paper_comparison.CLASSIFIERS)) as advance:
        table = paper_comparison.compare(samples, advance)
    if options.json:
        print(json.dumps(table))
        return
    rows = [["features", *paper_comparison.CLASSIFIERS]]
    for features, by_classifier in table.items():
        rows.append([features, *map(_accuracy_cell, by_classifier.values())])
    print_table(rows)


def _accuracy_cell(by_split: paper_comparison.Accuracies) -> str:
    return " · ".join("–" if accuracy is None else f"{100 * accuracy:.1f}" for accuracy in by_split.values())
