"""A window's features from a frozen Whisper encoder. models/whisper/README.md says why these layers."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from monitor.core.arrays import Floats
from monitor.emotion.features import raw
from monitor.learn import neural
from monitor.pipeline.windows import Windows

if TYPE_CHECKING:
    from monitor.learn.neural.whisper import Encoder

SIZE = "small"
WIDTH = 4 * 768  # four poolings of the encoder's width


@cache
def encoder() -> "Encoder":
    neural.require()
    from monitor.learn.neural.whisper import Encoder

    return Encoder(SIZE)


def extract(windows: Windows) -> Floats:
    """(windows, WIDTH)"""
    return encode(raw.waveforms(windows))


def encode(waveforms: Floats) -> Floats:
    """(windows, WIDTH), from the rows of `raw.waveforms`.

    The features are the means of layers 4, 6 and 8, and the mean of layers 5 to 7 where the window is loud.
    """
    if not len(waveforms):
        return np.empty((0, WIDTH), np.float32)
    pooled = np.array([encoder().pooled(raw.samples_of(row)) for row in waveforms])  # (windows, layers, 2, width)
    means = [pooled[:, index, 0] for index in (3, 5, 7)]
    loud_mean = pooled[:, 4:7, 1].mean(axis=1)
    return np.hstack([*means, loud_mean])
