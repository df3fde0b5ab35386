"""Which rows of a sheet are titles, which are headings, and which hold arrivals."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from monitor.bore.arrivals import dates, times, words
from monitor.bore.arrivals.dates import Calendar
from monitor.bore.arrivals.zones import without_zones
from monitor.core.spelling.matching import plain
from monitor.core.spelling.periods import PERIODS
from monitor.core.tables import Row, Sheet

MAX_HEADER_ROWS = 3
SAMPLE_ROWS = 50
MAX_NOTE_CHARACTERS = 500
_CLAUSE = re.compile(r"[;()。]|,(?! ?\d{4})|\. | - ")
_PERIOD_OF_TABLE = re.compile(r"(?:from|to|start|end|begin|period|valid|du|au)\b\D*$|\D*:$", re.IGNORECASE)
_PROSE = re.compile(r"(?:[a-z]{2,}[^a-z]+){3}[a-z]{2,}|[\u4e00-\u9fff]{8}", re.IGNORECASE)
_NUMERIC_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d")
_FRENCH_WEEKDAY = re.compile(r"(?:lun|mer|jeu|ven|sam|dim)\b", re.IGNORECASE)
_TUESDAY = re.compile(r"^mar\b\.?(?= \d)", re.IGNORECASE)
_MIDNIGHT = re.compile(r"(?<=\d)[T ]00?:00(?::00)?$")
_SPREADSHEET_EPOCH = re.compile(r"^(?:1899-12-3[01]|1900-01-0[01])[T ]")
_PM = re.compile(r"\bP\.?M\b\.?")
_CLOCK_AND_PM = re.compile(r"(?<!\d)(?:[1-9]|1[0-2]):\d\d(?::\d\d)? ?PM")


class Note(NamedTuple):
    """A title, a footnote or a line between rows."""

    where: str
    text: str


class Section(NamedTuple):
    """The rows under one line such as "April 2027" or "Newnham"."""

    first_line: int
    label: str  # the latest such line that names no month
    calendar: Calendar
    title: Note | None  # the line that named its month, and so perhaps its zone

    @property
    def is_after_noon(self) -> bool:
        return bool(words.PERIOD_OF_ALL.search(self.label)) and not PERIODS["morning"].search(self.label)


class Line(NamedTuple):
    """A row of the table proper."""

    row: Row
    section: Section


@dataclass
class Layout:
    """A sheet that holds times. All of its text is `plain`, but for `labels`."""

    sheet: Sheet
    header: Row  # or the first line, if there is none
    headings: list[str]  # one for each column, and empty where it has none
    labels: list[str]  # the same as they are written, for messages
    notes: list[Note]  # those that hold for the whole sheet
    lines: list[Line]

    def where(self, row: Row) -> str:
        return self.sheet.where(row)

    @property
    def text(self) -> str:
        """A sample that shows the sheet's language."""
        cells = [cell for line in self.lines[:5] for cell in line.row.cells]
        return " ".join([*(note.text for note in self.notes), *self.headings, *cells])


def layout_of(sheet: Sheet) -> Layout | None:
    """The sheet's layout, or None if it has no times."""
    rows = _prepared(sheet.rows)
    written = _as_written(sheet, rows)
    first = _first_timed(rows)
    if first is None:
        return None
    rows = _split_at_spaces(rows, first)
    header_at = _header_index(rows, first)
    if header_at is None:
        titles = rows[:first]
        header_rows = []
        body = rows[first:]
    else:
        rows = _without_padding(rows, header_at, first)
        top = _top_of_header(rows, header_at, rows[first])
        titles = rows[:top]
        header_rows = rows[top : header_at + 1]
        body = rows[header_at + 1 :]

    width = max(len(row.cells) for row in [*header_rows, *body])
    headings = _headings(header_rows, width)
    labels = [written.get(heading) or heading or f"column {index + 1}" for index, heading in enumerate(headings)]
    header = header_rows[-1] if header_rows else body[0]
    notes = [_note(sheet, row) for row in titles]
    layout = Layout(sheet, header, headings, labels, notes, [])
    repeated = [row.cells for row in header_rows]
    _add_lines(layout, [row for row in body if row.cells not in repeated])
    return layout


def _prepared(rows: list[Row]) -> list[Row]:
    """The rows in plain text, less those commented out. In French, "PM" is pleine mer and "mar." is mardi."""
    rows = [Row(row.line, [plain(cell) for cell in row.cells]) for row in rows]
    rows = [row for row in rows if not (row.cells[0].startswith("#") and any(map(times.has_clock, row.cells)))]
    sample = [cell for row in rows[:SAMPLE_ROWS] for cell in row.cells]
    text = " ".join(sample)
    if any(map(_FRENCH_WEEKDAY.match, sample)):
        rows = [Row(row.line, [_TUESDAY.sub("mardi", cell) for cell in row.cells]) for row in rows]
    is_french = words.FRENCH.search(text) and not _CLOCK_AND_PM.search(text)
    if (is_french or re.search(r"\bBM\b", text)) and not PERIODS["am"].search(text):
        rows = [Row(row.line, [_PM.sub("pleine mer", cell) for cell in row.cells]) for row in rows]
    return _without_export_padding(_with_whole_times(rows))


