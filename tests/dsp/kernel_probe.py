"""Run by test_targets.py in a process of its own, under other Numba settings."""

import json
import sys

import numpy as np

from monitor.dsp import frames, simd
from monitor.dsp.jit import kernel
from monitor.dsp.mfcc import _mfcc
from monitor.estimators import ClipFeatures
from tests.dsp import test_frames, test_mfcc, test_rbf
from tests.support import detect, noise


@kernel
def over_read(rows):
    simd.store(rows, 0, simd.load(rows, 1))


worst = 0.0
for frame, hop, n_fft in [(256, 80, 256), (400, 160, 512), (17, 1, 18), (5, 9, 8), (45, 20, 45), (600, 7, 2048)]:
    for extra in [0, 1, hop - 1, hop, 7 * hop, 8 * hop, 15 * hop, 16 * hop + 1, 33 * hop]:
        worst = max(worst, test_mfcc.error(noise(1)[: frame + extra].copy(), 16000, frame, hop, n_fft))
test_frames.test_pitch_of_a_buzz(220)
test_frames.check_blocks([1, 700, 3, 5000])
test_rbf.check(70, 5, 3, 19)

checked = False
if "bounds" in sys.argv:
    for length in (1920, 2777, 9000):
        ClipFeatures(["fpfmn", "teager", "voice", "contours"]).transform([noise(1)[:length], np.zeros(length)])
    detect("bore", noise(60).reshape(-1, 3), 22050, block_length=50_001)
    try:
        over_read(np.zeros(2 * simd.LANES - 1, np.float32))
    except IndexError:
        checked = True
cached = all(function.stats.cache_hits for function in (_mfcc, frames._frames))
print(json.dumps({"lanes": simd.LANES, "worst": float(worst), "checked": checked, "cached": cached}))
