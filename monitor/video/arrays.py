"""Frames that a program holds as arrays, as five pictures a second."""

import math

import av
import numpy as np
from numpy.typing import ArrayLike

from monitor.core.errors import UsageError
from monitor.core.pictures import Picture
from monitor.video.grey import GreyConverter
from monitor.video.sampling import Sampler

_FORMATS: dict[tuple[int, ...], str] = {(): "gray", (3,): "rgb24", (4,): "rgba"}  # by the shape of one pixel


class ArraySampler:
    """Checks each array, and samples and converts it as a decoded frame is."""

    def __init__(self) -> None:
        self._sampler = Sampler(GreyConverter())
        self._time_s = -math.inf

    def push(self, pixels: ArrayLike, time_s: float) -> list[Picture]:
        """The pictures that this frame completes. It is copied, so the caller may fill its array again."""
        array = np.asarray(pixels)
        if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in _FORMATS or not array.size:
            raise UsageError(
                f"A picture cannot be {array.dtype} of shape {array.shape}. "
                "Give uint8 of shape (height, width), or (height, width, 3) in the order red, green, blue."
            )
        if not math.isfinite(time_s) or time_s < self._time_s:
            raise UsageError(f"A picture cannot have the time {time_s}. Give seconds that never go back.")
        self._time_s = time_s
        frame = av.VideoFrame.from_numpy_buffer(np.array(array, order="C"), _FORMATS[array.shape[2:]])
        return self._sampler.push(frame, time_s)
