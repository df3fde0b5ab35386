"""From entries to moments: each gets its date, its half of the day and its zone."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from typing import NamedTuple

from dateutil import tz

from monitor.bore.arrivals import date_order, dates, words
from monitor.bore.arrivals.dates import WrittenDate
from monitor.bore.arrivals.entries import Entry
from monitor.bore.arrivals.hints import SET_ZONE, Hints
from monitor.bore.arrivals.layout import Layout, Note
from monitor.bore.arrivals.times import DAY_S
from monitor.bore.arrivals.zones import Zone, winter_zone_in, zone_in
from monitor.core.errors import MonitorError, UsageError
from monitor.core.spelling.dates import DateOrder
from monitor.core.spelling.matching import plain
from monitor.core.spelling.zones import SEASONS, utc_offset_in

# From one tide to the next, around the mean of 12 h 25 min.
MIN_TIDE_S = 12 * 3600 + 5 * 60
MAX_TIDE_S = 13 * 3600 + 30 * 60


class Moment(NamedTuple):
    """An entry, in UTC."""

    earliest: datetime
    latest: datetime
    day: date  # of its row
    zone: Zone
    entry: Entry


def moments_of(entries: Sequence[Entry], written: Sequence[WrittenDate], hints: Hints) -> list[Moment]:
    """A moment for each entry. `written` are all the table's dates, from top to bottom."""
    layouts = {id(entry.layout): entry.layout for entry in entries}
    text = " ".join(layout.text for layout in layouts.values())
    resolved = date_order.resolve(written, hints.date_order, dates.order_stated(text), _customary_order(text))
    days = dict(zip(written, resolved, strict=True))
    zones = _Zones(hints)
    moments = []
    for entry, (start_s, end_s) in zip(entries, _seconds(entries), strict=True):
        zone = zones.of(entry)
        day = days[entry.date]
        earliest = _in_utc(entry, day, start_s, zone)
        moments.append(Moment(earliest, earliest + timedelta(seconds=end_s - start_s), day, zone, entry))
    return moments


def _customary_order(text: str) -> DateOrder | None:
    """The order of dates that is usual in the text's language. English has none."""
    if words.CHINESE.search(text):
        return "ymd"
    return "dmy" if words.FRENCH.search(text) else None


def _seconds(entries: Sequence[Entry]) -> list[tuple[int, int]]:
    """Each entry's start and end after the midnight of its date."""
    has_24_hours = any(entry.span.start.shows_24_hours for entry in entries)
    if not has_24_hours:
        _check_periods(entries)
    seconds = []
    first_of_row: dict[tuple[int, str], int] = {}
    for entry in entries:
        start_s, end_s = entry.span.seconds(entry.period, has_24_hours)
        first_s = first_of_row.setdefault((id(entry.line), entry.date.text), start_s)
        # After a morning tide at 11:50, the evening's 00:15 is on the next day.
        if start_s < first_s < start_s + MIN_TIDE_S and MIN_TIDE_S <= start_s + DAY_S - first_s <= MAX_TIDE_S:
            start_s += DAY_S
            end_s += DAY_S
        seconds.append((start_s, end_s))
    return seconds


def _check_periods(entries: Sequence[Entry]) -> None:
    """Refuse a time without AM or PM in a table whose other times have them."""
    periods = [entry.span.start.period or entry.span.end.period or entry.period for entry in entries]
    if not {"am", "pm"} & set(periods):
        return
    for entry, period in zip(entries, periods, strict=True):
        if period is None and not entry.span.start.is_padded:
            raise MonitorError(f'{entry.where}: "{entry.text}" may be AM or PM. Say which, as the other rows do.')


