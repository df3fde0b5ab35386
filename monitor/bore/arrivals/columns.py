"""What each column of a table holds, judged by its heading and its cells."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Literal

from monitor.bore.arrivals import dates, times, words
from monitor.bore.arrivals.layout import Layout
from monitor.bore.arrivals.words import TIDES, Tide
from monitor.bore.arrivals.zones import without_zones
from monitor.core.spelling import matching
from monitor.core.spelling.matching import meaning, spaced, without
from monitor.core.spelling.periods import PERIODS, Period

SAMPLE_CELLS = 40
MAX_ZONE_CHARACTERS = 40
MAX_BORE_HEIGHT_M = 5  # a larger number such as 8.40 under "Bore" is a time

# "aside" is known to have no bearing on arrivals. "unknown" may have one.
Role = Literal[
    "time", "date", "year", "month", "weekday", "period", "tide", "zone", "place", "height", "seen", "aside", "unknown"
]

_BRACKETS = re.compile(r"\(.*?\)")
_NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)?(?= ?(?:m|cm|ft|米)?$)")
_TIDE_LETTERS: dict[Tide, re.Pattern[str]] = {
    "high": re.compile("^(?:HH?|HI|高)$"),
    "low": re.compile("^(?:LL?|LO|低)$"),
}
_PERIOD_LETTERS: dict[Period, re.Pattern[str]] = {"am": re.compile("^[aA]$"), "pm": re.compile("^[pP]$")}
_OF_TIDES = matching.words(r"tidal|higher|lower|marees?")
_TYPE = matching.words(r"type|ty|kind|tides?|event|state|extreme|hi.?lo|h.?l|high|hw|marees?|mer", "潮|类型|高低")
_BARE_LEVEL = re.compile(r"high|low|[hl高低]", re.IGNORECASE)
_ZONE = matching.words(r"time.?zone|tz|(?:utc|gmt).offset|fuseau", "时区")
_COUNT = matching.words(r"no|id|number|day|week|weekday|jour", "序号|星期|#")


def tide_in(cell: str) -> Tide | None:
    """The kind of tide that the cell names, if it says nothing else."""
    if spaced(without(cell, *TIDES.values(), words.FILLER, _OF_TIDES)):
        return meaning(cell.upper(), _TIDE_LETTERS)
    return meaning(cell, TIDES) or meaning(cell.upper(), _TIDE_LETTERS)


def period_in(cell: str) -> Period | None:
    return meaning(cell, PERIODS) or meaning(cell, _PERIOD_LETTERS)


def number_in(cell: str) -> float | None:
    number = _NUMBER.match(cell)
    return float(number[0].replace(",", ".")) if number else None


def month_in(cell: str) -> int | None:
    if cell.isdecimal():
        return int(cell) if len(cell) <= 2 and 1 <= int(cell) <= 12 else None
    return next((parts.month for parts in dates.readings(cell).values() if not parts.day), None)


def is_weekday(cell: str) -> bool:
    return bool(words.ONLY_WEEKDAY.fullmatch(cell.strip(".")))


def is_empty(cell: str) -> bool:
    """Whether it says that there is nothing, as "--:--" does."""
    return not cell or bool(words.NOTHING.fullmatch(cell))


@dataclass(eq=False)
class Column:
    """One column of a layout."""

    index: int
    label: str  # for messages
    heading: str
    sample: list[str]  # of its first cells that are not empty
    role: Role = "unknown"
    is_bare: bool = False  # its times are written as 0805 or 8.05

    def has(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(self.heading))

    def mostly(self, test: Callable[[str], object]) -> bool:
        return bool(self.sample) and 2 * sum(1 for cell in self.sample if test(cell)) >= len(self.sample)

    def wholly(self, test: Callable[[str], object]) -> bool:
        return bool(self.sample) and all(map(test, self.sample))

    @cached_property
    def tide(self) -> Tide | None:
        """The tide that its times are of. "Bore (before high water)" is of bores, and "High water arrival" is not."""
        for text in (_BRACKETS.sub(" ", self.heading), self.heading):
            found = [tide for tide, pattern in TIDES.items() if pattern.search(text)]
            if found:
                return None if {"high", "low"} <= set(found) else found[-1]
        return None

    @cached_property
    def period(self) -> Period | None:
        return meaning(self.heading, PERIODS)

    @cached_property
    def series(self) -> str:
        """What the morning and the evening columns of one series have in common."""
        if not self.heading:
            return self.label
        return self._heading_without(words.RANGE_START, words.RANGE_END, words.ORDINAL, words.TIME, words.FILLER)

    @cached_property
    def place(self) -> str:
        """The place that its heading names: all the words that are not usual in a tide table."""
        usual = (*TIDES.values(), words.PREDICTED, words.OBSERVED, words.DATE, words.TIME, words.FILLER)
        return self._heading_without(*usual, words.RANGE_START, words.RANGE_END, words.ORDINAL)

    def _heading_without(self, *patterns: re.Pattern[str]) -> str:
        """The heading's words, less its zone, month and period of the day, and less those that match."""
        text = dates.without_months(without_zones(self.heading))
        return spaced(without(text, *PERIODS.values(), *patterns))


