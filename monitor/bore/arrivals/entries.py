"""From the chosen columns of a sheet to its entries: each a time, with its row's date, place and zone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from monitor.bore.arrivals import dates, times, words
from monitor.bore.arrivals.choice import listed, matching_names
from monitor.bore.arrivals.columns import (
    Column,
    Role,
    companion,
    is_empty,
    is_weekday,
    month_in,
    number_in,
    period_in,
    tide_in,
)
from monitor.bore.arrivals.dates import Calendar, WrittenDate
from monitor.bore.arrivals.hints import EXAMPLE, SET_ZONE, Hints
from monitor.bore.arrivals.layout import Layout, Line, Note
from monitor.bore.arrivals.times import Span, TimeCell
from monitor.bore.arrivals.words import Tide
from monitor.core.errors import MonitorError
from monitor.core.spelling.dates import WEEKDAYS
from monitor.core.spelling.matching import meaning
from monitor.core.spelling.periods import PERIODS, Period

MAX_TRAVEL_S = 5 * 3600  # of a bore, between two places of one table

_COMPANIONS: tuple[Role, ...] = ("year", "month", "weekday", "period", "tide", "zone", "height", "seen")
_MERGED: tuple[Role, ...] = ("date", "year", "month", "weekday", "place")  # an empty cell means "as above"


@dataclass(slots=True)
class Entry:
    """One time of a table, before its date and zone are settled."""

    layout: Layout
    line: Line
    column: Column
    date: WrittenDate
    span: Span
    period: Period | None
    tide: Tide | None
    height: float | None
    place: str
    is_place_certain: bool  # its column is headed as one of places
    zone_notes: tuple[Note, ...]  # what may state its zone, from its cell outwards. The sheet's notes come after
    has_own_zone: bool  # the first of those is in its row

    @property
    def where(self) -> str:
        return self.layout.where(self.line.row)

    @property
    def text(self) -> str:
        return self.line.row.cell(self.column.index)[:60]


class Series(NamedTuple):
    """What a sheet's chosen columns hold."""

    entries: list[Entry]
    dates: list[WrittenDate]  # of every row, since a day without a bore also shows how dates are written
    used: list[Column]


def series_of(layout: Layout, columns: Sequence[Column], chosen: Sequence[Column], hints: Hints) -> Series:
    series = Series([], [], [])
    place = _place_column(columns, hints)
    ends = [column for column in chosen[1:] if column.has(words.RANGE_END)]
    for index, column in enumerate(chosen):
        if column in ends:
            continue
        end = next((other for other in chosen[index + 1 : index + 2] if other in ends), None)
        beside = {role: found for role in _COMPANIONS if (found := companion(columns, column, role))}
        if date_column := _date_column(layout, columns, column):
            beside["date"] = date_column
        if place:
            beside["place"] = place
        _ColumnReader(layout, column, end, beside, hints, _first_place(columns, chosen)).read(series)
        series.used.extend([column, *filter(None, [end])])
        series.used.extend(other for other in beside.values() if other.role != "unknown")
    return series


def _first_place(columns: Sequence[Column], chosen: Sequence[Column]) -> Column | None:
    """The first place's column, if each place has one. A row is then one bore, and has its date at that place."""
    places = [column for column in columns if column.role == "time" and column.place and column.tide in (None, "bore")]
    if len(chosen) > 1 or chosen[0] not in places[1:] or any(column.period for column in places):
        return None
    return None if places[0].has(words.NOT_A_TIDE) else places[0]


def _place_column(columns: Sequence[Column], hints: Hints) -> Column | None:
    """The column that names each row's place: one that holds a wanted name, one headed so, or any other of words."""
    headed = [column for column in columns if column.role == "place"]
    of_words = [column for column in columns if column.role == "unknown" and column.wholly(_is_word)]
    names = list(filter(None, (hints.column, *hints.names)))
    named = [column for column in [*headed, *of_words] if any(matching_names(name, column.sample) for name in names)]
    return next(iter([*named, *headed, *of_words]), None)


def _is_word(cell: str) -> bool:
    return cell[0].isalpha()


