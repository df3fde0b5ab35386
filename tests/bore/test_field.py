"""The shipped model in the conditions of a real riverbank, on synthetic sound that it did not learn from."""

import numpy as np
import pytest

from monitor.audio.source import ArraySource, Block
from monitor.bore import floor, trends
from monitor.bore.history import History, Layout
from monitor.demo.sounds import PASSAGE_S
from monitor.pipeline.pipeline import replay
from monitor.pipeline.windows import windows_of
from monitor.simulate import devices
from monitor.simulate.loops import RATE_HZ
from tests.support import bore, detect, loaded_task, noise, of_type, speech

BACKGROUND_RMS = 10 ** (-46 / 20)  # of the demo's bore


def talkers(length, rms):
    """Two people who never stop."""
    talk = speech()
    steps = talk[: len(talk) // 1600 * 1600].reshape(-1, 1600)
    unbroken = steps[steps.std(axis=1) > 0.001].ravel()
    both = np.resize(unbroken, length) + np.resize(np.roll(unbroken, 77_777), length)
    return both * (rms / both.std())


def in_condition(samples, condition):
    """The samples and their rate."""
    rng = np.random.default_rng(0)
    if condition == "crowd":
        return samples + talkers(len(samples), 4 * BACKGROUND_RMS), RATE_HZ
    if condition == "gain control":
        return devices.GainControl(rng, RATE_HZ)(samples), RATE_HZ
    camera = devices.CameraFilter(rng)
    assert camera.rate_hz == devices.TELEPHONE_HZ
    return devices.companded(camera(samples), "ULAW"), camera.rate_hz


CONDITIONS = ["crowd", "gain control", "camera"]


@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_bore_is_announced_once_and_in_time(condition):
    (alert,) = of_type(detect("bore", *in_condition(bore(), condition)), "bore_alert")
    assert alert["alert_s"] <= PASSAGE_S - 30


@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_steady_river_is_not(condition):
    river = noise(150, level=BACKGROUND_RMS)
    assert detect("bore", *in_condition(river, condition)) == []


def test_a_crowd_that_gathers_is_no_bore():
    river = noise(180, level=BACKGROUND_RMS)
    gathering = np.geomspace(0.3, 10, len(river), dtype=np.float32)
    assert detect("bore", river + gathering * talkers(len(river), BACKGROUND_RMS)) == []


def test_a_bore_that_rose_during_an_outage_is_still_announced():
    """Spliced together, the two sides would look like a sound that was switched on."""
    samples = np.concatenate([bore()[: 20 * RATE_HZ], bore()])[:, None]
    resumed = round((20 + PASSAGE_S - 25) * RATE_HZ)
    source = ArraySource("test", samples, RATE_HZ)
    source.blocks = lambda: iter([Block(0, samples[: 45 * RATE_HZ]), Block(resumed, samples[resumed:])])
    records = [record for update in replay(source, loaded_task("bore")) for record in update.records]
    (alert,) = of_type(records, "bore_alert")
    assert alert["alert_s"] < 20 + PASSAGE_S


def rows_of(samples):
    return np.concatenate([floor.extract(windows) for windows in windows_of(samples, RATE_HZ, floor.FRONT)])


def test_the_floor_sees_through_speech():
    river = noise(20, level=BACKGROUND_RMS)
    voice = np.resize(speech(), len(river))
    shift_db = (rows_of(river + voice * (4 * BACKGROUND_RMS / voice.std())) - rows_of(river)).mean(axis=0)
    assert shift_db[floor.ZONE_LEVELS].max() < shift_db[floor.ZONE_MEANS].max() / 2


@pytest.mark.parametrize("gain_db", [-30, 12])
def test_gain_changes_no_feature(gain_db):
    def last_features(samples):
        rows = rows_of(samples)
        return trends.features(History(trends.LAYOUT, 1.0).push(rows, np.arange(len(rows), dtype=float)))[-1]

    samples = bore()[: 60 * RATE_HZ]
    np.testing.assert_allclose(last_features(samples * 10 ** (gain_db / 20)), last_features(samples), atol=0.05)


@pytest.mark.parametrize("seed", range(20))
def test_a_steady_rise_looks_the_same_across_any_gaps_and_batches(seed):
    rng = np.random.default_rng(seed)
    starts_s = np.arange(400.0)
    is_heard = np.ones(len(starts_s), bool)
    for first in (20, 150):
        is_heard[first : first + rng.integers(5, 120)] = False
    heard_s = starts_s[is_heard][: -rng.integers(1, 120)]
    history = History(Layout(width=1, n_levels=1, history_s=120), 1.0)
    for batch_s in np.array_split(heard_s, rng.integers(1, 30)):
        past = history.push(batch_s[:, None].astype(np.float32), batch_s)
    recalled = past.recall(np.s_[:], np.s_[:])[:, -1, 0]
    np.testing.assert_allclose(recalled, heard_s[-1] - np.arange(120), atol=1e-3)


@pytest.mark.parametrize(("width", "age_s"), [(3, 31), (4, 1)])
def test_a_history_takes_up_only_a_snapshot_of_rows_like_its_own(width, age_s):
    earlier = History(Layout(width=3, n_levels=1, history_s=120), 1.0)
    earlier.push(np.ones((30, 3), np.float32), np.arange(30.0))
    history = History(Layout(width, n_levels=1, history_s=120), 1.0)
    history.restore(earlier.snapshot(), shift_s=0.0)
    assert history.push(np.ones((1, width), np.float32), np.array([30.0])).age_s == [age_s]
