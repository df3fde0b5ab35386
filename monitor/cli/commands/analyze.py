"""Run files and folders through the pipeline at full speed."""

import argparse
import sys
import threading
from pathlib import Path

from monitor.cli import common
from monitor.core.errors import UsageError
from monitor.terminal.messages import show_messages

MAX_PLOTTED = 16


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="an audio file, or a folder of them")
    common.add_settings(parser, *common.listening_flags())
    common.add_model(parser)
    parser.add_argument(
        "--format",
        type=str.lower,
        choices=("jsonl", "csv", "audacity", "raven"),
        default="jsonl",
        help="default: jsonl",
    )
    parser.add_argument("--continuous", action="store_true", help="the files are one recording, in order")
    common.add_workers(parser)
    parser.add_argument("--resume", action="store_true", help="do not compute again what an earlier run finished")
    parser.add_argument("--levels", action="store_true", help="also give each minute's sound levels")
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
    common.start_lean()

    from monitor import assemble
    from monitor.audio.file import find_audio
    from monitor.batch.analysis import Analysis
    from monitor.batch.pieces import Piece, plan
    from monitor.batch.tally import Tally
    from monitor.core.parallel import Workers
    from monitor.outputs import writers
    from monitor.pipeline import levels
    from monitor.terminal.progress import progress

    show_messages()
    recipe, scale = assemble.Recipe.of(config, options.model), None
    if recipe.spec.name != "emotion" and (options.plot or options.per != "window"):
        raise UsageError("--per and --plot are for --task emotion. Leave them out.")
    if options.levels:
        scale = (
            levels.scale_of(config.store.path, str(options.paths[0]), config.audio.channel)
            if len(options.paths) == 1
            else levels.Scale()
        )
    analysis = Analysis(
        recipe,
        config.audio.channel,
        scale,
        Workers(options.jobs, options.cluster, options.resume),
    )
    files, detector = [file for path in options.paths for file in find_audio(path)], analysis.reader.detector
    several = len(files) > 1 and not options.continuous
    if options.plot and (options.plot.suffix.lower() != ".png" or several * len(files) > MAX_PLOTTED):
        raise UsageError(f"--plot takes a .png file, and draws at most {MAX_PLOTTED} recordings.")
    tally = Tally(detector.name, options.per, config.audio.hop_s, plotted=bool(options.plot))
    columns = ["type", "source", "time", *detector.columns, *["windows"] * (options.per != "window")]
    columns += [*levels.COLUMNS * options.levels, *("file", "file_start_s") * options.continuous]
    writer = writers.for_format(options.format, sys.stdout, columns, several=several)
    pieces, stop = plan(files, options.continuous, detector, config), threading.Event()
    total_s = sum(piece.cost_s for piece in pieces if isinstance(piece, Piece))
    with common.stop_signals(stop.set), progress("Analysing", total_s, with_stdout=True) as advance:
        for step, cost_s in analysis.steps(pieces, stop):
            writer.write_records(tally.take(step))
            advance(cost_s, tally.heard)
    if tally.tracks:
        from monitor.outputs import plots

        plots.pad_timelines(tally.tracks, options.plot)
    tally.tell(interrupted=stop.is_set())
    if stop.is_set():
        raise KeyboardInterrupt
    return int(bool(tally.failures))
