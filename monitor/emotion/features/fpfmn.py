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
from monitor.emotion.features import common
from monitor.pipeline.windows import Windows

FRONT = replace(common.FRONT, extras=("formants", "nonlinear"))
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
_CHOSEN = [  # where those are in a flat (tracks, STATISTICS) table
    row * len(STATISTICS) + STATISTICS.index(name) for row, wanted in enumerate(_TRACKS.values()) for name in wanted
]


def extract(windows: Windows) -> Floats:
    """(windows, 121)"""
    return np.array([_extract(frames) for frames in windows.each_frames()], np.float32)


def _extract(frames: Floats) -> Doubles:
    energy_db = DB * np.log(np.exp(frames[:, FRONT.bands].astype(np.float64)).sum(axis=1))
    energy_db -= energy_db.max()
    period, periodicity = frames[:, FRONT.voicing].T
    pitch_hz = FRONT.rate_hz / period
    formants_hz = frames[:, FRONT.extra("formants")].T
    mfccs = frames[:, FRONT.cepstra].T[1:13]
    zero_crossings, *nonlinear_measures = frames[:, FRONT.extra("nonlinear")].T

    active = energy_db > -ACTIVE_DB
    voiced = active & (periodicity > VOICED)
    still_voiced = voiced & np.append(False, voiced[:-1])

    tracks = [  # in the order of _TRACKS, each with only the frames that count for it
        zero_crossings[active],
        energy_db[active],
        _change(energy_db)[active],
        pitch_hz[voiced],
        _change(pitch_hz)[still_voiced],
        *(track[voiced] for track in formants_hz),
        *(_change(track)[still_voiced] for track in formants_hz),
        *(track[active] for track in mfccs),
        *(track[active] for track in nonlinear_measures),
    ]
    statistics = np.zeros((len(tracks), len(STATISTICS)))
    for row, track in zip(statistics, tracks, strict=True):
        _summarise(np.sort(track).astype(np.float64), row)

    spoken_s = (np.ptp(np.flatnonzero(active)) + 1) / common.FRAME_HZ
    speech_rate_hz = _count_syllables(energy_db, voiced) / spoken_s
    return np.append(speech_rate_hz, statistics.ravel()[_CHOSEN])


def _change(track: Doubles | Floats) -> Doubles:
    """(frames,): each value less the one before. The first is 0."""
    return np.diff(track, prepend=track[0]).astype(np.float64)


@kernel
def _summarise(ordered: Doubles, out: Doubles) -> None:
    """Write the STATISTICS of (n,) sorted values. Those that are undefined are left as they are."""
    n = len(ordered)
    if n == 0:
        return
    mean = 0.0
    for value in ordered:
        mean += value / n
    variance = 0.0
    third_moment = 0.0
    fourth_moment = 0.0
    for value in ordered:
        variance += (value - mean) ** 2 / n
        third_moment += (value - mean) ** 3 / n
        fourth_moment += (value - mean) ** 4 / n
    out[0] = ordered[-1]
    out[1] = ordered[0]
    out[2] = mean
    out[3] = variance
    out[4] = (ordered[n // 2] + ordered[(n - 1) // 2]) / 2
    if variance > 1e-9:
        out[5] = third_moment / variance**1.5
        out[6] = fourth_moment / variance**2 - 3


@kernel
def _count_syllables(energy_db: Doubles, voiced: Flags) -> int:
    """The number of voiced peaks of energy with a dip between them. Both arrays are (frames,)."""
    count = 0
    extreme_db = -np.inf  # the present peak or dip
    in_peak = False
    for frame in range(len(energy_db)):
        if in_peak:
            extreme_db = max(extreme_db, energy_db[frame])
            in_peak = energy_db[frame] > extreme_db - SYLLABLE_DB
        else:
            extreme_db = min(extreme_db, energy_db[frame])
            if voiced[frame] and energy_db[frame] > extreme_db + SYLLABLE_DB:
                count += 1
                extreme_db = energy_db[frame]
                in_peak = True
    return count
