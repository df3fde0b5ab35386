"""A station's records as JSON lines, and its sources' troubles as messages."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from monitor.core.errors import MonitorError
from monitor.core.records import Record, type_of
from monitor.outputs.output import Output
from monitor.outputs.text import sentence
from monitor.outputs.writers import JsonLines
from monitor.pipeline.update import Update

log = logging.getLogger(__name__)


class Log(Output):
    """JSON lines on a stream. If they cannot be written, the station goes on listening and alerting."""

    def __init__(self, stream: TextIO, *, levels: bool, vital: bool = False) -> None:
        """If the stream is `vital`, the run ends when its reader closes it."""
        self._stream = stream
        self._writer = JsonLines(stream)
        self._levels = levels
        self._vital = vital
        self._has_failed = False
        self._is_journal = _is_journal(stream)
        self._last_seconds: dict[tuple[str, str], int] = {}  # by source and rapid type: that of the last one written

    def write(self, update: Update) -> None:
        try:
            self._writer.write_records(filter(self._is_wanted, update.records))
        except OSError as error:
            if self._vital and isinstance(error, BrokenPipeError):
                raise
            if not self._has_failed:
                log.warning("Cannot write records to %s: %s. Listening goes on.", self._stream.name, error.strerror)
            self._has_failed = True

    def _is_wanted(self, record: Record) -> bool:
        """Whether to write the record. systemd's journal gets only one record of a rapid type each second."""
        if not is_printed(record, levels=self._levels):
            return False
        if not self._is_journal or not type_of(record).rapid:
            return True
        track = (record["source"], record["type"])
        second = int(record["start_s"])
        is_first = self._last_seconds.get(track) != second
        self._last_seconds[track] = second
        return is_first


def _is_journal(stream: TextIO) -> bool:
    """Whether the stream goes to systemd's journal, whose device and inode are in JOURNAL_STREAM."""
    journal = os.environ.get("JOURNAL_STREAM")
    if not journal:
        return False
    try:
        status = os.fstat(stream.fileno())
    except (OSError, ValueError):
        return False
    return journal == f"{status.st_dev}:{status.st_ino}"


def is_printed(record: Record, *, levels: bool) -> bool:
    return type_of(record).printed or (levels and record["type"] == "level")


@contextmanager
def log_file(path: Path, *, levels: bool) -> Iterator[Log]:
    """A log that appends to a file."""
    try:
        file = path.open("a", encoding="utf-8")
    except OSError as error:
        raise MonitorError(f'Cannot write "{path}": {error.strerror}. Choose another place.') from None
    try:
        yield Log(file, levels=levels)
    finally:
        with suppress(OSError):  # a full disk, which has been reported
            file.close()


class Notices(Output):
    """Logs each source's faults and recoveries as messages too, for whoever does not read the records."""

    def write(self, update: Update) -> None:
        is_final_failure = update.last and update.loss  # which the command says as it ends
        if is_final_failure or not update.source.task:
            return
        for record in update.records:
            if type_of(record).tone in ("failure", "success"):
                log.warning("%s: %s", record["source"], sentence(record))
