"""Batches for the emotion networks: windows, each with a past that its speaker might have had.

A past is drawn from the other windows of the session. It is empty, or the same mood throughout, or a mixture of
moods, or mostly neutral, or a profile. The network so learns how far each kind of past tells the voice from the mood.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch.nn import functional

from models.recipes.emotion_targets import CLASSES, EMOTIONS, STANDS_FOR
from models.recipes.speech_labels import ORDINARY, TALK
from models.recipes.speech_sessions import Session
from monitor.core.arrays import Doubles, Flags, Floats, Ints
from monitor.emotion.baseline import MEMORY_S, N_VARYING, Past

NEUTRAL = EMOTIONS.index("neutral")
N_KINDS = len(EMOTIONS) + 1  # the last is any other emotion, which is only ever part of a past

# Each emotion's share of the windows that are drawn.
SHARES = {
    "angry": 0.2, "happy": 0.2, "sad": 0.2, "neutral": 0.17, "fear": 0.12, "disgust": 0.05, "surprise": 0.04,
    "bored": 0.015, TALK: 0.4, "forceful": 0.02, "lively": 0.02, "subdued": 0.02,
}  # fmt: skip
BALANCE = 0.6  # within an emotion, a window's chance is its corpus's size to the minus this
BORROWING_SHARE = 0.5  # of ordinary talk, which takes on the difference that an emotion made to some actor's voice
MIN_NEUTRAL_WINDOWS = 4  # in that actor's session

ALONE_SHARE = 0.35  # of all windows: their past is only their own utterance
PROFILE_SHARE = 0.25  # of the rest
NEUTRAL_PROFILE_SHARE = 0.2  # the same, of neutral speech
UNUSUAL_SHARE = 0.8  # of profiles: the speaker's usual voice sounds like an emotion, which must not count as one
UNUSUAL_STRENGTH = (-0.5, 2.5)  # against an actor's
LASTING_SHARE = 0.18  # of those without a profile: the mood has lasted throughout
LASTING_NEUTRAL_SHARE = 0.5  # the same, of neutral speech
OUTBURST_SHARE = 0.35  # of what then remains: the past was mostly neutral
OUTBURST_NEUTRAL = 0.8  # how much of it

DRAWN = 12  # windows that stand for a past of any length
OWN = 3  # windows of the same utterance, at most, that come just before
OWN_WEIGHT_S = 0.9


class Batch(NamedTuple):
    """Some windows, and what is to be said of them."""

    traits: Floats  # (windows, traits)
    past: Past
    kinds: Ints  # (windows,): places in EMOTIONS
    targets: Floats  # (windows, 3 + EMOTIONS)
    is_ordinary: Flags  # (windows,): it comes from ordinary talk, so nobody acted or rated it


class _PastTypes(NamedTuple):
    """The kind of each window's past, as (windows,). Without any of these, it is a mixture of moods."""

    is_alone: Flags
    is_profile: Flags
    is_lasting: Flags
    is_outburst: Flags


