"""What a station has stored, through `events`, `review`, `train` and `report`."""

import csv
import io
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import soundfile

from monitor.store import database
from tests.servers import need, settings
from tests.store.rows import STORE
from tests.support import MONITOR, bore, noise, pcm, piped, wav_header, write

NAME = "=<b>bank</b> [red]\x1b潮"


@pytest.fixture(scope="module")
def one_run(tmp_path_factory):
    """The folder of a station that heard a bore after two quiet minutes, and that sound."""
    folder = tmp_path_factory.mktemp("station")
    sound = np.concatenate([np.tile(bore()[: 10 * 16000], 12), bore()])
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("XDG_DATA_HOME", str(folder / ".data"))
        patch.setenv("XDG_CACHE_HOME", str(folder / ".cache"))
        settings("[store]\nrecent_hours = 1", sources=[{"name": NAME, "source": "-", "task": "bore"}])
        subprocess.run([*MONITOR, "run"], input=wav_header() + pcm(sound), check=True, capture_output=True)
    return folder, sound


@pytest.fixture
def heard(one_run):
    """That sound. The test gets a copy of the station's settings and store."""
    folder, sound = one_run
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    return sound


def test_events_levels_and_the_clip(cli, heard):
    event, end = cli("events").records()
    assert event["type"] == "bore"
    assert end["state"] == "ended"
    assert event["source"] == NAME
    clip, rate_hz = soundfile.read(event["clip"], dtype="float32")
    original = heard[round((event["start_s"] - 60) * rate_hz) : round(event["end_s"] * rate_hz)]
    assert len(clip) == len(original)
    assert np.corrcoef(clip, original)[0, 1] > 0.999
    levels = cli("events", "--type", "level").records()
    assert sum(level["heard_s"] for level in levels) == pytest.approx(len(heard) / 16000)
    row, _ = csv.DictReader(io.StringIO(cli("events", "--format", "csv", "--since", "2h", "--source", NAME).out))
    assert row["id"] == event["id"]
    assert row["source"].startswith("'=")
    assert "\x1b" not in cli("events", "--format", "text").out
    for filters in (["--until", "2020-1-1"], ["--type", "gap"], ["--source", "x"], ["--verdict", "right"]):
        assert cli("events", *filters).out == ""
    assert cli("events", "--since", "03/04/2027").refused(2, "--since", "2027-03-21")
    with closing(sqlite3.connect(STORE / database.NAME)) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        assert connection.execute("PRAGMA user_version").fetchone() == (database.VERSION,)


def test_training_learns_from_the_marks(cli, heard, monkeypatch):
    assert cli("train", "--reviewed", "--out", "m").refused(1, "monitor review")
    monkeypatch.setattr("sys.stdin", io.StringIO("?\nw\n"))
    cli("review")
    (event,) = cli("events", "--verdict", "wrong").records()

    def warning_s():
        assert cli("train", "--reviewed", "--out", "m").status == 0
        alerts = cli("analyze", event["clip"], "--model", "m").records("bore")
        return alerts[0]["passage_s"] - alerts[0]["alert_s"] if alerts else 0

    assert warning_s() == 0
    assert cli("review", event["id"], "right", "--note", "seen").status == 0
    assert warning_s() > 40
    assert cli("events").records()[0]["note"] == "seen"
    assert cli("review", "feed", "right").refused(1, "no event")


def test_a_missed_bore_takes_its_sound_from_recent_audio_or_a_file(cli, heard):
    (event,) = cli("events").records("bore")
    assert cli("review", "--missed", event["time"]).refused(1, event["id"], "right")
    cli("review", event["id"], "wrong")
    assert "with its clip" in cli("review", "--missed", event["time"]).err
    long_ago = ["review", "--missed", "2026-03-21 14:02:05"]
    assert "No audio" in cli(*long_ago).err
    assert cli(*long_ago, "--audio", write("20260321_150000.wav", bore())).refused(1, "cover")
    assert "with its clip" in cli(*long_ago, "--audio", write("20260321_140000.wav", bore())).err
    missed = cli("events", "--verdict", "missed").records()
    assert [soundfile.info(one["clip"]).duration > 60 for one in missed] == [True, True]
    assert "2 bore(s)" in cli("train", "--reviewed", "--out", "m").err


def test_the_report_in_a_browser(cli, heard):
    need("chromium", "chromedriver")
    from selenium import webdriver

    assert cli("report").status == 0
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-sync"]
    flags += ["disable-component-update", "autoplay-policy=no-user-gesture-required"]
    if os.geteuid() == 0:
        flags.append("no-sandbox")
    for flag in flags:
        options.add_argument(f"--{flag}")
    shutil.rmtree(STORE)  # the page needs nothing else
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        browser.get(Path("report.html").absolute().as_uri())
        run = browser.execute_script
        assert run("return [...document.images].map(image => image.naturalWidth > 100)") == [True, True]
        assert run("return document.querySelector('.source h3').textContent") == NAME.replace("\x1b", "\\x1b")
        assert "Hearing" in run("return document.querySelector('.uptime').textContent")
        play = """const player = document.querySelector('audio');
            player.muted = true;
            player.ontimeupdate = () => arguments[0](player.duration);
            player.play()"""
        assert browser.execute_async_script(play) > 120
        assert run("return performance.getEntriesByType('resource').length") == 0
        assert browser.get_log("browser") == []


def test_a_missing_newer_or_damaged_store(cli):
    assert cli("events").refused(1, "Nothing is stored")
    with database.opened(STORE, create=True) as connection:
        connection.execute("PRAGMA user_version = 99")
    assert cli("report").refused(1, "Upgrade")
    assert piped(wav_header() + pcm(noise(3)), "--task", "bore").refused(1, "Upgrade")
    (STORE / database.NAME).write_bytes(b"rubbish" * 999)
    assert cli("events").refused(1, "Move it away")
    result = piped(wav_header() + pcm(bore()), "--task", "bore")
    assert len(result.records("bore")) == 1
    assert "Move it away" in result.err
    assert (STORE / database.NAME).read_bytes() == b"rubbish" * 999
    (STORE / database.NAME).rename("damaged.db")
    assert len(cli("events", "--type", "bore").records()) == 1, "it waited in a side file"
