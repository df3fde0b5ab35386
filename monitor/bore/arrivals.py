"""A CSV of arrival times, as a tide table, a gauge or a logbook gives them."""

import re
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from dateutil import parser

from monitor.audio.timestamps import localise
from monitor.core.errors import MonitorError
from monitor.core.files import Row, read_rows

_TIME = re.compile(r"(?<!\d)\d{1,2}:\d\d|\dT\d{4}")
_DATE = re.compile(
    r"\d{1,4}[-/.]\d{1,2}[-/.]\d|(?<!\d)(19|20)\d{6}(?!\d)|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b.*\d",
    re.IGNORECASE,
)
_YEAR_FIRST = re.compile(r"\D*\d{4}")
_HEADING = re.compile(r"\b(date|day|time|when)|arriv|bore|predict|日期|时间", re.IGNORECASE)
_CAPTION = re.compile(r"exported|created|generated|printed|updated|issued", re.IGNORECASE)
_IN_UTC = re.compile(r"(?<![a-z])(utc|gmt)(?![a-z]|\s*[+-])", re.IGNORECASE)
_PREFERRED = re.compile(r"arriv|bore|predict|到达|来潮", re.IGNORECASE)
_CHINESE = str.maketrans({"年": "-", "月": "-", "日": " ", "：": ":"})  # noqa: RUF001
_EXAMPLE = "Write times as 2027-03-21 14:05."


def read_arrivals(path: Path, zone: tzinfo | None) -> list[datetime]:
    """The times, in order. Those without an offset are in `zone`, or in UTC if their heading says so."""
    header, body = _split(path, [row for row in read_rows(path) if not row.cells[0].startswith("#")])
    time_column = _column(path, header, [row.cells for row in body], _TIME, "times")
    dated = any(_DATE.search(_cell(row, time_column)) for row in body)
    date_column = time_column if dated else _column(path, header, [row.cells for row in body], _DATE, "dates")
    texts = [" ".join(_cell(row, column) for column in dict.fromkeys([date_column, time_column])) for row in body]
    if time_column < len(header) and _IN_UTC.search(header[time_column]):
        zone = UTC
    times = _parse_all(path, body, texts)
    for row, text, time in zip(body, texts, times, strict=True):
        if not time.tzinfo and localise(time, zone).timestamp() != localise(time.replace(fold=1), zone).timestamp():
            raise MonitorError(
                f'{path}, line {row.line}: the clocks change at "{text}". Add its offset, such as +01:00.'
            )
    return sorted({localise(time, zone).astimezone(UTC) for time in times})


def _split(path: Path, rows: list[Row]) -> tuple[list[str], list[Row]]:
    """The header and the rows of data. Titles may stand above the header, even one like "Exported, <time>"."""

    def has(row: Row, pattern: re.Pattern[str]) -> bool:
        return any(pattern.search(cell.translate(_CHINESE)) for cell in row.cells)

    timed = [index for index, row in enumerate(rows) if has(row, _TIME) and has(row, _DATE)]
    if not timed:
        raise MonitorError(f'"{path}" has no row with a date and a time. {_EXAMPLE}')
    first = next((index for index in timed if not _CAPTION.match(rows[index].cells[0])), timed[0])
    headings = [index for index in range(first) if has(rows[index], _HEADING) and not has(rows[index], _DATE)]
    header = max(reversed(headings), key=lambda index: sum(map(bool, rows[index].cells)), default=None)
    return ([], rows[first:]) if header is None else (rows[header].cells, rows[header + 1 :])


def _cell(row: Row, column: int) -> str:
    return row.cells[column].translate(_CHINESE) if column < len(row.cells) else ""


def _column(path: Path, header: list[str], body: list[list[str]], pattern: re.Pattern[str], what: str) -> int:
    """The one column that holds such values. A stray time in a column of notes does not count."""
    counts = [
        sum(bool(pattern.search(cells[column].translate(_CHINESE))) for cells in body if column < len(cells))
        for column in range(max(map(len, body)))
    ]
    found = [column for column, count in enumerate(counts) if 2 * count >= max(counts)]
    if len(found) > 1:
        found = [column for column in found if column < len(header) and _PREFERRED.search(header[column])]
    if len(found) != 1:
        raise MonitorError(
            f'"{path}" has several columns of {what}. Head one of them "arrival", with a row for each bore.'
        )
    return found[0]


def _parse_all(path: Path, rows: list[Row], texts: list[str]) -> list[datetime]:
    """Dates such as 03/04/2027 are read as other rows of the file show them to be meant."""
    readings = [
        [_parse(path, row, text, day_first) for day_first in (True, False)]
        for row, text in zip(rows, texts, strict=True)
    ]
    orders = set()
    for text in texts:
        if numbers := re.match(r"\D*(\d\d?)([-/.])(\d\d?)[-/.]", text):
            first, separator, second = numbers.groups()
            orders |= {0} if int(first) > 12 or separator == "." else {1} if int(second) > 12 else set()
    for row, text, (day_first, month_first) in zip(rows, texts, readings, strict=True):
        if len(orders) != 1 and day_first != month_first:
            raise MonitorError(f'{path}, line {row.line}: "{text}" may have the day or the month first. {_EXAMPLE}')
    return [pair[min(orders, default=0)] for pair in readings]


def _parse(path: Path, row: Row, text: str, day_first: bool) -> datetime:
    def offset(name: str | None, seconds: int | None) -> int | None:
        if name and seconds is None:
            raise ValueError("a zone's abbreviation may mean several zones")
        return seconds

    plain = re.sub(r"(?i)(UTC|GMT)\s*(?=[+-]\d)", "", text)  # dateutil reads UTC+8 as POSIX does: eight hours west
    try:
        # Whatever the text leaves out comes from the default, so two defaults show it.
        one, other = (
            parser.parse(plain, default=default, dayfirst=day_first and not _YEAR_FIRST.match(text), tzinfos=offset)
            for default in (datetime(2000, 1, 1, 0), datetime(2004, 3, 3, 3))
        )
        if one == other and _TIME.search(text) and 1970 < one.year < 2200:
            return one
    except (ValueError, OverflowError):
        pass
    raise MonitorError(
        f'{path}, line {row.line}: "{text[:60]}" is not a whole date and time, or names its zone in letters. {_EXAMPLE}'
    )
