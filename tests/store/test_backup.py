"""Backing up, moving and upgrading a station, by the steps of docs/store.md."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from monitor.store import clipfiles, database, events, schema, unsaved
from tests.alerts.rig import OFFICE, Rig
from tests.alerts.test_forecasts import forecast, withdraw
from tests.release import frozen
from tests.servers import settings
from tests.store import rows
from tests.store.rows import NOON, STORE
from tests.support import noise


def format_of(store):
    with closing(sqlite3.connect(Path(store, database.NAME))) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def test_a_backup_of_a_running_station_is_whole_and_private(cli):
    clip = clipfiles.path_for(STORE, NOON, "committed")
    clipfiles.write(clip, noise(1))
    os.utime(clip, (NOON, NOON))
    unsaved.save(STORE, [events.statement("unsaved", NOON + 1, rows.bore())])
    with closing(database.connect(STORE)) as station:
        with station:  # it stays in the -wal file, which a copy of station.db alone would lack
            station.execute(*events.statement("committed", NOON, rows.bore()))
        station.execute(*events.statement("under way", NOON + 2, rows.bore()))
        assert cli("backup", "copies/monday").status == 0
    assert not any(rows.mode_of(path) & 0o077 for path in Path("copies").rglob("*"))
    shutil.rmtree(STORE)
    settings('[store]\nfolder = "copies/monday"')
    committed, waiting = cli("events").records()
    assert (committed["id"], waiting["id"]) == ("committed", "unsaved")
    assert Path(committed["clip"]).stat().st_mtime == NOON


def test_a_backup_replaces_nothing_and_leaves_nothing_if_it_fails(cli):
    assert cli("backup", "copy").refused(1, "Nothing is stored")
    rows.store("a", rows.bore())
    assert cli("backup", STORE).refused(2, "exists already")
    assert cli("backup", STORE / "clips" / "copy").refused(2, "outside the store")
    (STORE / database.NAME).write_bytes(b"rubbish" * 999)
    assert cli("backup", "copy").refused(1, "not a database")
    assert [path.name for path in Path().iterdir()] == [".data"]


def test_a_moved_station_knows_what_it_has_told(cli, monkeypatch):
    rig = Rig(monkeypatch, [OFFICE])
    rig.tell("bore_alert", "told")
    forecast(rig, 40)
    rig.stop()
    assert cli("backup", "elsewhere/monitor").status == 0
    shutil.rmtree(STORE)
    monkeypatch.setenv("XDG_DATA_HOME", str(Path("elsewhere").absolute()))
    rig.start()
    rig.tell("bore_alert", "told")
    withdraw(rig)
    rig.stop()
    assert rig["office"].got() == ["bore_alert", "bore_forecast", "bore_withdrawn"]


@pytest.mark.parametrize("restored", [False, True])
def test_the_first_releases_station_is_backed_up_moved_and_upgraded(cli, monkeypatch, restored):
    frozen.unpack(monkeypatch, moved=True)
    monkeypatch.setenv("OFFICE_WEBHOOK", "http://127.0.0.1/unused")
    monkeypatch.setenv("UNNAMED_WEBHOOK", "http://127.0.0.1/unused")
    assert cli("backup", "before").status == 0
    assert format_of("before") == format_of("store") == 1
    assert list(Path("before/profiles").glob("*.json"))
    if restored:
        shutil.rmtree("store")
        shutil.copytree("before", "store")
    command, expected = frozen.answer("events")
    kept = ("id", "clip", "verdict", "note")
    found = cli(*command).records()
    assert [[one.get(name) for name in kept] for one in found] == [[one.get(name) for name in kept] for one in expected]
    assert (format_of("before"), format_of("store")) == (1, schema.VERSION)
    assert Path("store/calibration.json").is_file()
