"""What `train` and `evaluate` share: reading a site's recordings, and tables of results."""

from __future__ import annotations

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from monitor.cli import common
from monitor.errors import UsageError

if TYPE_CHECKING:
    from monitor.bore.examples import Example
    from monitor.bore.methods import Method
    from monitor.bore.site import Site
    from monitor.config import Config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="bore/ and other/ folders, or recordings with labels")
    parser.add_argument(
        "--arrivals", type=Path, metavar="CSV", help="the times at which bores arrived, in place of labels"
    )
    common.add_settings(parser, "--task", "--channel", "--sensitivity", "--timezone")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def read_site(options: argparse.Namespace) -> tuple[Config, Site]:
    config = common.read_settings(options)
    if config.task == "emotion":
        raise UsageError(
            f"`monitor {options.command}` is for --task bore. The emotion model has a recipe: see its card."
        )

    from monitor.bore.site import Site

    common.show_messages()
    config = config.model_copy(update={"task": "bore"})
    return config, Site.read(options.data, config, options.arrivals)


def read_examples(site: Site, method: Method) -> list[Example]:
    from monitor.cli.progress import progress

    with progress("Reading", len(site.recordings)) as advance:
        examples = site.examples(method, advance)
    for note in site.take_notes():
        common.say(note)
    return examples


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Aligned, and also valid Markdown."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in (rows[0], ["-" * width for width in widths], *rows[1:]):
        print("|", " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)), "|")


def print_summaries(title: str, summaries: Mapping[str, Mapping[str, Any]]) -> None:
    def cells(row: Mapping[str, Any]) -> list[str]:
        accuracy = "–" if row["window_accuracy"] is None else f"{row['window_accuracy']:.1%}"
        if not row["hours"]:
            return ["–"] * 5 + [accuracy]
        warning = "–" if row["median_warning_s"] is None else f"{row['median_warning_s']:.0f} s"
        alarms = [str(row["false_alarms"]), f"{row['false_alarms_per_day']:.1f}"]
        return [f"{row['misses']} of {row['bores']}", warning, str(row["repeats"]), *alarms, accuracy]

    header = [title, "misses", "warning", "repeats", "false alarms", "per day", "window accuracy"]
    print_table([header, *([name, *cells(row)] for name, row in summaries.items())])
