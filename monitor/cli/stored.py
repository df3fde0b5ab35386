"""What `events`, `review` and `report` share: their arguments, and finding the store."""

from __future__ import annotations

import argparse
import math
import re
import time
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from monitor.cli import common
from monitor.core.errors import UsageError

if TYPE_CHECKING:
    from pathlib import Path

    from monitor.config.schema import Config
    from monitor.store.events import Query

_UNITS_S = {"m": 60, "h": 3600, "d": 86400, "w": 604800}
_AGO = re.compile(r"(\d{1,5}(?:\.\d+)?) ?([mhdw])[a-z]*")
_TIME = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ T]+(\d\d?)(:.*))?")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_settings(parser, "--timezone")
    parser.add_argument("--since", metavar="TIME", help="such as 2027-03-21, '2027-03-21 14:05', 12h or 7d")
    parser.add_argument("--until", metavar="TIME", help="the same; a date includes its day")
    parser.add_argument("--source", action="append", default=[], metavar="NAME", help="only this source; repeatable")


def private_store(config: Config) -> Path:
    """The store's folder, once our files in it are private."""
    from monitor.store.permissions import tighten_store

    tighten_store(config.store.path)
    return config.store.path


def posix(flag: str, text: str, config: Config, *, days: int | None = 0) -> float:
    """A date alone means its midnight and so many `days`. With None, it is refused."""
    from monitor.audio.timestamps import localise

    if ago := _AGO.fullmatch(text.strip().lower()):
        return max(time.time() - float(ago[1]) * _UNITS_S[ago[2]], 0)
    moment = _moment(text.strip(), days)
    if moment is None:
        raise UsageError(f'{flag} cannot be "{text}". Write it as "2027-03-21 14:05", or as 12h for twelve hours ago.')
    return localise(moment, config.site.timezone).timestamp()


def _moment(text: str, days: int | None) -> datetime | None:
    match = _TIME.fullmatch(text)
    if match is None:
        return None
    year, month, day, hour, rest = match.groups("")
    try:
        moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}T{hour:0>2}{rest.replace(' ', '')}")
    except ValueError:
        return None
    if not 1970 < moment.year < 2200:
        return None
    if hour:
        return moment
    return None if days is None else moment + timedelta(days)


def query(options: argparse.Namespace, config: Config) -> Query:
    from monitor.store.events import Query

    since = posix("--since", options.since, config) if options.since else -math.inf
    until = posix("--until", options.until, config, days=1) if options.until else math.inf
    if since >= until:
        raise UsageError("--since is not before --until. Swap them.")
    return Query(since, until, options.source)
