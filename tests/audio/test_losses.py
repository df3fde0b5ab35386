import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.audio.live.dropouts import DropoutCounter

DUE_S = 1000 + np.arange(2400) / 20  # blocks of 50 ms


def losses_s(arrivals_s, flagged=None):
    counter = DropoutCounter(16000)
    counts = [counter.missing_before(800, now_s, index == flagged) for index, now_s in enumerate(arrivals_s)]
    return {index: count / 16000 for index, count in enumerate(counts) if count}


@given(st.floats(-0.002, 0.002), st.floats(0.01, 2), st.floats(0, 100), st.floats(0, 12))
def test_drift_bursts_and_a_stall_that_is_caught_up_are_no_loss(drift, burst_s, stall_at_s, stall_s):
    arrivals_s = np.ceil(DUE_S * (1 + drift) / burst_s) * burst_s
    stalled = (arrivals_s > 1003 + stall_at_s) & (arrivals_s < 1003 + stall_at_s + stall_s)
    assert losses_s(np.where(stalled, 1003 + stall_at_s + stall_s, arrivals_s)) == {}


@given(st.integers(10, 2000), st.floats(0.25, 9000), st.booleans())
def test_a_loss_is_counted_once_flagged_or_not(at, lost_s, flagged):
    arrivals_s = DUE_S.copy()
    arrivals_s[at:] += lost_s
    ((index, counted_s),) = losses_s(arrivals_s, at if flagged else None).items()
    assert counted_s == pytest.approx(lost_s, abs=1e-3)
    latest = at if flagged else at + 100
    assert at <= index <= latest
