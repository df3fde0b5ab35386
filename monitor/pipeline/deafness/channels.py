"""Which of a source's channels are worth telling people about."""

import numpy as np

from monitor.dsp.interference import FAINT_DB, decibels
from monitor.dsp.levels import Second
from monitor.dsp.mono import SILENT_DB

NOISY_AFTER_S = 3  # the mix acts sooner, but people need not hear of a passing noise
WELL_AFTER_S = 5  # longer than the mix takes to find the noise again after a reconnect
NEAR_DB = 10.0  # a channel this near the loudest is alive, however faint
BEHIND_DB = 20.0  # a dead channel is this far below the loudest, and below its own usual level
MEMORY_S = 60  # of that level


class ChannelWatch:
    """Follows the channels that the mix leaves out for their noise, and those that were alive and have died.

    A channel that was never alive is a spare input, and no fault.
    """

    def __init__(self, dead_after_s: float) -> None:
        self.usual_db: list[float | None] = []  # by channel. None until it has been alive
        self.left_out: set[int] = set()  # from 0
        self._dead_after_s = dead_after_s
        self._contrary_s: list[float] = []  # for how long each has looked unlike what `left_out` says of it

    def resize(self, channels: int) -> None:
        self.usual_db = [None] * channels
        self.left_out = set()
        self._contrary_s = [0.0] * channels

    def take(self, second: Second) -> None:
        if len(second.noisy) != len(self.usual_db):
            self.resize(len(second.noisy))
        if len(second.noisy) == 1:
            return
        levels_db = decibels(second.channel_powers.astype(np.float64))
        loudest_db = float(levels_db[~second.noisy].max())
        for index, level_db in enumerate(levels_db.tolist()):
            if second.noisy[index]:
                is_spare = self.usual_db[index] is None and level_db < FAINT_DB
                self._count(index, not is_spare, NOISY_AFTER_S, second)
            elif not self._has_fallen(index, level_db):
                self._learn(index, level_db, loudest_db)
                self._count(index, False, 0, second)
            elif level_db < loudest_db - BEHIND_DB:  # or else the whole source is quiet, which shows nothing
                self._count(index, True, self._dead_after_s, second)

    def _has_fallen(self, index: int, level_db: float) -> bool:
        usual_db = self.usual_db[index]
        return usual_db is not None and level_db < min(FAINT_DB, usual_db - BEHIND_DB)

    def _learn(self, index: int, level_db: float, loudest_db: float) -> None:
        usual_db = self.usual_db[index]
        if usual_db is not None:
            self.usual_db[index] = usual_db + (level_db - usual_db) / MEMORY_S
        elif level_db > FAINT_DB or level_db > max(loudest_db - NEAR_DB, SILENT_DB):
            self.usual_db[index] = level_db

    def _count(self, index: int, is_faulty: bool, after_s: float, second: Second) -> None:
        if is_faulty == (index in self.left_out):
            self._contrary_s[index] = 0.0
            return
        self._contrary_s[index] += second.end_s - second.start_s
        if self._contrary_s[index] > (after_s if is_faulty else WELL_AFTER_S) - 0.5:
            self.left_out ^= {index}
            self._contrary_s[index] = 0.0
