"""List, filter and export what a station has stored."""

import argparse
import sys
from dataclasses import replace

from monitor import tasks
from monitor.cli import common, stored
from monitor.core.errors import UsageError, suggest
from monitor.terminal.messages import say

# Spreadsheets depend on their order, so a new task's columns come after these.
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

    known = [row.name for row in all_types()]
    for name in options.type:
        if name not in known:
            raise UsageError(f'--type cannot be "{name}". {suggest(name, known)}')
    wants_levels = "level" in options.type
    if wants_levels and (len(options.type) > 1 or options.verdict):
        raise UsageError("Levels are a table of their own. Give --type level alone.")

    query = replace(stored.query(options, config), types=options.type, verdict=options.verdict)
    store = stored.private_store(config)
    clock = Clock(zone=config.site.timezone)
    default_format = "text" if sys.stdout.isatty() else "jsonl"
    with database.opened(store) as connection:
        if wants_levels:
            columns = ["time", "source", "length_s", *LEVEL_COLUMNS]
            found = events.levels(connection, query, clock)
        else:
            columns = [*COLUMNS, *(name for spec in tasks.all_specs() for name in spec.event_columns)]
            found = events.events(connection, store, query, clock)
        writer = writers.for_format(options.format or default_format, sys.stdout, columns, several=True)
        count = writer.write_records(found)
    if not count:
        say("Nothing stored matches.")
    return 0
