"""A source's health, and what an outage does to its task."""

import numpy as np
import pytest

from monitor.audio.live.source import Disconnected
from monitor.simulate import faults
from monitor.station.health import LagDetector
from tests.station.scripted import blocks_of, records_of, types_of, updates_of, worker_for
from tests.support import RATE_HZ, bore, noise, of_type


def seconds(samples, from_s, to_s=None):
    return samples[from_s * RATE_HZ : to_s and to_s * RATE_HZ]


def test_deafness_is_told_once_and_so_is_its_end():
    updates = updates_of(worker_for(blocks_of(np.concatenate([noise(5), noise(60) * 0, noise(9)]))))
    lost, restored = records_of(updates)
    assert lost["state"] == "deaf"
    assert "silence" in lost["reason"]
    assert 30 < lost["start_s"] < 45
    assert restored["type"] == "source_restored"
    assert restored["lost_s"] == pytest.approx(restored["start_s"] - lost["start_s"])
    states = [update.health.state for update in updates]
    assert list(dict.fromkeys(states)) == ["starting", "listening", "deaf", "ended"]


@pytest.mark.parametrize(("cut_s", "outage_s"), [(30, 5), (100, 5), (80, 200), (100, 500)])
def test_an_outage_neither_hides_nor_repeats_a_bore(cut_s, outage_s):
    outage = [Disconnected("Unplugged.", for_s) for for_s in (1, outage_s)]
    after = blocks_of(seconds(bore(), cut_s + 5), at_s=cut_s + outage_s)
    updates = updates_of(worker_for([*blocks_of(seconds(bore(), 0, cut_s)), *outage, *after]))
    assert sorted(types_of(updates)) == ["bore", "bore_alert", "gap", "source_lost", "source_restored"]
    (event,) = of_type(records_of(updates), "bore")
    assert event["passage_s"] == pytest.approx(120 + outage_s, abs=10)
    (restored,) = of_type(records_of(updates), "source_restored")
    assert restored["lost_s"] == pytest.approx(outage_s)


@pytest.mark.parametrize(("make_noise", "level_db"), [(faults.hum, -45), (faults.hiss, -80)], ids=["hum", "hiss"])
def test_a_few_seconds_of_noise_in_the_approach_cost_little_warning(make_noise, level_db):
    """The bore passes at 125 s, and gives its alert at about 70 s."""
    samples = seconds(bore(), 0, 130).copy()
    seconds(samples, 55, 65)[:] = make_noise(np.random.default_rng(0), 10 * RATE_HZ, RATE_HZ, level_db)
    (alert,) = of_type(records_of(updates_of(worker_for(blocks_of(samples)))), "bore_alert")
    assert alert["alert_s"] < 90


def test_a_bore_whose_audio_was_only_held_up_is_not_announced_again():
    connected, *blocks = blocks_of(bore())
    stall = [Disconnected("Stalled.", for_s) for for_s in (7, 601, 700)]
    updates = updates_of(worker_for([connected, *blocks[:75], *stall, *blocks[75:]]))
    assert types_of(updates) == ["bore_alert", "source_lost", "bore", "source_restored"]
    assert [update.open_event for update in updates if update.loss] == ["bore", None, None]
    (completed,) = [record for update in updates for record in update.repeats]
    assert completed["passage_s"] == pytest.approx(125, abs=5)


def test_audio_that_was_only_held_up_keeps_its_background():
    connected, *blocks = blocks_of(bore())
    held_up = updates_of(worker_for([connected, *blocks[:58], Disconnected("Stalled.", 700), *blocks[58:]]))
    unbroken = updates_of(worker_for([connected, *blocks]))
    assert of_type(records_of(held_up), "bore_alert") == of_type(records_of(unbroken), "bore_alert")


def test_a_long_outage_closes_the_event():
    outage = [Disconnected("Unplugged.", for_s) for for_s in (9, 700, 701)]
    updates = updates_of(worker_for([*blocks_of(seconds(bore(), 0, 110)), *outage]))
    assert types_of(updates[:-2]) == ["bore_alert", "source_lost", "bore"]
    assert types_of(updates[-2:]) == []


def test_stopping_while_a_source_is_dead_does_not_restore_it():
    updates = updates_of(worker_for([*blocks_of(noise(3.3)), Disconnected("Unplugged.", 9)]))
    assert types_of(updates) == ["source_lost"]


def test_a_source_that_ends_by_itself_is_lost_and_one_that_is_stopped_is_not():
    ended = updates_of(worker_for(blocks_of(noise(3)), end_reason="It has ended."))
    assert [(record["type"], record["state"]) for record in records_of(ended)] == [("source_lost", "ended")]
    worker = worker_for(blocks_of(noise(3)), end_reason="It has ended.")
    worker.stop()
    assert types_of(updates_of(worker)) == []


def test_a_microphone_that_comes_back_is_not_taken_for_a_bore():
    """Against a floor that it had learnt as the background, the roar of a steady river would be a rise."""
    floor = np.random.default_rng(0).integers(-1, 2, 600 * RATE_HZ) / 32768
    river = np.tile(seconds(bore(), 0, 20), 6)
    worker = worker_for(blocks_of(np.concatenate([river, floor.astype(np.float32), river])))
    updates = updates_of(worker)
    assert types_of(updates) == ["source_lost", "source_restored"]
    scores = [reading.score for update in updates for reading in update.readings]
    assert scores[-10] == pytest.approx(scores[110], abs=0.001)


def test_a_source_that_says_that_it_lags_is_lost_and_still_heard():
    def set_lagging(source):
        source.lagging = not source.lagging
        source.age_s = 25 * source.lagging

    blocks = blocks_of(bore())
    updates = updates_of(worker_for([*blocks[:20], set_lagging, *blocks[20:150], set_lagging, *blocks[150:]]))
    assert types_of(updates) == ["source_lost", "bore_alert", "source_restored", "bore"]
    assert records_of(updates)[0]["state"] == "lagging"
    assert [update.age_s for update in updates if of_type(update.records, "bore_alert")] == [25]


@pytest.mark.parametrize(
    ("ages_s", "expected"),
    [
        ([0, 19, 19, 19, 19, 19], "......"),
        ([0, 21, 22, 23, 24, 25], "....xx"),
        ([55, 0, 0, 0, 0, 0], "......"),
        ([30, 30, 30, 30, 15, 9], "...xx."),
    ],
    ids=["a little late", "falling behind", "a burst", "catching up"],
)
def test_only_a_lag_that_lasts_counts(ages_s, expected):
    lag = LagDetector()
    found = ["x" if lag.is_lagging(age_s, now) else "." for now, age_s in enumerate(ages_s)]
    assert "".join(found) == expected


@pytest.mark.parametrize(
    ("noisy_s", "told"),
    [([(5, 20), (35, 50), (65, 80)], 0), ([(5, 50)], 1), ([(5, 50), (65, 110)], 1)],
    ids=["passing", "lasting", "coming back"],
)
def test_a_noisy_channel_is_told_once_if_it_lasts(noisy_s, told):
    samples = np.stack([np.tile(bore()[: 20 * RATE_HZ], 6)] * 2, axis=1)
    for start_s, end_s in noisy_s:
        buzz = faults.hum(np.random.default_rng(0), (end_s - start_s) * RATE_HZ, RATE_HZ, -26, harmonics=40)
        samples[start_s * RATE_HZ : end_s * RATE_HZ, 1] = buzz
    records = of_type(records_of(updates_of(worker_for(blocks_of(samples)))), "channel_lost")
    assert [record["channels"] for record in records] == [[2]] * told
