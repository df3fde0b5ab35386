"""Decides when a black or frozen picture has lasted long enough to be a fault, and when that is over."""

import math
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from monitor.core.arrays import Floats
from monitor.core.pictures import PICTURE_S, Picture, Pixels

BLACK_AFTER_S = 10.0
FROZEN_AFTER_S = 20.0
WELL_AFTER_S = 1.0  # one flash does not show a camera to be alive
SAMPLED_PX = 192  # about so many pixels are looked at, along the longer side
PATCH_PX = 8  # of those, along the side of a patch. A patch's mean shows the scene without its noise
BLACK_LEVEL = 40.0  # of 255. A covered camera turns its gain up, so its black is not 0
BLACK_SPREAD = 3.0  # the levels that a black picture's patches span. Those of a dim room span more
OVERLAY_PERCENT = 4.0  # of the patches may show a caption or a clock
MOVED_LEVELS = 3.0  # a patch that changes by more has moved. A new key frame changes it by less
REPEAT_LEVELS = 0.01  # the mean change of the pixels, under which a frame repeats the last
REPEAT_SHARE = 0.6  # of a frozen picture's frames are repeats. The rest follow key frames


class PictureFault(Enum):
    """Each value gives the cause and the remedy."""

    BLACK = "The picture is black. Uncover the lens or turn a light on, and check the camera's cable."
    FROZEN = "The picture is frozen. Restart the camera, or the program that sends its video."


class _Stillness:
    """For how long nothing has moved, and whether the frames have even lacked a live camera's noise."""

    def __init__(self, patches: Floats) -> None:
        self.length_s = 0.0
        self._patches = patches  # as the stillness began
        self._frames = 0
        self._repeats = 0

    def is_broken_by(self, patches: Floats) -> bool:
        return patches.shape != self._patches.shape or bool(np.abs(patches - self._patches).max() > MOVED_LEVELS)

    def count(self, is_repeat: bool) -> None:
        self._frames += 1
        if is_repeat:
            self._repeats += 1

    @property
    def is_lifeless(self) -> bool:
        return self._repeats >= REPEAT_SHARE * self._frames


class PictureWatch:
    """Follows one source's pictures. It keeps the last of them, in memory only."""

    def __init__(self, after_s: float | None = None) -> None:
        """`after_s` is the user's setting of how long a fault must last."""
        self.fault: PictureFault | None = None
        self._black_after_s = after_s or BLACK_AFTER_S
        self._frozen_after_s = after_s or FROZEN_AFTER_S
        self._pixels: Pixels | None = None
        self._sampled = np.empty((0, 0), np.int16)  # (rows, columns) of those pixels
        self._stillness: _Stillness | None = None
        self._looks_black = False
        self._looks_live = False
        self._black_s = 0.0
        self._well_s = 0.0

    def push(self, picture: Picture) -> None:
        """Take the next picture, and update `fault`."""
        if picture.pixels is not self._pixels:  # a frame that lasts for several pictures is judged once
            self._look_at(picture.pixels)
        assert self._stillness
        self._stillness.length_s += PICTURE_S
        self._black_s = self._black_s + PICTURE_S if self._looks_black else 0.0
        if self._looks_black:
            self._well_s = 0.0
            if _outlasts(self._black_s, self._black_after_s):
                self.fault = PictureFault.BLACK
        elif self.fault:
            self._recover()
        elif _outlasts(self._stillness.length_s, self._frozen_after_s) and self._stillness.is_lifeless:
            self.fault = PictureFault.FROZEN
            self._well_s = 0.0

    def note_found(self) -> None:
        """The task has found something in the last picture, so it is not black, however dark."""
        self._black_s = 0.0
        if self.fault is PictureFault.BLACK:
            self.fault = None

    def _look_at(self, pixels: Pixels) -> None:
        step = math.ceil(max(pixels.shape) / SAMPLED_PX)
        sampled = pixels[::step, ::step].astype(np.int16)
        patches = _patch_means(sampled)
        darkest, lightest = np.percentile(patches, (OVERLAY_PERCENT, 100 - OVERLAY_PERCENT))
        self._looks_black = lightest <= BLACK_LEVEL and lightest - darkest <= BLACK_SPREAD
        if self._stillness is None or self._stillness.is_broken_by(patches) or sampled.shape != self._sampled.shape:
            self._looks_live = True
            self._stillness = _Stillness(patches)
        else:
            self._looks_live = np.abs(sampled - self._sampled).mean() >= REPEAT_LEVELS
            self._stillness.count(is_repeat=not self._looks_live)
        self._pixels = pixels
        self._sampled = sampled

    def _recover(self) -> None:
        is_well = self.fault is PictureFault.BLACK or self._looks_live
        self._well_s = self._well_s + PICTURE_S if is_well else 0.0
        if _outlasts(self._well_s, WELL_AFTER_S):
            self.fault = None


def _outlasts(length_s: float, limit_s: float) -> bool:
    """Whether a sum of pictures' lengths is over the limit, whatever its rounding."""
    return length_s > limit_s + PICTURE_S / 2


def _patch_means(sampled: NDArray[np.int16]) -> Floats:
    """(rows, columns) of patches. A ragged edge is left out."""
    side = min(PATCH_PX, *sampled.shape)
    rows = sampled.shape[0] // side
    columns = sampled.shape[1] // side
    patches = sampled[: rows * side, : columns * side].reshape(rows, side, columns, side)
    return np.asarray(patches.mean(axis=(1, 3)), np.float32)
