"""A beam search for who has spoken when.

It keeps the best few hypotheses for each number of voices and each latest speaker, however unlikely they are for now.
So a voice that was believed too soon is given up, and one that was doubted is there, with its past, once it is clear.
"""

import math
from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles, Flags, Floats, Ints
from monitor.dsp.jit import helper, lean_kernel
from monitor.emotion.settings import MAX_SPEAKERS
from monitor.emotion.speakers.channels import MAX_CHANNELS, Side
from monitor.emotion.speakers.voices import BEGINS, MANNER_OF_TALK, PARENT, VOICE, Voices, Window

RIVALS = 3  # hypotheses with the same number of voices and the same latest speaker
HOPELESS = 25.0  # so far below the best score, only the first of those is kept
CLOSE = 8.0  # and beyond this, only those with at most one voice more or fewer than the best
LEAD = 0.5  # by which a change of speaker must be the best, for a window to get the new one

# These were chosen on conversations of people whom the model had not heard. A cost is a natural log of odds.
TURN_CHANCES = np.array([0.07, 0.05, 0.165])  # that a turn ends after its first second, its second, or a later one
PAUSE_TURN_CHANCE = 0.5  # and at a pause
SECOND_VOICE_COST = 1.0
FURTHER_VOICE_COST = 4.0
GROUP_TURN_COST = 0.8  # of each turn among three or more, or a long dialogue would in time gain a voice
FIRST_GUEST_COST = 3.0  # in place of those, where there are profiles
SAME_VOICE_COST = 2.6  # of a turn that follows the same person's
MANNER_COST = 2.9  # of a change between calm and emotional talk
NEAR = 0.51  # a squared distance. Voices that are nearer pay for every window, or one would in time pass for two
NEAR_COST = 0.6  # for each unit by which they are nearer
NEAR_PROFILE_COST = 7.0  # in its place, where there are profiles

LONG_TURN = 20  # windows
CHANNEL_COST = 20.0  # of a voice on another channel than its own
SHARED_CHANNEL_COST = 10.0  # of a new voice on somebody's channel, where people have had one each
CHANNEL_MEMORY = 20  # windows

ANY_NUMBER = -1  # of guests

# What is remembered of each voice in each hypothesis.
PAST = np.dtype(
    [
        ("windows", np.int64),  # that it has spoken
        ("latest", np.int64),  # the number of the latest of them, among all windows
        ("channels", np.float64, MAX_CHANNELS),  # how clearly its recent windows came from each
        ("labels", np.int64, MAX_SPEAKERS),  # how many of its windows were given each guest's label
    ]
)


# And of each hypothesis as a whole.
STATE = np.dtype(
    [
        ("score", np.float64),  # the log of the odds against the likeliest
        ("speaker", np.int64),  # the voice of the latest window
        ("manner", np.int64),  # as in a move
        ("turn_windows", np.int64),  # in the present turn
        ("n_heard", np.int64),  # how many voices have spoken
    ]
)


class Company(NamedTuple):
    """Who may speak."""

    n_profiles: int  # the first voices are theirs
    n_guests: int  # or ANY_NUMBER


