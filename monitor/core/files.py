"""Reading users' text files, and writing files so that a failure damages nothing."""

import csv
import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from monitor.core.errors import MonitorError
from monitor.core.private import create_file

MAX_TABLE_BYTES = 8 << 20
DELIMITERS = "\t;,"  # in order of preference, since a comma may also be a decimal mark


class Row(NamedTuple):
    """A row of a table."""

    line: int  # in the file, from 1
    cells: list[str]


def read_text(path: Path, max_bytes: int) -> str:
    """All of a UTF-8 file, without its byte order mark."""
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
        if len(content) > max_bytes:
            raise MonitorError(f'"{path}" is over the limit of {max_bytes >> 20} MB. Check that it is the right file.')
        return content.decode("utf-8-sig")
    except OSError as error:
        raise MonitorError(f'Cannot read "{path}": {error.strerror}. Check the path.') from None
    except UnicodeDecodeError as error:
        line = 1 + error.object.count(b"\n", 0, error.start)
        raise MonitorError(
            f'{path}, line {line}: this is not UTF-8 text. Save it as UTF-8 ("CSV UTF-8" in Excel).'
        ) from None


def read_rows(path: Path) -> list[Row]:
    """The rows of a table that are not empty."""
    text = read_text(path, MAX_TABLE_BYTES)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=_delimiter(text), skipinitialspace=True, strict=True)
    rows = []
    try:
        for raw_cells in reader:
            cells = [cell.strip() for cell in raw_cells]
            if any(cells):
                rows.append(Row(reader.line_num, cells))
    except csv.Error as error:
        raise MonitorError(f"{path}, line {reader.line_num}: {error}. Check its quotation marks.") from None
    return rows


def _delimiter(text: str) -> str:
    """The first of DELIMITERS that is in nearly as many lines as the commonest one."""
    lines = [line for line in text.splitlines() if line.strip()]
    counts = {mark: sum(mark in line for line in lines) for mark in DELIMITERS}
    enough = 0.6 * max(counts.values())
    return next(mark for mark in DELIMITERS if counts[mark] >= enough)


def atomic_write(path: Path, content: bytes | Iterable[bytes], *, private: bool = False) -> None:
    """Afterwards the path holds either all of the new content or what it held before.

    Only its owner can read a `private` file, from its first byte on.
    """
    partial = path.parent / f".{path.name}.{os.getpid()}.partial"
    try:
        try:
            if private:
                partial.unlink(missing_ok=True)  # a crash may have left one, of any mode
                create_file(partial)
            with partial.open("wb") as file:
                file.writelines([content] if isinstance(content, bytes) else content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise MonitorError(f'Cannot write "{path}": {error.strerror}. Choose another place.') from None
