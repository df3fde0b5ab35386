"""A followed folder gives the records of the whole recording, however it grows and whenever the station restarts."""

import os
import shutil
import sqlite3
import threading
from contextlib import closing
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from monitor import assemble
from monitor.audio.live.folder import timed
from monitor.audio.live.folder.probe import Probe
from monitor.config import loading
from monitor.store import bookmarks
from tests.release import frozen
from tests.station.followed import START, Rig, name_at
from tests.support import RATE_HZ, bore, detect, noise, pcm, speech, untimed, wav_header, write

SPEECH = np.frombuffer(pcm(np.tile(speech(), 3)[: 70 * RATE_HZ]), "<i2") / np.float32(32768)
MONTH_S = 30 * 86400
HEALTH = ("source_lost", "source_restored")


@pytest.fixture
def rig(monkeypatch):
    return Rig(monkeypatch)


def cut(samples, from_s, to_s=None):
    return samples[round(from_s * RATE_HZ) : None if to_s is None else round(to_s * RATE_HZ)]


def heard(rig):
    """The records, but for levels and health."""
    return [record for record in rig.records() if record["type"] not in HEALTH]


def types(rig):
    return [record["type"] for record in heard(rig)]


def database_path():
    (path,) = Path().rglob("station.db")
    return path


@pytest.mark.parametrize("seed", range(4))
def test_growing_files_and_restarts_miss_and_repeat_nothing(rig, seed):
    rng = np.random.default_rng(seed)
    declared_size = [0, 0xFFFFFFDB, 3200, 14 * 2 * RATE_HZ][seed]
    began = START - MONTH_S if seed % 2 else START - 70
    writes = []
    for second in range(0, 70, 14):
        content = wav_header(declared_size) + pcm(cut(SPEECH, second, second + 14))
        cuts = [0, 20, *sorted(rng.integers(20, len(content), 3)), len(content)]
        writes += [(name_at(began + second), content[start:end]) for start, end in pairwise(cuts)]
    for batch in np.array_split(np.arange(len(writes)), 5 + seed):
        rig.append(*writes[batch[0]])  # while the station is down
        with rig.following("emotion", crash=rng.random() < 0.5):
            for index in batch[1:]:
                rig.append(*writes[index])
                rig.wait(0.1)
            rig.wait(4)
    records = heard(rig)
    expected = detect("emotion", SPEECH)
    assert [record["end_s"] for record in records] == [record["end_s"] for record in expected]
    assert [record["arousal"] for record in records] == pytest.approx([one["arousal"] for one in expected], abs=0.01)
    assert all(datetime.fromisoformat(record["time"]).timestamp() - began == record["start_s"] for record in records)


def test_renamed_damaged_and_reused_names(rig, caplog):
    with rig.following("emotion"):
        rig.append("current.wav", wav_header() + pcm(cut(SPEECH, 0, 10)))
        rig.wait(3)
        Path("card/current.wav").rename("card/1.wav")
        rig.append("2.wav", b"not audio" * 999)
        rig.wait(3)
        rig.append("current.wav", wav_header() + pcm(cut(SPEECH, 10, 20)))
        rig.wait(3)
        write("card/current.wav", cut(SPEECH, 20, 30))
        rig.touch("current.wav")
        rig.wait(3)
        rig.touch("1.wav")
        rig.wait(10)
    assert untimed(heard(rig)) == untimed(detect("emotion", cut(SPEECH, 0, 30)))
    assert ["2.wav" in message for message in caplog.messages] == [True]


def test_a_recorder_that_renames_each_file_as_it_begins_the_next(rig):
    for number in range(4):
        with rig.following("emotion"):
            rig.append("current.wav", wav_header() + pcm(cut(SPEECH, 10 * number, 10 * number + 5)))
            rig.wait(5)
            rig.append("current.wav", pcm(cut(SPEECH, 10 * number + 5, 10 * number + 10)))
            Path("card/current.wav").rename(f"card/rec{number}.wav")
            if number % 2:
                rig.wait(5)
    expected = detect("emotion", cut(SPEECH, 0, 40))
    assert [record["end_s"] for record in heard(rig)] == [record["end_s"] for record in expected]


