"""Each live source's latest checkpoint.

It is a file of its own, so that a damaged or locked database repeats no alert. The checkpoint of an urgent alert also
goes into the database, in one transaction with that alert, so that no crash can keep one without the other.
"""

import logging
import threading
from contextlib import suppress
from pathlib import Path

from monitor.core import private
from monitor.core.errors import MonitorError
from monitor.core.files import atomic_write
from monitor.pipeline.checkpoint import Checkpoint
from monitor.store import database
from monitor.store.clipfiles import source_tag
from monitor.store.transactions import Statement

FOLDER = "state"

log = logging.getLogger(__name__)


def path_of(store: Path, source: str, suffix: str = ".json") -> Path:
    return store / FOLDER / f"{source_tag(source)}{suffix}"


def make_folder(store: Path) -> None:
    """It may raise `OSError`."""
    private.make_folder(store / FOLDER)


def statement(checkpoint: Checkpoint) -> Statement:
    return "REPLACE INTO checkpoints VALUES (?, ?)", (source_tag(checkpoint.source), checkpoint.to_json())


def load(store: Path, source: str) -> Checkpoint | None:
    """The later of the file's and the database's. One that cannot be read only costs the source its memory."""
    found = []
    with suppress(OSError, ValueError):
        found.append(Checkpoint.from_json(path_of(store, source).read_text("ascii")))
    with suppress(MonitorError, ValueError), database.opened(store, timeout_s=0.2) as connection:
        rows = connection.execute("SELECT checkpoint FROM checkpoints WHERE source = ?", (source_tag(source),))
        found += [Checkpoint.from_json(text) for (text,) in rows]
    return max(found, key=lambda checkpoint: checkpoint.serial, default=None)


class CheckpointWriter:
    """Writes the files on a thread of its own, since a failing disk may hang. Of each source only the latest waits."""

    def __init__(self, store: Path) -> None:
        self._store = store
        self._waiting: dict[str, Checkpoint] = {}
        self._changed = threading.Condition()
        self._is_writing = False
        self._is_closed = False
        self._has_failed = False
        self._thread = threading.Thread(target=self._work, name="checkpoints", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def add(self, checkpoint: Checkpoint, wait_s: float = 0.0) -> None:
        """Returns once it has been tried, or after `wait_s`."""
        with self._changed:
            self._waiting[checkpoint.source] = checkpoint
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._waiting and not self._is_writing, wait_s)

    def close(self, wait_s: float = 3.0) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        self._thread.join(wait_s)

    def _work(self) -> None:
        while True:
            with self._changed:
                self._is_writing = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._waiting or self._is_closed)
                if not self._waiting:
                    return
                checkpoint = self._waiting.pop(next(iter(self._waiting)))
                self._is_writing = True
            self._write(checkpoint)

    def _write(self, checkpoint: Checkpoint) -> None:
        with suppress(OSError):  # `atomic_write` then gives the message
            make_folder(self._store)
        try:
            atomic_write(path_of(self._store, checkpoint.source), checkpoint.to_json().encode(), private=True)
        except MonitorError as error:
            if not self._has_failed:
                log.warning("A restart would lose what the station has learnt. %s", error)
            self._has_failed = True
        else:
            self._has_failed = False
