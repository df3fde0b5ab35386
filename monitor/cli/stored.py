"""The arguments that `events`, `review` and `report` share."""

from __future__ import annotations

import argparse
import re
import time
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from monitor.cli import common
from monitor.core.errors import UsageError

if TYPE_CHECKING:
    from monitor.config.schema import Config
    from monitor.store.events import Query

_UNITS_S = {"m": 60, "h": 3600, "d": 86400, "w": 604800}
_TIME = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ T]+(\d\d?)(:.*))?")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_settings(parser, "--timezone")
    parser.add_argument("--since", metavar="TIME", help="such as 2027-03-21, '2027-03-21 14:05', 12h or 7d")
    parser.add_argument("--until", metavar="TIME", help="the same; a date includes its day")
    parser.add_argument("--source", action="append", default=[], metavar="NAME", help="only this source; repeatable")


def posix(flag: str, text: str, config: Config, *, days: int | None = 0) -> float:
    """A date alone means its midnight and so many `days`. With None, it is refused."""
    from monitor.audio.timestamps import localise

    if ago := re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?([mhdw])[a-z]*", text.strip().lower()):
        return max(time.time() - float(ago[1]) * _UNITS_S[ago[2]], 0)
    try:
        year, month, day, hour, rest = _TIME.findall(text.strip())[0]
        moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}T{hour:0>2}{rest.replace(' ', '')}")
        if 1970 < moment.year < 2200 and _TIME.fullmatch(text.strip()) and (hour or days is not None):
            return localise(moment + timedelta(0 if hour else days or 0), config.site.timezone).timestamp()
    except (IndexError, ValueError):
        pass
    raise UsageError(f'{flag} cannot be "{text}". Write it as "2027-03-21 14:05", or as 12h for twelve hours ago.')


def query(options: argparse.Namespace, config: Config) -> Query:
    from monitor.store.events import Query

    since = posix("--since", options.since, config) if options.since else float("-inf")
    until = posix("--until", options.until, config, days=1) if options.until else float("inf")
    if since >= until:
        raise UsageError("--since is not before --until. Swap them.")
    return Query(since, until, options.source)