def columns_of(layout: Layout) -> list[Column]:
    """The columns that have a cell or a heading, each with its role."""
    columns = []
    for index, heading in enumerate(layout.headings):
        cells = (line.row.cell(index) for line in layout.lines)
        sample = list(islice((cell for cell in cells if not is_empty(cell) or words.NO.fullmatch(cell)), SAMPLE_CELLS))
        if sample or heading:
            columns.append(Column(index, layout.labels[index], heading, sample))
    for column in columns:
        column.role = _role(column, is_first=column is columns[0])
    has_times = any(column.role == "time" for column in columns)
    for column in columns:
        if column.role in ("unknown", "height") and _holds_bare_times(column, has_times):
            column.role = "time"
        column.is_bare = column.role == "time" and any(map(times.is_bare, column.sample))
    return columns


def _role(column: Column, is_first: bool) -> Role:
    if column.has(words.REMARK) or column.has(words.CAPTION):
        return "zone" if column.wholly(_is_zone) else "aside"
    if column.has(_ZONE) and column.sample and not column.mostly(times.is_time):
        return "zone"
    if _holds_times(column):
        return "time"
    if column.has(words.LUNAR) and not column.mostly(dates.is_whole):
        return "aside"
    return _calendar_role(column, is_first) or _other_role(column)


def _holds_times(column: Column) -> bool:
    """Whether it is a column of times. An empty one of bores counts, so that high water is never taken in its place."""
    if column.has(words.GRADE):
        return False
    is_named = column.has(words.TIME) or (column.tide == "bore" and not column.has(words.HEIGHT))
    if is_named and all(map(is_empty, column.sample)) and not column.has(words.OBSERVED):
        return True
    if is_named or column.period or column.tide:
        return any(times.is_time(cell) or times.has_clock(cell) for cell in column.sample)
    is_of_dates = column.has(words.DATE) and column.mostly(dates.is_whole)
    return not is_of_dates and column.mostly(lambda cell: times.is_time(cell) or words.NO_BORE.search(cell))


def _calendar_role(column: Column, is_first: bool) -> Role | None:
    if column.has(words.LUNAR):
        return "aside"
    if column.mostly(dates.is_whole):
        return "date"
    if column.has(words.YEAR) and column.mostly(str.isdecimal):
        return "year"
    if column.mostly(month_in) and (column.has(words.MONTH) or not column.mostly(str.isdecimal)):
        return "month"
    is_dates_place = column.has(words.DATE) or (is_first and not column.has(_COUNT))
    if is_dates_place and column.mostly(dates.has_day):
        return "date"
    if column.mostly(is_weekday):
        return "weekday"
    return None


def _other_role(column: Column) -> Role:
    is_brief = column.wholly(lambda cell: len(cell) < 20)
    if column.has(words.GRADE) or not column.sample or column.wholly(lambda cell: not cell.strip("*★☆")):
        return "aside"
    if is_brief and column.mostly(period_in):
        return "period"
    if is_brief and _holds_events(column):
        return "tide"
    if column.wholly(lambda cell: words.YES.fullmatch(cell) or words.NO.fullmatch(cell)):
        is_about_bore = (column.tide == "bore" or column.has(words.OBSERVED)) and not column.place
        return "seen" if is_about_bore else "unknown"
    if column.has(words.PLACE) and not column.has(words.TIME):
        return "place"
    if column.wholly(_is_zone):
        return "zone"
    if column.mostly(lambda cell: number_in(cell) is not None):
        if column.has(words.HEIGHT):
            return "height"
        return "aside" if column.has(_COUNT) else "unknown"
    return "unknown"


def _is_zone(cell: str) -> bool:
    return len(cell) < MAX_ZONE_CHARACTERS and any(map(str.isalnum, cell)) and not without_zones(cell).strip("() ")


def _holds_events(column: Column) -> bool:
    """Whether it says what each row's time is of."""
    if column.heading and not column.has(_TYPE) and column.wholly(_BARE_LEVEL.fullmatch):
        return False  # such as the visibility
    is_of_events = column.mostly(lambda cell: tide_in(cell) or words.NOT_A_TIDE.search(cell))
    return is_of_events and any(map(tide_in, column.sample)) and column.tide != "bore"


def _holds_bare_times(column: Column, has_times: bool) -> bool:
    """Whether it holds times such as 8.05 and 2027. Its heading or a value must rule out heights and years."""
    if not column.mostly(times.is_bare) or column.has(words.YEAR):
        return False
    if column.has(words.TIME):
        return True
    if column.has(words.HEIGHT):
        return False
    bare = list(filter(times.is_bare, column.sample))
    if column.period or any(re.match(r"0\d", cell) for cell in bare):
        return True
    is_no_height = any((number_in(cell) or 0) > MAX_BORE_HEIGHT_M for cell in bare)
    return is_no_height and (column.tide == "bore" or (not has_times and all("." not in cell for cell in bare)))


def companion(columns: Sequence[Column], of: Column, role: Role) -> Column | None:
    """The column of this role that belongs to a column of times.

    In a table of repeated blocks that is the one in its own block, whether such columns stand before or after.
    """
    found = [column for column in columns if column.role == role]
    if len(found) < 2:
        return found[0] if found else None
    first_time = next(column for column in columns if column.role == "time")
    before = [column for column in found if column.index < of.index]
    after = [column for column in found if column.index > of.index]
    if found[0].index < first_time.index:
        return before[-1]
    return after[0] if after else None
