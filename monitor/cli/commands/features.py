"""Write the features of files and folders as CSV."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from monitor.cli import common, process
from monitor.core.errors import MonitorError, UsageError, suggest
from monitor.terminal.messages import log_to_stderr, say

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from monitor.batch.features import FeatureTable
    from monitor.core.parallel import Workers
    from monitor.pipeline.extractor import Extractor


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="an audio file, or a folder of them")
    parser.add_argument(
        "--set", type=str.lower, metavar="NAME", help="the feature set (default: the first of --task, or else mfcc)"
    )
    parser.add_argument("--list", action="store_true", help="show the feature sets")
    parser.add_argument(
        "--per", type=str.lower, choices=("window", "file"), default="window", help="one row per (default: window)"
    )
    parser.add_argument("--out", type=Path, metavar="CSV", help="where to write (default: standard output)")
    common.add_settings(parser, "--task", "--hop", "--channel")
    common.add_workers(parser)


def main(options: argparse.Namespace) -> int:
    config = common.read_settings(options)
    if not options.paths and not options.list:
        raise UsageError("Give an audio file or a folder, or --list to see the feature sets.")
    log_to_stderr()
    process.start_lean()
    if options.list:
        _print_sets()
        return 0

    from monitor.audio.finding import find_audio
    from monitor.batch.features import FeatureTable
    from monitor.core.files import atomic_write
    from monitor.core.parallel import Workers

    _check_destination(options.out)
    extractor = _chosen_extractor(options.set, options.task)
    if options.hop and extractor.hop_s:
        raise UsageError(f"This feature set has a window every {extractor.hop_s:g} s. Leave out --hop.")
    table = FeatureTable(extractor, extractor.hop_s or config.audio.hop_s, config.audio.channel, options.per == "file")
    extractor.start(table.hop_s)  # so that a missing part is reported once, and not for each file
    files = [file for path in options.paths for file in find_audio(path)]

    failures: list[MonitorError] = []
    text = _text(table, files, Workers(options.jobs, options.cluster), failures, is_printed=not options.out)
    if options.out:
        atomic_write(options.out, (part.encode() for part in text))
        say(f"Wrote {len(extractor.names)} feature(s) of {len(files) - len(failures)} file(s) to {options.out}.")
    else:
        sys.stdout.writelines(text)
    return 1 if failures else 0


def _text(
    table: FeatureTable, files: Sequence[Path], workers: Workers, failures: list[MonitorError], *, is_printed: bool
) -> Iterator[str]:
    """All of the CSV, in parts. A file that fails is reported and added to `failures`, and the rest go on."""
    from monitor.terminal.progress import progress

    yield table.header()
    costs_s = [table.cost_s(file) for file in files]
    with progress("Extracting", sum(costs_s), with_stdout=is_printed) as advance:
        for parts, cost_s in zip(table.texts(files, workers), costs_s, strict=True):
            for part in parts:
                if isinstance(part, MonitorError):
                    say(str(part))
                    failures.append(part)
                else:
                    yield part
            advance(cost_s)


def _check_destination(path: Path | None) -> None:
    """`--out *.wav`, with the name forgotten, must not replace a recording."""
    from monitor.audio.finding import is_audio_name

    if path and (path.is_dir() or is_audio_name(path.name)):
        raise UsageError(f'--out cannot be "{path}". Give a file such as features.csv.')


def _chosen_extractor(name: str | None, task: str | None) -> Extractor:
    from monitor.batch.features import extractors_by_task

    known: list[str] = []
    for owner, extractors in extractors_by_task():
        if task and owner not in (task, ""):
            continue
        if name in extractors:
            return extractors[name]
        if not name and owner == (task or "") and extractors:
            return next(iter(extractors.values()))
        known += extractors
    if not name:
        raise UsageError(f"The {task} task has no feature set of its own. Use --set mfcc.")
    subject = f"The {task} task has" if task else "There is"
    raise UsageError(f'{subject} no feature set "{name}". {suggest(name, known)}')


def _print_sets() -> None:
    from monitor.batch.features import extractors_by_task
    from monitor.terminal.tables import print_table

    rows = [["set", "task", "features", "window"]]
    for task, extractors in extractors_by_task():
        for name, extractor in extractors.items():
            rows.append([name, task, str(len(extractor.names)), f"{extractor.window_s:g} s"])
    print_table(rows)
