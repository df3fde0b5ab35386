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

# frame length, hop length and FFT size
SHAPES = [(256, 80, 256), (400, 160, 512), (17, 1, 18), (5, 9, 8), (45, 20, 45), (600, 7, 2048), (1024, 256, 1024)]


@kernel
def access(rows, load_row, load_index, store_row, transpose_start, store_index):
    simd.store(rows, store_row, simd.load(rows, load_row) + simd.load_at(rows, load_index))
    simd.store_at(rows, store_index, simd.splat(0.0))
    simd.transpose(rows, transpose_start, simd.LANES, simd.LANES - 1, rows, 0)


def worst_mfcc_error():
    """Over signals that end at awkward places in a frame and in a vector of frames."""
    errors = []
    for frame, hop, n_fft in SHAPES:
        for extra in [0, 1, hop - 1, hop, 7 * hop, 8 * hop, 15 * hop, 16 * hop + 1, 33 * hop]:
            samples = noise(1)[: frame + extra].copy()
            errors.append(test_mfcc.error(samples, 16000, frame, hop, n_fft))
    return float(max(errors))


def run_the_other_kernels():
    for length in (1920, 2777, 9000):
        ClipFeatures(["fpfmn", "teager", "voice", "contours"]).transform([noise(1)[:length], np.zeros(length)])
    detect("bore", noise(60).reshape(-1, 3), 22050, block_length=50_001)


def stray_accesses_are_caught():
    """Whether each kind of vector access raises when it is one element or one row outside its array."""
    lanes = simd.LANES
    rows = np.zeros(lanes * lanes, np.float32)
    last_index = len(rows) - lanes
    access(rows, lanes - 1, last_index, lanes - 1, 0, last_index)
    for position, stray in [(0, lanes), (0, -1), (1, last_index + 1), (2, lanes), (3, 1), (4, last_index + 1)]:
        indices = [0] * 5
        indices[position] = stray
        try:
            access(rows, *indices)
        except IndexError:
            continue
        return False
    return True


def main():
    result = {"lanes": simd.LANES, "worst": worst_mfcc_error()}
    test_frames.test_pitch_of_a_buzz(220)
    test_frames.check_blocks([1, 700, 3, 5000])
    test_rbf.check(70, 5, 3, 19)
    if "bounds" in sys.argv:
        run_the_other_kernels()
        result["checked"] = stray_accesses_are_caught()
    result["cached"] = all(function.stats.cache_hits for function in (_mfcc, frames._frames))
    print(json.dumps(result))


if __name__ == "__main__":
    main()
