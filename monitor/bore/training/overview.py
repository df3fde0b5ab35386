"""A whole recording as one small spectrogram."""

import numpy as np

from monitor.audio.file import FileSource
from monitor.bore import sound
from monitor.bore.training.examples import Example
from monitor.core.arrays import Floats
from monitor.pipeline.windows import windows_from

COLUMNS = 1200


def spectrogram(example: Example, channel: int) -> Floats:
    """(columns, bands) in dB: the loudest of the windows in each column, or NaN where there is none."""
    end_s = example.times_s[-1, 1]
    picture = np.full((min(COLUMNS, max(int(end_s) - 1, 1)), sound.FRONT.n_mels), np.nan, np.float32)
    for offset_s, path in example.files:
        for windows in windows_from(FileSource(path), sound.FRONT, channel=channel):
            columns = ((offset_s + windows.times_s[:, 0] + 0.5) / max(end_s - 1, 1) * len(picture)).astype(np.int64)
            np.fmax.at(picture, columns.clip(max=len(picture) - 1), sound.extract(windows)[:, sound.SPECTRUM])
    return picture
