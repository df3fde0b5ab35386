"""What `run` and `demo` share: choosing between the dashboard and JSON lines."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from monitor.outputs.log import Log, Notices
from monitor.station.station import Station
from monitor.terminal.messages import messages_to

Show = Callable[[Station, str], None]  # subscribes the display to a station, with a note for its footer


def is_headless(options: argparse.Namespace) -> bool:
    return bool(options.headless or not sys.stdout.isatty() or os.environ.get("TERM") in ("dumb", "unknown"))


@contextmanager
def display(headless: bool, *, levels: bool = False, vital: bool = True) -> Iterator[Show]:
    """The dashboard, or else JSON lines on stdout. See `Log` for the options."""
    if headless:

        def print_records(station: Station, note: str) -> None:
            station.subscribe(Log(sys.stdout, levels=levels, vital=vital))
            station.subscribe(Notices())

        yield print_records
        return

    from rich.console import Console

    from monitor.outputs.dashboard import Dashboard

    dashboard = Dashboard(Console())

    def draw(station: Station, note: str) -> None:
        dashboard.show(station.sources, station.stop, note, station.river)
        station.subscribe(dashboard)

    with dashboard.on_screen(), messages_to(dashboard.tell):
        yield draw
