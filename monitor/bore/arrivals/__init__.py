"""Tables of arrivals, as a tide table, a gauge or a logbook gives them. See docs/bore.md.

Each step has a module: `layout` finds the header, `columns` says what each column holds, `choice` takes one series of
times, `entries` reads it, `timing` settles dates and zones, and `sifting` keeps one place's bores. The text of a cell
or a title is parsed by `dates`, `times` and `zones`.
"""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from monitor.bore.arrivals import sifting
from monitor.bore.arrivals.choice import choose, listed, matching_names
from monitor.bore.arrivals.columns import Column, columns_of
from monitor.bore.arrivals.dates import agrees_with_weekday
from monitor.bore.arrivals.entries import Series, series_of
from monitor.bore.arrivals.hints import EXAMPLE, Hints
from monitor.bore.arrivals.layout import Layout, layout_of
from monitor.bore.arrivals.timing import Moment, moments_of
from monitor.core.errors import MonitorError
from monitor.core.tables import Sheet, read_sheets

__all__ = ["Arrival", "ArrivalTable", "Hints", "read_table"]

MAX_ROWS = 100_000
MAX_COLUMNS = 500


class Arrival(NamedTuple):
    """When one bore comes, in UTC. Both times are the same unless the table gives a range."""

    earliest: datetime
    latest: datetime

    @property
    def time(self) -> datetime:
        """The middle of the range."""
        return self.earliest + (self.latest - self.earliest) / 2


@dataclass(frozen=True)
class ArrivalTable:
    """A table's arrivals, and how it was read."""

    path: Path
    arrivals: list[Arrival]  # in order, and at least one
    columns: list[str]  # the headings of those that were used
    place: str | None  # the wanted name, if the column, the rows or the sheet have it
    zone: str  # with where it comes from
    is_high_water: bool  # the table has no times of bores
    unused: list[str]  # the headings of columns that look meaningful, and sheets that were passed over
    wrong_weekday: str | None  # tells of the first row whose weekday is not its date's
    hints: Hints

    @property
    def is_named(self) -> bool:
        return self.place is not None

    def summary(self, now: float) -> dict[str, Any]:
        """How it was read, as plain JSON with times in the site's zone. `now` is in POSIX seconds."""
        coming = self.arrivals[bisect_left(self.arrivals, now, key=lambda arrival: arrival.time.timestamp()) :]
        return {
            "path": str(self.path),
            "columns": self.columns,
            "place": self.place,
            "zone": self.zone,
            "high_water": self.is_high_water,
            "unused": self.unused,
            "caveats": self.caveats(),
            "arrivals": len(self.arrivals),
            "first": self._local(self.arrivals[0]),
            "next": self._local(coming[0]) if coming else None,
            "last": self._local(self.arrivals[-1]),
        }

    def describe(self, now: float) -> str:
        """The summary on one line."""
        summary = self.summary(now)
        parts = [f"{len(self.arrivals)} arrival(s)", f"column {listed(self.columns, 'and')}"]
        if self.place:
            parts[0] += f' for "{self.place}"'
        if self.is_high_water:
            parts[1] += ", high water"
        parts.append(f"zone {self.zone}")
        parts += [f"{key} {(summary[key] or 'none').replace('T', ' ')}" for key in ("first", "next", "last")]
        if self.unused:
            parts.append(f"not used: {listed(self.unused, 'and')}")
        return f"{self.path}: {'; '.join(parts)}"

    def caveats(self) -> list[str]:
        """The warnings that its user should see whenever it is read."""
        caveats = []
        if self.is_high_water:
            caveats.append(f'"{self.path}" gives high water, which is taken as the time of the bore.')
        if self.unused:
            used = listed(self.columns, "and")
            caveats.append(f'"{self.path}": the arrivals are from {used}. Not used: {listed(self.unused, "and")}.')
        if self.wrong_weekday:
            caveats.append(self.wrong_weekday)
        return caveats

    def _local(self, arrival: Arrival) -> str:
        return arrival.time.astimezone(self.hints.site_zone).isoformat(timespec="seconds")


