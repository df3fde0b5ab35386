"""A table of labels, read a column at a time."""

import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np

from monitor.audio.file import FileSource
from monitor.core.arrays import Doubles
from monitor.core.errors import MonitorError, UsageError
from monitor.core.files import read_text
from monitor.core.tables import MAX_TABLE_BYTES, Row, Sheet, Table, read_sheets
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.training.corpus import cells
from monitor.emotion.training.corpus.clip import Hints
from monitor.emotion.training.corpus.columns import find_columns, roles_in
from monitor.emotion.training.corpus.locate import MediaFinder
from monitor.emotion.training.corpus.words import emotion_of, known, split_of, tokens

LABELS = frozenset({"emotion", *DIMENSIONS})
MAX_TITLE_ROWS = 50

# The letters of MSP-Podcast's EmoClass. O is any other emotion, and X is no agreement, so neither is a class.
_MSP_CLASSES = {
    "a": "angry", "s": "sad", "h": "happy", "u": "surprise", "f": "fear", "d": "disgust", "c": "contempt",
    "n": "neutral", "o": "", "x": "",
}  # fmt: skip
_ARFF_ATTRIBUTE = re.compile(r"@attribute\s+['\"]?([^\s'\"]+)", re.IGNORECASE)


class LabelTable:
    """The rows under a header whose columns have been recognised."""

    def __init__(self, sheet: Sheet, table: Table, hints: Hints, recording: Path | None = None) -> None:
        """With a `recording`, every row is about that file."""
        self.path = sheet.path
        self.titles = table.titles
        self.header = table.header
        self.rows = [row for row in table.body if row.cells != table.header.cells]  # tables may have been joined
        self.recording = recording
        self.split = ""  # of all its rows, where the table's own name gives one
        self._sheet = sheet
        self._hints = hints
        self.columns = find_columns(table._replace(body=self.rows), self.where(), hints.columns)
        self.files: list[Path] = []  # each row's, once they have been located

    def where(self, index: int | None = None) -> str:
        """The start of a message about a row, or else about the header."""
        return self._sheet.where(self.header if index is None else self.rows[index])

    @property
    def name(self) -> str:
        """The sheet's name, or else the file's."""
        return self._sheet.name or self.path.stem

    def headings(self, role: str) -> list[str]:
        return [self.header.cells[column] for column in self.columns.get(role, ())]

    def unused_headings(self) -> list[str]:
        """The headings of the columns that have values and no role."""
        used = {column for columns in self.columns.values() for column in columns}
        unused = [column for column, heading in enumerate(self.header.cells) if heading and column not in used]
        return [self.header.cells[column] for column in unused if any(row.cell(column) for row in self.rows)]

    def texts(self, role: str, read: Callable[[str], str] = known) -> list[str]:
        """Each row's cell as `read` gives it, or nothing if there is no such column."""
        if role not in self.columns:
            return [""] * len(self.rows)
        column = self.columns[role][0]
        return [read(row.cell(column)) for row in self.rows]

    def emotions(self) -> list[str]:
        emotions = self.texts("emotion", emotion_of)
        if ["".join(tokens(heading)) for heading in self.headings("emotion")] == ["emoclass"]:
            return [_MSP_CLASSES.get(emotion, emotion) for emotion in emotions]
        return emotions

    def splits(self) -> list[str]:
        words = self.texts("split")
        for index, word in enumerate(words):
            if word and not split_of(word):
                raise UsageError(
                    f'{self.where(index)}: the split "{word}" is not train, dev or test. '
                    "Correct it, or leave the column out with --column split=."
                )
        return [split_of(word) or self.split for word in words]

    def locate_files(self, finder: MediaFinder) -> None:
        """Set `files`. A row that has no file and no label is a remark, and is dropped."""
        if self.recording:
            self.files = [self.recording] * len(self.rows)
            return
        [column] = self.columns["file"]
        self.rows = [row for row in self.rows if not self._is_remark(row)]
        starts = [finder.folder] if self._hints.audio else list(dict.fromkeys([self.path.parent, finder.folder]))
        found: dict[str, Path] = {}
        for index, row in enumerate(self.rows):
            cell = row.cell(column)
            if cell not in found:
                try:
                    found[cell] = finder.find(cell, starts, near=self.path.parent)
                except MonitorError as error:
                    raise MonitorError(f"{self.where(index)}: {error}") from None
            self.files.append(found[cell])

    def _is_remark(self, row: Row) -> bool:
        has_label = any(row.cell(column) for role in LABELS for column in self.columns.get(role, ()))
        file = row.cell(self.columns["file"][0])
        stands_alone = len(self.columns) > 1 and sum(map(bool, row.cells)) == 1
        return not has_label and (not file or stands_alone)

    @cached_property
    def ratings(self) -> dict[str, Doubles]:
        """For each dimension that has values, (raters, rows) as they are written. NaN is an empty cell."""
        by_dimension = {}
        for dimension in DIMENSIONS:
            values = np.array([self._numbers(dimension, column) for column in self.columns.get(dimension, ())])
            if not np.isnan(values).all():
                by_dimension[dimension] = values
        return by_dimension

    def _numbers(self, role: str, column: int) -> list[float]:
        values = []
        for index, row in enumerate(self.rows):
            try:
                values.append(cells.number_of(row.cell(column)))
            except ValueError:
                raise MonitorError(
                    f'{self.where(index)}: the {role} "{row.cell(column)}" is not a number. '
                    f"Correct it, or leave the column out with --column {role}=."
                ) from None
        return values

    def times_s(self, role: str) -> Doubles:
        """(rows,): the seconds in this role's column, or NaN where there are none."""
        times_s = np.full(len(self.rows), np.nan)
        if role not in self.columns:
            return times_s
        column = self.columns[role][0]
        units_s = self._units_s(self.header.cells[column])
        for index, row in enumerate(self.rows):
            times_s[index] = self._seconds(index, role, row.cell(column), units_s[index])
        return times_s

    def _seconds(self, index: int, role: str, text: str, unit_s: float) -> float:
        try:
            seconds = cells.stated_seconds(text)
            return cells.number_of(text) * unit_s if seconds is None else seconds
        except ValueError:
            raise MonitorError(
                f'{self.where(index)}: the {role} "{text}" is not a time in the file, such as 62.5 or 1:02.5. '
                f"Correct it, or leave the column out with --column {role}=."
            ) from None

    def _units_s(self, heading: str) -> list[float]:
        """For each row, the seconds that a bare 1 stands for."""
        unit = cells.unit_in(heading) or self._hints.time_unit or "s"
        if unit == "samples":
            by_file = {path: 1 / FileSource(path).rate_hz for path in set(self.files)}
            return [by_file[path] for path in self.files]
        return [cells.UNIT_S.get(unit) or float(unit)] * len(self.rows)


def sheets_of(path: Path) -> list[Sheet]:
    if path.suffix.lower() == ".arff":
        return [_arff_sheet(path)]
    return read_sheets(path)


def _arff_sheet(path: Path) -> Sheet:
    """Weka's format, in which RECOLA's gold standard comes: a line for each heading, and then rows with commas."""
    header = Row(1, [])
    rows = [header]
    for number, line in enumerate(read_text(path, MAX_TABLE_BYTES).splitlines(), start=1):
        if attribute := _ARFF_ATTRIBUTE.match(line):
            header.cells.append(attribute[1])
        elif line.strip() and not line.startswith(("@", "%")):
            rows.append(Row(number, [cell.strip(" '\"") for cell in line.split(",")]))
    return Sheet(path, "", rows)


def split_at_header(sheet: Sheet, hints: Hints, is_enough: Callable[[set[str]], object]) -> Table | None:
    """The table under the first row whose headings give enough roles."""
    for index, row in enumerate(sheet.rows[:MAX_TITLE_ROWS]):
        if is_enough(roles_in(row, hints.columns)):
            return Table(sheet.rows[:index], row, sheet.rows[index + 1 :])
    return None
