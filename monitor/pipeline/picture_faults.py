"""Decides when a black or frozen picture has lasted long enough to be a fault, and when that is over."""

import math
import zlib
from collections import deque
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from monitor.core.arrays import Doubles
from monitor.core.pictures import PICTURE_S, Picture, Pixels

BLACK_AFTER_S = 10.0
FROZEN_AFTER_S = 20.0
FROZEN_UNDER_CLOCK_AFTER_S = 60.0  # a camera that filters out its noise may send only its clock between key frames
CLOCK_SHARE = 0.2  # of the height: a clock is drawn this near the top or the bottom
LIT_AFTER_S = 1.0  # one flash does not end a black picture
SAMPLED_PX = 128  # at most so many pixels are looked at, along the longer side
PATCH_PX = 8  # of those, along the side of a patch. A patch's mean shows the scene without its noise
BLACK_LEVEL = 50.0  # of 255. A covered camera turns its gain up, so its black is not 0
BLACK_SPREAD = 3.0  # the levels that a black picture's patches span. Those of a dim room span more
OVERLAY_PERCENT = 4.0  # of the patches may show a caption or a clock
# Encoding a frozen picture again mostly changes a region by under 0.3 levels, and faint noise by 0.6 or more.
SAME_MEAN_LEVELS = 0.4  # two frames are the same if the pixels of each region differ by less on average
SAME_PEAK_LEVELS = 16  # and none differs by this much
REGIONS = 4  # along each side, so that a blank wall or black bars do not thin out the noise of the rest
REMEMBERED_FRAMES = 12
REMEMBERED_CHECKSUMS = 100
RESTLESS_FRAMES = 10
LIVE_FRAMES = 8  # new ones that end a freeze. A frozen picture's next key frame may bring a few
LIVE_PAUSE_S = 5.0  # the longest between two of those

Sampled = NDArray[np.int16]  # (rows, columns) of a picture's pixels


class PictureFault(Enum):
    """Each value gives the cause and the remedy."""

    BLACK = "The picture is black. Uncover the lens or turn a light on, and check the camera's cable."
    FROZEN = "The picture is frozen. Restart the camera, or the program that sends its video."


class _Versions:
    """The latest frames that were new.

    An encoder makes a frozen picture flicker between a few versions, from one key frame to the next. A live camera's
    noise is new each time, even where nothing moves.
    """

    def __init__(self) -> None:
        self._frames: deque[Sampled] = deque(maxlen=REMEMBERED_FRAMES)

    def add(self, sampled: Sampled) -> bool:
        """Returns whether the frame is new."""
        if any(_are_same(sampled, earlier) for earlier in reversed(self._frames)):
            return False
        self._frames.append(sampled)
        return True


class _Restlessness:
    """Notices frames that never repeat exactly, however little they differ and wherever.

    That is a camera whose noise the encoder has all but removed, or a speaker in the corner of a shared screen. A
    frozen picture stands still between key frames, and a clock between its ticks.
    """

    def __init__(self) -> None:
        self._checksums: deque[int] = deque(maxlen=REMEMBERED_CHECKSUMS)
        self._in_a_row = 0

    def add(self, sampled: Sampled) -> bool:
        """Returns whether none of the latest frames has been a repeat."""
        checksum = zlib.crc32(sampled.tobytes())
        self._in_a_row = 0 if checksum in self._checksums else self._in_a_row + 1
        self._checksums.append(checksum)
        return self._in_a_row >= RESTLESS_FRAMES


class PictureWatch:
    """Follows one source's pictures. It keeps samples of a few of them, in memory only.

    A picture is frozen once no frame has been new for a while, or new only where a camera draws its clock.
    """

    def __init__(self, after_s: float | None = None) -> None:
        """`after_s` is the user's setting of how long a fault must last."""
        self.fault: PictureFault | None = None
        self._black_after_s = after_s or BLACK_AFTER_S
        self._frozen_after_s = after_s or FROZEN_AFTER_S
        self._under_clock_after_s = after_s or FROZEN_UNDER_CLOCK_AFTER_S
        self._pixels: Pixels | None = None  # of the last picture
        self._restlessness = _Restlessness()
        self._wholes = _Versions()
        self._middles = _Versions()  # without the rows that may hold a clock
        self._looks_black = False
        self._black_s = 0.0
        self._lit_s = 0.0
        self._unchanged_s = 0.0  # since the start of the last frame that was new
        self._lifeless_s = 0.0  # and of the last that was new in more than its clock
        self._live_frames = 0  # that were new in more than their clock, with no long pause between them

    def push(self, picture: Picture) -> None:
        """Take the next picture, and update `fault`."""
        if picture.pixels is not self._pixels:  # a frame that lasts for several pictures is judged once
            self._look_at(picture.pixels)
        self._unchanged_s += PICTURE_S
        self._lifeless_s += PICTURE_S
        if self._lifeless_s > LIVE_PAUSE_S:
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
        is_restless = self._restlessness.add(sampled)
        if self._wholes.add(sampled) or is_restless:
            self._unchanged_s = 0.0
        margin = int(len(sampled) * CLOCK_SHARE)
        middle = sampled[margin : len(sampled) - margin]
        if self._middles.add(middle) or is_restless:
            self._lifeless_s = 0.0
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
        elif self._has_frozen():
            self.fault = PictureFault.FROZEN
            self._live_frames = 0

    def _has_frozen(self) -> bool:
        is_wholly_frozen = _outlasts(min(self._unchanged_s, self._lit_s), self._frozen_after_s)
        return is_wholly_frozen or _outlasts(min(self._lifeless_s, self._lit_s), self._under_clock_after_s)


def _outlasts(length_s: float, limit_s: float) -> bool:
    """Whether a sum of pictures' lengths is over the limit, whatever its rounding."""
    return length_s > limit_s + PICTURE_S / 2


def _are_same(one: Sampled, other: Sampled) -> bool:
    if one.shape != other.shape:
        return False
    differences = np.abs(one - other)
    if differences.max() >= SAME_PEAK_LEVELS:
        return False
    height, width = differences.shape
    regions = _patch_means(differences, max(height // REGIONS, 1), max(width // REGIONS, 1))
    return bool(regions.max() < SAME_MEAN_LEVELS)


def _is_black(sampled: Sampled) -> bool:
    side = min(PATCH_PX, *sampled.shape)
    patches = _patch_means(sampled, side, side)
    darkest, lightest = np.percentile(patches, (OVERLAY_PERCENT, 100 - OVERLAY_PERCENT))
    return bool(lightest <= BLACK_LEVEL and lightest - darkest <= BLACK_SPREAD)


def _patch_means(sampled: Sampled, height: int, width: int) -> Doubles:
    """(rows, columns): the mean of each patch of this size. A ragged edge is left out."""
    rows = sampled.shape[0] // height
    columns = sampled.shape[1] // width
    whole = sampled[: rows * height, : columns * width]
    return np.asarray(whole.reshape(rows, height, columns, width).mean(axis=(1, 3)), np.float64)
