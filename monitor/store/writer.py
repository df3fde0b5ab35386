"""The station's writer. What cannot be written now, on a full disk, waits in memory and is written later."""

import sqlite3
import threading
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from monitor.store import database
from monitor.store.database import Statement

RETRY_S = 2.0
MAX_WAITING = 200_000  # statements: months of one source's levels


class DatabaseWriter:
    """Any thread may add to it. It has a thread of its own, since a failing disk may hang as well as refuse."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._database: sqlite3.Connection | None = None
        self._waiting: deque[Statement] = deque(maxlen=MAX_WAITING)
        self._changed = threading.Condition()
        self._added = self._tried = 0
        self._closed = False
        self.failure: str | None = None
        self._thread = threading.Thread(target=self._work, daemon=True)

    def start(self) -> None:
        self._thread.start()
        self.add([])  # which opens the database, and shows whether it can be written

    def add(self, statements: Iterable[Statement], wait_s: float = 0.0) -> None:
        """They are written together. It returns once that has been tried, or after `wait_s`."""
        with self._changed:
            self._waiting += statements
            self._added = ticket = self._added + 1
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._tried >= ticket, wait_s)

    def close(self, wait_s: float = 3.0) -> None:
        self._closed = True
        self.add([])
        self._thread.join(wait_s)

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._added > self._tried, RETRY_S if self.failure else None)
                batch, ticket, last = list(self._waiting), self._added, self._closed
                self._waiting.clear()
            written = self._write(batch)
            with self._changed:
                if not written:
                    self._waiting = deque([*batch, *self._waiting], MAX_WAITING)
                self._tried = ticket
                self._changed.notify_all()
            if last:
                self._disconnect()
                return

    def _write(self, batch: list[Statement]) -> bool:
        try:
            self._database = self._database or database.connect(self._folder, RETRY_S)
            with self._database as connection:
                for sql, values in batch:
                    connection.execute(sql, [_storable(value) for value in values])
        except (sqlite3.Error, OSError, database.NewerStore) as error:
            self.failure = database.explain(self._folder, error)
            self._disconnect()  # which also folds the write-ahead log back in, and frees its space
            return False
        self.failure = None
        return True

    def _disconnect(self) -> None:
        connection, self._database = self._database, None
        if connection:
            with suppress(sqlite3.Error):
                connection.close()


def _storable(value: object) -> object:
    """A file's name need not be Unicode."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
