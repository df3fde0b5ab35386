"""Tilted squares in a picture, and cutting them out upright."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from monitor.core.pictures import Pixels


class Box(NamedTuple):
    """A square in a picture, in pixels from the picture's top left corner."""

    x: float  # of its centre
    y: float
    size: float
    tilt_deg: float = 0.0  # clockwise

    def moved(self, right: float, down: float) -> "Box":
        """Moved along its own axes, by shares of its size."""
        cos = math.cos(math.radians(self.tilt_deg)) * self.size
        sin = math.sin(math.radians(self.tilt_deg)) * self.size
        return self._replace(x=self.x + cos * right - sin * down, y=self.y + sin * right + cos * down)

    def scaled(self, factor: float) -> "Box":
        return self._replace(size=self.size * factor)

    def turned(self, degrees: float) -> "Box":
        return self._replace(tilt_deg=self.tilt_deg + degrees)

    def distance(self, other: "Box") -> float:
        """From centre to centre, as a share of the larger size."""
        return math.hypot(self.x - other.x, self.y - other.y) / max(self.size, other.size)


class Pyramid:
    """A grey picture and its halvings, which are made when they are first needed."""

    def __init__(self, picture: Pixels) -> None:
        self.height = picture.shape[0]
        self.width = picture.shape[1]
        self._levels = [picture]

    def holds(self, box: Box) -> bool:
        """Whether the middle of a box, where a face has its eyes and mouth, is in the picture."""
        margin = box.size / 4
        return margin <= box.x <= self.width - margin and margin <= box.y <= self.height - margin

    def cut(self, box: Box, box_px: float, width: int, height: int) -> Pixels:
        """The (height, width) patch round a box, in which the box is upright and `box_px` wide.

        Beyond the picture its edge is repeated.
        """
        step = box.size / box_px
        halvings = max(0, math.floor(math.log2(step) + 0.4))
        halvings = min(halvings, int(math.log2(min(self.height, self.width))))
        shrink = 2**halvings
        cos = math.cos(math.radians(box.tilt_deg)) * step / shrink
        sin = math.sin(math.radians(box.tilt_deg)) * step / shrink
        middle_x = (width - 1) / 2
        middle_y = (height - 1) / 2
        to_source = np.array(
            [
                [cos, -sin, box.x / shrink - 0.5 - cos * middle_x + sin * middle_y],
                [sin, cos, box.y / shrink - 0.5 - sin * middle_x - cos * middle_y],
            ]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        source = self._level(halvings)
        patch = cv2.warpAffine(source, to_source, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(patch, np.uint8)

    def crop(self, box: Box, px: int) -> Pixels:
        """The box alone, as (px, px), with each pixel the mean of the area that it covers."""
        if box.size < px * 1.1:
            return self.cut(box, px, px, px)
        double = self.cut(box, 2 * px, 2 * px, 2 * px)
        return _halve(double)

    def thumbnail(self, px: int) -> Pixels:
        """The whole picture, squeezed to (px, px)."""
        halvings = max(0, int(math.log2(min(self.height, self.width) / px)))
        return np.asarray(cv2.resize(self._level(halvings), (px, px), interpolation=cv2.INTER_AREA), np.uint8)

    def _level(self, halvings: int) -> Pixels:
        while len(self._levels) <= halvings:
            self._levels.append(_halve(self._levels[-1]))
        return self._levels[halvings]


def _halve(picture: Pixels) -> Pixels:
    height = picture.shape[0] // 2
    width = picture.shape[1] // 2
    even = picture[: 2 * height, : 2 * width]
    return np.asarray(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
