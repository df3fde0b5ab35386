"""The frames that the emotion features read, and the tracks that several of them share. See `dsp.tracks`."""

import math

import numpy as np

from monitor.core.arrays import Floats
from monitor.dsp.frames import FrontEnd
from monitor.dsp.jit import helper, lean_kernel
from monitor.dsp.pitch import VOICED
from monitor.dsp.simd import Vec, exp, log, splat
from monitor.dsp.tracks import at, fill_tracks, larger, new_tracks, put, soft_step, vectors
from monitor.pipeline.windows import Windows

FRONT = FrontEnd(
    rate_hz=16_000,
    frame_length=640,
    hop_length=160,
    n_fft=1024,
    n_mels=40,
    n_coefficients=17,
    preemphasis=0.97,
    low_hz=50.0,
    high_hz=7000.0,
    pitch=True,
)
FRAME_HZ = FRONT.rate_hz / FRONT.hop_length
N_MELS = FRONT.n_mels

# The first tracks are the columns of the frames, and so begin with the mel bands.
MFCCS = FRONT.cepstra.start
PERIOD = FRONT.voicing.start
PERIODICITY = PERIOD + 1
DELTAS = FRONT.deltas.start
DELTAS2 = FRONT.deltas2.start
PEAK = FRONT.width  # the strongest band, in natural log power
LEVEL = PEAK + 1  # in natural log power, with pre-emphasis roughly undone
SEMITONES = PEAK + 2  # the pitch, above 100 Hz
VOICING = PEAK + 3  # how surely the frame is voiced, from 0 to 1
N_COMMON = PEAK + 4

_DEEMPHASIS = np.geomspace(8, 0.1, N_MELS).astype(np.float32)
_VOICING_WIDTH = 0.08  # of periodicity, over which a frame becomes voiced
_PERIOD_OF_100_HZ = FRONT.rate_hz / 100
_SEMITONES_IN_E = 12 / math.log(2)


def tracks_of(frames: Floats, n_tracks: int = N_COMMON, *, with_deltas: bool = False) -> Floats:
    """The common tracks of (frames, width), with room for `n_tracks` in all. Δ and ΔΔ are left out unless asked for."""
    tracks = new_tracks(n_tracks, len(frames))
    fill_tracks(np.ascontiguousarray(frames, np.float32), PEAK if with_deltas else DELTAS, tracks)
    _measure(tracks)
    return tracks


def shared_frames(windows: Windows) -> tuple[Floats, list[slice]]:
    """The frames that some windows span, and each one's place in them, so that no frame is measured twice."""
    spans = windows.spans.tolist()
    first = min((start for start, _ in spans), default=0)
    last = max((stop for _, stop in spans), default=0)
    return windows.frames[first:last], [slice(start - first, stop - first) for start, stop in spans]


def floor_and_top(levels: Floats) -> tuple[float, float]:
    """Of (frames,) levels: the one that nine frames in ten exceed, and the one that one in 30 exceeds."""
    ordered = levels.copy()
    ordered.sort()
    return ordered.item(len(levels) // 10), ordered.item(-1 - len(levels) // 30)


@helper
def voicing_odds(tracks: Floats, frame: int) -> Vec:
    """Half the log of the odds that each frame is voiced, which `soft_step` turns into a chance."""
    return (at(tracks, PERIODICITY, frame) - splat(VOICED)) / splat(_VOICING_WIDTH)


@lean_kernel
def _measure(tracks: Floats) -> None:
    for frame in vectors(tracks):
        peak = at(tracks, 0, frame)
        for band in range(N_MELS):
            peak = larger(peak, at(tracks, band, frame))
        power = splat(0.0)
        for band in range(N_MELS):
            power = power + exp(at(tracks, band, frame) - peak) * splat(_DEEMPHASIS[band])
        put(tracks, PEAK, frame, peak)
        put(tracks, LEVEL, frame, peak + log(power))
        put(
            tracks, SEMITONES, frame, splat(_SEMITONES_IN_E) * log(splat(_PERIOD_OF_100_HZ) / at(tracks, PERIOD, frame))
        )
        put(tracks, VOICING, frame, soft_step(voicing_odds(tracks, frame)))
