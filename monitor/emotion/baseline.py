"""A speaker's usual voice, which is learnt while listening and from the past only.

A voice is described by its traits, which are a linear map of a window's features. The population's mean is 0 in all
but the last, which is loudness in dB. The last N_VARYING are those that follow expression most closely. How much
they have varied tells a lasting mood from a mixture of moods, whose mean is the speaker's own voice.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles, Flags, Floats

PRIOR_S = 6.0  # after this much speech, the baseline is half the speaker's own and half the population's
MEMORY_S = 60.0  # of speech. What was said earlier fades, so the baseline follows a move to another seat
FULL_SPEECH_S = 0.6  # of voice. A window with less, at the edge of an utterance, counts for less
MAX_LOUDER_DB = 15.0  # a larger change is more likely one of gain or distance than of effort
N_VARYING = 8
EXTRA_COLUMNS = N_VARYING + 2  # of `baseline_rows`, after one for each trait


class Past(NamedTuple):
    """The baseline of each window's speaker, as it stood before that window."""

    means: Floats  # (windows, traits)
    variances: Floats  # (windows, N_VARYING)
    speech_s: Floats  # (windows,): how much speech those rest on
    is_profile: Flags  # (windows,): the mean is of speech that is known to be neutral


def baseline_rows(traits: Floats, past: Past) -> Floats:
    """(windows, traits + EXTRA_COLUMNS): what a model reads beside the traits. A new voice's row is all 0.

    The columns are the means, the deviations, the trust in them, and whether they are a profile's. The first two are
    shrunk by the trust. Loudness depends on gain, so its mean gives way to how much louder the window is.
    """
    is_profile = past.is_profile[:, None]
    speech_s = past.speech_s[:, None]
    trust = np.where(is_profile, 1, speech_s / (speech_s + PRIOR_S))
    louder_db = np.clip(traits[:, -1:] - past.means[:, -1:], -MAX_LOUDER_DB, MAX_LOUDER_DB)
    deviations = np.where(is_profile, 0, np.sqrt(past.variances.clip(min=0)))
    own = np.hstack([past.means[:, :-1], louder_db, deviations])
    return np.hstack([trust * own, trust, is_profile], dtype=np.float32)


class Baseline:
    """The running mean and variance of one speaker's traits, or the fixed mean of their profile."""

    def __init__(self, width: int, hop_s: float = 1.0, profile: Floats | None = None) -> None:
        """`profile` is (width,): the traits of the speaker's neutral speech. A model without traits has width 0."""
        self._hop_s = hop_s
        self.is_profile = profile is not None
        self.mean: Doubles = np.zeros(width) if profile is None else np.array(profile, np.float64)
        self.variance: Doubles = np.zeros(N_VARYING)
        self.speech_s = 0.0

    def learn(self, traits: Floats, voiced_s: float) -> None:
        """Take in a window with these (width,) traits and so much voice."""
        weight_s = self._hop_s * min(voiced_s / FULL_SPEECH_S, 1)
        if self.is_profile or weight_s <= 0:
            return
        self.speech_s = min(self.speech_s + weight_s, MEMORY_S)
        share = min(weight_s / self.speech_s, 1)
        change = traits - self.mean
        self.mean = self.mean + share * change
        self.variance = (1 - share) * (self.variance + share * change[-N_VARYING:] ** 2)


def learn_in_order(baselines: Sequence[Baseline], traits: Floats, voiced_s: Floats) -> Past:
    """Let each window's baseline learn from it, in order, and return what each knew just before."""
    count = len(traits)
    past = Past(
        means=np.empty_like(traits),
        variances=np.empty((count, N_VARYING), np.float32),
        speech_s=np.empty(count, np.float32),
        is_profile=np.array([baseline.is_profile for baseline in baselines], np.bool_),
    )
    for index, baseline in enumerate(baselines):
        past.means[index] = baseline.mean
        past.variances[index] = baseline.variance
        past.speech_s[index] = baseline.speech_s
        baseline.learn(traits[index], float(voiced_s[index]))
    return past
