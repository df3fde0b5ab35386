"""The feature sets that a bore model may read, and how each is computed. A model's file names the one that it uses."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from monitor.bore import approach, floor, paper, sound, trends
from monitor.bore.followers import ApproachFollower, ClipFollower, FloorFollower, Follower
from monitor.core.arrays import Flags, Floats
from monitor.learn.modelfile import FeatureSet
from monitor.pipeline.windows import Windows

SILENT_DB = -120.0  # digital silence says nothing about the site, and must not enter its background


class Method(NamedTuple):
    """A feature set, and how it is computed."""

    features: FeatureSet
    extract: Callable[[Windows], Floats]  # one row for each window by itself
    level_db: Callable[[Floats], Floats]  # of such rows
    follower: type[Follower]

    def audible(self, rows: Floats) -> Flags:
        return self.level_db(rows) > SILENT_DB


def _rumble_level_db(rows: Floats) -> Floats:
    low, middle, high = rows[:, sound.ZONE_LEVELS][:, :3].T
    return np.asarray(0.5 * low + 0.3 * middle + 0.2 * high, np.float32)


def _paper_level_db(rows: Floats) -> Floats:
    return rows[:, 0]


_CLIP_NAMES = [*(f"shape {band}" for band in sound.BANDS), *sound.TEXTURE_NAMES]
FLOOR_METHOD = Method(FeatureSet("floor", 1, floor.FRONT, trends.NAMES), floor.extract, floor.level_db, FloorFollower)
APPROACH = Method(
    FeatureSet("approach", 1, sound.FRONT, approach.NAMES), sound.extract, _rumble_level_db, ApproachFollower
)
CLIPS = Method(FeatureSet("clips", 1, sound.FRONT, _CLIP_NAMES), sound.extract, _rumble_level_db, ClipFollower)
PAPER = Method(FeatureSet("paper", 1, paper.FRONT, paper.NAMES), paper.extract, _paper_level_db, Follower)
METHODS = {method.features.name: method for method in (FLOOR_METHOD, APPROACH, CLIPS, PAPER)}
