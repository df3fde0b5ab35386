"""The site's usual level in each band."""

import math
from typing import Any

import numpy as np

from monitor.core.arrays import Floats, Ints, pack_rows, unpack_rows

# The background is a low quantile of the means of short slots, over the last half hour.
SLOT_S = 10
MEMORY_S = 1800
QUANTILE = 0.2
MEMORY_SLOTS = MEMORY_S // SLOT_S


class Background:
    """A low quantile of the last half hour's levels. A slow approach fills too little of that time to raise it."""

    def __init__(self, windows_per_slot: int) -> None:
        self.level: Floats | None = None  # dB, (bands,), once a slot is full
        self._per_slot = windows_per_slot
        self._slots: Floats = np.empty((0, 0), np.float32)  # dB, (slots, bands), the oldest first
        self._open_slot: list[Floats] = []

    def follow(self, levels: Floats, places: Ints) -> Floats:
        """The background as it stood at each window. Both it and `levels` are dB, of shape (windows, bands).

        `places` number the windows. Slots end at fixed ones, so a processor that joins midway has the same slots.
        """
        backgrounds = np.empty_like(levels)
        for index, (row, place) in enumerate(zip(levels, places.tolist(), strict=True)):
            self._open_slot.append(row)
            is_slot_end = (place + 1) % self._per_slot == 0
            if is_slot_end and 2 * len(self._open_slot) >= self._per_slot:
                self._close_slot()
            backgrounds[index] = row if self.level is None else self.level
        return backgrounds

    def discard(self, last_s: float) -> None:
        """Forget the last so many seconds."""
        self._open_slot = []
        kept = math.floor(max(len(self._slots) - last_s / SLOT_S, 0))
        self._slots = self._slots[:kept]
        self._update_level()

    def snapshot(self) -> dict[str, Any]:
        return {"slots": pack_rows(self._slots), "open_slot": pack_rows(self._open_slot)}

    def restore(self, snapshot: dict[str, Any], bands: int) -> None:
        self._slots = unpack_rows(snapshot["slots"], bands)
        self._open_slot = list(unpack_rows(snapshot["open_slot"], bands))
        self._update_level()

    def _close_slot(self) -> None:
        slot = np.mean(self._open_slot, axis=0, keepdims=True)
        earlier = self._slots.reshape(-1, slot.shape[1])
        self._slots = np.concatenate([earlier, slot])[-MEMORY_SLOTS:]
        self._open_slot = []
        self._update_level()

    def _update_level(self) -> None:
        if len(self._slots):
            self.level = np.sort(self._slots, axis=0)[int(QUANTILE * len(self._slots))]
        else:
            self.level = None
