"""A folder that a recorder is writing into, as one timeline that outlasts restarts."""

import logging
import math
import os
import threading
import time
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path

from monitor.audio.file import FileSource, audio_below, natural
from monitor.audio.live.source import Connected, Disconnected, SourceEvent, Waiting
from monitor.audio.source import Block
from monitor.audio.timestamps import recording_time
from monitor.core.errors import MonitorError

POLL_S = 0.5
SETTLED_S = 2.0  # a file that has not changed for this long is not being written to just now
HELD_BACK_S = 0.25  # of a growing file, whose last frame may be half written
JOIN_S = 2.0  # a file that begins this near to the last one's end continues it
UNDATED_JOIN_S = 30.0  # the same for a file that is dated only by its last change
TIMEOUT_S = 7.0

log = logging.getLogger(__name__)


@dataclass
class Part:
    """A stretch of one file, and its place on the timeline."""

    name: str  # within the folder
    at_s: float
    run_s: float  # where the unbroken run of files that it belongs to began
    origin: float  # the POSIX time of the timeline's second 0, as this file has it
    rate_hz: int
    channels: int
    skip: int  # its first sample in the file
    end: int  # the samples read so far
    stamp: tuple[int, ...] = (0, 0, 0)  # see `_stamp`
    size: int = 0
    check: int = 0  # see `_check`

    @property
    def end_s(self) -> float:
        return self.at_s + (self.end - self.skip) / self.rate_hz


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_size, status.st_mtime_ns, status.st_ino


