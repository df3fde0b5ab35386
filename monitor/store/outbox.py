"""The outbox's table: one row for each alert and hook, from before it is sent until long after."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from typing import Literal, NamedTuple

from monitor.store import transactions
from monitor.store.database import scratch
from monitor.store.transactions import Statement

Part = Literal["alert", "confirmation", "clip"]  # the last two follow an alert, as messages of their own

# A held row is word of a source's health that has not yet lasted. A running row's command has started. A row that is
# done needs nothing more, and stays without its record so that the hook does not get it again. A standing row is
# no alert: its record is the last that the hook was told of a bore at a place.
Stage = Literal["held", "waiting", "running", "done", "standing"]


class Row(NamedTuple):
    """The columns, in their order."""

    id: str
    hook: str  # its label
    topic: str  # what a cooldown applies to
    raised: float  # the POSIX time at which it happened
    record: str | None  # JSON
    part: Part
    stage: Stage
    confirmed: bool
    health: str | None  # the state that it tells of, if it is about a source's health
    boot: str | None  # the computer's boot in which it happened, where the system names its boots
    uptime_s: float | None  # how long after that boot
    runs: int  # of its command
    reached: str  # digests of the recipients who have it, with spaces between


_COLUMNS = ", ".join(Row._fields)
_PLACES = ", ".join("?" for _ in Row._fields)
_CHANGES = ", ".join(f"{column} = excluded.{column}" for column in ("record", "stage", "runs", "reached"))


def rows(database: sqlite3.Connection) -> list[Row]:
    """In the order in which they were added."""
    return [Row(*row) for row in database.execute(f"SELECT {_COLUMNS} FROM outbox ORDER BY rowid")]


def rows_after(stored: list[Row], statements: Sequence[Statement]) -> list[Row]:
    """What the rows will be once these statements, which may be for any table, have been stored."""
    if not statements:
        return stored
    with closing(scratch()) as database:
        transactions.commit(database, [*map(save, stored), *statements])
        return rows(database)


def save(row: Row) -> Statement:
    """Add the row. One that is there already keeps its place in the order."""
    return f"INSERT INTO outbox ({_COLUMNS}) VALUES ({_PLACES}) ON CONFLICT (id, hook) DO UPDATE SET {_CHANGES}", row


def stand(row_id: str, hook: str, raised: float, record: str) -> Statement:
    """Add or replace a standing row."""
    return save(Row(row_id, hook, "", raised, record, "alert", "standing", True, None, None, None, 0, ""))


def delete(row_id: str, hook: str) -> Statement:
    return "DELETE FROM outbox WHERE id = ? AND hook = ?", (row_id, hook)


def prune(hook: str, keep: int) -> Statement:
    """Delete all but the latest rows that are done. It goes by their order, since the clock may be wrong."""
    oldest = "SELECT rowid FROM outbox WHERE hook = ? AND stage = 'done' ORDER BY rowid DESC LIMIT -1 OFFSET ?"
    return f"DELETE FROM outbox WHERE rowid IN ({oldest})", (hook, keep)
