"""Audacity label tracks and Raven selection tables."""

import math
import re
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from monitor.core.errors import MonitorError
from monitor.core.files import Row, read_rows

_BORE = re.compile(r"(?<![a-z])bores?(?![a-z])|mascaret|pororoca|涌潮|潮头", re.IGNORECASE)
_DENIED = re.compile(r"(?<![a-z])(no|not|non|false)[\W_]+(an?[\W_]+)?(tidal[\W_]+)?bore|[非无]涌?潮", re.IGNORECASE)
_NUMBER = re.compile(r"[-.]?\d[\d.,: ]*$")
_RAVEN_TEXT = ("annotation", "label", "class", "species", "type", "notes")


class Label(NamedTuple):
    start_s: float
    end_s: float
    text: str

    @property
    def is_bore(self) -> bool:
        """A label that names a bore, or names nothing. Any other marks a sound that is not one."""
        return not self.text or bool(_BORE.search(self.text) and not _DENIED.search(self.text))


def read_labels(path: Path) -> list[Label]:
    rows = [Row(line, [normalize("NFKC", cell) for cell in cells]) for line, cells in read_rows(path)]
    for index, row in enumerate(rows):
        if "begin time (s)" in (header := [cell.lower() for cell in row.cells]):
            return sorted(_raven(path, header, rows[index + 1 :]))
    # A backslash begins the frequency range of the label above. Someone typing may part the fields with spaces.
    rows = [
        Row(line, cells if any(cells[1:]) else cells[0].split(maxsplit=2))
        for line, cells in rows
        if not cells[0].startswith(("\\", "# "))
    ]
    titles = next((index for index, row in enumerate(rows) if any(_NUMBER.match(cell) for cell in row.cells[:2])), 0)
    return sorted({_label(path, line, *cells[:3]) for line, cells in rows[titles:]})


def _raven(path: Path, header: list[str], rows: list[Row]) -> set[Label]:
    """A selection has a row for each view, so a set."""
    labels = set()
    for line, cells in rows:
        row = dict(zip(header, cells, strict=False))
        text = next((row[name] for name in _RAVEN_TEXT if row.get(name)), "")
        labels.add(_label(path, line, row.get("begin time (s)", ""), row.get("end time (s)", ""), text))
    return labels


def _label(path: Path, line: int, start: str, end: str | None = None, text: str = "") -> Label:
    try:
        start_s, end_s = (float(cell.replace(",", ".")) for cell in (start, start if end is None else end))
    except ValueError:
        start_s = end_s = math.nan
    if not 0 <= start_s <= end_s < math.inf:
        raise MonitorError(
            f"{path}, line {line}: a label needs its start and then its end, in seconds, "
            "as in `301.5<tab>420.0<tab>bore`. Export the labels again from Audacity or Raven."
        )
    return Label(start_s, end_s, text.strip())
