"""Which clips are deleted, and which never are."""

import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from monitor.config.schema import Store
from monitor.store import clipfiles, database, retention, reviews
from tests.store import rows
from tests.store.rows import STORE

DAY_S = 86400


def add_clip(event, sounded_days, written_days=None, kind="clips"):
    """A file of 1 MB, so many days old, and its event."""
    now = time.time()
    path = clipfiles.path_for(STORE, now - sounded_days * DAY_S, event, kind)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    os.truncate(path, 10**6)
    written = now - DAY_S * (sounded_days if written_days is None else written_days)
    os.utime(path, (written, written))
    rows.store(event, rows.bore())


def left_after(spared=(), **limits):
    retention.prune(Store(**{"free_mb": 0} | limits), spared)
    return "".join(sorted(clip.event for clip in clipfiles.listed(STORE)))


@pytest.fixture
def five_clips():
    """From a, 50 days old, to e, 10 days old. Only b is reviewed."""
    for age, event in enumerate("edcba", 1):
        add_clip(event, 10 * age)
    reviews.mark(STORE, "b", "wrong")


@pytest.mark.parametrize(
    ("limits", "left"),
    [({}, "abcde"), ({"keep_days": 25}, "bde"), ({"clips_mb": 2.5}, "bde"), ({"free_mb": 1e12}, "be")],
)
def test_retention_spares_reviewed_clips(five_clips, limits, left):
    mine = STORE / "clips" / "mine.flac"
    mine.touch()
    assert left_after({"e"}, **limits) == left
    assert mine.exists()


def test_reviewed_clips_leave_the_limit_to_new_ones(five_clips):
    for event in "acd":
        reviews.mark(STORE, event, "right")
    assert left_after(clips_mb=1.5) == "abcde"


def test_the_latest_clips_outlast_a_restart_on_a_full_disk(five_clips):
    add_clip("f", 0.001)
    assert left_after(free_mb=1e12) == "bf"


def test_history_pushes_out_nothing_newer_and_is_not_stale_at_once():
    add_clip("a", 30)
    add_clip("b", 20)
    add_clip("c", 400, written_days=0)
    assert left_after() == "abc"
    assert left_after(clips_mb=2.5) == "ab"


def test_a_date_in_the_future_keeps_no_clip_for_ever():
    add_clip("a", -4000, written_days=30)
    add_clip("b", 20)
    assert left_after(clips_mb=1.5) == "b"


def damage():
    (STORE / database.NAME).write_bytes(b"rubbish" * 999)


def test_a_damaged_database_stops_no_pruning(five_clips):
    damage()
    assert left_after(keep_days=15) == "be"
    (STORE / database.NAME).unlink()
    rows.store("f", rows.bore())
    assert left_after(keep_days=0) == "b", "the new database knows nothing of b"


def test_a_locked_database_stops_no_pruning(five_clips):
    with closing(sqlite3.connect(STORE / database.NAME)) as other:
        other.execute("PRAGMA locking_mode = EXCLUSIVE")
        other.execute("BEGIN EXCLUSIVE")
        assert left_after(keep_days=15) == "be"


def test_marks_that_only_the_database_holds_are_noted_for_later(five_clips):
    shutil.rmtree(STORE / reviews.MARKERS)
    assert left_after() == "abcde"
    damage()
    assert left_after(keep_days=0) == "b"


def test_with_no_record_of_the_marks_only_later_clips_are_pruned(five_clips):
    shutil.rmtree(STORE / reviews.MARKERS)
    backup = (STORE / database.NAME).read_bytes()
    damage()
    assert left_after(keep_days=0) == "abcde"
    clipfiles.path_for(STORE, time.time() - DAY_S, "f").touch()
    assert left_after(clips_mb=0, free_mb=1e12) == "abcde"
    (STORE / database.NAME).write_bytes(backup)
    assert left_after(keep_days=0) == "b"


def test_a_cleared_mark_spares_nothing(five_clips):
    reviews.mark(STORE, "b", None)
    damage()
    assert left_after(keep_days=0) == ""


def test_recent_audio_gives_way_first_and_that_is_counted(five_clips, monkeypatch):
    add_clip("r", 0.01, kind="recent")
    add_clip("s", 0.1, kind="recent")

    def disk_usage(path):
        used = sum(file.stat().st_size for file in Path(path).glob("*/*.flac"))
        return SimpleNamespace(free=10**7 - used)

    monkeypatch.setattr(shutil, "disk_usage", disk_usage)
    assert retention.prune(Store(recent_hours=1, free_mb=5.5)) == 2
    assert list(clipfiles.listed(STORE, "recent")) == []
    assert left_after() == "bcde"