def _with_whole_times(rows: list[Row]) -> list[Row]:
    """Join a column "Hour" and a column "Minute" after it into one."""
    for top, header in enumerate(rows[:SAMPLE_ROWS]):
        for index, heading in enumerate(header.cells):
            if words.HOUR.search(heading) and words.MINUTE.search(header.cell(index + 1)):
                for row in rows[top:]:
                    _join_hour_and_minute(row, index)
                return rows
    return rows


def _join_hour_and_minute(row: Row, index: int) -> None:
    hour = row.cell(index)
    minute = row.cell(index + 1)
    if hour.isdecimal() and minute:
        row.cells[index] = f"{hour:0>2}:{minute:0>2}"
    if minute:
        row.cells[index + 1] = ""


def _without_export_padding(rows: list[Row]) -> list[Row]:
    """Remove the 00:00:00 that programs write after a plain date, and the 1899-12-30 before a plain time."""
    has_midnight = set()
    has_other_time = set()
    for row in rows:
        for index, cell in enumerate(row.cells):
            if _MIDNIGHT.search(cell):
                has_midnight.add(index)
            elif times.has_clock(cell) and not _is_caption(row):
                has_other_time.add(index)
    of_dates = has_midnight - has_other_time if has_other_time else set()
    for row in rows:
        for index, cell in enumerate(row.cells):
            row.cells[index] = (_MIDNIGHT if index in of_dates else _SPREADSHEET_EPOCH).sub("", cell)
    return rows


def _filled(row: Row) -> list[str]:
    """The row's distinct texts. A merged title is repeated in each cell that it covers."""
    return list(dict.fromkeys(filter(None, row.cells)))


def _is_caption(row: Row) -> bool:
    """Whether the row is about the table itself, as "Exported, 2027-01-01 09:00" is."""
    label = _filled(row)[0]
    return bool(label.startswith("#") or words.CAPTION.match(label) or _PERIOD_OF_TABLE.match(label))


def _is_timed(row: Row) -> bool:
    return any(map(times.is_time, row.cells)) and not _is_caption(row)


def _has_bare_time(row: Row) -> bool:
    """Whether the row has a date, and after it a time such as 0805."""
    dated = next((index for index, cell in enumerate(row.cells) if dates.has_day(cell)), len(row.cells))
    return any(map(times.is_bare, row.cells[dated + 1 :])) and not _is_caption(row)


def _first_timed(rows: list[Row]) -> int | None:
    for test in (_is_timed, _has_bare_time):
        for index, row in enumerate(rows):
            if test(row):
                return index
    return None


def _split_at_spaces(rows: list[Row], first: int) -> list[Row]:
    """Split columns that are aligned with spaces, if every row then has as many as the header."""
    if first == 0 or len(rows[first].cells) > 1:
        return rows
    body = [row for row in rows[first:] if _NUMERIC_DATE.match(row.cells[0]) or _is_timed(row)]
    for gap in (re.compile(r" {2,}"), re.compile(r" +(?![(AP]M?\b|\()")):
        split = {row.line: gap.split(row.cells[0]) for row in [rows[first - 1], *body]}
        counts = set(map(len, split.values()))
        if len(counts) == 1 and counts.pop() > 2 and dates.has_day(split[rows[first].line][0]):
            return [Row(row.line, split.get(row.line, row.cells)) for row in rows]
    return rows


def _header_index(rows: list[Row], first: int) -> int | None:
    """The nearest row above the first time that is not a day without a bore, nor the title of a month."""
    is_one_column = len(_filled(rows[first])) == 1 and bool(rows[first].cells[0])
    for index in reversed(range(first)):
        row = rows[index]
        cells = _filled(row)
        if _has_dates_as_headings(row, rows[first]):
            return index
        if any(map(dates.is_whole, cells)) or dates.has_day(cells[0]) or any(map(times.is_time, cells)):
            continue
        if row.cells[0].startswith("#") and len(cells) == 1:
            continue
        if len(cells) > 1 or is_one_column or _is_lone_heading(row):
            return index
    return None


def _has_dates_as_headings(row: Row, first: Row) -> bool:
    """Whether the row heads the times with dates, as in a table with a column for each day."""
    over_times = [row.cell(index) for index, cell in enumerate(first.cells) if times.is_time(cell)]
    return len(over_times) > 1 and all(map(dates.is_whole, over_times))


def _is_lone_heading(row: Row) -> bool:
    """Whether the row is a header with one heading, since the column of dates may have none."""
    return not row.cells[0] and sum(map(bool, row.cells)) == 1 and not dates.calendar_in(_filled(row)[0]).months


def _without_padding(rows: list[Row], header_at: int, first: int) -> list[Row]:
    """Drop the empty cells of NOAA's text files, which double different tabs in the header and in the rows."""
    header = rows[header_at].cells
    count = sum(map(bool, header))
    is_padded = bool(header[0]) and not all(header[:count])
    if not is_padded or any(sum(map(bool, row.cells)) != count for row in rows[first:] if _is_timed(row)):
        return rows
    return [Row(row.line, list(filter(None, row.cells))) for row in rows]


