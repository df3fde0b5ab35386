"""Records as JSON lines, CSV, Audacity labels or a Raven selection table. See docs/records.md."""

import csv
import json
import logging
from collections.abc import Iterable, Sequence
from typing import TextIO

from monitor.core.printable import printable
from monitor.outputs.output import Output
from monitor.outputs.text import line, sentence
from monitor.pipeline.pipeline import Update
from monitor.pipeline.task import Record

log = logging.getLogger(__name__)

SPANS = ("bore", "pad")  # the records that make labels


class Writer(Output):
    """Flushes each batch of records, so that a reader at the end of a pipe has it at once."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, update: Update) -> None:
        self.write_records(update.records)

    def write_records(self, records: Iterable[Record]) -> int:
        """Returns their number."""
        count = sum(1 for _ in map(self._write, records))
        self._stream.flush()
        return count

    def _write(self, record: Record) -> None:
        raise NotImplementedError


class JsonLines(Writer):
    def _write(self, record: Record) -> None:
        self._stream.write(json.dumps(record, allow_nan=False) + "\n")


class Text(Writer):
    def _write(self, record: Record) -> None:
        self._stream.write(line(record) + "\n")


class Csv(Writer):
    def __init__(self, stream: TextIO, columns: Sequence[str]) -> None:
        super().__init__(stream)
        self._columns, self._table = columns, csv.writer(stream, lineterminator="\n")
        self._table.writerow(map(_cell, columns))

    def _write(self, record: Record) -> None:
        cells = record | {f"p_{name}": value for name, value in record.get("probabilities", {}).items()}
        cells |= {f"hz_{hz}": value for hz, value in record.get("thirds", {}).items()}
        self._table.writerow(_cell(cells.get(column, "")) for column in self._columns)


class Audacity(Writer):
    def __init__(self, stream: TextIO, name_sources: bool) -> None:
        super().__init__(stream)
        self._name_sources = name_sources

    def _write(self, record: Record) -> None:
        if record["type"] in SPANS:
            label = _label(record) + (f" ({record['source']})" if self._name_sources else "")
            self._stream.write(f"{record['start_s']:.6f}\t{record['end_s']:.6f}\t{printable(label)}\n")


class Raven(Writer):
    HEADER = (
        "Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)",
        "Begin Path", "File Offset (s)", "Annotation", "Score",
    )  # fmt: skip

    def __init__(self, stream: TextIO) -> None:
        super().__init__(stream)
        self._count = 0
        print(*self.HEADER, sep="\t", file=stream)

    def _write(self, record: Record) -> None:
        if record["type"] in SPANS:
            self._count += 1
            score = record["score"] if "score" in record else record["probabilities"][record["emotion"]]
            place = record.get("file", record["source"]), record.get("file_start_s", record["start_s"])
            row = (self._count, "Spectrogram 1", 1, record["start_s"], record["end_s"], 0, 4000, *place)
            print(*map(_cell, (*row, _label(record), score)), sep="\t", file=self._stream)


class Log(JsonLines):
    """A station's JSON lines. If they cannot be written, it goes on listening and alerting."""

    def __init__(self, stream: TextIO, *, levels: bool, vital: bool = False) -> None:
        """The reader of a `vital` stream is the run's only purpose, so when that leaves, the run ends."""
        super().__init__(stream)
        self._levels, self._vital, self._failed = levels, vital, False

    def write(self, update: Update) -> None:
        try:
            self.write_records([record for record in update.records if self._levels or record["type"] != "level"])
        except OSError as error:
            if self._vital and isinstance(error, BrokenPipeError):
                raise
            if not self._failed:
                log.warning("Cannot write records to %s: %s. Listening goes on.", self._stream.name, error.strerror)
            self._failed = True


class Notices(Output):
    """Says in the messages too when a source is lost or back, for whoever does not read the records."""

    def write(self, update: Update) -> None:
        for record in update.records:
            if record["type"] in ("source_lost", "source_restored") and not update.last:
                log.warning("%s: %s", record["source"], sentence(record))


def for_format(name: str, stream: TextIO, columns: Sequence[str], *, several: bool) -> Writer:
    """`several` says that the records come from more than one source."""
    match name:
        case "csv":
            return Csv(stream, columns)
        case "text":
            return Text(stream)
        case "audacity":
            return Audacity(stream, name_sources=several)
        case "raven":
            return Raven(stream)
        case _:
            return JsonLines(stream)


def _label(record: Record) -> str:
    return str(record.get("emotion", record["type"]))


def _cell(value: object) -> object:
    """A spreadsheet runs text that begins like a formula, unless an apostrophe leads."""
    if not isinstance(value, str):
        return value
    return ("'" if value.lstrip().startswith(("=", "+", "-", "@")) else "") + printable(value)
