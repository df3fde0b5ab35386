"""`monitor doctor` tells a dead microphone from a pause."""

import numpy as np
import pytest

from tests.support import RATE_HZ, bore, noise, write


@pytest.mark.parametrize(("river_s", "hiss_s", "verdict"), [(10, 3, "ok"), (10, 9, "FAIL"), (0, 4, "FAIL")])
def test_only_a_fault_that_lasts_is_reported(cli, river_s, hiss_s, verdict):
    samples = np.concatenate([bore()[: river_s * RATE_HZ], noise(hiss_s, level=1e-4)])
    signal = cli("doctor", write("a.wav", samples), "--task", "bore").out.splitlines()[-1]
    assert signal.split()[:2] == [verdict, "signal"]
