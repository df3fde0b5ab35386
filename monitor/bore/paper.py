"""The features of Wang, Wang, Gao and Sun (2016), doi:10.3969/j.issn.1004-1699.2016.11.024."""

import numpy as np

from monitor.core.arrays import Floats
from monitor.dsp.frames import DB, FrontEnd
from monitor.pipeline.windows import Windows

FRONT = FrontEnd(
    rate_hz=48_000, frame_length=256, hop_length=80, n_fft=256, n_mels=26, n_coefficients=13,
    preemphasis=0.97, low_hz=0.0, high_hz=24_000.0, pitch=False,
)  # fmt: skip
ORDER = 12
NAMES = [f"{name} {i}" for name in ("mfcc", "delta deviation", "delta-delta deviation") for i in range(1, ORDER + 1)]
C = 128.0  # of its SVM
ENDPOINT_DB = 25.0


def endpoints(levels_db: Floats) -> slice:
    """From the first to the last of (frames,) levels that is within ENDPOINT_DB of the loudest."""
    active = np.flatnonzero(levels_db >= levels_db.max() - ENDPOINT_DB)
    return slice(active[0], active[-1] + 1)


def summarise(static: Floats, deltas: Floats, deltas2: Floats) -> Floats:
    """(3 * ORDER,) from three of (frames, ORDER): the first's mean, and the deviation of Δ and ΔΔ.

    Their means would cancel.
    """
    return np.concatenate([static.mean(axis=0), deltas.std(axis=0), deltas2.std(axis=0)])


def mfcc_features(frames: Floats) -> Floats:
    """NAMES, of (frames, FRONT.width). Coefficient 0, which is the level, is left out."""
    cepstra = frames[:, FRONT.cepstra]
    deltas = frames[:, FRONT.deltas]
    deltas2 = frames[:, FRONT.deltas2]
    return summarise(cepstra[:, 1:], deltas[:, 1:], deltas2[:, 1:])


def frame_levels_db(frames: Floats) -> Floats:
    """(frames,): the power of all the bands together."""
    powers = np.exp(frames[:, FRONT.bands]).sum(axis=1)
    return np.asarray(DB * np.log(powers), np.float32)


def extract(windows: Windows) -> Floats:
    """(windows, 1 + features): each window's level in dB, then NAMES."""
    rows = np.empty((len(windows.spans), 1 + len(NAMES)), np.float32)
    for row, frames in zip(rows, windows.each_frames(), strict=True):
        levels_db = frame_levels_db(frames)
        row[0] = levels_db.mean()
        row[1:] = mfcc_features(frames[endpoints(levels_db)])
    return rows
