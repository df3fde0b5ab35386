"""Run files and folders through the pipeline at full speed."""

from __future__ import annotations

import argparse
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from monitor.cli import common, task_options
from monitor.terminal.messages import log_to_stderr, say

if TYPE_CHECKING:
    from collections.abc import Sequence

    from monitor.config.schema import Config
    from monitor.outputs.writers import Writer
    from monitor.pipeline.levels import Scale

FORMATS = ("jsonl", "csv", "audacity", "raven")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="an audio file, or a folder of them")
    common.add_settings(parser, *common.listening_flags())
    common.add_model(parser)
    parser.add_argument("--format", type=str.lower, choices=FORMATS, default="jsonl", help="default: jsonl")
    parser.add_argument("--continuous", action="store_true", help="the files are one recording, in order")
    common.add_workers(parser)
    parser.add_argument("--resume", action="store_true", help="do not compute again what an earlier run finished")
    parser.add_argument("--levels", action="store_true", help="also give each minute's sound levels")
    task_options.add(parser, "analyze")


def main(options: argparse.Namespace) -> int:
    config = common.read_settings(options)
    log_to_stderr()
    common.start_lean()

    from monitor import assemble
    from monitor.audio.file import find_audio
    from monitor.batch import pieces
    from monitor.batch.analysis import Analysis
    from monitor.batch.tally import RecordFilter, Tally
    from monitor.core.parallel import Workers
    from monitor.terminal.progress import progress

    recipe = assemble.Recipe.of(config, options.model)
    task_options.refuse_others(recipe.spec, options)
    workers = Workers(options.jobs, options.cluster, options.resume)
    analysis = Analysis(recipe, config.audio.channel, _level_scale(options, config), workers)
    task = analysis.task

    files = [file for path in options.paths for file in find_audio(path)]
    recordings = 1 if options.continuous else len(files)
    record_filter = recipe.spec.record_filter(options, task, recordings) or RecordFilter()
    writer = _writer(options, [*task.columns, *record_filter.columns], recordings)
    tally = Tally(recipe.spec, record_filter)
    plans = pieces.plan(files, task, config.site.timezone, continuous=options.continuous)

    stop = threading.Event()
    with common.stop_signals(stop.set), progress("Analysing", pieces.total_cost_s(plans), with_stdout=True) as advance:
        for step, cost_s in analysis.steps(plans, stop):
            if step.error:
                say(str(step.error))
            writer.write_records(tally.take(step))
            advance(cost_s, tally.duration)
    record_filter.close()
    if tally.audio_s:
        say(tally.last_line(interrupted=stop.is_set()))
    if stop.is_set():
        raise KeyboardInterrupt
    return 1 if tally.failures else 0


def _level_scale(options: argparse.Namespace, config: Config) -> Scale | None:
    """The scale of `level` records, if they are wanted. A calibration belongs to one path."""
    from monitor.pipeline import calibration, levels

    if not options.levels:
        return None
    if len(options.paths) > 1:
        return levels.Scale()
    return calibration.scale_of(config.store.path, str(options.paths[0]), config.audio.channel)


def _writer(options: argparse.Namespace, task_columns: Sequence[str], recordings: int) -> Writer:
    from monitor.outputs import writers
    from monitor.pipeline import levels

    columns = ["type", "source", "time", *task_columns]
    if options.levels:
        columns += levels.COLUMNS
    if options.continuous:
        columns += ["file", "file_start_s"]
    return writers.for_format(options.format, sys.stdout, columns, several=recordings > 1)
