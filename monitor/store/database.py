"""The SQLite file: its schema, and opening it."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from monitor.core.errors import MonitorError

NAME = "station.db"
# Version N's schema is the first N steps. A released step never changes.
STEPS = (
    (
        """CREATE TABLE events (
            id TEXT PRIMARY KEY, time REAL NOT NULL, type TEXT NOT NULL, source TEXT NOT NULL, record TEXT NOT NULL,
            verdict TEXT CHECK (verdict IN ('right', 'wrong', 'missed')), note TEXT)""",
        "CREATE INDEX events_by_time ON events (time)",
        """CREATE TABLE levels (
            id TEXT PRIMARY KEY, time REAL NOT NULL, source TEXT NOT NULL, length_s REAL NOT NULL,
            heard_s REAL NOT NULL, unit TEXT NOT NULL, laeq REAL, lceq REAL, lzeq REAL, lafmax REAL, l10 REAL, l90 REAL,
            thirds TEXT)""",
        "CREATE INDEX levels_by_time ON levels (time)",
        """CREATE TABLE outbox (
            id TEXT NOT NULL, hook TEXT NOT NULL, topic TEXT NOT NULL, raised REAL NOT NULL, record TEXT,
            PRIMARY KEY (id, hook))""",
        """CREATE TABLE bookmarks (
            folder TEXT PRIMARY KEY, source TEXT NOT NULL, path TEXT NOT NULL, mark TEXT NOT NULL)""",
        "CREATE TABLE parts (folder TEXT NOT NULL, at_s REAL NOT NULL, part TEXT NOT NULL, PRIMARY KEY (folder, at_s))",
    ),
)
VERSION = len(STEPS)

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