def test_a_pause_between_files_is_a_gap_at_the_true_time(rig):
    for name in ("20270221_140000.flac", "20270221_150000.flac"):
        write(f"card/{name}", cut(SPEECH, 0, 6))
    with rig.following("emotion"):
        rig.wait(3)
    (gap,) = rig.records("gap")
    assert gap["start_s"] == 6
    assert gap["end_s"] == pytest.approx(3600, abs=1)
    assert {record["time"][11:16] for record in rig.records()} == {"14:00", "15:00"}


@pytest.mark.parametrize("crash", [True, False])
@pytest.mark.parametrize(("cut_s", "is_deleted"), [(40, False), (110, False), (62, True)])
def test_a_bore_across_a_restart_is_told_once(rig, crash, cut_s, is_deleted):
    first = rig.finished(cut(bore(), 0, cut_s))
    with rig.following(crash=crash):
        rig.wait(1)
    if is_deleted:
        Path("card", first).unlink()
    rig.now += len(bore()) / RATE_HZ - cut_s - 1
    rig.finished(cut(bore(), cut_s))
    with rig.following():
        rig.wait(1)
    assert types(rig) == ["bore_alert", "bore"]
    tolerance_s = 5 if is_deleted else 1  # without the file, the windows across the restart are lost
    assert heard(rig)[0]["alert_s"] == pytest.approx(detect("bore", bore())[0]["alert_s"], abs=tolerance_s)
    assert rig.provenances() == ["live"]


@pytest.mark.parametrize("fault", ["corrupt", "locked", "deleted"])
def test_a_failing_database_repeats_no_alert(rig, monkeypatch, fault):
    monkeypatch.setattr(bookmarks, "LOCKED_S", 0.01)
    monkeypatch.setattr("monitor.store.writer.RETRY_S", 0.01)
    samples = np.concatenate([bore(), noise(110)])  # the bore is in none of the files that the checkpoint names
    for start_s in range(0, 300, 30):
        rig.put(name_at(START - 300 + start_s), cut(samples, start_s, start_s + 30))
    with rig.following():
        rig.wait(1)
    path = database_path()
    for _ in range(2):
        with closing(sqlite3.connect(path)) as holder:
            if fault == "locked":
                holder.execute("PRAGMA locking_mode = EXCLUSIVE")
                holder.execute("BEGIN EXCLUSIVE")
            elif fault == "corrupt":
                path.write_bytes(b"damaged" * 1000)
            else:
                path.unlink()
            with rig.following():
                rig.wait(5)
    assert rig.provenances() == ["live"]


def test_a_bore_that_was_open_when_the_database_was_lost_is_stored_once(rig):
    for start_s in range(0, 180, 30):
        rig.put(name_at(START - MONTH_S + start_s), cut(bore(), start_s, start_s + 30))
    with rig.following(crash=True):
        rig.wait(30)
    database_path().unlink()
    for _ in range(2):
        with rig.following():
            rig.wait(10)
    with closing(sqlite3.connect(database_path())) as connection:
        times = connection.execute("SELECT time FROM events WHERE type LIKE 'bore%'").fetchall()
    alert_s = detect("bore", bore())[0]["alert_s"]
    assert times == [(pytest.approx(START - MONTH_S + alert_s, abs=2),)]


