"""What a station has stored, through `events`, `review`, `train` and `report`."""

import csv
import io
import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import soundfile

from monitor.config.schema import Store
from monitor.store import clipfiles, database, events
from tests.servers import need, settings
from tests.support import MONITOR, bore, noise, pcm, piped, wav_header, write

NAME = "=<b>bank</b> [red]\x1b潮"
STORE = Path(".data/monitor")


@pytest.fixture
def heard():
    """A bore after two quiet minutes."""
    sound = np.concatenate([np.tile(bore()[: 10 * 16000], 12), bore()])
    settings("[store]\nrecent_hours = 1", sources=[{"name": NAME, "source": "-", "task": "bore"}])
    subprocess.run([*MONITOR, "run"], input=wav_header() + pcm(sound), check=True, capture_output=True)
    return sound


def test_events_levels_and_the_clip(cli, heard):
    (event,) = cli("events").records()
    assert (event["type"], event["source"]) == ("bore", NAME)
    clip, rate_hz = soundfile.read(event["clip"], dtype="float32")
    original = heard[round((event["start_s"] - 60) * rate_hz) : round(event["end_s"] * rate_hz)]
    assert len(clip) == len(original)
    assert np.corrcoef(clip, original)[0, 1] > 0.999
    levels = cli("events", "--type", "level").records()
    assert sum(level["heard_s"] for level in levels) == pytest.approx(len(heard) / 16000)
    (row,) = csv.DictReader(io.StringIO(cli("events", "--format", "csv", "--since", "2h", "--source", NAME).out))
    assert (row["id"], row["source"][:2]) == (event["id"], "'=")
    assert "\x1b" not in cli("events", "--format", "text").out
    for filters in (["--until", "2020-1-1"], ["--type", "gap"], ["--source", "x"], ["--verdict", "right"]):
        assert cli("events", *filters).out == ""
    assert cli("events", "--since", "03/04/2027").refused(2, "--since", "2027-03-21")
    with closing(sqlite3.connect(STORE / database.NAME)) as connection:
        assert [connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("journal_mode", "user_version")] == [
            "wal",
            database.VERSION,
        ]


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
    (event,) = cli("events").records()
    assert cli("review", "--missed", event["time"]).refused(1, event["id"], "right")
    cli("review", event["id"], "wrong")
    assert "with its clip" in cli("review", "--missed", event["time"]).err
    assert "No audio" in cli("review", "--missed", "2026-03-21 14:02:05").err
    assert cli("review", "--missed", "2026-03-21 14:02:05", "--audio", write("20260321_150000.wav", bore())).refused(
        1, "cover"
    )
    assert (
        "with its clip"
        in cli("review", "--missed", "2026-03-21 14:02:05", "--audio", write("20260321_140000.wav", bore())).err
    )
    missed = cli("events", "--verdict", "missed").records()
    assert [soundfile.info(one["clip"]).duration > 60 for one in missed] == [True, True]
    assert "2 bore(s)" in cli("train", "--reviewed", "--out", "m").err


def test_the_report_in_a_browser(cli, heard):
    need("chromium", "chromedriver")
    from selenium import webdriver

    assert cli("report").status == 0
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    quiet = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in [
        *quiet.split(),
        "disable-sync",
        "autoplay-policy=no-user-gesture-required",
        *["no-sandbox"] * (os.geteuid() == 0),
    ]:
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
        assert (run("return performance.getEntriesByType('resource').length"), browser.get_log("browser")) == (0, [])


@pytest.mark.parametrize(
    ("limits", "left"),
    [({}, "abcde"), ({"keep_days": 25}, "bde"), ({"clips_mb": 3.5}, "bde"), ({"free_mb": 1e12}, "be")],
)
def test_retention_spares_reviewed_clips(limits, left):
    settings, now = Store(**{"free_mb": 0} | limits), time.time()
    for age, event in enumerate("edcba", 1):
        path = clipfiles.path_for(settings.path, now - age * 864_000, event)
        clipfiles.write(path, noise(0.1))
        os.truncate(path, 10**6)
        os.utime(path, (now - age * 864_000,) * 2)
    (STORE / "clips" / "mine.flac").touch()
    with database.opened(settings.path, create=True) as connection:
        connection.execute(*events.statement("b", now, {"type": "bore", "source": "x"}, "wrong"))
    clipfiles.prune(settings, {"e"})
    assert "".join(clip.event for clip in clipfiles.listed(settings.path)) == left
    assert (STORE / "clips" / "mine.flac").exists()


def test_a_missing_newer_or_damaged_store(cli):
    assert cli("events").refused(1, "Nothing is stored")
    with database.opened(STORE, create=True) as connection:
        connection.execute("PRAGMA user_version = 99")
    assert cli("report").refused(1, "Upgrade")
    assert piped(wav_header() + pcm(noise(3)), "--task", "bore").refused(1, "Upgrade")
    (STORE / database.NAME).write_bytes(b"rubbish" * 999)
    assert cli("events").refused(1, "Move it away")
    result = piped(wav_header() + pcm(bore()), "--task", "bore")
    assert (len(result.records("bore")), "Move it away" in result.err) == (1, True)
    assert (STORE / database.NAME).read_bytes() == b"rubbish" * 999
