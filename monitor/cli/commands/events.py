"""List, filter and export what a station has stored."""

import argparse
import sys
from dataclasses import replace

from monitor.cli import common, stored
from monitor.core.errors import UsageError, suggest
from monitor.terminal.messages import say

COLUMNS = (
    "id", "time", "type", "source", "verdict", "note", "score", "start_s", "alert_s", "passage_s", "end_s", "expected",
    "predicted", "state", "reason", "rule", "level_db", "unit", "emotion", "pleasure", "arousal", "dominance", "clip",
)  # fmt: skip


def add_arguments(parser: argparse.ArgumentParser) -> None:
    stored.add_arguments(parser)
    parser.add_argument(
        "--type", action="append", type=str.lower, default=[], help="only this type, repeatable; or level, for levels"
    )
    parser.add_argument("--verdict", type=str.lower, choices=("right", "wrong", "missed", "unreviewed"))
    parser.add_argument(
        "--format", type=str.lower, choices=("text", "jsonl", "csv"), help="default: text on a terminal, else jsonl"
    )


def main(options: argparse.Namespace) -> int:
    config = common.read_settings(options)

    from monitor.core.clock import Clock
    from monitor.core.records import all_types
    from monitor.outputs import writers
    from monitor.pipeline.levels import COLUMNS as LEVEL_COLUMNS
    from monitor.store import database, events

    for kind in options.type:
        if kind not in [row.name for row in all_types()]:
            raise UsageError(f'--type cannot be "{kind}". {suggest(kind, [row.name for row in all_types()])}')
    if (levels := "level" in options.type) and (len(options.type) > 1 or options.verdict):
        raise UsageError("Levels are a table of their own. Give --type level alone.")
    query = replace(stored.query(options, config), types=options.type, verdict=options.verdict)
    columns = ["time", "source", "length_s", *LEVEL_COLUMNS]
    store, clock = config.store.path, Clock(zone=config.site.timezone)
    with database.opened(store) as connection:
        name = options.format or ("text" if sys.stdout.isatty() else "jsonl")
        writer = writers.for_format(name, sys.stdout, columns if levels else COLUMNS, several=True)
        found = events.levels(connection, query, clock) if levels else events.events(connection, store, query, clock)
        count = writer.write_records(found)
    if not count:
        say("Nothing stored matches.")
    return 0
