"""What each hypothesis believes the voices to be: a Kalman filter on voiceprints.

A second of speech is its speaker's usual voice, plus the manner of the turn, plus chance. A window is a blend of two
seconds, and shares the earlier one with the window before. All voices share a part that comes from the room, the
microphone and the language. Every dimension is treated alike, so a variance is a squared distance between voiceprints.
"""

import math
from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles, Flags, Floats, Ints
from monitor.dsp.jit import helper, summing_kernel

# These were chosen on conversations of people whom the model had not heard.
SHARED_VARIANCE = 0.12
VOICE_VARIANCE = 0.3  # between people
MANNER_VARIANCES = np.array([0.06, 0.2])  # between one person's turns, in calm talk and in emotional talk
MANNER_KEPT = 0.955  # from one second of a turn to the next
SECOND_VARIANCE = 0.48  # from what is said in it
WINDOW_VARIANCE = 0.04
SPARSE_VARIANCE = 0.043  # more of that, which is divided by the window's seconds of voice
LEAST_VOICE_S = 0.15  # added to those
OVERLAP = 0.35  # the share of a voiceprint that comes from the earlier second
DRIFT_VARIANCE = 0.001  # of a voice for each second that it speaks, so that it can change slowly
DIMENSIONS = 13.4  # in which voiceprints vary, in effect
TAIL = 33.0  # the degrees of freedom of Student's distribution

PROFILE_VARIANCE = 0.1  # between a profile and its owner's voice on another day

# The rows of the state. Those of the voices follow.
SHARED, MANNER, EARLIER, LATER, FIRST_VOICE = range(5)

# A move is one way to explain a window, and a row of these columns: the hypothesis that it continues, whether a turn
# begins (1) or goes on (0), who speaks, and whether the talk is emotional (1) or calm (0).
PARENT, BEGINS, VOICE, MANNER_OF_TALK = range(4)

_KEPT = np.array([MANNER_KEPT, 0.0])  # where a turn goes on, and where one begins
_FRESH = (1 - _KEPT[:, None] ** 2) * MANNER_VARIANCES  # (2, manners): what that adds to the manner's variance


class Window(NamedTuple):
    """What is heard of one window."""

    voiceprint: Floats  # (width,)
    voiced_s: float
    is_contiguous: bool  # it shares a second with the window before

    @property
    def overlap(self) -> float:
        return OVERLAP if self.is_contiguous else 0.0

    @property
    def second_variance(self) -> float:
        """Of what is new in it, which is one second or the mean of two."""
        return SECOND_VARIANCE if self.is_contiguous else SECOND_VARIANCE / 2

    @property
    def variance(self) -> float:
        return WINDOW_VARIANCE + SPARSE_VARIANCE / (self.voiced_s + LEAST_VOICE_S)


class Voices(NamedTuple):
    """The state of every hypothesis. A voice that has not been heard is that of any stranger."""

    means: Doubles  # (hypotheses, rows, width)
    covariances: Doubles  # (hypotheses, rows, rows)

    @classmethod
    def before_speech(cls, width: int, profiles: list[Floats]) -> "Voices":
        """One hypothesis, with a voice for each (width,) profile and one for a stranger."""
        voices = cls(np.zeros((1, FIRST_VOICE, width)), np.zeros((1, FIRST_VOICE, FIRST_VOICE)))
        voices.covariances[0, SHARED, SHARED] = SHARED_VARIANCE
        for row, profile in enumerate(profiles, FIRST_VOICE):
            voices = voices.with_stranger()
            voiceprint = np.array(profile, np.float32)
            _observe(*voices, row, row, 0.0, voiceprint, PROFILE_VARIANCE)
        return voices.with_stranger()

    def with_stranger(self) -> "Voices":
        rows = [*range(self.means.shape[1]), SHARED]
        covariances = self.covariances.take(rows, axis=1).take(rows, axis=2)
        covariances[:, -1, -1] += VOICE_VARIANCE
        return Voices(self.means.take(rows, axis=1), covariances)

    def forget(self, hypothesis: int, voice: int) -> None:
        """Make it a stranger's again, in place."""
        row = FIRST_VOICE + voice
        self.means[hypothesis, row] = self.means[hypothesis, SHARED]
        covariances = self.covariances[hypothesis]
        covariances[row] = covariances[SHARED]
        covariances[:, row] = covariances[:, SHARED]
        covariances[row, row] += VOICE_VARIANCE

    def add_log_likelihoods(self, window: Window, scores: Doubles) -> None:
        """Add the window's to the score of each possible move. `scores` has an axis for each of a move's columns."""
        chance = (1 - window.overlap) ** 2 * window.second_variance + window.variance
        _add_log_likelihoods(*self, window.voiceprint, window.overlap, chance, scores)

    def gaps(self, is_known: Flags) -> Doubles:
        """(hypotheses, voices): the squared distance to be expected from each known voice to the nearest other one."""
        gaps = np.empty(is_known.shape)
        _gaps(*self, is_known, gaps)
        return gaps

    def after(self, moves: Ints, window: Window) -> "Voices":
        """A hypothesis for each of the (moves, 4), which has learnt from the window."""
        parents = moves[:, PARENT]
        voices = Voices(self.means.take(parents, axis=0), self.covariances.take(parents, axis=0))
        _make_moves(*voices, moves, window.second_variance)
        _observe(*voices, EARLIER, LATER, window.overlap, window.voiceprint, window.variance)
        return voices


