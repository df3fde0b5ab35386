"""Audacity label tracks and Raven selection tables."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from monitor.bore.training import raven
from monitor.bore.training.label_words import LabelKind, kind_of
from monitor.core.errors import MonitorError
from monitor.core.tables import Row, Sheet, Table, read_sheets

Note = Callable[[str], None]  # tells the user something about the data

_NUMBER = re.compile(r'"?[-.]?\d[\d.,: ]*"?$')


class Label(NamedTuple):
    """A stretch of a recording, and what someone wrote of it."""

    start_s: float
    end_s: float
    text: str
    # Raven counts through a sequence of files. These say in which one the label begins, and where in it.
    file: str = ""
    offset_s: float | None = None

    @property
    def kind(self) -> LabelKind:
        return kind_of(self.text)

    @property
    def is_bore(self) -> bool:
        return self.kind is LabelKind.BORE

    def moved_to(self, start_s: float) -> "Label":
        """The same stretch on another timeline."""
        return Label(start_s, self.end_s + (start_s - self.start_s), self.text)


def read_labels(path: Path, note: Note) -> list[Label]:
    """The labels in order of time, each once. A Raven selection has a row for each view."""
    labels = set()
    for sheet in read_sheets(path, quoted_tabs=False):
        rows = [Row(row.line, [normalize("NFKC", cell) for cell in row.cells]) for row in sheet.rows]
        table = sheet._replace(rows=rows).split(raven.is_header)
        labels |= _raven_labels(sheet, table, note) if table else _audacity_labels(sheet, rows)
    return sorted(labels, key=lambda label: label[:4])


def _raven_labels(sheet: Sheet, table: Table, note: Note) -> set[Label]:
    columns = raven.Columns(table)
    if columns.unused:
        note(f"These columns of Raven's tables are not read as labels: {', '.join(columns.unused)}.")
    labels = set()
    for row in table.body:
        label = _label(sheet, row, columns.cell(row, raven.BEGIN), columns.cell(row, raven.END), columns.text(row))
        if offset := columns.cell(row, raven.OFFSET):
            label = label._replace(offset_s=_label(sheet, row, offset).start_s)
        labels.add(label._replace(file=columns.file(row)))
    return labels


def _audacity_labels(sheet: Sheet, rows: list[Row]) -> set[Label]:
    """The labels of an Audacity track. Titles may stand above the first row that has a number."""
    kept = []
    for line, cells in rows:
        if cells[0].startswith(("\\", "# ")):  # the frequency range of the label above, or a comment
            continue
        if not any(cells[1:]):  # someone who types may part the fields with spaces
            cells = cells[0].split(maxsplit=2)
        kept.append(Row(line, cells))
    first = next((index for index, row in enumerate(kept) if any(map(_NUMBER.match, row.cells[:2]))), 0)
    labels = set()
    for row in kept[first:]:
        end = row.cells[1] if len(row.cells) > 1 else None
        labels.add(_label(sheet, row, row.cells[0], end, ", ".join(filter(None, row.cells[2:]))))
    return labels


def _label(sheet: Sheet, row: Row, start: str, end: str | None = None, text: str = "") -> Label:
    """A label from the text of its cells. Without an `end` it marks a point."""
    start_s = _seconds(start)
    end_s = start_s if end is None else _seconds(end)
    if not 0 <= start_s <= end_s < math.inf:
        raise MonitorError(
            f"{sheet.where(row)}: a label needs its start and then its end, in seconds, "
            "as in `301.5<tab>420.0<tab>bore`. Export the labels again from Audacity or Raven."
        )
    return Label(start_s, end_s, text)


def _seconds(cell: str) -> float:
    """The number in a cell, with a decimal point or comma, or NaN if there is none."""
    try:
        return float(cell.strip('"').replace(",", "."))
    except ValueError:
        return math.nan
