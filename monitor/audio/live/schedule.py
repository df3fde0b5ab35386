"""When a live source hands over what it has gathered. Fewer, larger blocks cost less."""

import math
from typing import NamedTuple


class BlockSchedule(NamedTuple):
    """Blocks end at `anchor_s` and every `step_s` either side of it."""

    anchor_s: float = 0.0
    step_s: float = 0.25

    @classmethod
    def of_windows(cls, window_s: float, hop_s: float, longest_s: float) -> "BlockSchedule":
        """Every window ends with a block, so none waits for the next."""
        return cls(window_s, hop_s / math.ceil(hop_s / longest_s - 1e-9))

    def after(self, position: int, rate_hz: int) -> int:
        """The first block end past this sample."""
        steps = math.floor(((position + 0.5) / rate_hz - self.anchor_s) / self.step_s) + 1
        return max(round((self.anchor_s + steps * self.step_s) * rate_hz), position + 1)
