"""The age of a stream's or a pipe's audio, from simulated times of arrival."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.audio.live.arrival import ArrivalClock

BLOCK_S = 0.25


def ends(seconds, block_s=BLOCK_S):
    """The seconds of the stream at which its blocks end, (n,)."""
    return np.arange(1, round(seconds / block_s) + 1) * block_s


def ages(ends_s, arrivals_s, jitter_s=0.02):
    """The age that each block is given as it arrives, (n,). It is negative for one that is dated in the future."""
    arrivals_s = np.maximum.accumulate(arrivals_s + np.random.default_rng(0).exponential(jitter_s, len(ends_s)))
    clock = ArrivalClock(burst_s=3)
    found = []
    for end_s, now_s in zip(ends_s.tolist(), arrivals_s.tolist(), strict=True):
        clock.arrived(end_s, now_s)
        found.append(now_s - clock.origin_s - end_s)
    return np.array(found)


def in_bursts(ends_s, burst_s):
    """When each block is sent by a source that gathers `burst_s` at a time."""
    return np.ceil(ends_s / burst_s - 1e-9) * burst_s


@given(st.floats(0.3, 0.95), st.sampled_from([0.25, 1, 2]))
def test_a_slow_source_is_as_old_as_it_is_late(speed, burst_s):
    ends_s = ends(200)
    arrivals_s = in_bursts(ends_s, burst_s) / speed
    late_s = arrivals_s[-1] - ends_s[-1] - (burst_s / speed - burst_s)
    assert ages(ends_s, arrivals_s)[-1] == pytest.approx(late_s, rel=0.12)


def test_a_source_that_was_slow_stays_old_until_it_catches_up():
    ends_s = ends(7200, 1)
    arrivals_s = 1.001 * (ends_s + np.minimum(ends_s, 40))
    arrivals_s[-40:] = arrivals_s[-41]
    found = ages(ends_s, arrivals_s)
    assert found[-41] == pytest.approx(39, abs=2)
    assert abs(found[-1]) < 0.2


@given(st.floats(1, 900), st.floats(1.2, 1000))
def test_a_stall_and_then_a_burst_is_delay(stall_s, speed):
    ends_s = ends(20 + min(stall_s * speed / (speed - 1), 300))
    arrivals_s = np.where(ends_s > 10, np.maximum(ends_s, 10 + stall_s + (ends_s - 10) / speed), ends_s)
    np.testing.assert_allclose(ages(ends_s, arrivals_s), arrivals_s - ends_s, atol=0.3 + 0.005 * (stall_s + 300))


@given(st.floats(0.2, 9000), st.floats(0, 2))
def test_a_stall_and_then_the_ordinary_pace_is_lost_time(lost_s, buffered_s):
    ends_s = ends(30)
    arrivals_s = np.where(ends_s > 10, lost_s + np.maximum(ends_s, 10 + buffered_s), ends_s)
    assert ages(ends_s, arrivals_s, jitter_s=0.005)[ends_s > 18].max() < 0.1


@pytest.mark.parametrize("drift", [-0.002, 0.001, 0.004])
@pytest.mark.parametrize(("every_s", "lost_s"), [(60, 0.03), (10, 0.15), (30, 1), (120, 8)])
def test_drift_and_overruns_never_add_up(drift, every_s, lost_s):
    ends_s = ends(3600)
    arrivals_s = ends_s * (1 + drift) + ends_s // every_s * lost_s
    found = ages(ends_s, arrivals_s)
    assert found.min() > -0.2
    assert found.max() < lost_s + 1


def test_segments_of_ten_seconds_are_no_lag():
    ends_s = ends(3600)
    found_after_s = np.random.default_rng(1).uniform(0, 1.5, 360).repeat(40)
    arrivals_s = in_bursts(ends_s, 10) + found_after_s
    assert ages(ends_s, arrivals_s, jitter_s=0.001)[200:].max() < 12


@given(st.floats(1.5, 1000))
def test_a_recording_sent_at_speed_runs_on_ahead(speed):
    clock = ArrivalClock(burst_s=3)
    for end_s in ends(300):
        stalled_s = 40 if end_s > 100 else 0
        clock.arrived(end_s, end_s / speed + stalled_s)
        assert clock.is_ahead or end_s < 10
    assert clock.origin_s == pytest.approx(-3, abs=0.3)


def test_a_source_that_is_live_after_a_long_backlog_is_dated_truly():
    ends_s = ends(700)
    arrivals_s = np.maximum(ends_s - 600, 0) + np.maximum(ends_s - 660, 0)
    found = ages(ends_s, arrivals_s)
    assert abs(found[ends_s == 660]) < 0.1
    assert found[-1] == pytest.approx(40, abs=1)
