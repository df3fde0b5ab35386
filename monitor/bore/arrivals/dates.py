"""The dates that a table's cells, titles and headings may state. `date_order` chooses among the readings."""

import re
from collections.abc import Hashable
from datetime import date
from functools import lru_cache
from typing import NamedTuple, get_args

from monitor.bore.arrivals.words import LUNAR
from monitor.core.spelling.dates import MONTH_NAME, WEEKDAYS, DateOrder, Parts, parse_worded
from monitor.core.spelling.matching import meaning, without
from monitor.core.spelling.periods import ANY_PERIOD

ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)
MAX_DATE_CHARACTERS = 60

_YEAR = r"(?:19[7-9]\d|2[01]\d\d)"
_MONTH_NAME = rf"{MONTH_NAME}\.?"
_WORDED = re.compile(rf"{_MONTH_NAME}|\d ?[年月]|[一二三四五六七八九十]月份?$", re.IGNORECASE)
_MORE_THAN_A_DATE = re.compile(
    r"\d ?(?:[:时点]|h(?![a-z])|[ap]\.?m\b)|utc|gmt|(?-i:\b[A-Z]{1,2}[SDE]T\b)"
    rf"|^\d\d? ?[-/&] ?\d\d? {MONTH_NAME}",  # two days, as in 14-15 Aug
    re.IGNORECASE,
)
_NUMBERS = re.compile(r"\d{1,4}(?:(?: ?[-/.] ?| )\d{1,4}){0,2}")
_COMPACT = re.compile(rf"^({_YEAR})(\d\d)(\d\d)$")
_DAY_SUFFIX = re.compile(r"^(\d\d?) ?(?:st|nd|rd|th|er|日)$", re.IGNORECASE)
_ASIDE = re.compile(rf"\(.*?\)|(?:{LUNAR.pattern}).*|^(?:le|on) |\*", re.IGNORECASE)
_PERIOD_AFTER = re.compile(rf"(?<=[-/\d]\d\d|[a-z]{{3}}) (?:{ANY_PERIOD})$", re.IGNORECASE)  # as in "14 Aug pm"
_IN_TITLE = re.compile(
    rf"(?<!\d)(?:{_YEAR}[-/.]\d\d?[-/.]\d\d?|{_YEAR}[01]\d[0-3]\d|\d\d?[-/.]\d\d?[-/.]{_YEAR})(?!\d)"
    rf"|(?:\d{{4}} ?年 ?)?(?<!\d)\d\d? ?月 ?(?:\d\d? ?[日号])?"
    rf"|(?<![\d/.-])(?:{_YEAR}[-/.][01]?\d|[01]?\d/{_YEAR})(?!\d)"
    rf"|(?:(?<!\d)\d\d?(?:st|nd|rd|th|er)? )?{_MONTH_NAME}(?: \d\d?(?:st|nd|rd|th)?(?!\d))?",
    re.IGNORECASE,
)
_YEARS = re.compile(rf"(?<![\d.])({_YEAR})(?:[-/](\d\d))?(?!\d|\.\d{{3}})")
_SPAN_OF_MONTHS = re.compile(r"(?<!\d)(\d\d?) ?[-~至到] ?(?=\d\d?月)")
_STATED_ORDERS: dict[DateOrder, re.Pattern[str]] = {
    "dmy": re.compile(r"(?<![a-z/.-])(?:dd?|jj)[-/.]mm?", re.IGNORECASE),
    "mdy": re.compile(r"(?<![a-z/.-])mm?[-/.](?:dd?|jj)", re.IGNORECASE),
    "ymd": re.compile(r"(?:yy|aa)[-/.]mm?|年/?月/?日", re.IGNORECASE),
}


class Calendar(NamedTuple):
    """What titles, headings and other columns say of the rows' dates. Each is in the order of its mention."""

    years: tuple[int, ...] = ()
    months: tuple[int, ...] = ()
    days: tuple[str, ...] = ()  # whole dates, as written

    def refined(self, closer: "Calendar") -> "Calendar":
        """This calendar with the parts that a closer one states, since what stands closer to a row counts more."""
        days = closer.days if closer.months else closer.days or self.days
        return Calendar(closer.years or self.years, closer.months or self.months, days)


class WrittenDate(NamedTuple):
    """The date of a row."""

    where: str
    text: str
    calendar: Calendar
    weekday: int | None  # from 0 for Monday
    run: Hashable  # the dates of one run follow each other down a column


