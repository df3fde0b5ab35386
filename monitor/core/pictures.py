"""What every source of video gives: five grey pictures a second."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

PICTURE_HZ = 5
PICTURE_S = 1 / PICTURE_HZ

Pixels = NDArray[np.uint8]


class Picture(NamedTuple):
    """What a video shows for PICTURE_S from `start_s`. A frame that lasts longer gives the same array again."""

    start_s: float
    pixels: Pixels  # (height, width), grey with black at 0 or 16, upright and square. Nobody may write to it

    @property
    def end_s(self) -> float:
        return self.start_s + PICTURE_S