def _check(path: Path, size: int) -> int:
    """Tells a file that has grown or been renamed from another. It avoids the header, which recorders rewrite."""
    check = 0
    with path.open("rb") as file:
        for eighths in range(2, 8) if size > 1 << 14 else ():
            file.seek(size * eighths // 8)
            check = zlib.crc32(file.read(1024), check)
    return check


class Folder:
    """`parts` were read before a restart. What follows `from_s` is read again, from a multiple of `grid_s`.

    `changed` collects the parts to be saved or deleted. `written` is when the latest piece reached the disk.
    """

    def __init__(
        self, name: str, path: Path, zone: tzinfo | None, timeout_s: float | None = None,
        parts: Iterable[Part] = (), from_s: float = 0.0, grid_s: float = 10.0,
    ) -> None:  # fmt: skip
        self._name, self._path, self._zone, self._timeout_s = name, path, zone, timeout_s
        parts = sorted(parts, key=lambda part: part.at_s)
        self._again, self._from_s, self._grid_s = [part for part in parts if part.end_s > from_s], from_s, grid_s
        self._known, self._last = {part.name: part for part in parts}, parts[-1] if parts else None
        self._by_inode = {part.stamp[2]: part for part in parts}  # to know a file again under a new name
        self._unreadable: dict[str, tuple[int, ...]] = {}
        self._run: tuple[float, float] | None = None  # the open one's `run_s`, and the second that blocks count from
        self._burst_s = 0.0  # the audio that came at once the last time
        self._heard = time.monotonic()
        self._stopped = threading.Event()
        self.age_s = 0.0
        self.lagging = False
        self.changed: dict[float, Part | None] = {}
        self.origin, self.written = self._last.origin if self._last else time.time(), time.time()

    def events(self) -> Iterator[SourceEvent]:
        for piece in self._follow():
            if self._stopped.is_set():
                return
            yield piece

    def start(self) -> None:
        """The folder is read by `events`."""

    def stop(self) -> None:
        self._stopped.set()

    def _follow(self) -> Iterator[SourceEvent]:
        if self._again:
            self._scan()  # some may have been renamed meanwhile
        for part in self._again:
            with suppress(MonitorError, OSError):  # it may have been deleted or replaced since
                if self._is_same(part, part.name):
                    yield from self._read(part, max(part.at_s, self._from_s), part.end)
        self._burst_s, scan_at = self._last.end_s - self._last.at_s if self._last else 0.0, 0.0
        while True:
            if self._last:
                yield from self._extend(self._last)
            if time.monotonic() >= scan_at:
                began, waiting = time.monotonic(), self._scan()
                scan_at = time.monotonic() + 50 * (time.monotonic() - began)  # a year of files takes a while to list
                for name in waiting:
                    if self._last:
                        yield from self._extend(self._last, final=True)
                    if not (yield from self._begin(name)):
                        break
            if (quiet_s := time.monotonic() - self._heard) > (self._timeout_s or TIMEOUT_S + 1.5 * self._burst_s):
                state = "gets no new audio" if self._path.is_dir() else "is not there"
                self.written = time.time()
                yield Disconnected(f'The folder "{self._name}" {state}. Check the recorder and its disk.', quiet_s)
            else:
                yield Waiting()
            if self._stopped.wait(POLL_S):
                return

    def _scan(self) -> list[str]:
        """The files that are new or have changed, oldest first, but for the one that is being followed."""
        cut, stamps = len(os.path.join(self._path, "")), {}  # noqa: PTH118
        for file in audio_below(self._path):
            with suppress(OSError):
                stamps[file[cut:]] = _stamp(os.stat(file))  # noqa: PTH116
        changed = [
            name
            for name, stamp in stamps.items()
            if (name not in self._known or stamp[:2] != self._known[name].stamp[:2])
            and stamp != self._unreadable.get(name)
        ]
        for name in changed:
            self._note_renaming(name, stamps[name][2])
        self._forget(stamps)

        def age(name: str) -> tuple[float, str]:
            with suppress(OSError):
                if started := recording_time(self._path / name, self._zone):
                    return started.timestamp(), natural(name)
            return stamps[name][1] // 10**9, natural(name)

        return sorted((name for name in changed if not (self._last and self._earlier(name) is self._last)), key=age)

    def _note_renaming(self, name: str, inode: int) -> None:
        part = self._by_inode.get(inode)
        if part and part.check and self._is_same(part, name) and not self._is_same(part, part.name):
            self._known.pop(part.name, None)
            part.name, self._known[name], self.changed[part.at_s] = name, part, part

    def _forget(self, stamps: dict[str, tuple[int, ...]]) -> None:
        """Drop the files that the recorder has deleted. An empty folder may only be a card that is out."""
        oldest = min((stamp[1] for stamp in stamps.values()), default=0)
        for name in self._known.keys() - stamps.keys():
            if (part := self._known[name]) is not self._last and 0 < part.stamp[1] < oldest:
                self.changed[self._known.pop(name).at_s] = None
                if self._by_inode.get(part.stamp[2]) is part:
                    del self._by_inode[part.stamp[2]]

    def _is_same(self, part: Part, name: str) -> bool:
        with suppress(OSError):
            path = self._path / name
            return path.stat().st_size >= part.size and _check(path, part.size) == part.check
        return False

    def _extend(self, part: Part, *, final: bool = False) -> Iterator[SourceEvent]:
        """Read what has been added to the latest file."""
        with suppress(MonitorError, OSError):
            status = (self._path / part.name).stat()
            if _stamp(status)[:2] != part.stamp[:2] and self._is_same(part, part.name):
                settled, before_s = final or abs(time.time() - status.st_mtime) > SETTLED_S, part.end_s
                part.size, part.check = status.st_size, _check(self._path / part.name, status.st_size)
                part.stamp, self.written = (0, 0, status.st_ino), min(status.st_mtime, time.time())
                yield from self._read(part, part.end_s, None, held_s=0 if settled else HELD_BACK_S)
                part.stamp, self.changed[part.at_s] = _stamp(status) if settled else part.stamp, part
                if part.end_s > before_s + HELD_BACK_S:
                    self._heard, self._burst_s = time.monotonic(), part.end_s - before_s

    def _begin(self, name: str) -> Generator[SourceEvent, None, bool]:
        """Start on a file. False if it cannot be read yet, and later ones must wait for it."""
        path = self._path / name
        try:
            status = path.stat()
        except OSError:
            return True
        earlier = self._earlier(name)
        try:
            source = FileSource(path, earlier.end if earlier else 0, growing=True)
            if earlier and next(source.blocks(), None) is None:  # it was only touched
                earlier.stamp, self.changed[earlier.at_s] = _stamp(status), earlier
                return True
            part = self._place(path, name, source, earlier, status)
        except (MonitorError, OSError) as error:
            if abs(time.time() - status.st_mtime) < SETTLED_S:
                return False
            if name not in self._unreadable and status.st_size > 1024:
                log.warning("%s It is passed over until it changes.", error)
            self._unreadable[name] = _stamp(status)
            return True
        if name in self._known and not earlier:  # the name is reused
            self.changed[self._known[name].at_s] = None
        self._known[name] = self._by_inode[status.st_ino] = self._last = part
        yield from self._extend(part)
        return True

    def _earlier(self, name: str) -> Part | None:
        """What has been read of this file already."""
        part = self._known.get(name)
        return part if part and self._is_same(part, name) else None

    def _place(self, path: Path, name: str, source: FileSource, earlier: Part | None, status: os.stat_result) -> Part:
        last, skip, started = self._last, earlier.end if earlier else 0, recording_time(path, self._zone)
        began = started.timestamp() if started else status.st_mtime - (source.length or 0) / source.rate_hz
        began += skip / source.rate_hz
        if last is None:
            return Part(name, 0.0, 0.0, began, source.rate_hz, source.channels, skip, skip)
        pause_s = began - last.origin - last.end_s
        joined = abs(pause_s) < JOIN_S if started else pause_s < UNDATED_JOIN_S
        joined &= (source.rate_hz, source.channels) == (last.rate_hz, last.channels)
        at_s = last.end_s if joined else math.ceil(last.end_s + max(pause_s, 0) + 1e-3)
        run_s = last.run_s if joined else at_s
        return Part(name, at_s, run_s, began - at_s, source.rate_hz, source.channels, skip, skip)

    def _read(self, part: Part, from_s: float, until: int | None, held_s: float = 0.0) -> Iterator[SourceEvent]:
        self.origin, rate_hz = part.origin, part.rate_hz
        if self._run is None or self._run[0] != part.run_s:
            from_s = (
                part.run_s + math.ceil((from_s - part.run_s) / self._grid_s - 1e-9) * self._grid_s if until else from_s
            )
            if until and from_s >= part.end_s:
                return
            self._run = part.run_s, from_s
            yield Connected(rate_hz, part.channels, from_s)
        shift = round((part.at_s - self._run[1]) * rate_hz) - part.skip
        source = FileSource(self._path / part.name, part.skip + round((from_s - part.at_s) * rate_hz), growing=True)
        blocks = source.blocks()
        following = next(blocks, None)
        while following:
            (start, samples), following = following, next(blocks, None)
            end = min(start + len(samples) - (0 if following else round(held_s * rate_hz)), until or math.inf)
            if end > start:
                part.end, self.changed[part.at_s] = max(part.end, int(end)), part
                yield Block(shift + start, samples[: int(end) - start])