@lru_cache(maxsize=1 << 17)  # more than a table has rows, since each is read several times
def readings(text: str) -> dict[DateOrder, Parts]:
    """What the text says in each order of day, month and year that fits it. Nothing, if it is no date."""
    if len(text) > MAX_DATE_CHARACTERS:
        return {}
    text = _PERIOD_AFTER.sub("", text)
    if _MORE_THAN_A_DATE.search(text):
        return {}
    text = without(text, _ASIDE, *WEEKDAYS.values()).replace("号", "日").strip(" ,.")
    text = _COMPACT.sub(r"\1-\2-\3", _DAY_SUFFIX.sub(r"\1", text))
    if _NUMBERS.fullmatch(text):
        return _numeric(re.findall(r"\d+", text))
    parts = parse_worded(text) if _WORDED.search(text) else None
    return dict.fromkeys(ORDERS, parts) if parts else {}


def has_day(text: str) -> bool:
    return any(parts.day for parts in readings(text).values())


def is_whole(text: str) -> bool:
    """Whether it can only be a date. A number or two may also be a height."""
    if _WORDED.search(text):
        return any(parts.day and parts.month for parts in readings(text).values())
    return any(all(parts) for parts in readings(text).values())


def _numeric(numbers: list[str]) -> dict[DateOrder, Parts]:
    fields: dict[DateOrder, str]
    match [len(number) > 2 for number in numbers]:
        case [False]:
            fields = dict.fromkeys(ORDERS, "d")
        case [False, False]:
            fields = {"dmy": "dm", "mdy": "md", "ymd": "md"}
        case [True, False, False]:
            fields = dict.fromkeys(ORDERS, "ymd")
        case [False, False, True]:
            fields = {"dmy": "dmy", "mdy": "mdy"}
        case [False, False, False]:
            fields = {"dmy": "dmy", "mdy": "mdy", "ymd": "ymd"}
        case [True, False]:
            fields = dict.fromkeys(ORDERS, "ym")
        case [False, True]:
            fields = dict.fromkeys(ORDERS, "my")
        case _:
            return {}
    found = {}
    for order, letters in fields.items():
        values = dict(zip(letters, map(int, numbers), strict=True))
        if 1 <= values.get("m", 1) <= 12 and 1 <= values.get("d", 1) <= 31:
            found[order] = Parts(full_year(values["y"]) if "y" in values else None, values.get("m"), values.get("d"))
    return found


def full_year(year: int) -> int:
    if year >= 100:
        return year
    return year + (1900 if year >= 70 else 2000)


def calendar_in(title: str) -> Calendar:
    """The years, months and days that a title or a heading names."""
    years = []
    for year, next_year in _YEARS.findall(title):
        years.append(int(year))
        if next_year and int(next_year) == (int(year) + 1) % 100 > 12:  # a season, as in 2026/27
            years.append(int(year) + 1)
    months = []
    days = []
    for text in _dates_in(title):
        found = set(readings(text).values())
        if len(found) == 1:
            (parts,) = found
            if parts.year:
                years.append(parts.year)
            if parts.month:
                months.append(parts.month)
        if has_day(text):
            days.append(text)
    return Calendar(_each_once(years), _with_months_between(_each_once(months)), tuple(dict.fromkeys(days)))


def without_months(heading: str) -> str:
    for text in _dates_in(heading):
        heading = heading.replace(text, " ")
    return heading


def _dates_in(title: str) -> list[str]:
    if readings(title) and _WORDED.search(title):
        return [title]
    title = _SPAN_OF_MONTHS.sub(r"\1月-", re.sub(r"(?:农历|阴历)[^ )]*", " ", title))
    return [text for text in _IN_TITLE.findall(title) if text != "may" and readings(text)]


def _each_once(values: list[int]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(values))


def _with_months_between(months: tuple[int, ...]) -> tuple[int, ...]:
    """Fill in the months between two, as in "March to May"."""
    if len(months) != 2:
        return months
    first, last = months
    return tuple((first + step - 1) % 12 + 1 for step in range((last - first) % 12 + 1))


def order_stated(text: str) -> DateOrder | None:
    """The order of day, month and year that the text states, as the heading "Date (dd/mm/yyyy)" does."""
    return meaning(text, _STATED_ORDERS)


def agrees_with_weekday(written: WrittenDate, day: date) -> bool:
    return written.weekday in (None, day.weekday())
