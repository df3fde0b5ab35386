"""The database's writer, with bad statements and a database that is locked, damaged, full or gone."""

import math
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.core.clock import Clock
from monitor.store import database, events, reviews, transactions, unsaved
from monitor.store.writer import DatabaseWriter
from tests.store import rows
from tests.store.rows import NOON, STORE
from tests.support import wait_for

FOREVER_S = 60.0
BAD = [
    events.statement("no time", math.nan, rows.bore()),
    events.statement("no such verdict", NOON, rows.bore(), "perhaps"),
    events.statement("no source", NOON, {"type": "gap"}),
    events.statement("too big a number", 10**30, rows.bore()),
    events.statement("not a number", [NOON], rows.bore()),
    ("INSERT OR ROLLBACK INTO events (id) VALUES (?)", ["undoes its transaction"]),
    ("INSERT INTO nowhere VALUES (?)", [1]),
    ("INSERT INTO checkpoints VALUES (?, ?)", ["too few values"]),
]


def good(name):
    return events.statement(name, NOON, rows.bore())


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr("monitor.store.writer.RETRY_S", 0.05)


@contextmanager
def running():
    writer = DatabaseWriter(STORE)
    writer.start()
    try:
        yield writer
    finally:
        writer.close(FOREVER_S)


@contextmanager
def locked():
    with closing(database.connect(STORE)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@given(st.lists(st.sampled_from([*BAD, None, None, None]), max_size=12))
def test_bad_statements_cost_only_themselves(choices):
    statements = [choice or good(f"{index:02}") for index, choice in enumerate(choices)]
    with tempfile.TemporaryDirectory() as folder, closing(database.connect(Path(folder))) as connection:
        refusals = transactions.commit(connection, statements)
        stored = [identity for (identity,) in connection.execute("SELECT id FROM events ORDER BY id")]
    assert stored == [f"{index:02}" for index, choice in enumerate(choices) if choice is None]
    assert len(refusals) == len(choices) - len(stored)


def test_a_broken_constraint_is_named_and_later_records_are_stored(caplog):
    with running() as writer:
        writer.add([good("a"), BAD[0], good("b")], FOREVER_S)
        writer.add([BAD[0], good("c")], FOREVER_S)
        assert writer.failure is None
    assert rows.stored_ids() == ["a", "b", "c"]
    refusal = writer.take_refusal()
    assert "NOT NULL constraint failed: events.time" in refusal
    assert caplog.messages == [refusal]
    assert writer.take_refusal() is None


def test_odd_values_are_stored_as_they_are_meant():
    record = rows.bore() | {"source": "caf\udce9", "score": np.float32(0.5), "file": Path("a.wav")}
    with running() as writer:
        writer.add([events.statement("a", np.int64(NOON), record)])
    (event,) = rows.stored_events()
    assert event["score"] == 0.5
    assert event["file"] == "a.wav"
    assert event["time"].startswith("2027-01-1")


def test_an_event_ends_with_its_latest_closing_record_and_keeps_its_mark():
    rows.store("a", rows.bore_alert())
    rows.store("a", rows.bore(end_s=120))
    reviews.mark(STORE, "a", "right", "seen")
    for record in (rows.bore(end_s=300), rows.bore_alert(), rows.bore(end_s=120)):
        rows.store("a", record)
    (event,) = rows.stored_events()
    assert event.items() >= {"type": "bore", "end_s": 300, "verdict": "right", "note": "seen"}.items()


def test_only_a_repeated_alert_corrects_the_time_of_its_event():
    rows.store("a", rows.bore_alert())
    rows.store("a", rows.bore(), NOON + 5)
    (before,) = rows.stored_events()
    rows.store("a", rows.bore_alert(), NOON + 7200)
    (after,) = rows.stored_events()
    assert before["time"] == Clock().isoformat(NOON)
    assert after == before | {"time": Clock().isoformat(NOON + 7200)}


def test_records_wait_for_a_lock_and_can_be_read_meanwhile():
    rows.store("a", rows.bore())
    with running() as writer:
        with locked():
            writer.add([good("b")], FOREVER_S)
            assert "another program has locked it" in writer.failure
            assert rows.stored_ids() == ["a"]
        wait_for(lambda: writer.failure is None)
        assert rows.stored_ids() == ["a", "b"]


def test_a_full_disk_is_named_and_writes_nothing_of_a_transaction():
    with closing(database.connect(STORE)) as connection:
        connection.execute("PRAGMA max_page_count = 1")  # which is raised to the present size
        with pytest.raises(sqlite3.Error) as failure:
            transactions.commit(connection, [good("a"), good("b" * 100_000)])
    assert "the disk is full" in database.explain(STORE, failure.value)
    assert rows.stored_ids() == []


def test_records_that_wait_at_a_stop_are_stored_before_later_ones(caplog):
    rows.store("a", rows.bore())
    with locked():
        for note in ("first", "second"):
            with running() as writer:
                writer.add([good(note), *BAD[:2], ("UPDATE events SET note = ?", [note])])
            assert writer.failure is None
        assert rows.stored_ids() == ["a"]
    assert "locked" in caplog.text
    assert {rows.mode_of(path) for path in unsaved.waiting(STORE)} == {0o600}
    with running() as writer:
        writer.add([("UPDATE events SET note = note || ' and third'", [])])
    assert unsaved.waiting(STORE) == []
    assert [event["note"] for event in rows.stored_events()] == ["second and third"] * 3


def test_what_a_damaged_database_refuses_is_on_disk_before_the_station_stops():
    STORE.mkdir(parents=True)
    (STORE / database.NAME).write_bytes(b"not a database" * 100)
    with running() as writer:
        writer.add([good("a")], FOREVER_S)
        assert [values[0] for _, values in unsaved.pending(STORE)] == ["a"]
        (STORE / database.NAME).unlink()
        wait_for(lambda: writer.failure is None)
    assert rows.stored_ids() == ["a"]
    assert unsaved.waiting(STORE) == []


def test_records_past_the_limit_of_side_files_wait_in_memory_and_keep_their_order(monkeypatch):
    monkeypatch.setattr("monitor.store.writer.MAX_SIDE_FILES", 2)
    rows.store("a", rows.bore())
    with running() as writer:
        with locked():
            for letter in "wxyz":
                writer.add([("UPDATE events SET note = coalesce(note, '') || ?", [letter])], FOREVER_S)
            assert len(unsaved.waiting(STORE)) == 2
        wait_for(lambda: writer.failure is None)
    assert [event["note"] for event in rows.stored_events()] == ["wxyz"]


def test_side_files_keep_their_order_when_the_clock_is_set_back(monkeypatch):
    first = unsaved.save(STORE, [good("a")])
    monkeypatch.setattr("time.time_ns", lambda: 1)
    second = unsaved.save(STORE, [good("b")])
    assert unsaved.waiting(STORE) == [first, second]


def test_a_damaged_side_file_is_set_aside(caplog):
    unsaved.save(STORE, [good("a")]).write_text("[[")
    unsaved.save(STORE, [good("b")])
    assert rows.stored_ids() == ["b"]
    assert "cannot be read" in caplog.text
    assert len(list(STORE.glob("state/*.damaged"))) == 1


def test_a_damaged_database_is_left_alone_and_a_new_one_follows_it():
    rows.store("a", rows.bore())
    path = STORE / database.NAME
    damaged = path.read_bytes()[:4096].ljust(path.stat().st_size, b"\xff")
    path.write_bytes(damaged)
    with running() as writer:
        writer.add([good("b")], FOREVER_S)
        assert "it is damaged" in writer.failure
    assert path.read_bytes() == damaged
    path.rename("damaged.db")
    assert rows.stored_ids() == ["b"]


def test_a_database_that_is_moved_away_while_open_keeps_its_records():
    with running() as writer:
        writer.add([good("a")], FOREVER_S)
        (STORE / database.NAME).rename("old.db")
        writer.add([good("b")], FOREVER_S)
    assert rows.stored_ids() == ["b"]
    with closing(sqlite3.connect("old.db")) as old:
        assert old.execute("SELECT id FROM events").fetchall() == [("a",)]