class Hypotheses(NamedTuple):
    """Accounts of the conversation so far, the likeliest first."""

    company: Company
    voices: Voices
    pasts: np.ndarray  # (hypotheses, voices) of PAST
    states: np.ndarray  # (hypotheses,) of STATE
    windows: int = 0

    @classmethod
    def before_speech(cls, width: int, profiles: list[Floats], n_guests: int | None) -> "Hypotheses":
        """`profiles` are (width,) voiceprints."""
        company = Company(len(profiles), ANY_NUMBER if n_guests is None else n_guests)
        pasts = np.zeros((1, len(profiles) + 1), PAST)
        return cls(company, Voices.before_speech(width, profiles), pasts, np.zeros(1, STATE))

    @property
    def n_heard(self) -> Ints:
        """(hypotheses,): how many voices have spoken."""
        return np.asarray(self.states["n_heard"])

    @property
    def chosen(self) -> int:
        """The hypothesis that names the latest window's speaker."""
        for index in range(len(self.states)):
            score, _, _, turn_windows, _ = self.states.item(index)
            if score <= -LEAD:
                break
            if turn_windows != 1:
                return index
        return 0

    def after(self, window: Window, side: Side, *, allows_stranger: bool = True) -> "Hypotheses":
        """With one more window. These hypotheses stay as they are."""
        scores = self._log_priors(window, side, allows_stranger=allows_stranger)
        self.voices.add_log_likelihoods(window, scores)
        moves = _best_moves(scores, self.states, self.pasts)
        pasts = self.pasts.take(moves[:, PARENT], axis=0)
        states = self.states.take(moves[:, PARENT])
        n_profiles = self.company.n_profiles
        is_full = _make_moves(
            moves, scores, states, pasts, self.windows, n_profiles, side.channel, float(side.strength)
        )
        following = Hypotheses(self.company, self.voices.after(moves, window), pasts, states, self.windows + 1)
        return following._with_room_for_stranger() if is_full else following

    def _log_priors(self, window: Window, side: Side, *, allows_stranger: bool) -> Doubles:
        """(hypotheses, 2, voices, manners): each move's score before the voiceprint is heard."""
        n_profiles, n_guests = self.company
        is_known = self.pasts["windows"] > 0
        is_known[:, :n_profiles] = True
        priors = np.empty((len(self.states), 2, self.pasts.shape[1], 2))
        clear_channel = side.channel if side.is_clear else 0
        is_first = not self.windows
        _turn_priors(
            self.states,
            self.pasts,
            is_known,
            *self.company,
            window.is_contiguous,
            clear_channel,
            allows_stranger or is_first,
            priors,
        )
        if is_first:
            return priors
        if n_guests == ANY_NUMBER:
            _charge_near_voices(self.states, self.voices.gaps(is_known), n_profiles, priors)
        if side.channel:
            channels = self.pasts["channels"]
            elsewhere = channels.sum(axis=2) - channels[:, :, side.channel - 1]
            priors -= CHANNEL_COST * side.strength * elsewhere[:, None, :, None]
        return priors

    def _with_room_for_stranger(self) -> "Hypotheses":
        """Beyond MAX_SPEAKERS guests, the one who has been silent longest is forgotten."""
        n_profiles = self.company.n_profiles
        guests = self.pasts[:, n_profiles:]
        if guests.shape[1] <= MAX_SPEAKERS:
            pasts = np.hstack([self.pasts, np.zeros((len(guests), 1), PAST)])
            return self._replace(voices=self.voices.with_stranger(), pasts=pasts)
        for hypothesis in np.flatnonzero(guests["windows"].all(axis=1)).tolist():
            guest = int(guests["latest"][hypothesis].argmin())
            guests[hypothesis, guest] = 0
            self.states["n_heard"][hypothesis] -= 1
            self.voices.forget(hypothesis, n_profiles + guest)
        return self


@helper
def _liveliness(turn_windows: int) -> float:
    """A monologue must not count against the others for ever, or they would be taken for its speaker."""
    return min(LONG_TURN / turn_windows, 1.0)


@helper
def _is_taken(pasts: np.ndarray, index: int) -> bool:
    """Whether, by one hypothesis's (voices,) pasts, the channel at this index is somebody's."""
    voice = 0
    while voice < len(pasts) and pasts[voice]["channels"][index] < 0.5:
        voice += 1
    return voice < len(pasts)


@helper
def _has_one_each(pasts: np.ndarray, channel: int) -> bool:
    """Whether, by one hypothesis's (voices,) pasts, this channel is somebody's and another is too."""
    n_taken = 0
    for index in range(MAX_CHANNELS):
        if _is_taken(pasts, index):
            n_taken += 1
        elif index == channel - 1:
            return False
    return n_taken > 1


@helper
def _stranger_cost(pasts: np.ndarray, n_heard: int, n_known: int, company: Company, clear_channel: int) -> float:
    """Of a turn by somebody new, in the hypothesis that has these (voices,) pasts."""
    if company.n_guests != ANY_NUMBER:
        return 0.0 if n_known < company.n_profiles + company.n_guests else math.inf
    if n_known == company.n_profiles:
        return FIRST_GUEST_COST
    if clear_channel and _has_one_each(pasts, clear_channel):
        return SHARED_CHANNEL_COST
    return SECOND_VOICE_COST if n_heard <= 1 else FURTHER_VOICE_COST


@lean_kernel
def _turn_priors(
    states: np.ndarray,
    pasts: np.ndarray,
    is_known: Flags,
    n_profiles: int,
    n_guests: int,
    is_contiguous: bool,
    clear_channel: int,
    allows_stranger: bool,
    priors: Doubles,
) -> None:
    """Write each move's parent's score, plus the log of the chance of such a turn. An impossible move gets −inf."""
    for index in range(len(states)):
        state = states[index]
        is_first = state["turn_windows"] == 0
        n_known = 0
        for voice in range(is_known.shape[1]):
            n_known += is_known[index, voice]
        stranger_cost = math.inf
        if allows_stranger:
            company = Company(n_profiles, n_guests)
            stranger_cost = _stranger_cost(pasts[index], state["n_heard"], n_known, company, clear_channel)

        chance = PAUSE_TURN_CHANCE
        if is_contiguous:
            chance = TURN_CHANCES[min(state["turn_windows"], len(TURN_CHANCES)) - 1]
        ending = state["score"] + math.log(chance)
        if n_guests == ANY_NUMBER:
            chance = chance * _liveliness(state["turn_windows"]) if state["n_heard"] > 1 else 0.0
        known_cost = math.log(max(n_known - 1, 1))

        for voice in range(is_known.shape[1]):
            cost = known_cost
            if not is_known[index, voice]:
                cost = stranger_cost
                stranger_cost = math.inf  # one stranger is like another
            if n_guests == ANY_NUMBER and state["n_heard"] > 2:
                cost += GROUP_TURN_COST
            if voice == state["speaker"] and not is_first:
                cost = SAME_VOICE_COST
            for manner in range(2):
                manner_cost = 0.0 if manner == state["manner"] else MANNER_COST
                priors[index, 0, voice, manner] = -math.inf
                priors[index, 1, voice, manner] = -cost if is_first else ending - cost - manner_cost
        if not is_first:
            priors[index, 0, state["speaker"], state["manner"]] = state["score"] + math.log(1 - chance)