def _in_utc(entry: Entry, day: date, seconds: int, zone: Zone) -> datetime:
    wall = datetime.combine(day, time(), zone.zone) + timedelta(seconds=seconds)
    moment = wall.astimezone(UTC)
    other = wall.replace(fold=1).astimezone(UTC)
    if moment != other or not tz.datetime_exists(wall):
        raise MonitorError(
            f'{entry.where}: the clocks change at "{entry.text}", so it comes twice or never. '
            "Add its offset, such as +01:00."
        )
    if zone.alternative and wall.replace(tzinfo=zone.alternative).utcoffset() != wall.utcoffset():
        raise MonitorError(
            f'{entry.where}: "{entry.text}" may be in {zone.name}, as stated ({zone.stated}), or in '
            f"{wall.replace(tzinfo=zone.alternative):%Z}, which the clocks show on {day}. {SET_ZONE}"
        )
    return moment


class _Zones:
    """Finds each entry's zone. The nearest statement counts, and the setting overrides all but a row's own."""

    def __init__(self, hints: Hints) -> None:
        if hints.site_zone:
            self._site = Zone(hints.site_zone, str(hints.site_zone))
        else:
            self._site = Zone(tz.tzlocal(), "this computer's zone")
        self._setting = self._parse_setting(hints.timezone) if hints.timezone else None
        self._by_note: dict[Note | str, Zone | None] = {}
        self._by_layout: dict[int, Zone] = {}

    def of(self, entry: Entry) -> Zone:
        if entry.has_own_zone and (own := self._own(entry.zone_notes[0])):
            return own
        if self._setting:
            return self._setting
        for note in entry.zone_notes:
            if note not in self._by_note:
                self._by_note[note] = zone_in(note.text, self._site, note.where)
            if zone := self._by_note[note]:
                return zone
        if id(entry.layout) not in self._by_layout:
            self._by_layout[id(entry.layout)] = self._of_sheet(entry.layout)
        return self._by_layout[id(entry.layout)]

    def _parse_setting(self, name: str) -> Zone:
        zone = zone_in(name, self._site, "bore.tide_timezone")
        if zone is None:
            raise UsageError(f'bore.tide_timezone: there is no zone "{name}". Write it as Europe/London or UTC+8.')
        return zone._replace(stated="", alternative=None)

    def _own(self, note: Note) -> Zone | None:
        """The zone that a row states, where "BST" means exactly that. If it is ambiguous, the setting decides."""
        if note.text not in self._by_note:
            try:
                zone = zone_in(_as_statement(note.text), self._site, note.where)
            except MonitorError:
                if self._setting is None:
                    raise
                zone = None
            self._by_note[note.text] = zone._replace(alternative=None) if zone else None
        return self._by_note[note.text]

    def _of_sheet(self, layout: Layout) -> Zone:
        name = Note(f'{layout.sheet.path}, sheet "{layout.sheet.name}"', plain(layout.sheet.name))
        header = layout.where(layout.header)
        in_header = [Note(header, heading) for heading in layout.headings if words.ALL_TIMES.search(heading)]
        stated = [
            zone for note in [*layout.notes, *in_header, name] if (zone := zone_in(note.text, self._site, note.where))
        ]
        for one, other in pairwise(stated):
            if not _agree(one, other):
                raise MonitorError(
                    f"{other.stated}: the times may be in {other.name}, or in {one.name} ({one.stated}). {SET_ZONE}"
                )
        return stated[0] if stated else self._implied(layout)

    def _implied(self, layout: Layout) -> Zone:
        """The zone implied by advice to add an hour in summer, or by a name like "tides_utc.csv", or the site's."""
        for note in layout.notes:
            if zone := winter_zone_in(note.text, self._site, note.where):
                return zone
        if named := utc_offset_in(layout.sheet.path.stem):
            return Zone(named, str(named), "the file's name")
        return self._site


def _as_statement(cell: str) -> str:
    """Reword a cell that can only be a zone, so that an unknown one is an error. It may be a bare offset, such as 8."""
    if cell[0].isdigit():
        return f"UTC+{cell}"
    return f"UTC{cell}" if cell[0] in "+-" else f"Time zone: {cell}"


def _agree(one: Zone, other: Zone) -> bool:
    return all(one.zone.utcoffset(day) == other.zone.utcoffset(day) for day in SEASONS)
