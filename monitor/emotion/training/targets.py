"""PAD targets for clips that nobody rated. They are derived, so they are learnt from and never scored against."""

from collections.abc import Sequence

import numpy as np

from monitor.core.arrays import Doubles
from monitor.emotion.norms import WORD_PAD
from monitor.emotion.training.corpus import Clip

MIN_RATINGS = 10  # of an emotion, for their mean to stand for it
DOMINANCE_KEPT = 0.7  # of its word's norm, where nobody rated it
DOMINANCE_FROM_AROUSAL = 0.45  # on the assumption that a loud voice sounds dominant whatever it feels


def anchors(clips: Sequence[Clip]) -> dict[str, Doubles]:
    """Each emotion's (3,) PAD: the mean of its rated clips, else its word's norm, else NaN."""
    by_emotion = {}
    for emotion in {clip.emotion for clip in clips} - {""}:
        ratings = np.ma.masked_invalid([clip.pad for clip in clips if clip.emotion == emotion])
        rated = ratings.count(axis=0) >= MIN_RATINGS
        norm = WORD_PAD.get(emotion, np.nan)
        pleasure, arousal, dominance = np.where(rated, ratings.mean(axis=0).filled(), norm)
        if not rated[2]:
            dominance = DOMINANCE_KEPT * dominance + DOMINANCE_FROM_AROUSAL * arousal
        by_emotion[emotion] = np.array([pleasure, arousal, dominance])
    return by_emotion


def pad_targets(clips: Sequence[Clip]) -> Doubles:
    """(clips, 3): the human rating where there is one, and otherwise the emotion's anchor, or NaN."""
    ratings = np.array([clip.pad for clip in clips])
    by_emotion = anchors(clips)
    unknown = np.full(3, np.nan)
    derived = [by_emotion.get(clip.emotion, unknown) for clip in clips]
    return np.where(np.isnan(ratings), derived, ratings)
