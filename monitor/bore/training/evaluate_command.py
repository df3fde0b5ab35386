"""`evaluate` for the bore task."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from monitor.bore import sound
from monitor.bore.classifier import Classifier, Rule
from monitor.bore.methods import APPROACH
from monitor.bore.settings import BoreSettings
from monitor.bore.training import commands, comparison
from monitor.bore.training.evaluation import SENSITIVITIES, evaluate, events_of, scores_of
from monitor.bore.training.examples import Example
from monitor.bore.training.overview import spectrogram
from monitor.bore.training.site import Site
from monitor.config.schema import Config
from monitor.core.arrays import Doubles
from monitor.learn.modelfile import Model
from monitor.outputs import plots
from monitor.terminal.messages import say
from monitor.terminal.progress import progress
from monitor.terminal.tables import print_table

MAX_TIMELINES = 8


def report(options: argparse.Namespace, config: Config, model: Model) -> None:
    recordings = commands.read_site(options, config)
    if options.paper:
        _compare(recordings, config, as_json=options.json)
        return

    classifier, chosen = (Classifier.from_model(model), BoreSettings.of(config).sensitivity)
    examples = commands.read_examples(recordings, classifier.method)
    margins = [example.margins(classifier.machine) for example in examples]
    curve = {
        step: evaluate(examples, margins, classifier.rule, step).summary() for step in sorted({*SENSITIVITIES, chosen})
    }
    if options.json:
        print(json.dumps({"sensitivity": chosen, **curve[chosen], "trade_off": curve}))
    else:
        shown = curve if curve[chosen]["hours"] else {chosen: curve[chosen]}
        commands.print_summaries(
            "sensitivity", {f"{step:g}{' (set)' * (step == chosen)}": row for step, row in shown.items()}
        )
    if classifier.method is APPROACH and any(example.is_clip and example.bores for example in examples):
        say("This model listens for an approach, which clips do not hold. Evaluate it on whole recordings.")
    if curve[chosen]["hours"]:
        options.out.mkdir(parents=True, exist_ok=True)
        plots.trade_off(curve, chosen, options.out / "trade-off.png")
        _draw_timelines(examples, margins, classifier.rule, config, options.out / "timeline.png")
        say(f"Drew trade-off.png and timeline.png in {options.out}.")


def _draw_timelines(
    examples: Sequence[Example], margins: Sequence[Doubles], rule: Rule, config: Config, path: Path
) -> None:
    """The recordings with most mistakes come first, then those with bores."""

    sensitivity, rows = BoreSettings.of(config).sensitivity, []
    judged = [
        (one, its, evaluate([one], [its], rule, sensitivity))
        for one, its in zip(examples, margins, strict=True)
        if not one.is_clip
    ]
    judged.sort(key=lambda row: (-row[2].misses - row[2].false_alarms - row[2].repeats, -row[2].bores))
    for example, its_margins, outcome in judged[:MAX_TIMELINES]:
        scores = scores_of(its_margins, rule)
        rows.append(
            plots.Timeline(
                f"{example.name}: {outcome.bores} bore(s), {outcome.misses} missed, {outcome.false_alarms} false",
                spectrogram(example, config.audio.channel),
                sound.FRONT.band_centres_hz,
                example.times_s[:, 1],
                scores,
                [(max(bore.audible_s, 0), bore.passage_s) for bore in example.bores],
                [event["alert_s"] for event in events_of(example, scores, rule.threshold(sensitivity), rule.hold_s)],
            )
        )
    plots.timelines(rows, rule.threshold(sensitivity), path)


def _compare(recordings: Site, config: Config, *, as_json: bool) -> None:

    examples = commands.read_examples(recordings, APPROACH)
    with progress("Cutting samples", len(examples)) as advance:
        samples = comparison.collect(examples, config.audio.channel, advance)
    bores = int(samples.is_bore.sum())
    say(
        f"Accuracy in percent on {bores} bore and {len(samples.is_bore) - bores} others: "
        f"{' · '.join(comparison.SPLITS)}."
    )
    with progress("Comparing", len(comparison.FEATURES) * len(comparison.CLASSIFIERS)) as advance:
        table = comparison.compare(samples, advance)
    if as_json:
        print(json.dumps(table))
        return
    rows = [
        [
            name,
            *(
                " · ".join("–" if value is None else f"{100 * value:.1f}" for value in cell.values())
                for cell in row.values()
            ),
        ]
        for name, row in table.items()
    ]
    print_table([["features", *comparison.CLASSIFIERS], *rows])
