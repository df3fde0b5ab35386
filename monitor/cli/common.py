"""The flags that commands share, and reading the settings that they override."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from monitor import tasks
from monitor.core.options import whole_number

if TYPE_CHECKING:
    from monitor.config.schema import Config

RAW = ("--rate", "--channels", "--encoding")  # the flags of raw PCM
TIMES = ("--timezone", "--date-order", "--time-from")  # the flags that say how a file's time is read


class Flag(NamedTuple):
    """A flag that overrides a setting."""

    key: str  # of the setting
    keywords: Mapping[str, Any]  # for argparse


def _flag(key: str, metavar: str, help_text: str, kind: type = str) -> Flag:
    return Flag(key, {"type": kind, "metavar": metavar, "help": help_text})


def _task_flags() -> dict[str, Flag]:
    flags = {}
    for spec in tasks.all_specs():
        for name, keywords in spec.flags.items():
            flags[f"--{name.replace('_', '-')}"] = Flag(f"{spec.name}.{name}", keywords)
    return flags


def _flags() -> dict[str, Flag]:
    return {
        "--task": Flag("task", {"type": str.lower, "choices": tasks.names(), "help": "what to listen for"}),
        "--hop": _flag("audio.hop_s", "SECONDS", "time between windows (default: 1)", float),
        "--channel": _flag("audio.channel", "N", "use only this channel, from 1 (default: mix)", int),
        "--timezone": _flag("site.timezone", "ZONE", "of times that carry none (default: this computer's)"),
        "--date-order": _flag("site.date_order", "ORDER", "of dates such as 03-04-2027: dmy, mdy or ymd"),
        "--time-from": _flag("site.time_from", "PART", "where a file's times disagree: metadata, name or timecode"),
        "--rate": _flag("stdin.rate_hz", "HZ", "of raw PCM on standard input", int),
        "--channels": _flag("stdin.channels", "N", "of raw PCM (default: 1)", int),
        "--encoding": _flag("stdin.encoding", "NAME", "of raw PCM: s16le (default), s24le, f32le, ..."),
        **_task_flags(),
    }


def listening_flags() -> list[str]:
    """Those of every command that runs a task."""
    return ["--task", "--hop", "--channel", *_task_flags(), *TIMES]


def add_settings(parser: argparse.ArgumentParser, *flags: str) -> None:
    """Add --config, and the named flags that override it."""
    parser.add_argument("--config", type=Path, metavar="FILE", help="settings (default: ./config.toml, if there)")
    known = _flags()
    for flag in flags:
        parser.add_argument(flag, **known[flag].keywords)


def read_settings(options: argparse.Namespace) -> Config:
    from monitor.config import loading

    overrides = {}
    for name, flag in _flags().items():
        value = getattr(options, name.removeprefix("--").replace("-", "_"), None)
        if value is not None:
            overrides[flag.key] = loading.Override(name, value)
    return loading.load(options.config, overrides)


def add_model(parser: argparse.ArgumentParser) -> None:
    named = "".join(f", or {name}" for spec in tasks.all_specs() for name in spec.models[1:])
    parser.add_argument("--model", type=Path, metavar="FILE", help=f"a trained model{named} (default: the shipped one)")


def add_workers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs", type=whole_number(1, 1024), metavar="N", help="processes (default: one for each core)"
    )
    parser.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler, whose workers see the same files")
