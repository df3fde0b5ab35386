"""Encoding, writing and pruning clips on a thread of their own, so that a slow disk costs no audio."""

import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from monitor.audio.file import read_mono
from monitor.config.schema import Store
from monitor.core.errors import MonitorError
from monitor.store import clipfiles, retention, sharing
from monitor.store.clipfiles import RATE_HZ, Placement
from monitor.store.history import LONGEST_S, AudioHistory, Segment

MAX_WAITING_S = 2400.0  # of audio, which is 150 MB
SLOW_S = 10.0  # of waiting for room in the queue

Trouble = Literal["unwritten", "short of room", "slow"]


class ClipJob(NamedTuple):
    """Audio for an event's clip, or a file of recent audio."""

    kind: Literal["clips", "recent"]
    event: str  # for recent audio, its source's tag
    timeline: str
    origin: float  # the POSIX time of the timeline's second 0
    sound: Segment
    is_final: bool = True  # or else its event is open, and more will come
    redates: bool = False  # a clip that exists is renamed by this `origin`, as its event's row is redated

    def supersedes(self, earlier: "ClipJob") -> bool:
        """Whether this is a longer cut of the same clip."""
        if self.kind != "clips" or self.event != earlier.event or earlier.redates:
            return False
        return self.sound.start_s <= earlier.sound.start_s and self.sound.end_s >= earlier.sound.end_s


class ClipWriter:
    """Writes clips and recent audio. A clip only ever grows: new audio is joined to what its file holds."""

    def __init__(self, settings: Store, tell: Callable[[Trouble, str], None]) -> None:
        """`tell` is called, on any thread, with each loss of sound."""
        self.spared: Collection[str] = ()  # the events whose clips are not pruned
        self._settings = settings
        self._tell = tell
        self._waiting: list[ClipJob] = []
        self._changed = threading.Condition()
        self._is_pruning_due = False
        self._is_closed = False
        self._crash: Exception | None = None
        self._thread = threading.Thread(target=self._work, name="clip files", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def add(self, job: ClipJob) -> None:
        """Queue a job. This waits only if the disk has fallen far behind."""
        with self._changed:
            if not self._changed.wait_for(self._has_room, SLOW_S):
                self._tell("slow", f'The disk of "{self._settings.path}" hangs, so clips may lack sound. Check it.')
                self._changed.wait_for(self._has_room)
            self._raise_crash()
            self._waiting = [earlier for earlier in self._waiting if not job.supersedes(earlier)]
            self._waiting.append(job)
            self._changed.notify_all()

    def prune(self) -> None:
        """Have old files deleted, once the waiting jobs have been written."""
        with self._changed:
            self._raise_crash()
            self._is_pruning_due = True
            self._changed.notify_all()

    def close(self) -> None:
        """Returns when everything has been written."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        self._thread.join()
        self._raise_crash()

    def _has_room(self) -> bool:
        waiting_s = sum(len(job.sound.samples) for job in self._waiting) / RATE_HZ
        return waiting_s < MAX_WAITING_S or self._crash is not None

    def _raise_crash(self) -> None:
        if self._crash:
            raise self._crash

    def _work(self) -> None:
        try:
            while self._step():
                pass
        except Exception as error:
            with self._changed:
                self._crash = error
                self._changed.notify_all()

    def _step(self) -> bool:
        """Write one file, or else prune. False once all is done."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._is_pruning_due or self._is_closed)
            if self._waiting:
                job = self._waiting.pop(0)
                self._changed.notify_all()
            elif self._is_pruning_due:
                job = None
                self._is_pruning_due = False
            else:
                return False
        if job:
            self._write(job)
        if job is None or job.is_final:
            self._prune()
        return True

    def _write(self, job: ClipJob) -> None:
        try:
            self._write_file(job)
        except MonitorError:
            self._prune()  # the disk may be full
            try:
                self._write_file(job)
            except MonitorError as error:
                cause = str(error).rpartition(". ")[0] or str(error)
                self._tell("unwritten", f"A clip was not kept. {cause}. Check the disk's free space and permissions.")

    def _write_file(self, job: ClipJob) -> None:
        store = self._settings.path
        sound: Segment | None = job.sound
        path = clipfiles.find(store, job.event) if job.kind == "clips" else None
        if path and job.redates:
            path = _redated(path, job, store)
        if not len(job.sound.samples):
            return
        if path:
            sound = _extended(path, job)
        else:
            path = clipfiles.path_for(store, job.origin + job.sound.start_s, job.event, job.kind)
        if sound:
            clipfiles.write(path, sound.samples, Placement(job.timeline, sound.start_s, sound.end_s))

    def _prune(self) -> None:
        settings = self._settings
        deleted_early = retention.prune(settings, self.spared)
        sharing.delete_old_copies(settings.path)
        if deleted_early:
            self._tell(
                "short of room",
                f'The disk of "{settings.path}" has less than {settings.free_mb:g} MB free, so recent audio and clips '
                "that are not reviewed are being deleted early. Make room on it.",
            )


def _redated(path: Path, job: ClipJob, store: Path) -> Path:
    placement = clipfiles.placement_of(path)
    if placement:
        with suppress(OSError):
            return path.rename(clipfiles.path_for(store, job.origin + placement.start_s, job.event))
    return path


def _extended(path: Path, job: ClipJob) -> Segment | None:
    """The clip's audio and then the job's, with silence between them. None if the job adds nothing.

    It starts where the clip does, since the clip's name says when that was.
    """
    sound = job.sound
    placement = clipfiles.placement_of(path)
    if placement and sound.end_s <= placement.end_s:
        return None
    if placement and sound.start_s == placement.start_s:
        return sound
    start_s = placement.start_s if placement else clipfiles.began(path) - job.origin
    try:
        kept = Segment(start_s, read_mono(path, RATE_HZ, most_s=2 * LONGEST_S))
    except MonitorError:  # it is damaged, so its place is taken by silence
        kept = Segment(start_s, np.zeros(1, np.float32))
    if sound.end_s <= kept.end_s or sound.start_s >= start_s + LONGEST_S:
        return None
    history = AudioHistory()
    history.add(*sound)
    history.add(*kept)  # where the two overlap, this one counts
    return history.cut(start_s, sound.end_s)