@lean_kernel
def _charge_near_voices(states: np.ndarray, gaps: Doubles, n_profiles: int, priors: Doubles) -> None:
    """Make a guest pay for a window, for being so like another voice. `gaps` is (hypotheses, voices)."""
    rate = NEAR_PROFILE_COST if n_profiles else NEAR_COST
    for index in range(len(states)):
        for voice in range(n_profiles, gaps.shape[1]):
            cost = _liveliness(states[index]["turn_windows"]) * rate * max(NEAR - gaps[index, voice], 0.0)
            for begins in range(2):
                for manner in range(2):
                    priors[index, begins, voice, manner] -= cost


def _best_moves(scores: Doubles, states: np.ndarray, pasts: np.ndarray) -> Ints:
    """(moves, 4): those that are kept, the best first, from (hypotheses, 2, voices, manners) scores."""
    ranked = np.argsort(-scores, axis=None, kind="stable")
    moves = np.empty((len(ranked), 4), np.int64)
    places = np.zeros((pasts.shape[1] + 1, pasts.shape[1]), np.int64)
    return moves[: _keep_moves(ranked, scores, states, pasts, places, moves)]


@lean_kernel
def _keep_moves(ranked: Ints, scores: Doubles, states: np.ndarray, pasts: np.ndarray, places: Ints, moves: Ints) -> int:
    """Write the moves that are kept, and count them. `ranked` are flat indices into the scores, the best first.

    `places`, which begins as zeros, counts the moves so far for each number of voices and each latest speaker.
    """
    n_voices = pasts.shape[1]
    count = 0
    best_score = 0.0
    best_n_heard = 0
    for index in ranked:
        turn, voice = divmod(index // 2, n_voices)
        parent = turn // 2
        score = scores[parent, turn % 2, voice, index % 2]
        if count and not score > -math.inf:
            break
        n_heard = states[parent]["n_heard"]
        if pasts[parent, voice]["windows"] == 0:
            n_heard += 1
        if not count:
            best_score = score
            best_n_heard = n_heard
        place = places[n_heard, voice]
        places[n_heard, voice] += 1
        is_rival = place < RIVALS and score > best_score - HOPELESS
        is_near = abs(n_heard - best_n_heard) <= 1 or score > best_score - CLOSE
        if (place == 0 or is_rival) and is_near:
            moves[count, PARENT] = parent
            moves[count, BEGINS] = turn % 2
            moves[count, VOICE] = voice
            moves[count, MANNER_OF_TALK] = index % 2
            count += 1
    return count


@lean_kernel
def _make_moves(
    moves: Ints,
    scores: Doubles,
    states: np.ndarray,
    pasts: np.ndarray,
    window_number: int,
    n_profiles: int,
    channel: int,
    strength: float,
) -> bool:
    """Bring the copies of the moves' parents up to date. True if one of them then has no room for a stranger."""
    is_any_full = False
    best_score = scores[moves[0, PARENT], moves[0, BEGINS], moves[0, VOICE], moves[0, MANNER_OF_TALK]]
    for index in range(len(moves)):
        voice = moves[index, VOICE]
        state = states[index]
        state["speaker"] = voice
        state["manner"] = moves[index, MANNER_OF_TALK]
        state["score"] = scores[moves[index, PARENT], moves[index, BEGINS], voice, state["manner"]] - best_score
        state["turn_windows"] = 1 if moves[index, BEGINS] else state["turn_windows"] + 1

        past = pasts[index, voice]
        if past["windows"] == 0:
            state["n_heard"] += 1
        past["windows"] += 1
        past["latest"] = window_number
        channels = past["channels"]
        rate = 1 / min(past["windows"], CHANNEL_MEMORY)
        for place in range(MAX_CHANNELS):
            clearness = strength if place == channel - 1 else 0.0
            channels[place] += rate * (clearness - channels[place])

        is_full = True
        for guest in range(n_profiles, pasts.shape[1]):
            is_full &= pasts[index, guest]["windows"] > 0
        is_any_full |= is_full
    return is_any_full
