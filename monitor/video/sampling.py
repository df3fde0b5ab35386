"""From frames at any rate, steady or not, to five pictures a second."""

import math
from collections.abc import Callable

import av

from monitor.core.pictures import PICTURE_HZ, PICTURE_S, Picture, Pixels
from monitor.video.grey import GreyConverter

EARLY_S = 0.01  # containers round their timestamps, so a frame this early for a slot still belongs to it
MIN_HOLD_S = 1.0  # for which any frame may be shown. A longer wait for the next may be a gap
MAX_HOLD_S = 5.0  # a wait that is longer than this always is
MAX_REORDER_S = 1.0  # a timestamp that goes back by more belongs to a clock that has started again


class Sampler:
    """Cuts time into slots of PICTURE_S, from the first frame on. Each shows its first frame, or else the last one.

    A file's timestamps are believed. A live source passes `is_loss`, as it does to a `BlockBuilder`.
    """

    def __init__(self, converter: GreyConverter, is_loss: Callable[[float], bool] | None = None) -> None:
        self.origin_s: float | None = None  # the timestamp of second 0
        self._converter = converter
        self._is_loss = is_loss
        self._next_slot = 0
        self._latest: av.VideoFrame | None = None
        self._latest_s = 0.0  # its second
        self._hold_s = MIN_HOLD_S  # for which it may be shown
        self._pixels: Pixels | None = None  # of that frame, once they have been needed

    def slot_of(self, time_s: float) -> int:
        """The slot of a timestamp. The first frame must have come."""
        assert self.origin_s is not None
        return math.floor((time_s - self.origin_s + EARLY_S) * PICTURE_HZ)

    def push(self, frame: av.VideoFrame, time_s: float, duration_s: float = MAX_HOLD_S) -> list[Picture]:
        """The pictures that a frame with this timestamp completes.

        It may be shown for twice its stated duration, or twice the wait for it. So a slow rate has no gaps, and
        frames that were lost are not made up.
        """
        at_s = self._place(time_s)
        slot = self.slot_of(time_s)
        waited_s = at_s - self._latest_s
        pictures = []
        if waited_s <= self._hold_s + EARLY_S:
            pictures = self._show_latest(slot)
        self._hold_s = min(max(2 * duration_s, 2 * waited_s, MIN_HOLD_S), MAX_HOLD_S)
        self._next_slot = max(self._next_slot, slot)
        self._latest = frame
        self._latest_s = at_s
        self._pixels = None
        return pictures + self._show_latest(slot + 1)

    def finish(self, duration_s: float) -> list[Picture]:
        """The whole slots for which the last frame is still shown, if it lasts this long."""
        end_s = self._latest_s + min(duration_s, MAX_HOLD_S)
        return self._show_latest(math.floor((end_s + EARLY_S) * PICTURE_HZ))

    def _place(self, time_s: float) -> float:
        """The second of a timestamp. After a jump that cannot be lost video, the pictures simply go on."""
        if self.origin_s is None:
            self.origin_s = time_s
        at_s = time_s - self.origin_s
        step_s = at_s - self._latest_s
        is_false_jump = step_s > MAX_HOLD_S + EARLY_S and self._is_loss is not None and not self._is_loss(at_s)
        if step_s < -MAX_REORDER_S or is_false_jump:
            at_s = self._next_slot * PICTURE_S
            self.origin_s = time_s - at_s
        return at_s

    def _show_latest(self, stop: int) -> list[Picture]:
        """The latest frame, in each slot that is still empty before `stop`."""
        if self._latest is None or stop <= self._next_slot:
            return []
        if self._pixels is None:
            self._pixels = self._converter.convert(self._latest)
        pictures = [Picture(slot / PICTURE_HZ, self._pixels) for slot in range(self._next_slot, stop)]
        self._next_slot = stop
        return pictures
