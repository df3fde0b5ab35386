"""What the commands share: flags, messages and signals."""

from __future__ import annotations

import argparse
import logging
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from monitor.outputs.printable import printable

if TYPE_CHECKING:
    from monitor.config import Config

# flag: (setting, argparse's keywords)
_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "--task": ("task", {"type": str.lower, "choices": ("bore", "emotion"), "help": "what to listen for"}),
    "--hop": ("audio.hop_s", {"type": float, "metavar": "SECONDS", "help": "time between windows (default: 1)"}),
    "--channel": (
        "audio.channel",
        {"type": int, "metavar": "N", "help": "use only this channel, from 1 (default: mix)"},
    ),
    "--sensitivity": ("bore.sensitivity", {"type": float, "metavar": "S", "help": "bore: 0 to 1 (default: 0.5)"}),
    "--tides": ("bore.tides", {"type": Path, "metavar": "CSV", "help": "bore: predicted arrival times"}),
    "--profile": ("emotion.profile", {"metavar": "NAME", "help": "emotion: a speaker, from `monitor calibrate`"}),
    "--timezone": ("site.timezone", {"metavar": "ZONE", "help": "of times that carry none (default: this computer's)"}),
}


def add_settings(parser: argparse.ArgumentParser, *flags: str) -> None:
    """Add --config, and the named flags that override it, or all of them."""
    parser.add_argument("--config", type=Path, metavar="FILE", help="settings (default: ./config.toml, if there)")
    for flag in flags or _FLAGS:
        parser.add_argument(flag, **_FLAGS[flag][1])


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, metavar="FILE", help="a trained model (default: the shipped one)")


def read_settings(options: argparse.Namespace) -> Config:
    from monitor import config

    given = {key: (flag, getattr(options, flag[2:], None)) for flag, (key, _) in _FLAGS.items()}
    return config.load(options.config, {key: pair for key, pair in given.items() if pair[1] is not None})


def say(message: str) -> None:
    print(f"monitor: {printable(message)}", file=sys.stderr, flush=True)


class _Sayer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def show_messages() -> None:
    """Put the library's warnings on stderr, and explain the wait if kernels must be compiled."""
    from monitor.dsp.jit import on_first_compile

    logging.getLogger("monitor").handlers = [_Sayer()]
    on_first_compile(lambda: say("Compiling the signal processing. This takes a few seconds, and only once."))


@contextmanager
def stop_signals(stop: Callable[[], None]) -> Iterator[None]:
    """Ctrl-C and SIGTERM call `stop`, so that the last records get out. A second one interrupts at once."""
    numbers = (signal.SIGINT, signal.SIGTERM)

    def first(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.default_int_handler)
        stop()

    previous = [signal.signal(number, first) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, previous, strict=True):
            signal.signal(number, handler)
