"""The station's writer. What the database cannot take now waits in side files, or failing that in memory."""

import logging
import sqlite3
import threading
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from monitor.core.errors import MonitorError
from monitor.store import database, permissions, transactions, unsaved
from monitor.store.transactions import Refusal, Statement

RETRY_S = 2.0
MAX_WAITING = 200_000  # statements: months of one source's levels
MAX_SIDE_FILES = 10_000  # in one failure of the database: a week of one source's levels

log = logging.getLogger(__name__)


class DatabaseWriter:
    """Writes statements on a thread of its own, since a failing disk may hang. Any thread may add to it."""

    def __init__(self, folder: Path) -> None:
        self.failure: str | None = None  # why nothing can be written now
        self._refusal: str | None = None
        self._folder = folder
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None  # of the file that is open
        self._waiting: deque[Statement] = deque(maxlen=MAX_WAITING)
        self._changed = threading.Condition()
        self._added = 0  # calls of `add`
        self._tried = 0  # those whose statements have been tried
        self._side_files_left = MAX_SIDE_FILES
        self._is_closed = False
        self._logged: set[str] = set()
        self._thread = threading.Thread(target=self._work, name="database", daemon=True)

    def start(self) -> None:
        self._thread.start()
        self.add([])  # which opens the database, and shows whether it can be written

    def add(self, statements: Iterable[Statement], wait_s: float = 0.0) -> None:
        """They are written in one transaction. It returns once that has been tried, or after `wait_s`."""
        with self._changed:
            self._waiting += statements
            self._added += 1
            ticket = self._added
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._tried >= ticket, wait_s)

    def take_refusal(self) -> str | None:
        """Why a bad statement was left out, if one has been since the last call."""
        with self._changed:
            refusal = self._refusal
            self._refusal = None
        return refusal

    def close(self, wait_s: float = 5.0) -> None:
        """Afterwards there is a `failure` only if statements were lost."""
        with self._changed:
            self._is_closed = True
            self.add([])
        self._thread.join(wait_s)

    def _work(self) -> None:
        permissions.tighten_store(self._folder)
        is_over = False
        while not is_over:
            with self._changed:
                self._changed.wait_for(lambda: self._added > self._tried, RETRY_S if self.failure else None)
                batch = list(self._waiting)
                self._waiting.clear()
                ticket = self._added
            self._write(batch)
            is_safe = self.failure is None or self._put_aside(batch)
            with self._changed:
                if not is_safe:
                    self._waiting = deque([*batch, *self._waiting], MAX_WAITING)
                self._tried = ticket
                self._changed.notify_all()
                is_over = self._is_closed and (self.failure is not None or not self._waiting)
        self._disconnect()
        if self.failure:
            self._save_waiting()

    def _write(self, batch: list[Statement]) -> None:
        try:
            refusals = transactions.commit(self._connect(), batch)
        except (sqlite3.Error, OSError, database.NewerStore) as error:
            self.failure = database.explain(self._folder, error)
            self._disconnect()  # which also folds the write-ahead log back in, and frees its space
            return
        self.failure = None
        self._side_files_left = MAX_SIDE_FILES
        for refusal in refusals:
            self._tell(refusal)

    def _put_aside(self, batch: list[Statement]) -> bool:
        """Save a batch that the database did not take, so that it outlasts a kill. False if it must stay in memory."""
        if not batch:
            return True
        if not self._side_files_left:
            return False
        try:
            unsaved.save(self._folder, batch)
        except MonitorError:
            self._side_files_left = 0  # or an ever longer batch would be tried on a full disk
            return False
        self._side_files_left -= 1
        return True

    def _connect(self) -> sqlite3.Connection:
        if self._connection and self._inode != self._present_inode():
            # It was moved or deleted, and SQLite would go on writing to it. Its log belongs in it.
            with suppress(sqlite3.Error):
                self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            self._disconnect()
        if self._connection is None:
            self._connection = database.connect(self._folder, RETRY_S)
            self._inode = self._present_inode()
            unsaved.take_up(self._connection, self._folder)
        return self._connection

    def _present_inode(self) -> int | None:
        with suppress(FileNotFoundError):
            return (self._folder / database.NAME).stat().st_ino
        return None

    def _disconnect(self) -> None:
        if self._connection:
            with suppress(sqlite3.Error):
                self._connection.close()
        self._connection = None

    def _tell(self, refusal: Refusal) -> None:
        message = (
            f'A record was left out of "{self._folder / database.NAME}": {refusal.error}. '
            "Other records are stored as usual."
        )
        with self._changed:
            self._refusal = message
        if message not in self._logged:
            self._logged.add(message)
            log.warning("%s", message)

    def _save_waiting(self) -> None:
        with self._changed:
            statements = list(self._waiting)
        if statements:
            try:
                unsaved.save(self._folder, statements)
            except MonitorError:
                return
        if unsaved.waiting(self._folder):
            folder = self._folder / unsaved.FOLDER
            log.warning('%s The latest records wait in "%s", and are stored once it can be used.', self.failure, folder)
        else:
            log.warning("%s", self.failure)
        self.failure = None
