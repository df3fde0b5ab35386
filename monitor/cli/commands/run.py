"""Listen live: to microphones, cameras, streams, folders, standard input, or files played in real time."""

import argparse
import logging
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from monitor.cli import common, process, web
from monitor.core.errors import MonitorError
from monitor.core.relay import relayed
from monitor.terminal.messages import log_to_stderr, say

if TYPE_CHECKING:
    from monitor.config.schema import Config

_HUNG_UP = "The station's terminal was closed, and it has stopped listening. Start it again, best as a service."

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="a device, camera, file, folder, URL, - or a name in [[sources]] (default: the settings', or a device)",
    )
    common.add_settings(parser, *common.listening_flags(), *common.RAW)
    common.add_model(parser)
    parser.add_argument("--headless", action="store_true", help="print JSON lines, as without a terminal")
    web.add_argument(parser)
    parser.add_argument("--log", type=Path, metavar="FILE", help="also append the records to this file, as JSON lines")
    parser.add_argument("--levels", action="store_true", help="also print each minute's sound levels")


def main(options: argparse.Namespace) -> int:
    config = common.read_settings(options)
    log_to_stderr()
    with relayed() as message_thread:  # from the first message on, since stderr may be a full pipe already
        failures, is_stuck = _listen(options, config)
    status = max((failure.exit_status for failure in failures), default=0)
    if is_stuck or (message_thread and message_thread.is_alive()):
        os._exit(status)  # nobody is reading stdout or stderr, and an orderly exit would wait for them
    for failure in failures:
        say(str(failure))
    return status


def _listen(options: argparse.Namespace, config: "Config") -> tuple[list[MonitorError], bool]:
    """The failures that ended sources, and whether the station left a thread stuck."""
    process.start_lean()

    from monitor.cli import live
    from monitor.outputs.log import log_file
    from monitor.station.building import open_station
    from monitor.station.memory import Housekeeper, share_one_heap
    from monitor.station.specs import source_specs

    share_one_heap()
    specs = source_specs(config, options.sources, options.model)
    headless = live.is_headless(options)
    stop = threading.Event()
    with process.stop_signals(stop.set), ExitStack() as stack:
        console = stack.enter_context(web.console(options.web, config, {spec.name: spec.config for spec in specs}))
        config = config.changed("web.url", console.url if console else None)  # which alerts link to
        station = stack.enter_context(open_station(specs, config, shown=bool(console) or not headless, stored=True))
        stack.enter_context(process.on_hang_up(lambda: station.stop(_HUNG_UP)))
        if options.log:
            station.subscribe(stack.enter_context(log_file(options.log, levels=options.levels)))
        show = stack.enter_context(live.display(headless, levels=options.levels, vital=not config.hooks))
        show(station, "")
        if console:
            console.show(station)
        station.subscribe(Housekeeper())
        if headless:
            station.add_service(_announcement([f"{source.name} for {source.task}" for source in station.sources]))
        failures = station.run(stop)
    return failures, station.is_stuck


@contextmanager
def _announcement(sources: list[str]) -> Iterator[None]:
    """A service, so that it is said only once the others have started."""
    log.info("Listening to %s. Ctrl-C stops.", ", ".join(sources))
    yield
