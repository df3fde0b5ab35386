"""What a table's dates mean together: the order of day, month and year, and the parts that only a title gives."""

from collections.abc import Hashable, Sequence
from datetime import date
from itertools import product

from monitor.bore.arrivals.dates import MAX_DATE_CHARACTERS, ORDERS, WrittenDate, agrees_with_weekday, has_day, readings
from monitor.bore.arrivals.hints import EXAMPLE, SET_DATES
from monitor.core.errors import MonitorError
from monitor.core.spelling.dates import DateOrder

NEW_YEAR_DROP = 9  # where the month falls by so much from one row to the next, a year has ended
NEW_MONTH_DROP = 15  # the same, for the day


class _Misfit(Exception):
    """A way of reading the table does not fit one of its dates."""

    def __init__(self, index: int, reason: str) -> None:
        self.index = index
        self.reason = reason


def resolve(
    dates: Sequence[WrittenDate], setting: DateOrder | None, stated: DateOrder | None, customary: DateOrder | None
) -> list[date]:
    """The one reading that fits every date. `customary` is the order of the table's language."""
    fitting: dict[tuple[date, ...], set[DateOrder]] = {}
    misfits = []
    year_starts = range(min(3, max(len(written.calendar.years) for written in dates)) or 1)
    month_starts = range(max((len(one.calendar.months) for one in dates if _lacks_month(one)), default=0) or 1)
    for order, year_start, month_start in product(ORDERS, year_starts, month_starts):
        try:
            fitting.setdefault(_read(dates, order, year_start, month_start), set()).add(order)
        except _Misfit as misfit:
            misfits.append(misfit)
    if not fitting:
        furthest = max(misfits, key=lambda misfit: misfit.index)
        written = dates[furthest.index]
        raise MonitorError(f'{written.where}: "{written.text[:MAX_DATE_CHARACTERS]}" {furthest.reason}')

    left = list(fitting)
    has_dots = any(written.text.count(".") >= 2 for written in dates)
    if len(left) > 1:
        left = [days for days in left if all(map(agrees_with_weekday, dates, days))] or left
        left = [days for days in left if stated in fitting[days]] or left
        left = [days for days in left if _agrees_with_years(dates, days)] or left
        left = [days for days in left if _agrees_with_months(dates, days)] or left
        left = [days for days in left if setting in fitting[days]] or left
        left = [days for days in left if customary in fitting[days]] or left
        left = [days for days in left if not has_dots or fitting[days] != {"mdy"}] or left
        # Of 21/03/27 and 22/03/27, the number that stays the same is the year.
        fewest_years = min(map(_count_years, left))
        left = [days for days in left if _count_years(days) == fewest_years]
    if len(left) > 1:
        raise _ambiguity(dates, left[0], left[1], is_about_order=fitting[left[0]] != fitting[left[1]])
    return list(left[0])


def _lacks_month(written: WrittenDate) -> bool:
    return any(parts.month is None for parts in readings(written.text).values())


def _count_years(days: Sequence[date]) -> int:
    return len({day.year for day in days})


def _agrees_with_years(dates: Sequence[WrittenDate], days: Sequence[date]) -> bool:
    return all(day.year in written.calendar.years for written, day in zip(dates, days, strict=True))


def _agrees_with_months(dates: Sequence[WrittenDate], days: Sequence[date]) -> bool:
    return all(day.month in written.calendar.months for written, day in zip(dates, days, strict=True))


def _ambiguity(
    dates: Sequence[WrittenDate], one: Sequence[date], other: Sequence[date], is_about_order: bool
) -> MonitorError:
    index = next(index for index in range(len(dates)) if one[index] != other[index])
    written = dates[index]
    both = f"{one[index].day} {one[index]:%B %Y} or {other[index].day} {other[index]:%B %Y}"
    remedy = SET_DATES if is_about_order else "Name one month and year in the title, or write whole dates."
    return MonitorError(f'{written.where}: "{written.text}" may be {both}. {remedy}')


class _Counter:
    """Follows a year or a month that only a title gives, and that may change on the way down the table."""

    def __init__(self, start: int, drop: int) -> None:
        self._start = start
        self._drop = drop
        self._listed: tuple[int, ...] = ()
        self._index = 0
        self._last = 0

    def value(self, listed: tuple[int, ...], lesser: int) -> int | None:
        """`lesser` is the row's month if this counts years, and else its day. None if the listed ones have run out."""
        if listed != self._listed:
            self._listed = listed
            self._index = self._start if len(listed) > 1 else 0
        elif self._last - lesser >= (1 if len(listed) > 1 else self._drop):
            self._index += 1
        self._last = lesser
        return listed[self._index] if self._index < len(listed) else None


def _read(dates: Sequence[WrittenDate], order: DateOrder, year_start: int, month_start: int) -> tuple[date, ...]:
    """The dates in one order. The starts say with which of a title's years and months the table begins."""
    counters: dict[Hashable, tuple[_Counter, _Counter]] = {}
    days = []
    for index, written in enumerate(dates):
        if written.run not in counters:
            counters[written.run] = (_Counter(year_start, NEW_YEAR_DROP), _Counter(month_start, NEW_MONTH_DROP))
        try:
            days.append(_date(written, order, *counters[written.run]))
        except ValueError as error:
            raise _Misfit(index, str(error)) from None
    return tuple(days)


def _date(written: WrittenDate, order: DateOrder, years: _Counter, months: _Counter) -> date:
    """One date in this order. Raises `ValueError`, whose text completes a message about that date."""
    parts = readings(written.text).get(order)
    if parts is None and has_day(written.text):
        raise ValueError(f"has its day and month in another order than the dates above it. {EXAMPLE}")
    if parts is None or parts.day is None:
        raise ValueError(f"is not a date. {EXAMPLE}")
    month = parts.month or months.value(written.calendar.months, parts.day)
    if month is None:
        raise ValueError('has no month of its own or from a title. Add a line above it, such as "March 2027".')
    year = parts.year or years.value(written.calendar.years, month)
    if year is None:
        raise ValueError('has no year of its own or from a title. Add a line above it, such as "March 2027".')
    try:
        day = date(year, month, parts.day)
    except ValueError:
        raise ValueError(f"is not a day of the calendar. {EXAMPLE}") from None
    if not 1970 < year < 2200:
        raise ValueError(f"lies in the year {year}. {EXAMPLE}")
    return day
