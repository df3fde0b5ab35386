"""PAD targets for clips that nobody rated. They are derived, so they are learnt from and never scored against."""

from collections.abc import Sequence

import numpy as np

from monitor.core.arrays import Doubles
from monitor.emotion.norms import WORD_PAD
from monitor.emotion.training.corpus import Clip

ENOUGH_RATINGS = 10
LEANING = 0.45  # of dominance towards arousal


def anchors(clips: Sequence[Clip]) -> dict[str, Doubles]:
    """Each emotion's PAD: the mean of its rated clips, else its word's norm, else NaN.

    An unrated dominance leans towards arousal, on the assumption that a loud voice sounds dominant whatever it feels.
    """
    found = {}
    for emotion in {clip.emotion for clip in clips} - {""}:
        ratings = np.ma.masked_invalid([clip.pad for clip in clips if clip.emotion == emotion])
        rated = ratings.count(axis=0) >= ENOUGH_RATINGS
        pad = np.where(rated, ratings.mean(axis=0).filled(), WORD_PAD.get(emotion, np.nan))
        found[emotion] = np.array([*pad[:2], pad[2] if rated[2] else 0.7 * pad[2] + LEANING * pad[1]])
    return found


def pad_targets(clips: Sequence[Clip]) -> Doubles:
    """(clips, 3): the human rating where there is one, and otherwise the emotion's anchor, or NaN."""
    ratings, known = np.array([clip.pad for clip in clips]), anchors(clips)
    return np.where(np.isnan(ratings), [known.get(clip.emotion, np.full(3, np.nan)) for clip in clips], ratings)