@helper
def _blended(table: Doubles, column: int, overlap: float, kept: float, voice_row: int) -> float:
    """The part of a column of (rows, columns) that is expected in the next voiceprint, if that voice speaks."""
    later = kept * table[MANNER, column] + table[voice_row, column]
    return float(overlap * table[LATER, column] + (1 - overlap) * later)


@summing_kernel
def _add_log_likelihoods(
    means: Doubles, covariances: Doubles, voiceprint: Floats, overlap: float, chance: float, scores: Doubles
) -> None:
    """`chance` is the variance that a window has whatever its manner."""
    for parent in range(len(scores)):
        mean = means[parent]
        covariance = covariances[parent]
        for begins in range(2):
            kept = _KEPT[begins]
            for voice in range(scores.shape[2]):
                if max(scores[parent, begins, voice, 0], scores[parent, begins, voice, 1]) == -math.inf:
                    continue
                row = FIRST_VOICE + voice
                distance = 0.0
                for axis in range(len(voiceprint)):
                    error = voiceprint[axis] - _blended(mean, axis, overlap, kept, row)
                    distance += error * error
                unsure = overlap * _blended(covariance, LATER, overlap, kept, row)
                unsure += (1 - overlap) * kept * _blended(covariance, MANNER, overlap, kept, row)
                unsure += (1 - overlap) * _blended(covariance, row, overlap, kept, row)
                for manner in range(2):
                    variance = unsure + chance + (1 - overlap) * (1 - overlap) * _FRESH[begins, manner]
                    misfit = math.log(1 + DIMENSIONS / TAIL * distance / variance)
                    surprise = DIMENSIONS / 2 * math.log(variance) + (TAIL + DIMENSIONS) / 2 * misfit
                    scores[parent, begins, voice, manner] -= surprise


@summing_kernel
def _gaps(means: Doubles, covariances: Doubles, is_known: Flags, gaps: Doubles) -> None:
    for index in range(len(gaps)):
        covariance = covariances[index]
        for voice in range(gaps.shape[1]):
            gaps[index, voice] = math.inf
            for other in range(voice):
                if not (is_known[index, voice] and is_known[index, other]):
                    continue
                row = FIRST_VOICE + voice
                other_row = FIRST_VOICE + other
                gap = covariance[row, row] + covariance[other_row, other_row] - 2 * covariance[row, other_row]
                for axis in range(means.shape[2]):
                    difference = means[index, row, axis] - means[index, other_row, axis]
                    gap += difference * difference
                gaps[index, voice] = min(gaps[index, voice], gap)
                gaps[index, other] = min(gaps[index, other], gap)


@helper
def _step(table: Doubles, kept: float, voice_row: int) -> None:
    """Move the (rows, columns) on by a second, in which that voice speaks and so much of the manner is kept."""
    for column in range(table.shape[1]):
        table[EARLIER, column] = table[LATER, column]
        table[MANNER, column] *= kept
        table[LATER, column] = table[MANNER, column] + table[voice_row, column]


@summing_kernel
def _make_moves(means: Doubles, covariances: Doubles, moves: Ints, second_variance: float) -> None:
    """Make each hypothesis, in place, what its move expects a second later."""
    for index in range(len(moves)):
        covariance = covariances[index]
        kept = _KEPT[moves[index, BEGINS]]
        row = FIRST_VOICE + moves[index, VOICE]
        _step(means[index], kept, row)
        _step(covariance, kept, row)
        for other in range(len(covariance)):  # the same step for its columns
            covariance[other, EARLIER] = covariance[other, LATER]
            covariance[other, MANNER] *= kept
            covariance[other, LATER] = covariance[other, MANNER] + covariance[other, row]
        fresh = _FRESH[moves[index, BEGINS], moves[index, MANNER_OF_TALK]]
        covariance[MANNER, MANNER] += fresh
        covariance[MANNER, LATER] += fresh
        covariance[LATER, MANNER] += fresh
        covariance[LATER, LATER] += fresh + second_variance
        covariance[row, row] += DRIFT_VARIANCE


@summing_kernel
def _observe(
    means: Doubles, covariances: Doubles, first: int, second: int, share: float, voiceprint: Floats, variance: float
) -> None:
    """Update each hypothesis in place, from a voiceprint that has a `share` of one row and the rest of another."""
    n_rows = means.shape[1]
    links = np.empty(n_rows)  # each row's covariance with the voiceprint
    errors = np.empty(len(voiceprint))
    for index in range(len(means)):
        mean = means[index]
        covariance = covariances[index]
        for row in range(n_rows):
            links[row] = share * covariance[row, first] + (1 - share) * covariance[row, second]
        for axis in range(len(errors)):
            errors[axis] = voiceprint[axis] - share * mean[first, axis] - (1 - share) * mean[second, axis]
        spread = share * links[first] + (1 - share) * links[second] + variance
        for row in range(n_rows):
            gain = links[row] / spread
            for axis in range(len(errors)):
                mean[row, axis] += gain * errors[axis]
            for column in range(n_rows):
                covariance[row, column] -= gain * links[column]