def read_table(path: Path, hints: Hints) -> ArrivalTable:
    """Read a CSV file or a workbook. Raises `MonitorError` if the table can be read in two ways, or in none."""
    sheets = read_sheets(path)
    _check_size(path, sheets)
    layouts = _layouts(sheets, hints)
    if not layouts:
        raise MonitorError(f'"{path}" has no row with a date and a time. {EXAMPLE}')

    whole = Series([], [], [])
    columns: list[Column] = []
    name = None
    for layout in layouts:
        own_columns = columns_of(layout)
        choice = choose(own_columns, hints, layout.where(layout.header))
        series = series_of(layout, own_columns, choice.columns, hints)
        if not series.entries:
            labels = listed((column.label for column in choice.columns), "and")
            raise MonitorError(f"{layout.where(layout.header)}: there is no time under {labels}. Fill in the arrivals.")
        whole.entries.extend(series.entries)
        whole.dates.extend(series.dates)
        whole.used.extend(series.used)
        columns += own_columns
        name = name or choice.name

    moments, name = sifting.of_one_place(moments_of(whole.entries, whole.dates, hints), hints, name)
    if hints.column and name != hints.column:
        raise _no_such_column(path, hints.column, columns, whole)
    moments, is_high_water = sifting.of_bores(moments)
    unused = [column.label for column in columns if _is_worth_naming(column, whole.used, name)]
    if name is None:
        read = {layout.sheet.name for layout in layouts}
        unused += [f"sheet {sheet.name}" for sheet in sheets if sheet.name not in read]
    return ArrivalTable(
        path=path,
        arrivals=[Arrival(moment.earliest, moment.latest) for moment in moments],
        columns=list(dict.fromkeys(column.label for column in whole.used if column.role == "time")),
        place=name,
        zone=_describe_zones(path, moments, hints),
        is_high_water=is_high_water,
        unused=list(dict.fromkeys(unused)),
        wrong_weekday=_wrong_weekday(moments),
        hints=hints,
    )


def _check_size(path: Path, sheets: list[Sheet]) -> None:
    rows = [row for sheet in sheets for row in sheet.rows]
    if len(rows) > MAX_ROWS or any(any(row.cells[MAX_COLUMNS:]) for row in rows):
        raise MonitorError(
            f'"{path}" is over the limit of {MAX_ROWS:,} rows or {MAX_COLUMNS} columns. Keep only the arrivals.'
        )


def _layouts(sheets: list[Sheet], hints: Hints) -> list[Layout]:
    """The layouts of the sheets that hold times, or only that of the sheet which the setting names."""
    if hints.column:
        named = matching_names(hints.column, (sheet.name for sheet in sheets))
        sheets = [sheet for sheet in sheets if sheet.name in named] or sheets
    return [layout for sheet in sheets if (layout := layout_of(sheet))]


def _no_such_column(path: Path, name: str, columns: list[Column], series: Series) -> MonitorError:
    known = [column.label for column in columns if column.role == "time"]
    known += [entry.place or entry.layout.sheet.name for entry in series.entries]
    return MonitorError(
        f'"{path}" has no column, place or sheet "{name}". Set bore.tide_column to {listed(filter(None, known))}.'
    )


def _is_worth_naming(column: Column, used: list[Column], name: str | None) -> bool:
    """Whether to tell the user that the column was not used. Other places' columns need no mention."""
    if column in used or not column.sample:
        return False
    if column.role == "time":
        return not (name and column.place and column.tide is None)
    return column.role in ("unknown", "date")


def _wrong_weekday(moments: list[Moment]) -> str | None:
    for moment in moments:
        if not agrees_with_weekday(moment.entry.date, moment.day):
            return f"{moment.entry.where}: {moment.day} is a {moment.day:%A}, but its row names another day. Check it."
    return None


def _describe_zones(path: Path, moments: list[Moment], hints: Hints) -> str:
    zones = {moment.zone.name: moment.zone for moment in reversed(moments)}
    described = []
    for zone in zones.values():
        if zone.stated:
            described.append(f"{zone.name}, stated in {zone.stated.removeprefix(f'{path}, ')}")
        elif hints.timezone:
            described.append(f"{zone.name}, from bore.tide_timezone")
        else:
            described.append(f"{zone.name}, the site's, since the table states none")
    return ", and ".join(described)
