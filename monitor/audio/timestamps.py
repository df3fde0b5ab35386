"""When a recording began, from all that its file states. See docs/sources.md."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path
from typing import NamedTuple

from monitor.audio import wave
from monitor.audio.metadata import Statement, TimeKind, stated_times
from monitor.audio.names.reading import time_in_name
from monitor.config.schema import Config

SLACK_S = 1.5  # by which two statements may differ, beyond their precision
MAX_WARNINGS = 3  # of one kind, from one reader

log = logging.getLogger(__name__)


def localise(time: datetime, zone: tzinfo | None) -> datetime:
    """A time without an offset is in `zone`. None is this computer's zone."""
    if time.tzinfo is None and zone:
        return time.replace(tzinfo=zone)
    if time.tzinfo and zone is None:
        return time
    return time.astimezone(zone)


class Start(NamedTuple):
    """When a file began."""

    readings: list[datetime]  # two for a local time in the hour that autumn repeats, the earlier first
    precision_s: float

    def posix_after(self, earlier: float) -> float:
        """As a POSIX time, given that of the file before it."""
        readings = [reading.timestamp() for reading in self.readings]
        return next((reading for reading in readings if reading > earlier), readings[0])


class TimeReader:
    """Reads the times of one run's files, and warns of the first few that are in doubt. Any thread may use it."""

    def __init__(
        self, zone: tzinfo | None = None, date_order: str | None = None, time_from: TimeKind | None = None
    ) -> None:
        """`zone` is that of times which state none. The others are the settings of those names."""
        self.zone = zone
        self._date_order = date_order
        self._time_from = time_from
        self._warned: defaultdict[str, set[Path]] = defaultdict(set)  # by kind of doubt
        self._zones_of_names: dict[Path, tzinfo | None] = {}  # by folder, as its latest whole file showed

    @classmethod
    def of(cls, config: Config) -> "TimeReader":
        return cls(config.site.timezone, config.site.date_order, config.site.time_from)

    def read(self, path: Path, header: wave.Wave | None = None) -> datetime | None:
        """The clock time of the file's first sample, if it states one."""
        start = self.start(path, header)
        return self.earlier_reading(path, start) if start else None

    def earlier_reading(self, path: Path, start: Start) -> datetime:
        """For a caller that has no other files to tell the two passes of a repeated hour apart."""
        if len(start.readings) > 1:
            self.warn(
                "repeated hour",
                path,
                f"began at {_either(start.readings)}, since the clocks went back in that hour. The first is used. "
                "Put the offset in its name, or give a --timezone without summer time, such as Etc/GMT-1.",
            )
        return start.readings[0]

    def start(self, path: Path, header: wave.Wave | None = None) -> Start | None:
        """`header` is the file's, if the caller has it already."""
        header = header or wave.inspect_if_readable(path)
        stated = self._from_metadata(path, header)
        named = self._from_name(path, stated)
        statements = [*stated, named] if named else stated
        if not statements:
            return None
        chosen, *others = sorted(statements, key=lambda statement: self._rank(statement, named))
        self._compare(path, chosen, others)
        started = self._completed(chosen, others)
        if named and named.time.tzinfo is None:
            started = self._with_folders_zone(path, header, started, named)
        return Start(self._local_readings(path, started), chosen.precision_s)

    def warn(self, kind: str, path: Path, doubt: str) -> None:
        """Once for a file, and not for each of a recorder's thousands."""
        warned = self._warned[kind]
        if path in warned or len(warned) >= MAX_WARNINGS:
            return
        warned.add(path)
        ending = " No more such files are named." if len(warned) == MAX_WARNINGS else ""
        log.warning('Warning: "%s" %s%s', path, doubt, ending)

    def _from_metadata(self, path: Path, header: wave.Wave) -> list[Statement]:
        statements = []
        for found in stated_times(header):
            if isinstance(found, Statement):
                statements.append(found)
            else:
                self.warn("unreadable", path, f'has "{found.text}" as the time in {found.source}, which is not used.')
        return statements

    def _from_name(self, path: Path, stated: Sequence[Statement]) -> Statement | None:
        """Of a name's several readings, the one that the metadata or the site's zone bears out."""
        is_from_recorder = any(statement.time.tzinfo for statement in stated)
        named = time_in_name(path, self._date_order, self.zone, has_milliseconds=is_from_recorder)
        if named is None:
            return None
        candidates = [Statement("its name", time, "name", named.precision_s) for time in named.readings]
        if len(candidates) == 1:
            return candidates[0]
        for candidate in candidates:
            if any(self._agree(candidate, statement) for statement in stated):
                return candidate
        if len({_wall(time) for time in named.readings}) > 1:
            remedy = "The name is not used. Give --date-order (site.date_order) as dmy, mdy or ymd."
            self.warn("date order", path, f"has a name that means {_either(named.readings)}. {remedy}")
            return None
        return self._in_likely_zone(path, candidates)

    def _in_likely_zone(self, path: Path, candidates: Sequence[Statement]) -> Statement | None:
        """They have the same time of day."""
        first = candidates[0]
        sites_offset = localise(_wall(first.time), self.zone).utcoffset()
        for candidate in candidates:
            if candidate.time.utcoffset() == sites_offset:
                return candidate
        readings = [candidate.time.replace(tzinfo=candidate.time.tzinfo or self.zone) for candidate in candidates]
        is_in_sites_zone = first.time.tzinfo is None
        outcome = "The first is used." if is_in_sites_zone else "The name is not used."
        self.warn("zone", path, f"has a name that means {_either(readings)}. {outcome} Give the recorder's --timezone.")
        return first if is_in_sites_zone else None

    def _rank(self, statement: Statement, named: Statement | None) -> tuple[bool, ...]:
        """The least is believed: the user's choice, then a stated zone, then what the name bears out."""
        is_borne_out = named is not None and statement is not named and self._agree(statement, named)
        is_chosen = statement.kind == self._time_from
        return not is_chosen, statement.time.tzinfo is None, not is_borne_out, statement.may_be_unset

    def _agree(self, one: Statement, other: Statement) -> bool:
        """A time without a zone may be in the other's, in the site's or in UTC."""
        slack = timedelta(seconds=max(one.precision_s, other.precision_s) + SLACK_S)
        if (one.time.tzinfo is None) == (other.time.tzinfo is None):
            return abs(one.time - other.time) <= slack
        bare, zoned = sorted([one.time, other.time], key=lambda time: time.tzinfo is not None)
        return any(abs(bare - _wall(zoned.astimezone(zone))) <= slack for zone in (zoned.tzinfo, self.zone, UTC))

    def _compare(self, path: Path, chosen: Statement, others: Sequence[Statement]) -> None:
        rival = next((other for other in others if not self._agree(chosen, other)), None)
        if rival is None or (chosen.kind == self._time_from != rival.kind):
            return
        remedy = f"For the second, give --time-from {rival.kind} (site.time_from)."
        if rival.kind == chosen.kind:
            remedy = "Check the program that last saved it."
        self.warn(
            "disagreement",
            path,
            f"began at {_spelt(chosen.time)} by {chosen.source}, but at {_spelt(rival.time)} by {rival.source}. "
            f"The first is used. {remedy}",
        )

    def _completed(self, chosen: Statement, others: Sequence[Statement]) -> datetime:
        """With the zone, and the fraction of a second, that only another statement has."""
        started = chosen.time
        for other in others:
            agrees = self._agree(chosen, other)
            if started.tzinfo is None and other.time.tzinfo:
                started = other.time if agrees else started.replace(tzinfo=other.time.tzinfo)
            if agrees and not started.microsecond and other.time.second == started.second:
                started = started.replace(microsecond=other.time.microsecond)
        return started

    def _with_folders_zone(self, path: Path, header: wave.Wave, started: datetime, named: Statement) -> datetime:
        """A Song Meter states its zone at the end of a file, which a power cut or an unfinished upload lacks."""
        if started.tzinfo and abs(_wall(started) - named.time) <= timedelta(seconds=SLACK_S):
            self._zones_of_names[path.parent] = started.tzinfo
        if started.tzinfo is None and header.state != "whole":
            return started.replace(tzinfo=self._zones_of_names.get(path.parent))
        return started

    def _local_readings(self, path: Path, started: datetime) -> list[datetime]:
        first = localise(started, self.zone)
        if started.tzinfo:
            return [first]
        second = localise(started.replace(fold=1), self.zone)
        if second.timestamp() > first.timestamp():
            return [first, second]
        if second.timestamp() < first.timestamp():
            self.warn(
                "skipped hour",
                path,
                f"began at {_either([first, second])}, since the clocks skipped that hour. The first is used. "
                "If the recorder keeps no summer time, give a --timezone without it, such as Etc/GMT-1.",
            )
        return [first]


def _wall(time: datetime) -> datetime:
    """What the clock on the wall showed."""
    return time.replace(tzinfo=None)


def _spelt(time: datetime) -> str:
    return time.isoformat(" ", "seconds")


def _either(times: Sequence[datetime]) -> str:
    return " or ".join(map(_spelt, times))