@pytest.mark.parametrize("moved", [False, True])
def test_the_first_releases_bookmark_goes_on_and_repeats_nothing(rig, monkeypatch, moved):
    frozen.unpack(monkeypatch, moved=moved)
    loaded = assemble.load_task(loading.from_table({}), Path("bore.safetensors"))
    Path("config.toml").write_text('[store]\nfolder = "store"\n')
    shanghai = ZoneInfo("Asia/Shanghai")
    began = datetime.strptime(frozen.EXPECTED["recordings"][0], "%Y%m%d_%H%M%S.wav").replace(tzinfo=shanghai)
    rig.now = began.timestamp() + 58
    rig.put(name_at(rig.now - 10, shanghai), noise(10))
    with rig.following(loaded, zone="Asia/Shanghai"):
        rig.wait(5)
    assert rig.records() == []
    assert rig.records("level")[0]["start_s"] == 48
    assert rig.records("level")[-1]["end_s"] == pytest.approx(58, abs=1)


def test_deafness_that_began_before_a_restart_is_told_again(rig):
    rig.append("a.wav", wav_header() + bytes(40 * 2 * RATE_HZ), START - 5)
    with rig.following():
        rig.wait(2)
    rig.now += 3
    rig.append("a.wav", bytes(5 * 2 * RATE_HZ))
    with rig.following():
        rig.wait(7)
    assert [(record["state"], record["start_s"]) for record in rig.records()] == [("deaf", 30), ("deaf", 40)]


def test_each_second_is_in_one_level_record_across_restarts(rig):
    for number, crash in enumerate([True, False, True, False]):
        rig.now += 50
        rig.finished(noise(50, number))
        with rig.following(crash=crash):
            pass
    levels = rig.records("level")
    assert levels[0]["start_s"] == 0
    assert levels[-1]["end_s"] == pytest.approx(200, abs=1)
    assert all(earlier["end_s"] == later["start_s"] for earlier, later in pairwise(levels))


@pytest.mark.parametrize("is_dated", [True, False])
def test_a_preallocated_file_is_heard_as_it_is_filled_in(rig, is_dated):
    content = pcm(bore())
    name = name_at(START) if is_dated else "a.wav"
    step = 5 * 2 * RATE_HZ
    with rig.following():
        rig.append(name, wav_header(len(content)) + bytes(len(content)))
        for start in range(0, len(content), step):
            rig.wait(4.5, step_s=2.25)
            with Path("card", name).open("r+b") as file:
                file.seek(44 + start)
                file.write(content[start : start + step])
            rig.touch(name)
            rig.wait(0.5)
    assert [record["type"] for record in rig.records()] == ["bore_alert", "bore"]
    assert rig.provenances() == ["live"]


def test_zeros_that_were_taken_for_silence_are_heard_when_they_are_filled_in(rig):
    content = pcm(bore())
    name = name_at(START - len(bore()) / RATE_HZ)
    with rig.following():
        rig.append(name, wav_header(len(content)) + content[: 20 * RATE_HZ].ljust(len(content), b"\0"))
        rig.wait(8)
        Path("card", name).write_bytes(wav_header(len(content)) + content)
        rig.touch(name)
        rig.wait(8)
    assert len(rig.records("bore_alert")) == 1


@pytest.mark.parametrize(("is_dated", "later_goes_first"), [(True, True), (True, False), (False, True)])
def test_two_files_uploading_at_once_give_no_gap(rig, is_dated, later_goes_first):
    names = [name_at(START - 40), name_at(START - 20)] if is_dated else ["1.wav", "2.wav"]
    contents = [wav_header(40 * RATE_HZ) + pcm(cut(SPEECH, start_s, start_s + 20)) for start_s in (0, 20)]
    uploads = list(zip(names, contents, strict=True))
    if later_goes_first:
        uploads.reverse()
    with rig.following("emotion"):
        for start in range(0, len(contents[0]), 50_000):
            for name, content in uploads:
                rig.append(name, content[start : start + 50_000])
                rig.wait(0.5)
        rig.wait(5)
    assert untimed(heard(rig)) == untimed(detect("emotion", cut(SPEECH, 0, 40)))


