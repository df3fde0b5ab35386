"""Run files and folders through the pipeline at full speed."""

import argparse
import sys
import threading
from pathlib import Path

from monitor.cli import common, process, task_options
from monitor.terminal.messages import log_to_stderr, say

FORMATS = ("jsonl", "csv", "audacity", "raven", "rttm")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="an audio or video file, or a folder")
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
    process.start_lean()

    from monitor import assemble
    from monitor.batch.job import Job
    from monitor.core.parallel import Workers
    from monitor.outputs import writers
    from monitor.terminal.progress import progress

    recipe = assemble.Recipe.of(config, options.model)
    task_options.refuse_others(recipe.spec, options)
    job = Job(options.paths, config, recipe, options, Workers(options.jobs, options.cluster, options.resume))
    writer = writers.for_format(options.format, sys.stdout, job.columns, several=job.recordings > 1, files=job.files)

    stop = threading.Event()
    with process.stop_signals(stop.set), progress("Analysing", job.cost_s, with_stdout=True) as advance:
        for batch in job.batches(stop):
            if batch.error:
                say(str(batch.error))
            writer.write_records(batch.records)
            advance(batch.cost_s, job.tally.duration)
    job.close()
    if job.tally.audio_s:
        say(job.tally.last_line(interrupted=stop.is_set()))
    if stop.is_set():
        raise KeyboardInterrupt
    return 1 if job.tally.failures else 0
