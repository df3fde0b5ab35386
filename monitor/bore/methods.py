"""The three ways to put a window before the SVM. A model's file says which one it learnt on."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from monitor.bore import approach, paper, sound
from monitor.core.arrays import Doubles, Flags, Floats
from monitor.learn.modelfile import FeatureSet
from monitor.pipeline.windows import Windows

SILENT_DB = -120.0  # digital silence says nothing about the site, and must not enter its background
MIN_RISE_DB = 4.0  # no bore is quieter than the background, so a steady sound never reaches the SVM
WARM_UP_S = 15.0


class Evidence(NamedTuple):
    features: Floats  # of the eligible windows
    eligible: Flags  # may be a bore
    ready: Flags  # enough has been heard to tell
    background: Floats  # as it stood at each window


Follower = Callable[[Floats, Doubles], Evidence]  # of described windows, and their starts


class Method(NamedTuple):
    features: FeatureSet
    extract: Callable[[Windows], Floats]  # each window by itself
    level_db: Callable[[Floats], Floats]  # of described windows
    follower: Callable[[float], Follower]  # given the hop, a function that takes described windows in order

    def audible(self, described: Floats) -> Flags:
        return self.level_db(described) > SILENT_DB


def _rumble_level_db(described: Floats) -> Floats:
    low, middle, high = described[:, sound.ZONE_LEVELS][:, :3].T
    return np.asarray(0.5 * low + 0.3 * middle + 0.2 * high, np.float32)


def _follow_approach(hop_s: float) -> Follower:
    history = approach.ApproachFeatures(hop_s)

    def follow(described: Floats, starts_s: Doubles) -> Evidence:
        features, rise_db, age_s, background = history.push(described, starts_s)
        eligible = (age_s >= WARM_UP_S) & (rise_db >= MIN_RISE_DB)
        return Evidence(features(eligible), eligible, age_s >= WARM_UP_S, background)

    return follow


def _follow_clips(hop_s: float) -> Follower:
    """Clips teach the sound alone. Once the background is known, that sound must also have risen over it."""
    history = approach.ApproachFeatures(hop_s)

    def follow(described: Floats, starts_s: Doubles) -> Evidence:
        _, rise_db, age_s, background = history.push(described, starts_s)
        features = np.hstack([approach.centred(described[:, sound.LEVELS]), described[:, sound.TEXTURE]])
        eligible = (age_s <= 2 * WARM_UP_S) | (rise_db >= MIN_RISE_DB)
        return Evidence(features[eligible], eligible, age_s > 0, background)

    return follow


def _follow_paper(hop_s: float) -> Follower:
    def follow(described: Floats, starts_s: Doubles) -> Evidence:
        every = np.ones(len(described), np.bool_)
        return Evidence(described[:, 1:], every, every, described[:, :0])

    return follow


_CLIP_NAMES = [*(f"shape {band}" for band in sound.BANDS), *sound.TEXTURE_NAMES]
APPROACH = Method(
    FeatureSet("approach", 1, sound.FRONT, approach.NAMES), sound.extract, _rumble_level_db, _follow_approach
)
CLIPS = Method(FeatureSet("clips", 1, sound.FRONT, _CLIP_NAMES), sound.extract, _rumble_level_db, _follow_clips)
PAPER = Method(FeatureSet("paper", 1, paper.FRONT, paper.NAMES), paper.extract, lambda rows: rows[:, 0], _follow_paper)
METHODS = {method.features.name: method for method in (APPROACH, CLIPS, PAPER)}