@pytest.mark.parametrize("keeps_times", [True, False])
def test_local_names_across_the_autumn_change_are_one_recording(rig, keeps_times):
    berlin = ZoneInfo("Europe/Berlin")
    began = datetime(2026, 10, 25, 1, tzinfo=UTC).timestamp() - 60
    for start_s in range(0, len(bore()) // RATE_HZ, 30):
        changed = began + start_s + 30 if keeps_times else None
        rig.put(name_at(began + start_s, berlin), cut(bore(), start_s, start_s + 30), changed)
    with rig.following(zone="Europe/Berlin"):
        rig.wait(3)
    assert types(rig) == ["bore_alert", "bore"]
    alert = heard(rig)[0]
    assert datetime.fromisoformat(alert["time"]).timestamp() == began + detect("bore", bore())[0]["alert_s"]


def test_a_live_recorder_reuses_its_names_in_the_repeated_hour(rig):
    berlin = ZoneInfo("Europe/Berlin")
    change = datetime(2026, 10, 25, 1, tzinfo=UTC).timestamp()
    rig.now = change - 3600 + 30
    rig.put(name_at(change - 3600, berlin), noise(30))
    with rig.following(zone="Europe/Berlin"):
        rig.wait(3540, step_s=600)
        for start_s in range(0, 150, 30):
            rig.wait(30, step_s=10)
            rig.put(name_at(change - 30 + start_s, berlin), cut(bore(), start_s, start_s + 30))
        rig.wait(1)
    (alert,) = rig.alerts()
    assert alert.provenance == "live"
    assert alert.time == pytest.approx(change - 30 + detect("bore", bore())[0]["alert_s"], abs=3)


@pytest.mark.parametrize(
    ("change", "is_dated"),
    [
        ("flac beside", False),
        ("flac in place", True),
        ("ogg", True),
        ("renamed", True),
        ("copied", False),
        ("touched", False),
        ("moved", True),
    ],
)
def test_a_recording_is_heard_once_whatever_is_done_to_its_file(rig, change, is_dated):
    samples = np.frombuffer(pcm(cut(bore(), 0, 110)), "<i2")
    name = rig.finished(samples / 32768, dated=is_dated)
    path = Path("card", name)
    folder = "card/"
    with rig.following():
        rig.wait(3)
        if change.startswith("flac"):
            write(path.with_suffix(".flac"), samples)
        if change == "flac in place":
            path.unlink()
        elif change == "ogg":
            write(path.with_suffix(".ogg"), samples[::2], RATE_HZ // 2)
        elif change == "renamed":
            path.rename("card/the big one.wav")
        elif change == "copied":
            shutil.copy(path, "card/copy.wav")
        elif change == "touched":
            rig.touch(name)
        rig.wait(5)
    if change == "moved":
        folder = shutil.copytree("card", "elsewhere/", copy_function=shutil.copy)
        shutil.rmtree("card")
    with rig.following(folder=folder):
        rig.wait(5)
    assert types(rig) == ["bore_alert", "bore"]
    assert sum(level["end_s"] - level["start_s"] for level in rig.records("level")) == pytest.approx(110, abs=1)
    with closing(sqlite3.connect(database_path())) as connection:
        (file,) = bookmarks.recordings_of(connection, folder)
    assert file.began == pytest.approx(START - 110, abs=1)


def test_a_pipe_and_a_hung_file_are_passed_over(rig, monkeypatch, caplog):
    release = threading.Event()
    look = Probe.dates

    def hang(probe, zone):
        if probe.name == "hung.wav":
            monkeypatch.setattr(timed, "TIMEOUT_S", 60)
            release.wait()
        return look(probe, zone)

    monkeypatch.setattr(Probe, "dates", hang)
    os.mkfifo("card/live.wav")
    rig.touch("live.wav")
    with rig.following():
        rig.wait(3)
        monkeypatch.setattr(timed, "TIMEOUT_S", 0.5)
        rig.put("hung.wav", noise(1))
        rig.wait(0.5)
        rig.finished(bore())
        rig.wait(0.5)
    release.set()
    assert rig.provenances() == ["live"]
    assert ["live.wav" in message for message in caplog.messages] == [True, False]
    assert "hung" in caplog.messages[1]
