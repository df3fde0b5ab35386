"""Which of a folder's audio raises alerts, how old they are, and what the folder's health is meanwhile."""

import time
from collections import Counter
from functools import cache

import av
import numpy as np
import pytest

from monitor.audio.live.folder import backlog, edge, triage
from tests.servers import APPEND, lines, settings, stop
from tests.station.followed import START, Rig, name_at
from tests.station.test_folder import MONTH_S, cut
from tests.support import RATE_HZ, bore, detect, noise, pcm, wait_for, wav_header, write

BORE_S = len(bore()) // RATE_HZ
IN_1970_S = START - 100_000  # by which a clock that was never set is behind


@pytest.fixture
def rig(monkeypatch):
    return Rig(monkeypatch)


@cache
def alert_s():
    return detect("bore", bore())[0]["alert_s"]


def states(rig):
    return [record.get("state", "restored") for record in rig.records() if record["type"].startswith("source_")]


def copy_in(rig, samples, began, file_s, *, every_s=0.0):
    """As `cp` does. Without `began` the names have no date."""
    for start_s in range(0, len(samples) // RATE_HZ, file_s):
        name = name_at(began + start_s) if began else f"old{round(rig.now - START)}_{start_s}.wav"
        rig.put(name, cut(samples, start_s, start_s + file_s))
        rig.wait(every_s)


def test_a_recent_file_is_live_at_once_with_its_true_age(rig):
    with rig.following():
        rig.finished(bore(), behind_s=60)
        rig.wait(0.5)
        assert rig.health() == "listening"
    (alert,) = rig.alerts()
    assert alert.provenance == "live"
    assert alert.age_s == pytest.approx(60 + BORE_S - alert_s(), abs=1.5)


@pytest.mark.parametrize(("behind_s", "file_s"), [(7200, 2), (-7200, 30), (IN_1970_S, 10)])
def test_the_next_files_show_a_lone_file_to_be_live(rig, behind_s, file_s):
    lone_s = alert_s() + 4
    with rig.following():
        rig.finished(cut(bore(), 0, lone_s), behind_s=behind_s)
        rig.wait(0.1)
        rig.record(cut(bore(), lone_s, lone_s + 2 * file_s), file_s, behind_s=behind_s)
        assert rig.health() == "listening"
    first, second = rig.alerts()
    assert rig.provenances() == ["unconfirmed", "live"]
    assert first.id == second.id
    assert second.time == pytest.approx(START - 4, abs=1.5)
    assert second.age_s == pytest.approx(4 + max(file_s, 4), abs=1.5)
    assert len(rig.records("clock_wrong")) == 1


@pytest.mark.parametrize(("behind_s", "is_dated"), [(0, False), (300, True), (7200, False), (-7200, True)])
def test_a_growing_file_is_live_whatever_its_clock(rig, behind_s, is_dated):
    name = name_at(START - 40 - behind_s) if is_dated else "a.wav"
    rig.append(name, wav_header() + pcm(cut(bore(), 0, 40)), START - behind_s)
    with rig.following():
        for second in range(40, round(alert_s()) + 3):
            rig.wait(0.5)
            rig.append(name, pcm(cut(bore(), second, second + 1)), rig.now - behind_s + 0.5)
            rig.wait(0.5)
    (alert,) = rig.alerts()
    assert alert.provenance == "live"
    assert alert.age_s < 2
    assert alert.time == pytest.approx(START - 40 + alert_s(), abs=1.5)
    assert len(rig.records("clock_wrong")) == (1 if behind_s else 0)
    assert states(rig) == []


def test_a_wrong_clock_is_remembered_and_reported_once(rig):
    with rig.following():
        rig.record(cut(bore(), 0, 30), 10, behind_s=7200)
    rig.now += BORE_S - 30
    rig.finished(cut(bore(), 30), behind_s=7200)
    with rig.following():
        rig.wait(1)
    assert rig.provenances() == ["live"]
    assert len(rig.records("clock_wrong")) == 1


@pytest.mark.parametrize(("behind_s", "file_s"), [(67, 20), (7200, 4), (-7200, 20)])
def test_a_clock_that_is_set_while_it_records(rig, behind_s, file_s):
    rig.finished(noise(20))
    with rig.following():
        rig.record(cut(bore(), 0, 20), file_s)
        rig.record(cut(bore(), 20, 120), file_s, behind_s=behind_s)
        assert rig.health() == "listening"
    assert rig.provenances()[-1] == "live"
    assert len({alert.id for alert in rig.alerts()}) == 1


@pytest.mark.parametrize(("file_s", "behind_s"), [(2, MONTH_S), (5, MONTH_S), (8, MONTH_S), (5, IN_1970_S)])
def test_short_files_go_on_unbroken_when_the_clock_is_reset(rig, file_s, behind_s):
    rig.finished(noise(file_s))
    with rig.following():
        rig.record(noise(2 * file_s, 1), file_s)
        rig.record(noise(4 * file_s, 2), file_s, behind_s=behind_s)
    assert [record["type"] for record in rig.records()] == ["clock_wrong"]


@pytest.mark.parametrize(("began", "every_s"), [(START - MONTH_S, 0), (START - MONTH_S, 2), (None, 1)])
def test_files_that_are_copied_in_are_only_stored(rig, began, every_s):
    with rig.following():
        copy_in(rig, bore(), began, 10, every_s=every_s)
        rig.wait(30, step_s=2)
        assert rig.health() == "disconnected"
    assert len(rig.records("bore_alert")) == 1
    assert rig.alerts() == []
    assert states(rig) == ["disconnected"]


def test_a_slow_copy_of_many_bores_tells_people_of_one_at_most(rig):
    with rig.following():
        for day in range(4):
            rig.put(name_at(START - MONTH_S + day * 86400), cut(bore(), 0, 110))
            rig.wait(5)
    assert len(rig.records("bore_alert")) == 4
    assert rig.provenances() == ["unconfirmed"]


def test_a_lone_undated_file_is_told_to_people_only(rig):
    with rig.following():
        rig.put("a.wav", bore())
        rig.wait(5)
    assert rig.provenances() == ["unconfirmed"]


@pytest.mark.parametrize("is_dated", [True, False])
def test_a_copy_does_not_disturb_the_live_recorder(rig, is_dated):
    rig.finished(cut(bore(), 0, 30), dated=is_dated)
    with rig.following():
        rig.record(cut(bore(), 30, 50), 5, dated=is_dated)
        copy_in(rig, bore(1), START - MONTH_S if is_dated else None, 50)
        rig.record(cut(bore(), 50, 120), 5, dated=is_dated)
    (alert,) = rig.alerts()
    assert alert.provenance == "live"
    assert alert.time == pytest.approx(START - 30 + alert_s(), abs=1.5)
    assert len(rig.records("bore_alert")) == 2
    assert states(rig) == []


@pytest.mark.parametrize("file_s", [5, 300])
def test_people_are_told_of_a_lone_old_file_beside_a_live_recorder(rig, file_s):
    rig.finished(noise(file_s))
    with rig.following():
        rig.put(name_at(START - MONTH_S), cut(bore(), 0, 110))
        rig.record(noise(40 // file_s * file_s, 1), file_s)
        rig.wait(START + 42 - rig.now, step_s=2)
        assert rig.provenances() == ["unconfirmed"]
    assert states(rig) == []


def test_the_first_file_after_a_reboot_that_resets_the_clock_does_not_wait(rig):
    rig.finished(noise(110, level=0.01))
    with rig.following():
        rig.wait(135, step_s=45)
        rig.finished(cut(bore(), 0, 110), behind_s=MONTH_S)
        rig.wait(2)
        assert rig.provenances() == ["unconfirmed"]
        rig.wait(108, step_s=36)
        rig.finished(noise(110, 1, level=0.01), behind_s=MONTH_S)
        rig.wait(0.5)
    assert rig.provenances() == ["unconfirmed", "live"]


def test_a_wrong_clocks_preallocated_file_is_not_taken_for_silence_after_a_restart(rig):
    with rig.following():
        rig.record(noise(30, level=0.01), 5, behind_s=7200)
    name = name_at(rig.now - 7200)
    rig.now += 20
    rig.put(name, np.pad(cut(bore(), 0, 20), (0, 100 * RATE_HZ)), rig.now - 7200)
    with rig.following():
        rig.wait(6)
        assert rig.updates[-1].position_s < 51
    assert states(rig) == []


def write_with_jump(path, jump_s):
    """20 s of loud noise, whose timestamps jump in the middle."""
    with av.open(path, "w") as container:
        stream = container.add_stream("flac", rate=RATE_HZ, layout="mono")
        for second in range(20):
            samples = np.frombuffer(pcm(noise(1, second)), "<i2")[None]
            frame = av.AudioFrame.from_ndarray(samples, format="s16", layout="mono")
            frame.sample_rate = RATE_HZ
            frame.pts = second * RATE_HZ
            for packet in stream.encode(frame):
                if second >= 10:
                    packet.pts += jump_s * RATE_HZ
                    packet.dts = packet.pts
                container.mux(packet)


@pytest.mark.parametrize("stem", [name_at(START - 20).removesuffix(".wav"), "undated"])
def test_a_file_whose_timestamps_jump_hides_no_bore(rig, stem):
    with rig.following():
        write_with_jump(f"card/{stem}.mka", 23 * 3600)
        rig.touch(f"{stem}.mka")
        rig.wait(3)
        rig.finished(cut(bore(), 0, 80))
        rig.wait(0.5)
    assert rig.provenances() == ["live"]


def test_live_audio_goes_ahead_of_a_backlog_that_is_stored_once(rig, monkeypatch):
    monkeypatch.setattr(edge, "MAX_LOOKS", 4)
    monkeypatch.setattr(backlog, "BACKLOG_FILES", 3)
    monkeypatch.setattr(triage, "MAX_FILES", 3)
    copy_in(rig, bore(1), START - MONTH_S, 10)
    rig.finished(bore())
    with rig.following():
        assert rig.health() == "listening"
    assert rig.provenances() == ["live"]
    assert len(rig.records("bore_alert")) == 1
    for _ in range(2):
        with rig.following():
            rig.wait(8)
    assert rig.provenances() == ["live"]
    assert len(rig.records("bore_alert")) == 2
    measured_s = sum(level["end_s"] - level["start_s"] for level in rig.records("level"))
    assert measured_s == pytest.approx(BORE_S + len(bore(1)) // RATE_HZ // 10 * 10, abs=12)


@pytest.mark.parametrize("live_goes_first", [True, False])
def test_the_backlog_of_an_outage_is_told_late(rig, live_goes_first):
    rig.finished(noise(10))
    with rig.following():
        rig.wait(7200, step_s=600)
        if not live_goes_first:
            copy_in(rig, bore(), START + 600, 30)
        rig.record(noise(20, 1), 10)
        assert rig.health() == "listening"
        if live_goes_first:
            copy_in(rig, bore(), START + 600, 30)
        rig.record(noise(30, 2), 10)
    (alert,) = rig.alerts()
    assert alert.time == pytest.approx(START + 600 + alert_s(), abs=1)
    assert alert.age_s == pytest.approx(6600 - alert_s(), abs=60)
    assert states(rig) == ["disconnected", "restored"]


def test_a_recent_file_that_comes_out_of_order_is_live_without_waiting(rig):
    with rig.following():
        rig.finished(noise(120))
        rig.wait(2)
        rig.finished(bore(), behind_s=122)
        rig.wait(5)
    (alert,) = rig.alerts()
    assert alert.provenance == "live"
    assert alert.age_s == pytest.approx(126 + BORE_S - alert_s(), abs=2)


def test_a_long_file_is_shared_with_the_backlog_across_a_restart(rig, monkeypatch):
    monkeypatch.setattr("monitor.station.folder.workers.MAX_BUDGET_S", 30.0)
    rig.finished(np.concatenate([bore(), noise(60, level=0.001)]))
    with rig.following():
        assert rig.health() == "listening"
    for _ in range(2):
        with rig.following():
            rig.wait(5)
    (alert,) = rig.alerts()
    assert alert.time == pytest.approx(START - 60 - BORE_S + alert_s(), abs=1)
    measured_s = sum(level["end_s"] - level["start_s"] for level in rig.records("level"))
    assert measured_s == pytest.approx(BORE_S + 60, abs=2)


@pytest.mark.parametrize(("behind_s", "is_dated"), [(7200, True), (0, False)])
def test_a_recorder_that_sleeps_between_files(rig, behind_s, is_dated):
    with rig.following():
        for seed in range(6):
            samples = cut(bore(), 0, 110) if seed == 5 else noise(110, seed, level=0.01)
            rig.finished(samples, behind_s=behind_s, dated=is_dated)
            rig.wait(4)
            if seed == 3:
                rig.updates.clear()
            rig.wait(896, step_s=100)
            assert seed < 3 or rig.health() == "listening"
    assert rig.provenances() == ["live"]


@pytest.mark.parametrize(("behind_s", "reported_s"), [(60, [60]), (-60, [-60]), (15, [])])
def test_a_steady_delay_of_over_20_s_is_reported_once_and_is_no_outage(rig, behind_s, reported_s):
    rig.finished(noise(10, 1), behind_s=behind_s)
    for seed in (2, 3):
        with rig.following():
            rig.record(noise(50, seed), 10, behind_s=behind_s)
    assert rig.records() == rig.records("clock_wrong")
    assert [record["error_s"] for record in rig.records()] == pytest.approx(reported_s, abs=1)


def test_a_link_at_half_speed_is_lagging_until_it_catches_up(rig):
    rig.finished(noise(10))
    with rig.following():
        for number in range(40):
            rig.wait(20 if number < 20 else 0.5, step_s=5)
            rig.put(name_at(START + 10 * number), noise(10, number + 1))
            rig.wait(0.01)
            if number == 19:
                assert rig.health() == "lagging"
        rig.put(name_at(START + 400), noise(10, 99))
        rig.wait(0.5)
    assert Counter(record["type"] for record in rig.records()) == {"source_lost": 1, "source_restored": 1}


def test_history_raises_no_health_alert(rig):
    rig.finished(noise(10))
    with rig.following():
        copy_in(rig, np.zeros(120 * RATE_HZ), START - MONTH_S, 60)
        rig.record(noise(30, 1), 10)
    assert rig.records() == []
    assert len(rig.records("level")) > 2


def test_old_recordings_are_stored_and_sound_no_siren_but_a_stopped_recorder_is_told(processes, cli):
    hook = {"command": [*APPEND, "alerts"], "on": ["bore_alert", "source_lost", "source_restored"]}
    settings(sources=[{"source": "card", "task": "bore", "timeout_s": 2}], hooks=[hook])
    write("card/20200101_000000.wav", bore())
    station = processes.station()
    wait_for(lambda: lines("alerts", "source_lost"))
    write("card/b.wav", noise(3))
    wait_for(lambda: lines("out", "source_restored"))
    stop(station)
    assert lines("alerts", "bore_alert") == []
    assert len(cli("events", "--type", "bore").records()) == 1


def test_doctor_does_not_call_a_folder_listening_that_nothing_has_come_to_for_hours(cli, monkeypatch):
    write("card/a.wav", noise(10))
    assert "listening" in cli("doctor", "card", "--task", "bore").out
    later = time.time() + 7200
    monkeypatch.setattr(time, "time", lambda: later)
    assert "gets no new audio" in cli("doctor", "card", "--task", "bore").out
