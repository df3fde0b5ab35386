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
C = 128.0
ENDPOINT_DB = 25.0


def endpoints(levels_db: Floats) -> slice:
    """From the first frame to the last whose energy is within ENDPOINT_DB of the loudest."""
    active = np.flatnonzero(levels_db >= levels_db.max() - ENDPOINT_DB)
    return slice(active[0], active[-1] + 1)


def summarise(static: Floats, deltas: Floats, deltas2: Floats) -> Floats:
    """The mean of the coefficients, and the deviation of Δ and ΔΔ, whose means would cancel."""
    return np.concatenate([static.mean(axis=0), deltas.std(axis=0), deltas2.std(axis=0)])


def mfcc_features(frames: Floats) -> Floats:
    """NAMES. Coefficient 0, which is the level, is left out."""
    return summarise(*(frames[:, part][:, 1:] for part in (FRONT.cepstra, FRONT.deltas, FRONT.deltas2)))


def frame_levels_db(frames: Floats) -> Floats:
    return np.asarray(DB * np.log(np.exp(frames[:, FRONT.bands]).sum(axis=1)), np.float32)


def extract(windows: Windows) -> Floats:
    """One row a window: its level in dB, then NAMES."""
    out = np.empty((len(windows.spans), 1 + len(NAMES)), np.float32)
    for row, (start, stop) in zip(out, windows.spans, strict=True):
        levels_db = frame_levels_db(windows.frames[start:stop])
        row[0], row[1:] = levels_db.mean(), mfcc_features(windows.frames[start:stop][endpoints(levels_db)])
    return out
