"""Saying when noise would hide a bore."""

import json
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from prometheus_client import CollectorRegistry

from monitor.audio.live.source import Disconnected
from monitor.bore import paper, sound
from monitor.bore.loudness import Loudness
from monitor.bore.masking import MaskingDetector
from monitor.bore.processor import BoreTask
from monitor.bore.tides import TideTable
from monitor.learn import modelfile
from monitor.outputs.metrics import _StationCollector
from monitor.outputs.status import SourceStatus
from monitor.pipeline.windows import windows_of
from monitor.simulate import loops
from tests.outputs.test_dashboard import screens
from tests.station.scripted import ORIGIN, blocks_of, records_of, types_of, updates_of, worker_for
from tests.station.test_restart import last_checkpoint
from tests.support import RATE_HZ, bore, detect, noise, of_type, speech, write

USUAL_DB = np.float32([-60] * 6 + [-50])
STORM_DB = np.float32([14, 18, 20, 22, 24, 26, 20])
HOUR_S = 3600


class Run:
    """A detector, and the records of all that it has been given. It takes one window for each slot."""

    def __init__(self, *, keeps_day=False):
        self.detector = MaskingDetector()
        self.detector.keeps_day = keeps_day
        self.records = []
        self.now_s = 0

    def hear(self, seconds, rise_db=0, to_db=None, *, has_bore=False):
        """The floor stands `rise_db` over the usual one, or moves from there `to_db`."""
        for step_db in np.linspace(rise_db, rise_db if to_db is None else to_db, seconds // 10):
            self.now_s += 10
            row = np.float32(USUAL_DB + step_db)
            self.records += self.detector.step(self.now_s, row, is_approaching=False, has_bore=has_bore)
        return self

    def restart(self):
        snapshot = json.loads(json.dumps(self.detector.snapshot()))
        self.detector = MaskingDetector()
        self.detector.restore(snapshot, len(USUAL_DB))
        return self

    @property
    def told(self):
        return [record["type"].removeprefix("bore_") for record in self.records]


def test_a_storm_masks_for_as_long_as_it_lasts():
    run = Run().hear(600).hear(140, STORM_DB)
    assert run.told == []
    assert run.hear(80, STORM_DB).told == ["masked"]
    assert run.restart().hear(8 * HOUR_S, STORM_DB).told == ["masked"]
    assert "21 dB" in run.detector.reason
    assert run.hear(130).told == ["masked", "unmasked"]
    assert run.detector.reason == ""


@given(st.lists(st.floats(11.5, 30), min_size=20, max_size=60))
def test_noise_that_wavers_about_the_limit_is_told_once(rises_db):
    run = Run().hear(300).hear(240, 16)
    for rise_db in rises_db:
        run.hear(10, rise_db)
    assert run.told == ["masked"]


def test_trains_and_a_slow_approach_do_not_mask():
    run = Run().hear(600)
    for _ in range(5):
        run.hear(90, 30).hear(90)
    assert run.hear(600, 10, 35).told == []


def test_the_flood_does_not_mask_but_a_storm_that_gave_a_false_alarm_does():
    flood = Run(keeps_day=True).hear(5 * HOUR_S).hear(60, 10, 28, has_bore=True).hear(2 * HOUR_S, 20)
    assert flood.told == []
    storm = Run().hear(600).hear(60, 10, 20, has_bore=True).hear(300, 20)
    assert storm.told == ["masked"]


def test_a_station_notices_noise_that_takes_hours_to_build():
    assert Run(keeps_day=True).hear(5 * HOUR_S).hear(3 * HOUR_S, 0, 20).told == ["masked"]


def test_a_floor_that_gain_control_had_held_down_is_not_noise():
    held_down_db = np.float32([-20] * 6 + [0])
    assert Run().hear(900, held_down_db).hear(900).told == []


def test_a_dead_microphone_leaves_no_trace():
    for fault_db in (-40, 25):
        run = Run(keeps_day=True).hear(HOUR_S).hear(3 * HOUR_S, fault_db)
        run.detector.discard(3 * HOUR_S + 120)
        assert run.detector.reason == ""
        assert run.hear(600).told in ([], ["masked", "unmasked"])
        assert run.detector.reason == ""


def test_a_higher_gain_is_accepted_at_a_restart_or_after_some_hours():
    assert Run().hear(600).restart().hear(600, 20).told == []
    assert Run().hear(600).hear(7 * HOUR_S, 20).told == ["masked", "unmasked"]


@pytest.mark.parametrize("front", [sound.FRONT, paper.FRONT], ids=["default", "paper"])
def test_levels_are_in_dbfs(front):
    tone = np.float32(0.1 * np.sqrt(2) * np.sin(2 * np.pi * 1000 * np.arange(3 * RATE_HZ) / RATE_HZ))
    windows = next(windows_of(tone, RATE_HZ, front))
    assert Loudness(front).sound_db(windows, 0) == pytest.approx(-20, abs=0.5)


def river(seconds):
    return np.resize(bore()[: 15 * RATE_HZ], seconds * RATE_HZ)


@cache
def rain():
    """One loop, about 20 dB over the river."""
    rng = np.random.default_rng(0)
    hiss = loops.noise(rng, loops.high_pass(400, 1) + loops.low_pass(3000, 1))
    return np.float32(np.fft.irfft(loops.at_level(loops.surging(rng, hiss, depth_db=1.5, period_s=2), -23)))


def storm(seconds):
    return river(seconds) + np.resize(rain(), seconds * RATE_HZ)


def with_table(*arrivals_s):
    table = TideTable([ORIGIN + at_s for at_s in (*arrivals_s, 1e6)], tolerance_s=60)
    return BoreTask(modelfile.load(modelfile.shipped_path("bore")), tides=table)


@cache
def stormy_updates():
    """A station's, with a bore due from 260 s on."""
    samples = np.concatenate([river(40), storm(250)])
    return updates_of(worker_for(blocks_of(samples), with_table(560)))


def test_a_station_says_everywhere_that_it_is_masked():
    updates = stormy_updates()[:-1]
    masked, unwatched = records_of(updates)
    assert (masked["type"], unwatched["type"]) == ("bore_masked", "bore_unwatched")
    assert (unwatched["state"], unwatched["predicted"]) == ("masked", "2027-03-21T00:09:20+00:00")
    assert unwatched["reason"] == masked["reason"] == updates[-1].health.reason

    status = SourceStatus("bore", "dBFS").after(updates[-1])
    assert status.summary()["health"] == "masked"
    registry = CollectorRegistry()
    registry.register(_StationCollector(lambda: {"test": status}, dict))
    for metric in ("monitor_source_masked", "monitor_source_up"):
        assert registry.get_sample_value(metric, {"source": "test"}) == 1

    (screen,) = screens(updates[-1:])
    assert "TOO NOISY TO HEAR A BORE" in screen
    assert "QUIET" not in screen


def test_it_is_still_masked_after_a_restart_and_does_not_say_so_again():
    worker = worker_for(blocks_of(storm(30)), with_table(560), previous=last_checkpoint(stormy_updates()))
    worker.source.origin = ORIGIN + 300
    updates = updates_of(worker)
    assert {update.health.state for update in updates[1:-1]} == {"masked"}
    assert types_of(updates) == []


def test_a_bore_that_is_loud_enough_is_found_while_masked():
    worker = worker_for(blocks_of(storm(190) + 8 * bore()), previous=last_checkpoint(stormy_updates()))
    updates = updates_of(worker)
    (alerting,) = [update for update in updates if of_type(update.records, "bore_alert")]
    assert alerting.health.state == "masked"


def test_talk_with_pauses_does_not_mask():
    talk = np.resize(speech() * (np.std(rain()) / np.std(speech())), 250 * RATE_HZ)
    assert of_type(detect("bore", np.concatenate([river(40), river(250) + talk])), "bore_masked") == []


def test_analyze_tells_of_clipping_that_was_there_from_the_start(cli):
    result = cli("analyze", write("a.wav", np.clip(10 * storm(220), -1, 1)), "--task", "bore")
    (record,) = result.records()
    assert record["type"] == "bore_masked"
    assert "Turn the gain down" in record["reason"]
    assert "too noisy" in result.err


def test_a_bore_that_is_due_at_a_deaf_source_is_told_once_and_only_then():
    updates = updates_of(worker_for(blocks_of(noise(100, level=0)), with_table(360)))
    assert types_of(updates) == ["source_lost", "bore_unwatched"]
    assert records_of(updates)[1]["state"] == "deaf"
    assert records_of(updates)[1]["start_s"] == pytest.approx(60, abs=1)


def test_a_forecast_is_told_once_however_often_it_is_revised_and_not_after_it_is_withdrawn():
    def expect(key, at_s):
        return lambda source: worker.pipeline.expectations.expect(key, ORIGIN + at_s - 60, ORIGIN + at_s + 60)

    def withdraw(source):
        worker.pipeline.expectations.withdraw("second")

    def lost(for_s):
        return Disconnected("Unplugged.", for_s)

    events = [lost(1), expect("first", 200), lost(30), expect("first", 230), lost(40)]
    worker = worker_for([*events, expect("second", 5000), withdraw, lost(4990)])
    assert types_of(updates_of(worker)) == ["source_lost", "bore_unwatched"]


def test_a_source_that_hangs_is_told_too_but_not_one_that_reconnects_at_once():
    worker = worker_for([], with_table(100))
    updates = []
    for stalled_s in (21, 30, 40, 50):
        worker.stalled_s = stalled_s
        worker.interrupt("blocked", "Blocked.", updates.append)
    assert types_of(updates) == ["source_lost", "bore_unwatched"]

    brief = [Disconnected("Unplugged.", 1), Disconnected("Unplugged.", 5), *blocks_of(river(30), at_s=6)]
    assert types_of(updates_of(worker_for(brief, with_table(100)))) == ["source_lost", "source_restored"]
