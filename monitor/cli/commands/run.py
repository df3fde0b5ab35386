"""Listen live: to microphones, streams, folders, standard input, or files played in real time."""

import argparse
import threading
from contextlib import ExitStack
from pathlib import Path

from monitor.cli import common
from monitor.terminal.messages import say, show_messages


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="a device, file, folder, URL, - or a name in [[sources]] (default: the settings', or the microphone)",
    )
    common.add_settings(parser, *common.LISTENING, *common.RAW)
    common.add_model(parser)
    parser.add_argument("--headless", action="store_true", help="print JSON lines, as without a terminal")
    parser.add_argument("--log", type=Path, metavar="FILE", help="also append the records to this file, as JSON lines")
    parser.add_argument("--levels", action="store_true", help="also print each minute's sound levels")


def main(options: argparse.Namespace) -> int:
    config = common.read_settings(options)
    common.start_lean()

    from monitor.cli import live
    from monitor.station import building
    from monitor.station.specs import plans

    show_messages()
    chosen, headless, stop = plans(config, options.sources, options.model), live.is_headless(options), threading.Event()
    with common.stop_signals(stop.set), ExitStack() as stack:
        feeds = stack.enter_context(building.feeds(chosen, config, shown=not headless))
        kept = stack.enter_context(building.keeping(chosen, feeds, config))
        logs = live.Logs(options.log, options.levels, vital=not config.hooks)
        watch = stack.enter_context(live.watching(headless, stop, logs))
        if headless:
            names = ", ".join(f"{feed.pipeline.name} for {feed.pipeline.detector.name}" for feed in feeds)
            say(f"Listening to {names}. Ctrl-C stops.")
        failures = watch(feeds, kept, "")
    for failure in failures:
        say(str(failure))
    return max((failure.exit_status for failure in failures), default=0)
