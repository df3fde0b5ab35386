"""What `run` and `demo` share: choosing between the dashboard and JSON lines."""

import argparse
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TextIO

from monitor.core.errors import MonitorError
from monitor.outputs.output import Output
from monitor.outputs.writers import Log, Notices
from monitor.station.source_worker import SourceWorker
from monitor.station.watch import watch
from monitor.terminal.messages import messages_to

Watch = Callable[[Sequence[SourceWorker], Sequence[Output], str], list[MonitorError]]


class Logs(NamedTuple):
    file: Path | None = None
    levels: bool = False
    vital: bool = True  # see `Log`


def is_headless(options: argparse.Namespace) -> bool:
    return bool(options.headless or not sys.stdout.isatty() or os.environ.get("TERM") in ("dumb", "unknown"))


@contextmanager
def watching(headless: bool, stop: threading.Event, logs: Logs) -> Iterator[Watch]:
    """Yields a function that watches feeds to their end, with more outputs and a note, and returns their failures."""
    with ExitStack() as stack:
        outputs, dashboard = list[Output](), None
        if logs.file:
            try:
                file = logs.file.open("a", encoding="utf-8")
            except OSError as error:
                raise MonitorError(f'Cannot write "{logs.file}": {error.strerror}. Choose another place.') from None
            stack.callback(_close, file)
            outputs.append(Log(file, levels=logs.levels))
        if not headless:
            from rich.console import Console

            from monitor.outputs.dashboard import Dashboard

            dashboard = Dashboard(Console(), stop.set)
            stack.enter_context(dashboard.on_screen())
            stack.enter_context(messages_to(dashboard.warn))
        outputs += [dashboard] if dashboard else [Log(sys.stdout, levels=logs.levels, vital=logs.vital), Notices()]

        def run(feeds: Sequence[SourceWorker], more: Sequence[Output], note: str) -> list[MonitorError]:
            if dashboard:
                dashboard.show([feed.pipeline for feed in feeds], note)
            return watch(feeds, [*more, *outputs], stop)

        yield run


def _close(file: TextIO) -> None:
    with suppress(OSError):  # a full disk, which has been reported
        file.close()