def _date_column(layout: Layout, columns: Sequence[Column], of: Column) -> Column | None:
    """The nearest column of dates before the times, or else after them. Whole dates beat a count of days."""
    found = [column for column in columns if column.role == "date"]
    found = [column for column in found if column.mostly(dates.is_whole)] or found
    found = [column for column in found if column.has(words.DATE)] or found
    before = [column for column in found if column.index < of.index]
    if len(before) > 1 and before[-1].sample != before[-2].sample and not any(map(_has_date, of.sample)):
        one, other = before[-2:]
        if not any(column.role == "time" for column in columns if one.index < column.index < other.index):
            raise MonitorError(
                f"{layout.where(layout.header)}: the dates may be {listed([one.label, other.label])}. Delete one."
            )
    if before:
        return before[-1]
    return found[0] if found else None


def _has_date(text: str) -> bool:
    cell = times.parse(text) or times.parse(text, dash_is_offset=True)
    return bool(cell and cell.date)


class _ColumnReader:
    """Goes down one column of times."""

    def __init__(
        self,
        layout: Layout,
        column: Column,
        end: Column | None,
        beside: dict[Role, Column],
        hints: Hints,
        first_place: Column | None,
    ) -> None:
        self._layout = layout
        self._column = column
        self._end = end
        self._first_place = first_place
        self._beside = beside
        self._dash_is_offset = self._is_dash_offset(hints)
        self._remarks = [index for index, heading in enumerate(layout.headings) if words.REMARK.search(heading)]
        self._above: dict[Role, str] = {}  # the latest cell of each of _MERGED

        header = layout.where(layout.header)
        headings = [column.heading, beside["date"].heading if "date" in beside else ""]
        self._headings = tuple(Note(header, heading) for heading in headings if heading)
        self._calendar = dates.calendar_in(" ".join(headings))

    def read(self, series: Series) -> None:
        for line in self._layout.lines:
            self._remember(line)
            text = line.row.cell(self._column.index)
            if self._has_no_bore(line, text):
                series.dates.extend(self._date_without_bore(line))
                continue
            cell = self._after_midnight(line, self._parse(line, text))
            date = self._date(line, cell.date)
            series.dates.append(date)
            series.entries.extend(self._entries(line, cell, date))

    def _is_dash_offset(self, hints: Hints) -> bool:
        """Whether "04:30-05:00" is a time with its offset, as the column's other cells show."""
        lines = self._layout.lines
        readings = [times.dash_readings(line.row.cell(self._column.index)) for line in lines]
        if {"offset"} in readings:
            return True
        if {"range", "offset"} in readings and {"range"} not in readings and not hints.timezone:
            row = lines[readings.index({"range", "offset"})].row
            text = row.cell(self._column.index)
            raise MonitorError(
                f'{self._layout.where(row)}: "{text}" may be a range, or a time in UTC{text[-6:]}. '
                f"Write an offset after seconds, as in 04:30:00-05:00. For a range: {SET_ZONE}"
            )
        return False

    def _cell(self, line: Line, role: Role) -> str:
        return line.row.cell(self._beside[role].index) if role in self._beside else ""

    def _remember(self, line: Line) -> None:
        date = self._cell(line, "date")
        if not is_empty(date) and date != self._above.get("date"):
            self._above.pop("weekday", None)
        for role in _MERGED:
            text = self._cell(line, role)
            if role == "date" and is_weekday(text):  # the Admiralty prints it under the day's number
                continue
            if not is_empty(text):
                self._above[role] = text

    def _has_no_bore(self, line: Line, text: str) -> bool:
        if is_empty(text) or words.NO.fullmatch(self._cell(line, "seen")):
            return True
        if words.NO_BORE.fullmatch(text):
            return "date" in self._beside
        # A remark is about this time if the row has no other.
        is_denied = any(words.NO_BORE.fullmatch(line.row.cell(index)) for index in self._remarks)
        return is_denied and sum(map(times.is_time, line.row.cells)) == 1

    def _date_without_bore(self, line: Line) -> list[WrittenDate]:
        text = self._cell(line, "date")
        if times.has_clock(text):
            raise self._unreadable(line, text, "is not in the columns of the other rows")
        is_blank_of_grid = bool(self._calendar.months)  # a table of months has a 31st for February too
        return [self._date(line, "")] if dates.has_day(text) and not is_blank_of_grid else []

    def _parse(self, line: Line, text: str) -> TimeCell:
        cell = times.parse(text, is_bare=self._column.is_bare, dash_is_offset=self._dash_is_offset)
        if cell is None:
            raise self._unreadable(line, text, "is not a time, with a date before it or a known zone after it")
        end_text = line.row.cell(self._end.index) if self._end else ""
        if self._end is None or is_empty(end_text):
            return cell
        end = times.parse(end_text, is_bare=self._end.is_bare, dash_is_offset=self._dash_is_offset)
        span = Span(cell.spans[0].start, end.spans[-1].end) if end else None
        if span is None or not span.is_plausible:
            raise self._unreadable(line, end_text, f'does not end a range that begins at "{text}"')
        return cell._replace(spans=(span,))

    def _after_midnight(self, line: Line, cell: TimeCell) -> TimeCell:
        """Move the time to the next day if the bore passes the first place at 23:35, say, and this one at 00:35."""
        if self._first_place is None or cell.date:
            return cell
        first = times.parse(line.row.cell(self._first_place.index), is_bare=self._first_place.is_bare)
        if first is None or len(first.spans) > 1 or len(cell.spans) > 1:
            return cell
        start, end = cell.spans[0]
        travel_s = start.seconds(None, True) + times.DAY_S - first.spans[0].start.seconds(None, True)
        if travel_s > MAX_TRAVEL_S:
            return cell
        return cell._replace(spans=(Span(start._replace(is_next_day=True), end._replace(is_next_day=True)),))

    def _unreadable(self, line: Line, text: str, reason: str) -> MonitorError:
        return MonitorError(f'{self._layout.where(line.row)}: "{text[:60]}" {reason}. {EXAMPLE}')

    def _date(self, line: Line, own: str) -> WrittenDate:
        """The cell's own date, or else its row's, or else that of the row above, or else the title's."""
        if own:
            self._above["date"] = own
        calendar = line.section.calendar.refined(self._calendar).refined(self._calendar_in_columns())
        text = self._above.get("date", "")
        if not text and len(calendar.days) == 1:
            text = calendar.days[0]
        if not text:
            reason = "has no date of the Western calendar in its row, above it or in a title"
            raise self._unreadable(line, line.row.cell(self._column.index), reason)
        weekday = meaning(text, WEEKDAYS) if not text[-1].isdigit() or not text[0].isdigit() else None
        if weekday is None and (self._cell(line, "weekday") or not own) and "weekday" in self._above:
            weekday = meaning(self._above["weekday"], WEEKDAYS)
        run = (self._layout.sheet.name, self._column.index, line.section.first_line, self._certain_place())
        return WrittenDate(self._layout.where(line.row), text, calendar, weekday, run)

    def _certain_place(self) -> str:
        is_headed = "place" in self._beside and self._beside["place"].role == "place"
        return self._above.get("place", "") if is_headed else ""

    def _calendar_in_columns(self) -> Calendar:
        if "year" not in self._above and "month" not in self._above:
            return Calendar()
        calendar = dates.calendar_in(self._above.get("month", ""))
        if month := month_in(self._above.get("month", "")):
            calendar = calendar._replace(months=(month,))
        year = self._above.get("year", "")
        if year.isdecimal() and len(year) <= 4:
            calendar = calendar._replace(years=(dates.full_year(int(year)),))
        return calendar

    def _entries(self, line: Line, cell: TimeCell, date: WrittenDate) -> Iterator[Entry]:
        own_zone = cell.zone or self._cell(line, "zone")
        zone_notes = self._headings
        if own_zone:
            zone_notes = (Note(date.where, own_zone), *zone_notes)
        if line.section.title:
            zone_notes = (*zone_notes, line.section.title)
        period = self._column.period
        if period is None and line.section.is_after_noon:
            period = "evening"
        if not date.text[-1].isdigit():
            period = meaning(date.text, PERIODS) or period
        if "period" in self._beside:
            period = period_in(self._cell(line, "period")) or period
        tide = cell.tide or self._column.tide
        if "tide" in self._beside and self._column.tide is None:
            tide = tide_in(self._cell(line, "tide"))
        height = number_in(self._cell(line, "height"))
        for span in cell.spans:
            yield Entry(
                layout=self._layout,
                line=line,
                column=self._column,
                date=date,
                span=span,
                period=period,
                tide=tide,
                height=height,
                place=self._above.get("place", ""),
                is_place_certain=bool(self._certain_place()),
                zone_notes=zone_notes,
                has_own_zone=bool(own_zone),
            )
