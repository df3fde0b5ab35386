"""What `run` and `demo` share: choosing between the dashboard and JSON lines."""

import argparse
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rich.console import Console

from monitor import station
from monitor.audio.portaudio import alsa_muted
from monitor.errors import MonitorError
from monitor.outputs.dashboard import Dashboard
from monitor.outputs.writers import JsonLines
from monitor.pipeline import Pipeline

Watch = Callable[[Sequence[Pipeline], str], list[MonitorError]]


def is_headless(options: argparse.Namespace) -> bool:
    return bool(options.headless or not sys.stdout.isatty() or Console().is_dumb_terminal)


@contextmanager
def watching(headless: bool, stop: threading.Event, log: Path | None = None) -> Iterator[Watch]:
    """Yields a function that watches pipelines to their end, under a note, and returns their failures."""
    with ExitStack() as stack:
        outputs: list[station.Output] = []
        if log:
            try:
                outputs.append(JsonLines(stack.enter_context(log.open("a", encoding="utf-8"))))
            except OSError as error:
                raise MonitorError(f'Cannot write "{log}": {error.strerror}. Choose another place.') from None
        dashboard = None if headless else Dashboard(Console(), stop.set)
        outputs.append(dashboard or JsonLines(sys.stdout))
        if dashboard:
            if sys.stderr.isatty():
                stack.enter_context(alsa_muted())
            stack.enter_context(dashboard.on_screen())

        def watch(pipelines: Sequence[Pipeline], note: str) -> list[MonitorError]:
            if dashboard:
                dashboard.show(pipelines, note)
            return station.watch(pipelines, outputs, stop)

        yield watch
