"""FPFMN: the 121 prosodic, formant, MFCC and nonlinear features of the GRA-PCA-LSSVM paper.

The paper gives the size of each group, and the members are this project's choice. Energy is relative to
the loudest frame, so gain does not matter. Without voiced frames, pitch and formants are zeros.
"""

from dataclasses import replace

import numpy as np

from monitor.core.arrays import Doubles, Flags, Floats
from monitor.dsp import nonlinear
from monitor.dsp.frames import DB
from monitor.dsp.jit import kernel
from monitor.dsp.pitch import VOICED
from monitor.emotion.features import voice
from monitor.pipeline.windows import Windows

FRONT = replace(voice.FRONT, extras=("formants", "nonlinear"))
ACTIVE_DB = 35  # below the loudest frame
SYLLABLE_DB = 4  # the dip in energy between two

STATISTICS = ("max", "min", "mean", "variance", "median", "skew", "kurtosis")
_TRACKS = {
    "zero crossings": ("mean",),
    **dict.fromkeys(("energy", "delta energy", "F0", "delta F0"), ("max", "min", "mean")),
    **dict.fromkeys(("F1", "F2", "F3", "delta F1", "delta F2", "delta F3"), ("max", "min", "mean", "variance")),
    **{f"mfcc {i}": ("mean", "variance", "median", "skew", "kurtosis") for i in range(1, 13)},
    **dict.fromkeys(nonlinear.NAMES[:4], ("max", "min", "mean", "median", "variance")),
    "lyapunov": ("mean", "median", "variance"),
}
NAMES = ["speech rate", *(f"{track} {statistic}" for track, wanted in _TRACKS.items() for statistic in wanted)]
_CHOSEN = [
    row * len(STATISTICS) + STATISTICS.index(name) for row, wanted in enumerate(_TRACKS.values()) for name in wanted
]


def extract(windows: Windows) -> Floats:
    """(windows, 121)"""
    return np.array([_extract(windows.frames[start:stop]) for start, stop in windows.spans], np.float32)


def _extract(frames: Floats) -> Doubles:
    energy = DB * np.log(np.exp(frames[:, FRONT.bands].astype(np.float64)).sum(axis=1))
    energy -= energy.max()
    (period, periodicity), measures = frames[:, FRONT.voicing].T, frames[:, FRONT.extra("nonlinear")].T
    pitch, formants = FRONT.rate_hz / period, frames[:, FRONT.extra("formants")].T
    active = energy > -ACTIVE_DB
    voiced = active & (periodicity > VOICED)
    gliding = voiced & np.append(False, voiced[:-1])

    def change(track: Doubles | Floats) -> Doubles:
        return np.diff(track, prepend=track[0]).astype(np.float64)

    tracks = [
        (measures[0], active), (energy, active), (change(energy), active), (pitch, voiced), (change(pitch), gliding),
        *((track, voiced) for track in formants),
        *((change(track), gliding) for track in formants),
        *((track, active) for track in frames[:, FRONT.cepstra].T[1:13]),
        *((track, active) for track in measures[1:]),
    ]  # fmt: skip
    table = np.zeros((len(tracks), len(STATISTICS)))
    for row, (track, counted) in zip(table, tracks, strict=True):
        _summarise(np.sort(track[counted]).astype(np.float64), row)
    spoken_s = (np.ptp(np.flatnonzero(active)) + 1) / voice.FRAME_HZ
    return np.append(_syllables(energy, voiced) / spoken_s, table.ravel()[_CHOSEN])


@kernel
def _summarise(ordered: Doubles, out: Doubles) -> None:
    n = len(ordered)
    if n:
        mean = second = third = fourth = 0.0
        for value in ordered:
            mean += value / n
        for value in ordered:
            second += (value - mean) ** 2 / n
            third += (value - mean) ** 3 / n
            fourth += (value - mean) ** 4 / n
        out[0], out[1], out[2], out[3] = ordered[-1], ordered[0], mean, second
        out[4] = (ordered[n // 2] + ordered[(n - 1) // 2]) / 2
        if second > 1e-9:
            out[5], out[6] = third / second**1.5, fourth / second**2 - 3


@kernel
def _syllables(energy: Doubles, voiced: Flags) -> int:
    """Voiced peaks of energy with a dip between them."""
    count, turn, rising = 0, -np.inf, False
    for t in range(len(energy)):
        if rising:
            turn = max(turn, energy[t])
            rising = energy[t] > turn - SYLLABLE_DB
        else:
            turn = min(turn, energy[t])
            if voiced[t] and energy[t] > turn + SYLLABLE_DB:
                count, turn, rising = count + 1, energy[t], True
    return count
