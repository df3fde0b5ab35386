"""The commands on a store that is made by hand: its privacy, the report's counts, and `calibrate --for`."""

import json
import os
import re
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import soundfile

from monitor.outputs.report import figures
from monitor.store import clipfiles, database
from monitor.store.writer import DatabaseWriter
from tests.servers import settings
from tests.store import rows
from tests.store.rows import NOON, STORE
from tests.support import RATE_HZ, noise, write


@pytest.fixture
def open_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def readable_by_others(folder):
    return {path.as_posix() for path in Path(folder).rglob("*") if rows.mode_of(path) & 0o077}


def calibrator():
    return write("tone.wav", 0.1 * np.sin(2 * np.pi * 1000 * np.arange(5 * RATE_HZ) / RATE_HZ))


def test_all_that_is_made_in_an_open_folder_is_private(cli, open_umask):
    STORE.mkdir(parents=True)
    writer = DatabaseWriter(STORE)
    writer.start()
    writer.add([], 60)
    rows.store("a", rows.bore())
    for kind in ("clips", "recent"):
        clipfiles.write(clipfiles.path_for(STORE, NOON, "a", kind), noise(1))
    assert cli("review", "a", "right").status == 0
    assert cli("calibrate", "--tone", calibrator()).status == 0
    assert all((STORE / name).exists() for name in database.FILES)
    assert readable_by_others(STORE) == set()
    writer.close()


def test_an_open_store_is_made_private_and_other_things_are_left_alone(cli, open_umask):
    Path("home").mkdir()
    settings('[store]\nfolder = "home"')
    database.connect(Path("home")).close()
    name = clipfiles.path_for(Path(), NOON, "a").name
    ours = [database.NAME, "calibration.json", f"clips/{name}", f"recent/{name}", "state/hooks.lock"]
    theirs = ["notes.txt", "clips/holiday.flac", "profiles/mine.json"]
    for path in [*(Path("home", name) for name in ours + theirs), STORE / "profiles" / "anna.json"]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        path.chmod(0o644)
    assert cli("events").status == 0
    assert readable_by_others("home") == {f"home/{name}" for name in [*theirs, "clips", "profiles"]}
    assert readable_by_others(STORE) == set()
    assert rows.mode_of("home") == 0o777


def test_a_new_report_is_private_and_a_shared_one_stays_shared(cli, open_umask):
    rows.store("a", rows.bore())
    cli("report")
    assert rows.mode_of("report.html") == 0o600
    Path("report.html").chmod(0o644)
    cli("report")
    assert rows.mode_of("report.html") == 0o644


def test_reading_commands_work_while_a_station_writes(cli):
    rows.store("a", rows.bore())
    with closing(database.connect(STORE)) as station:
        station.execute("BEGIN IMMEDIATE")
        station.execute("DELETE FROM events")
        assert len(cli("events").records()) == 1
        assert cli("report").status == 0


def report_text(cli):
    assert cli("report").status == 0
    body = Path("report.html").read_text().partition("</style>")[2]
    return " ".join(re.sub(r"<[^>]*>", "", body).split())


def test_the_report_counts_no_false_alarm_as_a_bore(cli, monkeypatch):
    charts = []
    monkeypatch.setattr(figures, "levels", lambda table, unit, marks, *rest: charts.append(marks) or b"")
    rows.store("level", rows.level())
    for offset_s, verdict in enumerate([None, "right", "wrong", "wrong"]):
        rows.store(f"e{offset_s}", rows.bore(), NOON + offset_s, verdict)
    rows.store("m", {"type": "bore", "source": "bank", "start_s": 0.0}, NOON + 9, "missed")
    assert "3 bore(s), 1 of them missed, and 2 false alarm(s)" in report_text(cli)
    assert charts == [{"bore": [NOON, NOON + 1, NOON + 9], "false alarm": [NOON + 2, NOON + 3]}]


def test_the_report_shows_every_state_and_type(cli):
    rows.store("level", rows.level())
    rows.store("not a number", rows.level(np.nan), NOON + 60)
    for offset_s, state in enumerate(["lagging", "lagging", "blocked", "ended"]):
        record = {"type": "source_lost", "source": "bank", "state": state, "reason": "Why."}
        rows.store(f"s{offset_s}", record, NOON + offset_s)
    rows.store("h", {"type": "hook_failed", "source": "monitor", "reason": "No siren."})
    rows.store("n", {"type": "from_a_later_version", "source": "bank"})
    rows.store("b", rows.bore())
    path = clipfiles.path_for(STORE, NOON, "b")
    path.parent.mkdir()
    path.write_bytes(b"rubbish")
    text = report_text(cli)
    assert "lost 4 time(s): 2 lagging, 1 blocked, 1 ended." in text
    for words in ("bank blocked Why.", "hook failed No siren.", "from a later version", "Its clip cannot be read"):
        assert words in text


def test_a_missed_bore_is_cut_from_the_right_place_of_any_file(cli):
    rows.store("level", rows.level())
    sound = np.zeros((600 * 8000, 2), np.float32)
    sound[450 * 8000] = 0.5
    write("20260321_140000.wav", sound, 8000)
    assert cli("review", "--missed", "2026-03-21 14:07:30", "--audio", "20260321_140000.wav").status == 0
    (event,) = cli("events").records()
    samples, rate_hz = soundfile.read(event["clip"])
    assert len(samples) / rate_hz == pytest.approx(540, abs=0.001)
    assert samples.argmax() / rate_hz == pytest.approx(420, abs=0.005)


@pytest.mark.parametrize("target", ["nroth bank", "absent/", "absent.wav"])
def test_a_tone_cannot_calibrate_a_source_that_does_not_exist(cli, target):
    settings(sources=[{"name": "north bank", "source": "an unplugged microphone"}])
    assert cli("calibrate", "--tone", calibrator(), "--for", target).refused(2, target, "north bank")
    assert not (STORE / "calibration.json").exists()


@pytest.mark.parametrize(
    ("target", "name"),
    [("North Bank", "north bank"), ("an unplugged microphone", "north bank"), ("card/", "card/"), ("-", "stdin")],
)
def test_a_tone_calibrates_any_source_that_could_run(cli, target, name):
    settings(sources=[{"name": "north bank", "source": "an unplugged microphone"}])
    Path("card").mkdir()
    assert cli("calibrate", "--tone", calibrator(), "--for", target).status == 0
    assert list(json.loads((STORE / "calibration.json").read_text())["full_scale_db"]) == [name]
