"""Side files for the statements that the database could not take."""

import json
import logging
import sqlite3
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from monitor.core import private
from monitor.core.files import atomic_write
from monitor.store import transactions
from monitor.store.transactions import Statement

FOLDER = "state"

log = logging.getLogger(__name__)


def save(store: Path, statements: Iterable[Statement]) -> Path:
    """It may raise `MonitorError`."""
    rows = []
    for sql, values in statements:
        with suppress(TypeError, ValueError):  # the database would refuse such a value too
            rows.append(json.dumps([sql, [transactions.storable(value) for value in values]]))
    path = store / FOLDER / f"unsaved-{_next_number(store):020}.json"
    with suppress(OSError):  # `atomic_write` then gives the message
        private.make_folder(path.parent)
    atomic_write(path, ("[" + ",\n".join(rows) + "]").encode(), private=True)
    return path


def waiting(store: Path) -> list[Path]:
    """The side files, oldest first."""
    return sorted((store / FOLDER).glob("unsaved-*.json"))


def pending(store: Path) -> list[Statement]:
    """The statements of all the side files that can be read, in their order."""
    statements = []
    for path in waiting(store):
        with suppress(OSError, TypeError, ValueError):  # `take_up` tells of a damaged one
            statements += _read(path)
    return statements


def take_up(connection: sqlite3.Connection, store: Path) -> None:
    """Store the side files' statements, and delete the files. It may raise as the database does."""
    for path in waiting(store):
        try:
            statements = _read(path)
        except FileNotFoundError:  # another process was quicker
            continue
        except (OSError, TypeError, ValueError):
            _set_aside(path)
            continue
        refusals = transactions.commit(connection, statements)
        if refusals:
            log.warning('%d record(s) of "%s" were left out: %s.', len(refusals), path, refusals[0].error)
        path.unlink(missing_ok=True)


def _next_number(store: Path) -> int:
    """The time in nanoseconds, unless the clock has been set back since the last file."""
    numbers = [path.stem.removeprefix("unsaved-") for path in waiting(store)]
    later = [int(number) + 1 for number in numbers if number.isdecimal()]
    return max([time.time_ns(), *later])


def _read(path: Path) -> list[Statement]:
    return [(sql, values) for sql, values in json.loads(path.read_bytes())]


def _set_aside(path: Path) -> None:
    damaged = path.with_suffix(".damaged")
    with suppress(OSError):
        path.rename(damaged)
        log.warning('"%s" cannot be read, so its records were not stored.', damaged)
