"""One timeline of a folder's audio, read from its files."""

import logging
import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from monitor.audio.file import FileSource
from monitor.audio.live.folder.catalog import Catalog, Row
from monitor.audio.live.folder.part import Part, extends, is_same_recorder, is_unrelated, placed_after
from monitor.audio.live.folder.probe import Probe, byte_check
from monitor.audio.live.folder.timed import TimedCalls
from monitor.audio.live.folder.triage import Assignment
from monitor.audio.live.source import Connected, SourceEvent, Waiting
from monitor.audio.source import Block
from monitor.audio.timeline import place
from monitor.core.errors import MonitorError

RECENT_PARTS = 64
EARLIER_PARTS = 1000  # at the most, are heard again after a restart

log = logging.getLogger(__name__)


class Track:
    """Gives parts as connections and blocks. Its attributes hold for the latest event."""

    def __init__(self, name: str, folder: Path, catalog: Catalog, calls: TimedCalls, parts: Sequence[Part]) -> None:
        """`parts` were heard on it before a restart, in order."""
        self.last = parts[-1] if parts else None  # as far as it has been heard
        self.assignment: Assignment | None = None  # that `last` came from
        self.recorder_from_s = 0.0  # from this second on, the audio is one recorder's
        self.follows_unrelated = False  # the latest block is the first after audio that has nothing to do with it
        self._name = name
        self._folder = folder
        self._catalog = catalog
        self._calls = calls
        self._earlier = parts[-EARLIER_PARTS:]
        self._recent = deque(parts, maxlen=RECENT_PARTS)
        self._changes: dict[Row, Part | None] = {}
        self._connection: tuple[float, float] | None = None  # its run, and the second that its blocks count from

    @property
    def has_changes(self) -> bool:
        return bool(self._changes) or self._catalog.has_changes

    def store_again(self, parts: Sequence[Part]) -> None:
        """Parts that the database has missed."""
        self._changes.update({Row(self._name, part.at_s): part for part in parts})

    def recent(self, length_s: float) -> list[Part]:
        """The parts of about the last so many seconds."""
        return [part for part in self._recent if part.end_s > self._recent[-1].end_s - length_s]

    def take_changes(self) -> dict[Row, Part | None]:
        """The rows that are to be stored."""
        changes = self._changes | self._catalog.take_changes()
        self._changes = {}
        return changes

    def hear(self, assignment: Assignment) -> Iterator[SourceEvent]:
        """The part, after the last. What cannot be read of it is left to be found again."""
        last = self.last
        part = placed_after(last, assignment.part, is_next=assignment.is_next)
        stored = part
        if last and extends(last, part) and (last.name, last.role, last.run_s) == (part.name, part.role, part.run_s):
            stored = replace(part, skip=last.skip, at_s=last.at_s)  # one row for a file that grows
        heard_end = part.skip
        try:
            for event in self._read(part, part.at_s, part.end):
                if isinstance(event, Block):
                    self._take_up(assignment, part.at_s)
                    heard_end = event.start - self._shift(part) + len(event.samples)
                    self._note(stored.cut_short(heard_end))
                yield event
        except (MonitorError, OSError) as error:
            if not isinstance(error, FileNotFoundError):
                log.warning("%s The rest of it is passed over.", error)
            self._catalog.release(part, heard_end)

    def hear_again(self, from_s: float, until_s: float, grid_s: float) -> Iterator[SourceEvent]:
        """What was heard between these seconds before the restart. A connection begins on the grid of its run.

        It leaves out all before a file that the recorder has deleted, so that the audio has no false gap.
        """
        parts = []
        for part in reversed(self._earlier):
            if part.end_s <= from_s or not self._is_there(part):
                break
            parts.append(part)
            yield Waiting()
        for part in reversed(parts):
            start_s = max(part.at_s, from_s)
            if self._connection is None or self._connection[0] != part.run_s:
                start_s = part.run_s + math.ceil((start_s - part.run_s) / grid_s - 1e-9) * grid_s
            end_s = min(part.end_s, until_s)
            if start_s < end_s:
                with suppress(MonitorError, OSError):
                    yield from self._read(part, start_s, _sample_at(part, end_s))

    def _take_up(self, assignment: Assignment, at_s: float) -> None:
        """A block of this assignment comes next."""
        is_first = assignment is not self.assignment
        self.assignment = assignment
        self.follows_unrelated = False
        if is_first and self.last and not assignment.is_next and not is_same_recorder(self.last, assignment.part):
            self.recorder_from_s = at_s
            self.follows_unrelated = is_unrelated(self.last, assignment.part)

    def _is_there(self, part: Part) -> bool:
        try:
            self._calls.read(part.name, partial(self._locate, part))
        except (MonitorError, OSError):
            return False
        return True

    def _note(self, part: Part) -> None:
        self.last = part
        if self._recent and self._recent[-1].at_s == part.at_s:
            self._recent.pop()
        self._recent.append(part)
        self._changes[Row(self._name, part.at_s)] = part
        self._catalog.note_heard(self._name, part)

    def _read(self, part: Part, from_s: float, end: int) -> Iterator[SourceEvent]:
        source = self._calls.read(part.name, partial(self._open, part, _sample_at(part, from_s)))
        if self._connection is None or self._connection[0] != part.run_s:
            self._connection = (part.run_s, from_s)
            yield Connected(part.rate_hz, part.channels, from_s)
        blocks = place(source.blocks(), self._shift(part), stop=end)
        while block := self._calls.read(part.name, partial(next, blocks, None)):
            yield block

    def _shift(self, part: Part) -> int:
        """From the file's samples to the connection's."""
        assert self._connection
        return round((part.at_s - self._connection[1]) * part.rate_hz) - part.skip

    def _open(self, part: Part, skip: int) -> FileSource:
        return FileSource(self._locate(part), skip, growing=True)

    def _locate(self, part: Part) -> Path:
        """The file may have been renamed or converted, and its name given to another."""
        for name in self._catalog.names_for(part):
            with suppress(FileNotFoundError):
                if self._holds(name, part):
                    return self._folder / name
        raise FileNotFoundError(part.name)

    def _holds(self, name: str, part: Part) -> bool:
        path = self._folder / name
        status = path.stat()
        if (status.st_size, status.st_mtime_ns, status.st_ino) == part.stamp:
            return True
        if part.check and path.is_file() and byte_check(path, part.size) == part.check:
            return True
        return Probe(self._folder, name).holds(part)


def _sample_at(part: Part, at_s: float) -> int:
    return part.skip + round((at_s - part.at_s) * part.rate_hz)
