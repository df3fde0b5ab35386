"""What `train` and `evaluate` share for bores: reading a site's recordings, and tables of results."""

import argparse
from collections.abc import Mapping
from typing import Any

from monitor.bore.methods import Method
from monitor.bore.training import reviewed
from monitor.bore.training.examples import Example
from monitor.bore.training.site import Site
from monitor.config.schema import Config
from monitor.core.errors import MonitorError, UsageError
from monitor.core.parallel import Workers
from monitor.terminal.messages import say
from monitor.terminal.progress import progress
from monitor.terminal.tables import percent, print_table


def read_site(options: argparse.Namespace, config: Config) -> Site:
    site = Site.read(options.data, config, options.arrivals) if options.data else Site([], config)
    site.workers = Workers(options.jobs, options.cluster, options.resume)
    if options.reviewed:
        if site.arrivals:
            raise UsageError("--reviewed cannot be mixed with arrival times. Add those with `monitor review --missed`.")
        marked, without = reviewed.recordings(config.store.path)
        if without:
            say(f"{without} marked bore(s) have no clip, and are left out.")
        if not marked:
            raise MonitorError("No marked bore has a clip. Mark some with `monitor review`.")
        site.recordings += marked
    return site


def read_examples(site: Site, method: Method) -> list[Example]:
    with progress("Reading", len(site.recordings)) as advance:
        examples = site.examples(method, advance)
    for note in site.take_notes():
        say(note)
    return examples


def print_summaries(title: str, summaries: Mapping[str, Mapping[str, Any]]) -> None:
    def cells(row: Mapping[str, Any]) -> list[str]:
        accuracy = percent(row["window_accuracy"])
        if not row["hours"]:
            return ["–"] * 5 + [accuracy]
        warning = "–" if row["median_warning_s"] is None else f"{row['median_warning_s']:.0f} s"
        alarms = [str(row["false_alarms"]), f"{row['false_alarms_per_day']:.1f}"]
        return [f"{row['misses']} of {row['bores']}", warning, str(row["repeats"]), *alarms, accuracy]

    header = [title, "misses", "warning", "repeats", "false alarms", "per day", "window accuracy"]
    print_table([header, *([name, *cells(row)] for name, row in summaries.items())])
