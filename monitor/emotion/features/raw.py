"""Windows as the neural networks take them: samples, and log-mel pictures. Neither depends on gain."""

import numpy as np

from monitor.core.arrays import Floats
from monitor.emotion.features.teager import FRONT as WAVEFORM_FRONT
from monitor.emotion.features.voice import FRAME_HZ, FRONT
from monitor.learn import neural
from monitor.pipeline.windows import Windows

PICTURE_RANGE = 14.0  # in natural log power under the window's peak: 61 dB


def waveforms(windows: Windows) -> Floats:
    """At zero mean and unit variance. They are kept as float16, since a corpus of them must fit in memory."""
    rows = np.zeros((len(windows.spans), neural.WAVEFORM_WIDTH), np.float16)
    for row, (start, stop) in zip(rows, windows.spans, strict=True):
        samples = windows.frames[start:stop, WAVEFORM_FRONT.extra("waveform")].ravel()
        row[0], row[1 : 1 + len(samples)] = stop - start, (samples - samples.mean()) / (samples.std() + 1e-9)
    return rows  # type: ignore[return-value]


def samples_of(row: Floats) -> Floats:
    return row[1 : 1 + int(row[0]) * neural.HOP].astype(np.float32)


def pictures(windows: Windows) -> Floats:
    """From 0, for silence, to 1 at the window's peak."""
    rows = np.zeros((len(windows.spans), neural.PICTURE_WIDTH), np.float32)
    for row, (start, stop), (start_s, _) in zip(rows, windows.spans, windows.times_s, strict=True):
        bands = windows.frames[start:stop, FRONT.bands].ravel()
        row[:2] = round(start_s * FRAME_HZ) % neural.LAP, stop - start
        row[2 : 2 + len(bands)] = np.maximum(1 + (bands - bands.max()) / PICTURE_RANGE, 0)
    return rows
