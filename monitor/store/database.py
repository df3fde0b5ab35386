"""Opening the SQLite file, and saying why that failed."""

import errno
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from monitor.core import private
from monitor.core.errors import MonitorError
from monitor.store import unsaved
from monitor.store.schema import STEPS, VERSION
from monitor.store.transactions import result_code

NAME = "station.db"
FILES = (NAME, f"{NAME}-wal", f"{NAME}-shm")  # SQLite gives the other two the mode of the first

_creating = threading.Lock()  # closing the new file would free the locks that another thread had taken on it


class NewerStore(MonitorError):
    """A store from a later monitor. Nothing may be written to it."""


def connect(folder: Path, timeout_s: float = 10.0) -> sqlite3.Connection:
    """Create or migrate the database. It may raise `sqlite3.Error` and `OSError`."""
    private.make_folder(folder)
    with _creating:
        private.create_file(folder / NAME)
    for name in FILES:
        private.tighten(folder / name)
    connection = sqlite3.connect(folder / NAME, timeout_s)
    try:
        version = _version(connection)
        if version > VERSION:
            raise NewerStore(
                f'"{folder / NAME}" has format {version}, and this monitor reads {VERSION}. Upgrade monitor.'
            )
        for setting in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON"):
            connection.execute(f"PRAGMA {setting}")
        if version < VERSION:
            _migrate(connection)
    except BaseException:
        connection.close()
        raise
    connection.row_factory = sqlite3.Row
    return connection


def scratch() -> sqlite3.Connection:
    """An empty database in memory, with the store's tables."""
    connection = sqlite3.connect(":memory:")
    _migrate(connection)
    return connection


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _migrate(connection: sqlite3.Connection) -> None:
    with connection:
        connection.execute("BEGIN IMMEDIATE")  # another process may be at the same work
        for step in STEPS[_version(connection) :]:
            for statement in step:
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {VERSION}")


def explain(folder: Path, error: Exception) -> str:
    """The cause and the remedy, on one line."""
    if isinstance(error, MonitorError):
        return str(error)
    code = result_code(error)
    number = getattr(error, "errno", None)
    cause = getattr(error, "strerror", None) or str(error)
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL):
        cause = "another program has locked it"
        remedy = "Close that program, or let it finish"
    elif code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        cause = f"it is damaged ({cause})"
        remedy = "Move it away with its -wal and -shm files, or restore a backup"
    elif code == sqlite3.SQLITE_FULL or number in (errno.ENOSPC, errno.EDQUOT):
        cause = "the disk is full"
        remedy = "Make room on it"
    elif code == sqlite3.SQLITE_IOERR or number == errno.EIO:
        remedy = "Check the disk, which may be full or failing"
    elif code == sqlite3.SQLITE_ERROR:
        remedy = "Another program may have changed its tables. Move it away, or restore a backup"
    else:
        remedy = "Check store.folder, and that this user owns the store and can write to it"
    return f'Cannot use "{folder / NAME}": {cause}. {remedy}.'


def exists(folder: Path) -> bool:
    """It raises `OSError` where that cannot be known, as in another user's store."""
    try:
        (folder / NAME).stat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


@contextmanager
def opened(folder: Path, *, create: bool = False, timeout_s: float = 10.0) -> Iterator[sqlite3.Connection]:
    """One transaction, with failures as messages. Reading neither waits for a running station nor delays it."""
    try:
        if not (create or exists(folder) or unsaved.waiting(folder)):
            raise MonitorError(f'Nothing is stored in "{folder}" yet. Start `monitor run`, or give its --config.')
        connection = connect(folder, timeout_s)
    except (sqlite3.Error, OSError) as error:
        raise MonitorError(explain(folder, error)) from None
    try:
        with closing(connection):
            _try_unsaved(connection, folder, timeout_s)
            with connection:
                yield connection
    except sqlite3.Error as error:
        raise MonitorError(explain(folder, error)) from None


def _try_unsaved(connection: sqlite3.Connection, folder: Path, timeout_s: float) -> None:
    """What a stopped station left is stored if that can be done at once. Otherwise it waits for the next try."""
    connection.execute("PRAGMA busy_timeout = 0")
    with suppress(sqlite3.Error, OSError):
        unsaved.take_up(connection, folder)
    connection.execute(f"PRAGMA busy_timeout = {round(1000 * timeout_s)}")
