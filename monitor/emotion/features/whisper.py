"""A window of speech as a frozen Whisper encoder hears it. models/whisper/README.md says why these layers."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from monitor.core.arrays import Floats
from monitor.emotion.features import raw
from monitor.learn import neural
from monitor.pipeline.windows import Windows

if TYPE_CHECKING:
    from monitor.learn.neural.whisper import Encoder

SIZE, LAYERS = "small", 8
WIDTH = 4 * 768


@cache
def encoder() -> "Encoder":
    neural.require()
    from monitor.learn.neural.whisper import Encoder

    return Encoder(SIZE, LAYERS)


def chosen(pooled: Floats) -> Floats:
    """From `Encoder.pooled` of some windows: the means of layers 4, 6 and 8, and of 5 to 7 where it is loud."""
    return np.hstack([*pooled[:, [3, 5, 7], 0].swapaxes(0, 1), pooled[:, 4:7, 1].mean(axis=1)])


def extract(windows: Windows) -> Floats:
    pooled = [encoder().pooled(raw.samples_of(row)) for row in raw.waveforms(windows)]
    return chosen(np.array(pooled)) if pooled else np.empty((0, WIDTH), np.float32)