class Batches:
    """Draws batches from sessions, whose windows' (windows, traits) and (windows, targets) are given joined."""

    def __init__(self, sessions: Sequence[Session], traits: Floats, targets: Floats) -> None:
        self._traits = traits
        self._targets = targets
        self._sizes = np.array([len(session.clips) for session in sessions])
        self._firsts = np.cumsum(self._sizes) - self._sizes
        self._session = np.repeat(np.arange(len(sessions)), self._sizes)

        emotions = np.concatenate([session.emotions for session in sessions])
        corpora = np.repeat([session.corpus for session in sessions], self._sizes)
        places = {name: place for place, name in enumerate(EMOTIONS)}
        self._kind = np.array([places.get(STANDS_FOR.get(name, name), N_KINDS - 1) for name in emotions])
        self._is_talk = emotions == TALK
        self._is_ordinary = np.isin(corpora, ORDINARY)
        self._earlier = _places_in_runs(self._session, self._kind, np.concatenate([each.clips for each in sessions]))

        # A cell is one kind in one session. These are (sessions, N_KINDS), and the means (sessions, N_KINDS, traits).
        cells = self._session * N_KINDS + self._kind
        self._by_cell = np.argsort(cells, kind="stable")
        self._cell_sizes = np.bincount(cells, minlength=len(sessions) * N_KINDS).reshape(-1, N_KINDS)
        self._cell_firsts = np.cumsum(self._cell_sizes).reshape(-1, N_KINDS) - self._cell_sizes
        self._cell_means = np.zeros((len(sessions), N_KINDS, traits.shape[1]), np.float32)
        filled = self._cell_sizes > 0
        sums = np.add.reduceat(traits[self._by_cell], self._cell_firsts[filled])
        self._cell_means[filled] = sums / self._cell_sizes[filled][:, None]

        chances = _chances(corpora, emotions)
        has_neutral = self._cell_sizes[self._session, NEUTRAL] >= MIN_NEUTRAL_WINDOWS
        can_lend = ~self._is_ordinary & has_neutral & (self._kind < len(CLASSES))
        self._ranks = np.cumsum(chances)
        self._lender_ranks = np.cumsum(np.where(can_lend, chances, 0))

    def draw(self, rng: Generator, count: int) -> Batch:
        rows = np.searchsorted(self._ranks, rng.random(count) * self._ranks[-1])
        lenders = np.searchsorted(self._lender_ranks, rng.random(count) * self._lender_ranks[-1])
        borrows = self._is_talk[rows] & (rng.random(count) < BORROWING_SHARE)
        teachers = np.where(borrows, lenders, rows)
        types = self._draw_past_types(rng, rows, self._kind[teachers], borrows)

        earlier_rows, weights_s = self._past_windows(rng, rows, types)
        speech_s = weights_s.sum(axis=1)
        shares = weights_s / np.maximum(speech_s, 1e-9)[:, None]
        means = functional.embedding_bag(
            torch.from_numpy(earlier_rows),
            torch.from_numpy(self._traits),
            per_sample_weights=torch.from_numpy(shares),
            mode="sum",
        ).numpy()
        differences = self._traits[:, -N_VARYING:][earlier_rows] - means[:, None, -N_VARYING:]
        variances = np.einsum("wp,wpt->wt", shares, differences**2)

        traits = self._traits[rows]
        change = self._changes(lenders[borrows])
        mean_change, added_variance = self._lent(lenders[borrows], _PastTypes(*(each[borrows] for each in types)))
        own_share = shares[borrows, DRAWN:].sum(axis=1, keepdims=True)
        traits[borrows] += change
        means[borrows] += own_share * change + (1 - own_share) * mean_change
        variances[borrows] += (1 - own_share) * added_variance

        past = Past(means, variances, speech_s, types.is_profile & (speech_s > 0))
        is_unusual = past.is_profile & (rng.random(count) < UNUSUAL_SHARE)
        manners = self._changes(rng.permutation(lenders)[is_unusual])
        offsets = manners * rng.uniform(*UNUSUAL_STRENGTH, (len(manners), 1))
        traits[is_unusual] += offsets
        means[is_unusual] += offsets
        return Batch(traits, past, self._kind[teachers], self._targets[teachers], self._is_ordinary[rows])

    def _draw_past_types(self, rng: Generator, rows: Ints, kinds: Ints, borrows: Flags) -> _PastTypes:
        alone, profile, lasting, outburst = rng.random((4, len(rows)))
        has_neutral = self._cell_sizes[self._session[rows], NEUTRAL] > 0
        is_alone = alone < ALONE_SHARE
        is_plain_talk = self._is_talk[rows] & ~borrows  # there is so much that a profile would come to mean neutral
        profile_share = np.where(kinds == NEUTRAL, NEUTRAL_PROFILE_SHARE, PROFILE_SHARE)
        is_profile = ~is_alone & has_neutral & ~is_plain_talk & (profile < profile_share)
        lasting_share = np.where(kinds == NEUTRAL, LASTING_NEUTRAL_SHARE, LASTING_SHARE)
        is_lasting = ~is_profile & (lasting < lasting_share)
        is_outburst = ~is_profile & ~is_lasting & has_neutral & (kinds != NEUTRAL) & (outburst < OUTBURST_SHARE)
        return _PastTypes(is_alone, is_profile, is_lasting, is_outburst)

    def _past_windows(self, rng: Generator, rows: Ints, types: _PastTypes) -> tuple[Ints, Floats]:
        """Each one's past, as (windows, DRAWN + OWN) rows and the seconds that each of those stands for."""
        sessions = self._session[rows][:, None]
        draws = rng.random((len(rows), DRAWN))
        is_calm = types.is_outburst[:, None] & (rng.random(draws.shape) < OUTBURST_NEUTRAL)
        is_neutral = types.is_profile[:, None] | is_calm
        kinds = np.where(is_neutral, NEUTRAL, self._kind[rows][:, None])
        in_cell = (draws * self._cell_sizes[sessions, kinds]).astype(int)
        of_kind = self._by_cell[self._cell_firsts[sessions, kinds] + in_cell]
        of_any = self._firsts[sessions] + (draws * self._sizes[sessions]).astype(int)
        drawn = np.where(is_neutral | types.is_lasting[:, None], of_kind, of_any)

        speech_s = np.exp(rng.uniform(np.log(2), np.log(MEMORY_S), (len(rows), 1)))
        speech_s[types.is_profile] = MEMORY_S
        speech_s[types.is_alone] = 0
        counts = (np.abs(drawn - rows[:, None]) > 1) & (np.arange(DRAWN) < speech_s)  # a neighbour overlaps the window
        drawn_s = np.where(counts, speech_s / np.maximum(counts.sum(axis=1, keepdims=True), 1), 0)

        back = np.arange(1, OWN + 1)
        is_own = (back <= self._earlier[rows][:, None]) & ~types.is_profile[:, None]
        own = np.maximum(rows[:, None] - back, 0)
        return np.hstack([drawn, own]), np.hstack([drawn_s, np.where(is_own, OWN_WEIGHT_S, 0)], dtype=np.float32)

    def _changes(self, lenders: Ints) -> Floats:
        """(windows, traits): the difference that each one's emotion makes to its actor's voice."""
        sessions = self._session[lenders]
        return np.asarray(self._cell_means[sessions, self._kind[lenders]] - self._cell_means[sessions, NEUTRAL])

    def _lent(self, lenders: Ints, types: _PastTypes) -> tuple[Floats, Floats]:
        """What each actor's emotions add to the mean and to the variance of a neutral voice's past."""
        sessions = self._session[lenders]
        kinds = self._kind[lenders]
        changes = self._cell_means[sessions] - self._cell_means[sessions, NEUTRAL][:, None]  # (windows, kinds, traits)

        only = np.eye(N_KINDS)
        mixture = self._cell_sizes[sessions] / self._sizes[sessions][:, None]
        outburst = OUTBURST_NEUTRAL * only[NEUTRAL] + (1 - OUTBURST_NEUTRAL) * mixture
        conditions = [types.is_profile[:, None], types.is_lasting[:, None], types.is_outburst[:, None]]
        shares = np.select(conditions, [only[NEUTRAL], only[kinds], outburst], mixture).astype(np.float32)

        means = np.einsum("wk,wkt->wt", shares, changes)
        variances = np.einsum("wk,wkt->wt", shares, (changes[..., -N_VARYING:] - means[:, None, -N_VARYING:]) ** 2)
        return means, variances


def _places_in_runs(*columns: Ints) -> Ints:
    """(rows,): how many rows just before each are equal to it in all the columns."""
    rows = np.arange(len(columns[0]))
    starts_run = np.any([np.diff(column, prepend=-1) != 0 for column in columns], axis=0)
    return np.asarray(rows - np.maximum.accumulate(np.where(starts_run, rows, 0)))


def _chances(corpora: NDArray[np.str_], emotions: NDArray[np.str_]) -> Doubles:
    """(windows,): of being drawn, so that no corpus or emotion drowns another."""
    _, group_of_row, sizes = np.unique(np.char.add(corpora, emotions), return_inverse=True, return_counts=True)
    chances = sizes[group_of_row] ** -BALANCE
    for emotion in np.unique(emotions):
        rows = emotions == emotion
        chances[rows] *= SHARES.get(emotion, 0) / chances[rows].sum()
    return np.asarray(chances)
