"""A detector is readier while a bore is due, and only then."""

from datetime import UTC
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.bore.classifier import LOWEST_MARGIN, Rule
from monitor.bore.due import MIN_DUE_MARGIN, due_threshold
from monitor.bore.events import RELEASE
from monitor.bore.processor import BoreTask
from monitor.bore.tides import LEAD_S, TideTable
from monitor.core.clock import Clock
from monitor.demo import sounds
from monitor.learn import modelfile
from monitor.pipeline.calibration import save_scale
from monitor.pipeline.expectations import Expectation
from monitor.pipeline.levels import Scale
from monitor.pipeline.pipeline import redated
from tests.station.scripted import ORIGIN, blocks_of, records_of, updates_of, worker_for
from tests.support import RATE_HZ, bore, noise, of_type, write

RULE = Rule(smoothing_s=6, hold_s=3, margin=1, slope=3, offset=-1)


def odds(score):
    return score / (1 - score)


@pytest.mark.parametrize(("range_min", "factor"), [(2, 3), (60, 3), (360, 1.84), (2000, 1)])
def test_the_odds_fall_by_what_the_prediction_is_worth(range_min, factor):
    lowered = due_threshold(0.9, RULE, Expectation(0, 60 * range_min))
    assert odds(0.9) / odds(lowered) == pytest.approx(factor, rel=0.01)


@given(st.floats(0, 1), st.floats(0, 1e5))
def test_a_prediction_never_raises_the_threshold_nor_lowers_it_past_the_floor(sensitivity, range_s):
    threshold = RULE.threshold(sensitivity)
    lowered = due_threshold(threshold, RULE, Expectation(0, range_s))
    assert min(threshold, RULE.probability(MIN_DUE_MARGIN)) <= lowered <= threshold
    assert RULE.probability(LOWEST_MARGIN) < RELEASE * lowered


def hear(samples, *, table_s=None, forecast_s=None, sensitivity=0.1):
    """A station's updates. A prediction's range is a minute either way."""
    table = None if table_s is None else TideTable([ORIGIN + table_s, ORIGIN + 1e6], tolerance_s=60)
    task = BoreTask(modelfile.load(modelfile.shipped_path("bore")), sensitivity=sensitivity, tides=table)
    worker = worker_for(blocks_of(samples), task)
    if forecast_s is not None:
        worker.pipeline.expectations.expect("a bore", ORIGIN + forecast_s - 60, ORIGIN + forecast_s + 60)
    return updates_of(worker)


def readings(updates):
    return [reading for update in updates for reading in update.readings]


def test_a_table_and_a_forecast_bring_the_alert_forward_alike_and_only_near_their_time():
    alone = hear(bore())
    by_table = hear(bore(), table_s=sounds.PASSAGE_S)
    assert records_of(by_table)[0]["alert_s"] < records_of(alone)[0]["alert_s"]
    assert readings(hear(bore(), forecast_s=sounds.PASSAGE_S)) == readings(by_table)
    assert readings(hear(bore(), table_s=-61, forecast_s=sounds.DURATION_S + LEAD_S + 61)) == readings(alone)


@pytest.mark.parametrize("rise_db", [0, 30], ids=["steady", "growing hiss"])
def test_a_due_bore_makes_no_alert_of_other_sound(rise_db):
    samples = noise(150) * np.geomspace(10 ** (-rise_db / 20), 1, 150 * RATE_HZ, dtype=np.float32)
    assert of_type(records_of(hear(samples, table_s=140, sensitivity=0.5)), "bore_alert") == []


@pytest.mark.parametrize(("scale", "unit", "shift_db"), [(Scale(), "dBFS", 0), (Scale(110), "dB", 110)])
def test_a_bore_has_the_clock_time_and_the_level_of_its_passage(scale, unit, shift_db):
    worker = worker_for(blocks_of(bore()), scale=scale)
    (record,) = of_type(records_of(updates_of(worker)), "bore")
    minutes, seconds = divmod(record["passage_s"], 60)
    assert record["passage_time"] == f"2027-03-21T00:{minutes:02.0f}:{seconds:06.3f}+00:00"
    powers = np.square(bore()).reshape(-1, RATE_HZ).mean(axis=1)
    loudest_db = 10 * np.log10((powers[1:] + powers[:-1]).max() / 2)
    assert record["peak_db"] == pytest.approx(loudest_db + shift_db, abs=0.7)
    assert record["unit"] == unit


def test_analyze_uses_a_calibration_and_gives_each_column_once(cli):
    write("20270321_140000.wav", bore())
    (plain,) = cli("analyze", "20270321_140000.wav", "--task", "bore").records("bore")
    save_scale(Path(".data/monitor"), "20270321_140000.wav", 0, 110)
    (calibrated,) = cli("analyze", "20270321_140000.wav", "--task", "bore").records("bore")
    assert (calibrated["peak_db"], calibrated["unit"]) == (pytest.approx(plain["peak_db"] + 110, abs=0.1), "dB")
    table = cli("analyze", "20270321_140000.wav", "--task", "bore", "--levels", "--format", "csv").out
    assert table.splitlines()[0].split(",").count("unit") == 1


def test_another_clock_moves_every_time_of_a_record():
    record = {"type": "bore", "time": "", "alert_s": 5, "passage_s": 65, "passage_time": ""}
    moved = redated(record, Clock(ORIGIN, UTC))
    assert (moved["time"][11:19], moved["passage_time"][11:19]) == ("00:00:05", "00:01:05")
