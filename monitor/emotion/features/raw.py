"""Windows as the neural networks take them: waveforms and log-mel spectrograms. Neither depends on gain."""

from dataclasses import replace

import numpy as np

from monitor.core.arrays import Floats
from monitor.emotion.features import common
from monitor.learn import neural
from monitor.pipeline.windows import Windows

FRONT = replace(common.FRONT, extras=("waveform",))  # its windows come with their samples
LOGMEL_RANGE = 14.0  # in natural log power under the window's peak: 61 dB


def waveforms(windows: Windows) -> Floats:
    """(windows, WAVEFORM_WIDTH): the number of frames, then their samples at zero mean and unit variance.

    They are kept as float16, since a corpus of them must fit in memory.
    """
    rows = np.zeros((len(windows.spans), neural.WAVEFORM_WIDTH), np.float16)
    for row, samples in zip(rows, windows.each_framed_samples(neural.HOP), strict=True):
        row[0] = len(samples) // neural.HOP
        row[1 : 1 + len(samples)] = (samples - samples.mean()) / (samples.std() + 1e-9)
    return rows  # type: ignore[return-value]


def samples_of(row: Floats) -> Floats:
    """(samples,): a row of `waveforms`, without its count and its padding."""
    length = int(row[0]) * neural.HOP
    return row[1 : 1 + length].astype(np.float32)


def logmel(windows: Windows) -> Floats:
    """(windows, LOGMEL_WIDTH): the position in frames, the number of frames, then each frame's mel bands.

    A band is 0 for silence, and 1 at the window's peak.
    """
    rows = np.zeros((len(windows.spans), neural.LOGMEL_WIDTH), np.float32)
    for row, frames, start_s in zip(rows, windows.each_frames(), windows.times_s[:, 0], strict=True):
        bands = frames[:, common.FRONT.bands].ravel()
        row[0] = round(start_s * common.FRAME_HZ) % neural.POSITION_MODULUS
        row[1] = len(frames)
        row[2 : 2 + len(bands)] = np.maximum(1 + (bands - bands.max()) / LOGMEL_RANGE, 0)
    return rows
