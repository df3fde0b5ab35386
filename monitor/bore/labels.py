"""Audacity label tracks and Raven selection tables."""

import math
import re
from pathlib import Path
from typing import NamedTuple

from monitor.errors import MonitorError
from monitor.files import MAX_TABLE_BYTES, read_text

_BORE = re.compile(r"(?<![a-z])bores?(?![a-z])|mascaret|pororoca|涌潮|潮头", re.IGNORECASE)
_DENIED = re.compile(r"(?<![a-z])(no|not|non|false)[\W_]+(an?[\W_]+)?(tidal[\W_]+)?bore|[非无]涌?潮", re.IGNORECASE)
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
    lines = [
        (number, line) for number, line in enumerate(read_text(path, MAX_TABLE_BYTES).splitlines(), 1) if line.strip()
    ]
    for index, (_, line) in enumerate(lines):
        if "begin time (s)" in line.lower():
            return sorted(_raven(path, [cell.strip(' "').lower() for cell in line.split("\t")], lines[index + 1 :]))
    # A backslash begins the frequency range of the label above.
    rows = [(number, line.split(maxsplit=2)) for number, line in lines if not line.startswith(("\\", "#"))]
    titles = next((index for index, (_, cells) in enumerate(rows) if re.match(r"[-.\d]", cells[0])), 0)
    return sorted({_label(path, number, *cells) for number, cells in rows[titles:]})


def _raven(path: Path, header: list[str], lines: list[tuple[int, str]]) -> set[Label]:
    """A selection has a row for each view, so a set."""
    labels = set()
    for number, line in lines:
        row = dict(zip(header, (cell.strip(' "') for cell in line.split("\t")), strict=False))
        text = next((row[name] for name in _RAVEN_TEXT if row.get(name)), "")
        labels.add(_label(path, number, row.get("begin time (s)", ""), row.get("end time (s)", ""), text))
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