def _top_of_header(rows: list[Row], header_at: int, first: Row) -> int:
    """The header's first row. The row above joins it if a heading is missing, repeated, or merged with that row's."""
    top = header_at
    while top > 0 and header_at - top + 1 < MAX_HEADER_ROWS:
        upper = rows[top - 1]
        headings = _headings(rows[top : header_at + 1], len(first.cells))
        used = [heading for heading, cell in zip(headings, first.cells, strict=True) if cell]
        named = list(filter(None, headings))
        is_lacking = not all(used) or len(set(named)) < len(named)
        is_merged = any(cell and cell == rows[top].cell(index) for index, cell in enumerate(upper.cells))
        is_title = (len(_filled(upper)) == 1 and upper.cells[0]) or _is_caption(upper)
        if is_title or upper.line != rows[top].line - 1 or not (is_lacking or is_merged):
            break
        top -= 1
    return top


def _headings(header_rows: list[Row], width: int) -> list[str]:
    """Each column's heading. One in an upper row covers the empty cells to its right, as a merged cell does in CSV."""
    columns: list[list[str]] = [[] for _ in range(width)]
    for row in header_rows:
        covering = ""
        for index, parts in enumerate(columns):
            if row.cell(index) or row is header_rows[-1] or not header_rows[-1].cell(index):
                covering = row.cell(index)
            if covering and covering not in parts:
                parts.append(covering)
    return [" ".join(parts) for parts in columns]


def _as_written(sheet: Sheet, prepared: list[Row]) -> dict[str, str]:
    """From each prepared text at the top of the sheet to the same with its accents."""
    originals = {row.line: row.cells for row in sheet.rows}
    return {text: originals[row.line][index] for row in prepared[:SAMPLE_ROWS] for index, text in enumerate(row.cells)}


def _note(sheet: Sheet, row: Row) -> Note:
    """The row as a note, less clauses such as "issued 2026-10-01 09:00 UTC", which are not about the arrivals."""
    text = " ".join(_filled(row))[:MAX_NOTE_CHARACTERS]
    for clause in _CLAUSE.split(text):
        if words.CAPTION.search(clause) and re.search(r"\d", clause):
            text = text.replace(clause, " ")
    return Note(sheet.where(row), text.strip("# "))


def _add_lines(layout: Layout, body: list[Row]) -> None:
    """Sort the body into lines and notes."""
    last_timed = next(row.line for row in reversed(body) if _is_timed(row) or _has_bare_time(row))
    is_one_column = len(layout.headings) == 1
    section = Section(0, layout.notes[-1].text if layout.notes else "", _calendar_of(layout), None)
    for row in body:
        if not _is_note(row, is_one_column, is_below=row.line > last_timed):
            layout.lines.append(Line(row, section))
            continue
        note = _note(layout.sheet, row)
        calendar = dates.calendar_in(note.text)
        if (calendar.months or calendar.years) and row.line < last_timed and _is_title_of_section(note, calendar):
            section = section._replace(calendar=section.calendar.refined(calendar), title=note)
        else:
            layout.notes.append(note)
            section = section._replace(first_line=row.line, label=note.text)


def _is_title_of_section(note: Note, calendar: Calendar) -> bool:
    """Whether the note heads the rows below. A sentence about one day, such as "BST begins on 28 March", does not."""
    return not (calendar.days and _PROSE.search(note.text))


def _calendar_of(layout: Layout) -> Calendar:
    """The dates in the titles, or else in the sheet's name, or else in a file name such as "bores-2027.csv"."""
    stem = layout.sheet.path.stem
    calendar = Calendar()
    if len(re.findall(r"\d+", stem)) == 1:
        calendar = dates.calendar_in(plain(stem).replace("_", " "))._replace(days=())
    calendar = calendar.refined(dates.calendar_in(plain(layout.sheet.name)))
    return calendar.refined(dates.calendar_in("; ".join(note.text for note in layout.notes)))


def _is_note(row: Row, is_one_column: bool, is_below: bool) -> bool:
    """Whether the row is a title or a remark. One that may be a mistyped arrival is not, so that it gets a message."""
    cells = _filled(row)
    if _is_caption(row):
        return True
    if len(cells) > 1 and not (is_below and row.cells[0]):
        return False
    if _NUMERIC_DATE.match(cells[0]) or any(map(times.is_time, cells)) or _has_bare_time(row):
        return False
    if dates.has_day(cells[0]) or any(map(dates.is_whole, cells)):
        return False
    if words.ONLY_WEEKDAY.fullmatch(cells[0]):
        return False
    text = " ".join(cells)
    if _PROSE.search(text):
        return True
    if times.has_clock(text) and without_zones(text) == text:
        return False
    if is_one_column:
        return bool(dates.readings(text)) or without_zones(text) != text
    return bool(row.cells[0]) or bool(dates.readings(text) and not text[0].isdigit())
