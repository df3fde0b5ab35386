"""Decides when a black or frozen picture has lasted long enough to be a fault, and when that is over."""

import math
from collections import deque
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from monitor.core.pictures import PICTURE_S, Picture, Pixels

BLACK_AFTER_S = 10.0
FROZEN_AFTER_S = 20.0
LIT_AFTER_S = 1.0  # one flash does not end a black picture
SAMPLED_PX = 128  # at most so many pixels are looked at, along the longer side
PATCH_PX = 8  # of those, along the side of a patch. A patch's mean shows the scene without its noise
BLACK_LEVEL = 40.0  # of 255. A covered camera turns its gain up, so its black is not 0
BLACK_SPREAD = 3.0  # the levels that a black picture's patches span. Those of a dim room span more
OVERLAY_PERCENT = 4.0  # of the patches may show a caption or a clock
SAME_MEAN_LEVELS = 0.03  # two frames are the same if their pixels differ by less on average
SAME_PEAK_LEVELS = 16  # and none differs by this much
REMEMBERED_FRAMES = 12
LIVE_FRAMES = 8  # new ones that end a freeze. A frozen picture's next key frame may bring a few
LIVE_PAUSE_S = 5.0  # the longest between two of those

Sampled = NDArray[np.int16]  # (rows, columns) of a picture's pixels


class PictureFault(Enum):
    """Each value gives the cause and the remedy."""

    BLACK = "The picture is black. Uncover the lens or turn a light on, and check the camera's cable."
    FROZEN = "The picture is frozen. Restart the camera, or the program that sends its video."


class PictureWatch:
    """Follows one source's pictures. It keeps samples of a few of them, in memory only.

    A picture is frozen once no frame has been new for a while. An encoder makes a frozen picture flicker between a few
    versions, from one key frame to the next. A live camera's noise is new each time, even where nothing moves.
    """

    def __init__(self, after_s: float | None = None) -> None:
        """`after_s` is the user's setting of how long a fault must last."""
        self.fault: PictureFault | None = None
        self._black_after_s = after_s or BLACK_AFTER_S
        self._frozen_after_s = after_s or FROZEN_AFTER_S
        self._pixels: Pixels | None = None  # of the last picture
        self._remembered: deque[Sampled] = deque(maxlen=REMEMBERED_FRAMES)  # the latest frames that were new
        self._looks_black = False
        self._black_s = 0.0
        self._lit_s = 0.0
        self._unchanged_s = 0.0  # since the start of the last frame that was new
        self._live_frames = 0  # new ones, with no long pause between them

    def push(self, picture: Picture) -> None:
        """Take the next picture, and update `fault`."""
        if picture.pixels is not self._pixels:  # a frame that lasts for several pictures is judged once
            self._look_at(picture.pixels)
        self._unchanged_s += PICTURE_S
        if self._unchanged_s > LIVE_PAUSE_S:
            self._live_frames = 0
        if self._looks_black:
            self._take_black()
        else:
            self._take_lit()

    def note_found(self) -> None:
        """The task has found something in the last picture, so it is not black, however dark."""
        self._black_s = 0.0
        if self.fault is PictureFault.BLACK:
            self.fault = None

    def _look_at(self, pixels: Pixels) -> None:
        step = math.ceil(max(pixels.shape) / SAMPLED_PX)
        sampled = pixels[::step, ::step].astype(np.int16)
        self._pixels = pixels
        self._looks_black = _is_black(sampled)
        if not any(_are_same(sampled, earlier) for earlier in reversed(self._remembered)):
            self._remembered.append(sampled)
            self._unchanged_s = 0.0
            self._live_frames += 1

    def _take_black(self) -> None:
        self._lit_s = 0.0
        self._black_s += PICTURE_S
        if _outlasts(self._black_s, self._black_after_s):
            self.fault = PictureFault.BLACK

    def _take_lit(self) -> None:
        self._black_s = 0.0
        self._lit_s += PICTURE_S
        if self.fault is PictureFault.BLACK:
            if _outlasts(self._lit_s, LIT_AFTER_S):
                self.fault = None
        elif self.fault is PictureFault.FROZEN:
            if self._live_frames >= LIVE_FRAMES:
                self.fault = None
        elif _outlasts(min(self._unchanged_s, self._lit_s), self._frozen_after_s):
            self.fault = PictureFault.FROZEN
            self._live_frames = 0


def _outlasts(length_s: float, limit_s: float) -> bool:
    """Whether a sum of pictures' lengths is over the limit, whatever its rounding."""
    return length_s > limit_s + PICTURE_S / 2


def _are_same(one: Sampled, other: Sampled) -> bool:
    if one.shape != other.shape:
        return False
    differences = np.abs(one - other)
    return bool(differences.max() < SAME_PEAK_LEVELS and differences.mean() < SAME_MEAN_LEVELS)


def _is_black(sampled: Sampled) -> bool:
    """By the means of its patches. A ragged edge is left out."""
    side = min(PATCH_PX, *sampled.shape)
    rows = sampled.shape[0] // side
    columns = sampled.shape[1] // side
    patches = sampled[: rows * side, : columns * side].reshape(rows, side, columns, side).mean(axis=(1, 3))
    darkest, lightest = np.percentile(patches, (OVERLAY_PERCENT, 100 - OVERLAY_PERCENT))
    return bool(lightest <= BLACK_LEVEL and lightest - darkest <= BLACK_SPREAD)
