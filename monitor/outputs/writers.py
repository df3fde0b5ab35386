"""Records as JSON lines, text, CSV, Audacity labels, a Raven selection table or RTTM. See docs/records.md."""

from __future__ import annotations

import csv
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from monitor.core.errors import UsageError
from monitor.core.printable import printable
from monitor.core.records import Record, type_of
from monitor.outputs.text import line

if TYPE_CHECKING:
    from monitor.audio.sequence import FileSequence


class Writer:
    """Records in one format. It flushes each batch, so that a reader at the end of a pipe has it at once."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write_records(self, records: Iterable[Record]) -> int:
        """Write the records, and return their number."""
        count = 0
        for record in records:
            self._write(record)
            count += 1
        self._stream.flush()
        return count

    def _write(self, record: Record) -> None:
        raise NotImplementedError


class JsonLines(Writer):
    """One object a line."""

    def _write(self, record: Record) -> None:
        self._stream.write(json.dumps(record, allow_nan=False) + "\n")


class Text(Writer):
    """One sentence a line."""

    def _write(self, record: Record) -> None:
        self._stream.write(line(record) + "\n")


class Csv(Writer):
    """One row a record, under fixed columns."""

    def __init__(self, stream: TextIO, columns: Sequence[str]) -> None:
        super().__init__(stream)
        self._columns = columns
        self._table = csv.writer(stream, lineterminator="\n")
        self._table.writerow(map(csv_cell, columns))

    def _write(self, record: Record) -> None:
        cells = dict(record)
        for field, prefix in type_of(record).nested.items():
            for name, value in record.get(field, {}).items():
                cells[prefix + name] = value
        self._table.writerow(csv_cell(cells.get(column, "")) for column in self._columns)


class Audacity(Writer):
    """A label track."""

    def __init__(self, stream: TextIO, name_sources: bool) -> None:
        super().__init__(stream)
        self._name_sources = name_sources

    def _write(self, record: Record) -> None:
        label_of = type_of(record).label
        if label_of is None:
            return
        text = label_of(record).text
        if self._name_sources:
            text += f" ({record['source']})"
        self._stream.write(f"{record['start_s']:.6f}\t{record['end_s']:.6f}\t{printable(text)}\n")


class Raven(Writer):
    """A selection table. Raven counts its times through all of the files."""

    HEADER = (
        "Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)",
        "Begin Path", "File Offset (s)", "Annotation", "Score",
    )  # fmt: skip

    def __init__(self, stream: TextIO, files: FileSequence | None) -> None:
        super().__init__(stream)
        self._files = files
        self._count = 0
        print(*self.HEADER, sep="\t", file=stream)

    def _write(self, record: Record) -> None:
        label_of = type_of(record).label
        if label_of is None:
            return
        self._count += 1
        file = str(record.get("file", record["source"]))
        offset_s = record["file_start_s" if "file_start_s" in record else "start_s"]
        begin_s = record["start_s"]
        if self._files and Path(file) in self._files:
            begin_s = round(self._files.start_s(Path(file)) + offset_s, 6)
        end_s = round(begin_s + record["end_s"] - record["start_s"], 6)
        row = (self._count, "Spectrogram 1", 1, begin_s, end_s, 0, 4000, file, offset_s)
        print(*map(csv_cell, (*row, *label_of(record))), sep="\t", file=self._stream)


class Rttm(Writer):
    """A SPEAKER line for each record that names a speaker."""

    def _write(self, record: Record) -> None:
        if "speaker" not in record:
            return
        recording = _one_word(Path(record["source"]).stem)
        times = f"{record['start_s']:.3f} {record['end_s'] - record['start_s']:.3f}"
        speaker = _one_word(record["speaker"])
        self._stream.write(f"SPEAKER {recording} {record.get('channel', 1)} {times} <NA> <NA> {speaker} <NA> <NA>\n")


def _one_word(name: str) -> str:
    return "_".join(printable(name).split()) or "_"


def for_format(
    name: str, stream: TextIO, columns: Sequence[str], *, several: bool, files: FileSequence | None = None
) -> Writer:
    """The writer of this format. `several` says that there are several sources, and `files` are theirs, in order."""
    match name:
        case "csv":
            return Csv(stream, columns)
        case "text":
            return Text(stream)
        case "audacity":
            return Audacity(stream, name_sources=several)
        case "raven":
            return Raven(stream, files)
        case "rttm":
            if "speaker" not in columns:
                raise UsageError("RTTM says who speaks when, which this task does not know. Choose another --format.")
            return Rttm(stream)
        case _:
            return JsonLines(stream)


def csv_cell(value: object) -> object:
    """The value, with an apostrophe before any text that a spreadsheet would run as a formula."""
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + printable(value)
    return printable(value)
