"""What the commands share: flags, messages and signals."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from monitor.config.schema import Config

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
    "--rate": ("stdin.rate_hz", {"type": int, "metavar": "HZ", "help": "of raw PCM on standard input"}),
    "--channels": ("stdin.channels", {"type": int, "metavar": "N", "help": "of raw PCM (default: 1)"}),
    "--encoding": ("stdin.encoding", {"metavar": "NAME", "help": "of raw PCM: s16le (default), s24le, f32le, ..."}),
}
LISTENING = ("--task", "--hop", "--channel", "--sensitivity", "--tides", "--profile", "--timezone")
RAW = ("--rate", "--channels", "--encoding")


def add_settings(parser: argparse.ArgumentParser, *flags: str) -> None:
    """Add --config, and the named flags that override it."""
    parser.add_argument("--config", type=Path, metavar="FILE", help="settings (default: ./config.toml, if there)")
    for flag in flags:
        parser.add_argument(flag, **_FLAGS[flag][1])


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", type=Path, metavar="FILE", help="a trained model, or whisper (default: the shipped one)"
    )


def whole(least: int, most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f'"{text}" is not a number from {least} to {most}')
        return int(text)

    return number


def add_workers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=whole(1, 1024), metavar="N", help="processes (default: one for each core)")
    parser.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler, whose workers see the same files")


def start_lean() -> None:
    """For the commands that only listen, before NumPy is imported. It saves 0.3 s and 25 MB.

    A stream needs no pool of BLAS or PyTorch threads. And Numba imports BLAS, cffi and YAML only to see whether
    they are there; no kernel uses them.
    """
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    hidden = [name for name in ("scipy.linalg.cython_blas", "cffi", "yaml") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import_module("numba.np.arraymath")
        import_module("numba.core.typing.cffi_utils")
    finally:
        for name in hidden:
            del sys.modules[name]


def read_settings(options: argparse.Namespace) -> Config:
    from monitor.config import loading

    given = {key: (flag, getattr(options, flag[2:], None)) for flag, (key, _) in _FLAGS.items()}
    return loading.load(options.config, {key: pair for key, pair in given.items() if pair[1] is not None})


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
