"""What a source normally gives."""

from collections import deque
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from monitor.core.arrays import Doubles
from monitor.dsp.interference import N_CORE

DELAY_S = 3  # a second is learnt only once this many more have raised no suspicion
KNOWN_AFTER_S = 3
MEMORY_S = 3600  # of the share of hiss
FALL_SHARE = 0.3  # of the way down to a quieter second that the background goes
RISE_DB = 0.003  # the most that it rises in a second: 11 dB an hour
USUAL_SHARE = 0.1


class Observation(NamedTuple):
    """One second, as far as it is learnt from."""

    level_db: float
    bands_db: Doubles  # (bands,): third octaves from 100 Hz
    is_hiss: bool


class Background(BaseModel):
    """The source at its quietest. Levels are in dBFS."""

    model_config = ConfigDict(allow_inf_nan=False)

    learnt_s: int = Field(default=0, ge=0)
    levels_db: Annotated[list[float], Field(min_length=N_CORE + 1, max_length=N_CORE + 1)] = [0.0] * (N_CORE + 1)
    """The level of each core band, and last that of the whole."""
    hiss_share: float = 0.0  # of its healthy seconds


class Normal:
    """Learns a source's background from its healthy seconds, and compares a second with it.

    The background follows a falling level within seconds, so only a sudden fall to a new low counts as one.
    """

    def __init__(self, background: Background | None = None) -> None:
        self.background = background or Background()
        self._pending: deque[Observation] = deque()

    def learn(self, observation: Observation) -> None:
        self._pending.append(observation)
        if len(self._pending) <= DELAY_S:
            return
        oldest = self._pending.popleft()
        background = self.background
        levels_db = np.append(oldest.bands_db[:N_CORE], oldest.level_db)
        if background.learnt_s:
            steps_db = np.minimum(FALL_SHARE * (levels_db - background.levels_db), RISE_DB)
            levels_db = steps_db + background.levels_db
        background.levels_db = levels_db.tolist()
        background.learnt_s = min(background.learnt_s + 1, MEMORY_S)
        background.hiss_share += (float(oldest.is_hiss) - background.hiss_share) / background.learnt_s

    def distrust(self) -> None:
        """Forget the last few seconds, in which a fault may have begun."""
        self._pending.clear()

    @property
    def includes_hiss(self) -> bool:
        """Whether the source has often given plain hiss while it was well, as a test signal does."""
        return self.background.hiss_share > USUAL_SHARE

    def fall_db(self, level_db: float) -> float:
        """How far a level lies below the background. It is 0 until that is known."""
        if self.background.learnt_s < KNOWN_AFTER_S:
            return 0.0
        return self.background.levels_db[-1] - level_db

    def rise_db(self, bands_db: Doubles) -> float:
        """How far at least a quarter of the bands lie above the background. It is 0 until that is known."""
        if self.background.learnt_s < KNOWN_AFTER_S:
            return 0.0
        rises_db = np.sort(bands_db[:N_CORE] - self.background.levels_db[:N_CORE])
        return float(rises_db[-N_CORE // 4])
