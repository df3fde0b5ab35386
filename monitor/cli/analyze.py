"""Run files and folders through the pipeline at full speed."""

import argparse
import sys
import threading
import time
from collections import Counter
from pathlib import Path

from monitor.cli import common
from monitor.errors import MonitorError, UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="an audio file, or a folder of them")
    common.add_settings(parser)
    common.add_model(parser)
    parser.add_argument(
        "--format",
        type=str.lower,
        choices=("jsonl", "csv", "audacity", "raven"),
        default="jsonl",
        help="default: jsonl",
    )
    parser.add_argument("--continuous", action="store_true", help="the files are one recording, in order")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="files at a time (default: 1)")


def main(options: argparse.Namespace) -> int:
    config = common.read_settings(options)
    if options.jobs < 1:
        raise UsageError(f"--jobs cannot be {options.jobs}. Give 1 or more.")

    from monitor import assemble, batch
    from monitor.audio.file import find_audio
    from monitor.cli.progress import progress
    from monitor.outputs import writers
    from monitor.outputs.text import duration

    common.show_messages()
    detector, began = assemble.detector(config, options.model), time.monotonic()
    files = [file for path in options.paths for file in find_audio(path)]
    recordings = [files] if options.continuous else [[file] for file in files]
    columns = ["type", "source", "time", *detector.columns, *["file", "file_start_s"] * options.continuous]
    writer = writers.for_format(options.format, sys.stdout, columns, several=len(recordings) > 1)
    counts: Counter[str] = Counter()
    heard_s, failures, stop = 0.0, 0, threading.Event()
    with common.stop_signals(stop.set), progress("Analysing", len(recordings), with_stdout=True) as advance:
        for step in batch.analyze(recordings, detector, config, options.jobs, stop):
            if isinstance(step, MonitorError):
                common.say(str(step))
                failures += 1
                advance(1)
            else:
                writer.write_records(step.records)
                counts.update(record["type"] for record in step.records)
                heard_s += step.seconds
                advance(step.last, duration(heard_s))
    if heard_s:
        found = f"{counts['bore']} bore(s)" if detector.name == "bore" else f"{counts['pad']} window(s) of speech"
        gaps = f" and {counts['gap']} gap(s)" if counts["gap"] else ""
        ending = "; interrupted" if stop.is_set() else f"; {failures} file(s) failed" if failures else ""
        common.say(f"{found}{gaps} in {duration(heard_s)} of audio, in {time.monotonic() - began:.1f} s{ending}.")
    if stop.is_set():
        raise KeyboardInterrupt
    return int(bool(failures))
