"""What the speaker model reads of a window: the spectrum and pitch of a few frames, spread evenly over its speech."""

from collections.abc import Sequence

import numpy as np

from monitor.core.arrays import Floats, Ints
from monitor.dsp.jit import lean_kernel
from monitor.emotion.features import common
from monitor.emotion.features.common import FRONT, N_MELS
from monitor.learn.modelfile import FeatureSet
from monitor.pipeline.windows import Windows

PICKS = 32  # frames of a window
TAPS = np.array([-4, 0, 4])  # the frames that are read around each pick
PICK_WIDTH = 2 * N_MELS + 3
FEATURES = FeatureSet("picked frames", 1, FRONT, range(PICKS * PICK_WIDTH))

BANDS = FRONT.bands  # the columns of `measure`
LEVEL = N_MELS
_PERIODICITY = LEVEL + 1
_SEMITONES = LEVEL + 2
_VOICING = LEVEL + 3

_MEASURED_TRACKS = [common.LEVEL, common.PERIODICITY, common.SEMITONES, common.VOICING]
_LASTING = 6  # frames
_FLOOR = -14.0  # of a band's natural log power, against its frame's


def extract(measured: Sequence[Floats]) -> Floats:
    """(windows, PICKS × PICK_WIDTH), from what `measure` gave for each window. None of it depends on gain."""
    table = np.empty((len(measured), PICKS * PICK_WIDTH), np.float32)
    for row, measures in zip(table, measured, strict=True):
        taps = pick(measures[:, LEVEL], PICKS)[:, None] + TAPS
        _describe(measures.take(taps, axis=0, mode="clip"), row.reshape(PICKS, PICK_WIDTH))
    return table


def measure(frames: Floats) -> Floats:
    """(frames, bands + 4): the mel bands, the level, the periodicity, the semitones and the voicing. See `common`."""
    tracks = common.tracks_of(frames)
    return np.hstack([frames[:, BANDS], tracks[_MEASURED_TRACKS, : len(frames)].T])


def measure_each(windows: Windows) -> list[Floats]:
    """`measure` of each window. The frames that they share are measured once."""
    frames, places = common.shared_frames(windows)
    measures = measure(frames)
    return [measures[place] for place in places]


def pick(levels: Floats, count: int) -> Ints:
    """(count,): frames at equal steps through those that are loud enough to be speech, from (frames,) levels."""
    picks = np.empty(count, np.int64)
    _pick(np.tanh(levels - _threshold(levels)), picks)
    return picks


@lean_kernel
def _pick(loudness: Floats, picks: Ints) -> None:
    """`loudness`, (frames,), goes from −1 for a frame that counts for nothing to 1."""
    whole = 0.0
    for frame in range(len(loudness)):
        whole += 1 + loudness[frame]
    frame = 0
    so_far = 1.0 + loudness[0]
    for index in range(len(picks)):
        while so_far < (index + 0.5) / len(picks) * whole and frame < len(loudness) - 1:
            frame += 1
            so_far += 1 + loudness[frame]
        picks[index] = frame


def extent(measures: Floats) -> tuple[float, float]:
    """Where a window's speech begins and ends, as shares of its length. A click is too short to count."""
    return _extent(measures, _threshold(measures[:, LEVEL]))


@lean_kernel
def _extent(measures: Floats, threshold: float) -> tuple[float, float]:
    start = 0
    stop = 0
    run = 0  # of loud frames
    for frame in range(len(measures)):
        run = run + 1 if measures[frame, LEVEL] >= threshold else 0
        if run > _LASTING:
            if not stop:
                start = frame - _LASTING
            stop = frame + 1
    if not stop:
        return 0.0, 1.0
    return start / len(measures), stop / len(measures)


def _threshold(levels: Floats) -> float:
    """The level of speech: 6 dB above the window's floor, but from 9 to 28 dB below its loud frames."""
    floor, top = common.floor_and_top(levels)
    return max(top - 6.5, min(floor + 1.4, top - 2))


def describe(taps: Floats) -> Floats:
    """(..., PICK_WIDTH) from the (..., TAPS, columns) that `measure` gave around each pick.

    They are the pick's spectrum, how its neighbours' differ in pairs of bands, and its periodicity, voicing and pitch.
    """
    described = np.empty((*taps.shape[:-2], PICK_WIDTH), np.float32)
    _describe(np.ascontiguousarray(taps, np.float32).reshape(-1, *taps.shape[-2:]), described.reshape(-1, PICK_WIDTH))
    return described


@lean_kernel
def _describe(taps: Floats, out: Floats) -> None:
    for index in range(len(taps)):
        level = taps[index, 1, LEVEL]
        floor = np.float32(level + _FLOOR)
        for band in range(N_MELS):
            out[index, band] = (max(taps[index, 1, band], floor) - level + 5) * (1 / 3)
        for side in range(2):
            for pair in range(N_MELS // 2):
                beside = max(taps[index, 2 * side, 2 * pair], floor) + max(taps[index, 2 * side, 2 * pair + 1], floor)
                middle = max(taps[index, 1, 2 * pair], floor) + max(taps[index, 1, 2 * pair + 1], floor)
                out[index, N_MELS + side * (N_MELS // 2) + pair] = (beside - middle) * (1 / 6)
        voicing = taps[index, 1, _VOICING]
        out[index, 2 * N_MELS] = 3 * taps[index, 1, _PERIODICITY] - 1
        out[index, 2 * N_MELS + 1] = 2 * voicing - 1
        out[index, 2 * N_MELS + 2] = voicing * (taps[index, 1, _SEMITONES] - 10) / 6
