"""The SQLite file: its schema, and opening it."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from monitor.core.errors import MonitorError
from monitor.store.schema import STEPS, VERSION

NAME = "station.db"
Statement = tuple[str, Sequence[object]]


class NewerStore(MonitorError):
    """Nothing may be written to it."""


def connect(folder: Path, timeout_s: float = 10.0) -> sqlite3.Connection:
    """Create or migrate the database. It may raise `sqlite3.Error` and `OSError`."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    database = sqlite3.connect(folder / NAME, timeout_s)
    try:
        if (version := database.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
            raise NewerStore(
                f'"{folder / NAME}" has format {version}, and this monitor reads {VERSION}. Upgrade monitor.'
            )
        for setting in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON"):
            database.execute(f"PRAGMA {setting}")
        if version < VERSION:
            with database:
                database.execute("BEGIN IMMEDIATE")  # another process may be at the same work
                for step in STEPS[database.execute("PRAGMA user_version").fetchone()[0] :]:
                    for statement in step:
                        database.execute(statement)
                database.execute(f"PRAGMA user_version = {VERSION}")
    except BaseException:
        database.close()
        raise
    database.row_factory = sqlite3.Row
    return database


def explain(folder: Path, error: Exception) -> str:
    damaged = type(error) is sqlite3.DatabaseError
    remedy = "Move it away, or restore a backup" if damaged else "Check the disk's free space and permissions"
    return f'Cannot use "{folder / NAME}": {getattr(error, "strerror", None) or error}. {remedy}.'


@contextmanager
def opened(folder: Path, *, create: bool = False, timeout_s: float = 10.0) -> Iterator[sqlite3.Connection]:
    """One transaction, with failures as messages."""
    if not create and not (folder / NAME).is_file():
        raise MonitorError(f'Nothing is stored in "{folder}" yet. Start `monitor run`, or give its --config.')
    try:
        database = connect(folder, timeout_s)
    except (sqlite3.Error, OSError) as error:
        raise MonitorError(explain(folder, error)) from None
    try:
        with closing(database), database:
            yield database
    except sqlite3.Error as error:
        raise MonitorError(explain(folder, error)) from None
