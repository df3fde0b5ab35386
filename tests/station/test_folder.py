"""A followed folder gives the records of the whole recording, however it grows and whenever the station restarts."""

import os
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from monitor.audio.live import folder
from monitor.audio.live.source import Waiting
from monitor.config import loading
from monitor.station import building
from monitor.station.specs import source_specs
from monitor.store import bookmarks
from monitor.store.writer import DatabaseWriter
from tests.servers import APPEND, lines, settings, stop
from tests.support import bore, detect, of_type, pcm, speech, untimed, wait_for, wav_header, write

SPEECH = np.frombuffer(pcm(np.tile(speech(), 3)[: 70 * 16000]), "<i2") / np.float32(32768)


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(folder, "POLL_S", 0.001)
    Path("card").mkdir()


@contextmanager
def following(records, task="emotion", crash=False):
    """Yields a function that reads all there is. Progress is stored as the station stores it."""
    config = loading.load(None, {"task": ("--task", task), "site.timezone": ("--timezone", "UTC")})
    writer = DatabaseWriter(config.store.path)
    writer.start()
    with building.open_station(source_specs(config, ["card"]), config, shown=False, stored=True) as station:
        (worker,) = station._workers
        updates = map(worker._complete, worker.pipeline.run(worker._events(), tail=False))

        def take(update):
            records.extend(record for record in update.records if record["type"] != "level")
            writer.add(bookmarks.statements(update.progress) if update.progress else [], 10)
            return worker._event

        def catch_up():
            until = time.monotonic() + 0.1
            while not isinstance(take(next(updates)), Waiting) or time.monotonic() < until:
                pass

        yield catch_up
        worker.stop()
        for update in () if crash else updates:
            take(update)
    writer.close()


def append(name, content, age_s=0):
    with Path("card", name).open("ab") as file:
        file.write(content)
    os.utime(Path("card", name), (time.time() - age_s,) * 2)


@pytest.mark.parametrize("seed", range(4))
def test_growing_files_and_restarts_miss_and_repeat_nothing(seed):
    rng, records, writes = np.random.default_rng(seed), [], []
    for second in range(0, 70, 14):
        content = wav_header([0, 0xFFFFFFDB, 3200, 14 * 32000][seed]) + pcm(SPEECH[second * 16000 :][: 14 * 16000])
        cuts = [0, 20, *sorted(rng.integers(20, len(content), 3)), len(content)]
        name = f"20270321_14{second // 60:02}{second % 60:02}.wav"
        writes += [(name, content[a:b]) for a, b in pairwise(cuts)]
    for batch in np.array_split(np.arange(len(writes)), 5 + seed):
        append(*writes[batch[0]])  # while the station is down
        with following(records, crash=rng.random() < 0.5) as catch_up:
            for index in batch[1:]:
                append(*writes[index], age_s=3 * (index == len(writes) - 1))
                catch_up()
    expected = detect("emotion", SPEECH)
    assert [record["end_s"] for record in records] == [record["end_s"] for record in expected]
    assert [record["arousal"] for record in records] == pytest.approx([r["arousal"] for r in expected], abs=0.01)
    began = datetime(2027, 3, 21, 14, tzinfo=UTC).timestamp()
    assert all(datetime.fromisoformat(r["time"]).timestamp() - began == r["start_s"] for r in records)


def test_renamed_damaged_and_reused_names(caplog):
    records = []
    with following(records) as catch_up:
        append("current.wav", wav_header() + pcm(SPEECH[: 10 * 16000]), 9)
        catch_up()
        Path("card/current.wav").rename("card/1.wav")
        append("2.wav", b"not audio" * 999, 8)
        catch_up()
        append("current.wav", wav_header() + pcm(SPEECH[10 * 16000 : 20 * 16000]), 7)
        catch_up()
        write("card/current.wav", SPEECH[20 * 16000 : 30 * 16000])
        append("current.wav", b"", 6)
        catch_up()
        append("1.wav", b"", 5)
        catch_up()
    assert untimed(records) == untimed(detect("emotion", SPEECH[: 30 * 16000]))
    assert ["2.wav" in message for message in caplog.messages] == [True]


def test_a_pause_between_files_is_a_gap_at_the_true_time():
    records = []
    for name in ("20270321_140000.flac", "20270321_150000.flac"):
        write(f"card/{name}", SPEECH[: 6 * 16000], 16000)
    with following(records) as catch_up:
        catch_up()
    (gap,) = of_type(records, "gap")
    assert (gap["start_s"], gap["end_s"]) == (6, pytest.approx(3600, abs=1))
    assert {record["time"][11:16] for record in records} == {"14:00", "15:00"}


@pytest.mark.parametrize("crash", [True, False])
@pytest.mark.parametrize("cut_s", [40, 110])
def test_a_bore_across_a_restart_is_told_once(crash, cut_s):
    records = []
    for content in (wav_header() + pcm(bore()[: cut_s * 16000]), pcm(bore()[cut_s * 16000 :])):
        append("a.wav", content, 3)
        with following(records, "bore", crash and not records and len(content) == 44 + cut_s * 32000) as catch_up:
            catch_up()
    assert [record["type"] for record in records] == ["bore_alert", "bore"]
    assert records[0]["alert_s"] == pytest.approx(detect("bore", bore())[0]["alert_s"], abs=1)


def test_old_recordings_are_stored_and_raise_no_alert_but_a_stopped_recorder_does(processes, cli):
    settings(sources=[{"source": "card", "task": "bore", "timeout_s": 2}], hooks=[{"command": [*APPEND, "alerts"]}])
    append("a.wav", wav_header() + pcm(bore()), 86400)
    station = processes.station()
    wait_for(lambda: lines("alerts", "source_lost"))
    append("b.wav", wav_header() + pcm(bore()[:48000]))
    wait_for(lambda: lines("alerts", "source_restored"))
    stop(station)
    assert (lines("alerts", "bore_alert"), len(cli("events", "--type", "bore").records())) == ([], 1)


def test_deafness_that_began_before_a_restart_is_told_again():
    records = []
    for content in (wav_header() + bytes(40 * 32000), bytes(5 * 32000)):
        append("a.wav", content, 3)
        with following(records, "bore") as catch_up:
            catch_up()
    assert [(record["state"], record["start_s"]) for record in records] == [("deaf", 30), ("deaf", 45)]


def test_a_recorder_that_renames_each_file_as_it_begins_the_next():
    records = []
    for number in range(4):
        with following(records) as catch_up:
            for half in range(2):
                append("current.wav", wav_header() * (not half) + pcm(SPEECH[(2 * number + half) * 80_000 :][:80_000]))
                if not half:
                    catch_up()
            Path("card/current.wav").rename(f"card/rec{number}.wav")
            append(f"rec{number}.wav", b"", 3 * (number == 3))
            if number % 2:
                catch_up()
    assert [record["end_s"] for record in records] == [one["end_s"] for one in detect("emotion", SPEECH[:640_000])]
