"""Writing statements together, so that a bad one costs only itself."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Statement = tuple[str, Sequence[object]]

# The fault lies in the statement or its values, and trying again would not help.
_BAD_STATEMENT = (
    sqlite3.SQLITE_CONSTRAINT,
    sqlite3.SQLITE_ERROR,
    sqlite3.SQLITE_MISMATCH,
    sqlite3.SQLITE_RANGE,
    sqlite3.SQLITE_TOOBIG,
)


class Refusal(NamedTuple):
    """A statement that was left out, and why."""

    statement: Statement
    error: Exception


def result_code(error: Exception) -> int | None:
    """SQLite's primary result code, if the error is SQLite's own."""
    extended: int | None = getattr(error, "sqlite_errorcode", None)
    return None if extended is None else extended & 0xFF


def storable(value: object) -> object:
    """A file's name need not be Unicode, and SQLite would take a NumPy number for bytes."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    return value


def commit(connection: sqlite3.Connection, statements: Sequence[Statement]) -> list[Refusal]:
    """Write all the good statements in one transaction. If the database itself fails, it raises and writes none."""
    refusals: dict[int, Refusal] = {}  # by position
    is_done = not statements
    while not is_done:
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            is_done = _execute(connection, statements, refusals)
    return list(refusals.values())


def _execute(connection: sqlite3.Connection, statements: Sequence[Statement], refusals: dict[int, Refusal]) -> bool:
    """Adds to `refusals`. False if a bad statement has undone those before it, as a trigger can."""
    for position, (sql, values) in enumerate(statements):
        if position in refusals:
            continue
        try:
            connection.execute(sql, [storable(value) for value in values])
        except (sqlite3.Error, OverflowError, TypeError, ValueError) as error:
            if result_code(error) not in (None, *_BAD_STATEMENT):
                raise
            refusals[position] = Refusal((sql, values), error)
            if not connection.in_transaction:
                return False
    return True
