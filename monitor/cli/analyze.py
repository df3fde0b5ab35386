"""Run files and folders through the pipeline at full speed."""

import argparse
import sys
import threading
import time
from collections import Counter
from pathlib import Path

from monitor.cli import common
from monitor.errors import MonitorError, UsageError

MOST_PLOTTED = 16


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
    parser.add_argument(
        "--per",
        type=str.lower,
        choices=("window", "utterance", "file"),
        default="window",
        help="emotion: one record per (default: window)",
    )
    parser.add_argument("--plot", type=Path, metavar="PNG", help="emotion: draw the PAD timeline")


def main(options: argparse.Namespace) -> int:
    config = common.read_settings(options)
    if options.jobs < 1:
        raise UsageError(f"--jobs cannot be {options.jobs}. Give 1 or more.")

    from monitor import assemble, batch
    from monitor.audio.file import find_audio
    from monitor.cli.progress import progress
    from monitor.emotion.norms import DIMENSIONS
    from monitor.emotion.summary import Summary
    from monitor.outputs import writers
    from monitor.outputs.text import duration

    common.show_messages()
    detector, began = assemble.detector(config, options.model), time.monotonic()
    if detector.name != "emotion" and (options.plot or options.per != "window"):
        raise UsageError("--per and --plot are for --task emotion. Leave them out.")
    files = [file for path in options.paths for file in find_audio(path)]
    recordings = [files] if options.continuous else [[file] for file in files]
    if options.plot and (options.plot.suffix.lower() != ".png" or len(recordings) > MOST_PLOTTED):
        raise UsageError(f"--plot takes a .png file, and draws at most {MOST_PLOTTED} recordings.")
    summary = None if options.per == "window" else Summary(config.audio.hop_s, per_file=options.per == "file")
    columns = ["type", "source", "time", *detector.columns, *["windows"] * bool(summary)]
    columns += ["file", "file_start_s"] * options.continuous
    writer = writers.for_format(options.format, sys.stdout, columns, several=len(recordings) > 1)
    counts: Counter[str] = Counter()
    tracks: dict[str, list[list[float]]] = {}
    heard_s, failures, stop = 0.0, 0, threading.Event()
    with common.stop_signals(stop.set), progress("Analysing", len(recordings), with_stdout=True) as advance:
        for step in batch.analyze(recordings, detector, config, options.jobs, stop):
            if isinstance(step, MonitorError):
                common.say(str(step))
                failures += 1
                advance(1)
                continue
            writer.write_records(summary.push(step.records) if summary else step.records)
            if summary and step.last:
                writer.write_records(summary.finish(step.source, step.position_s))
            if options.plot:
                pads = (record for record in step.records if record["type"] == "pad")
                tracks.setdefault(step.source, []).extend(
                    [pad[key] for key in ("start_s", "end_s", *DIMENSIONS)] for pad in pads
                )
            counts.update(record["type"] for record in step.records)
            advance(step.last, duration(heard_s + step.position_s))
            heard_s += step.position_s * step.last
    if tracks:
        from monitor.outputs import plots

        plots.pad_timelines(tracks, options.plot)
    if heard_s:
        found = f"{counts['bore']} bore(s)" if detector.name == "bore" else f"{counts['pad']} window(s) of speech"
        gaps = f" and {counts['gap']} gap(s)" if counts["gap"] else ""
        ending = "; interrupted" if stop.is_set() else f"; {failures} file(s) failed" if failures else ""
        common.say(f"{found}{gaps} in {duration(heard_s)} of audio, in {time.monotonic() - began:.1f} s{ending}.")
    if stop.is_set():
        raise KeyboardInterrupt
    return int(bool(failures))
