"""Following voices through a conversation, from the past only.

Each window gets its speaker from the likeliest account of all that has been heard. That account may change, but labels
that have been given are never taken back: each voice goes by the label that most of its windows have had.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import chain, count

import numpy as np

from monitor.core.arrays import Floats
from monitor.emotion.settings import MAX_SPEAKERS
from monitor.emotion.speakers.channels import Side
from monitor.emotion.speakers.hypotheses import Hypotheses
from monitor.emotion.speakers.voiceprints import WIDTH
from monitor.emotion.speakers.voices import Window

STEP_S = 0.95  # windows that are closer together repeat each other, and only the first is learnt from
NO_SIDE = Side()


def guest_label(number: int) -> str:
    return f"speaker {number}"


class Tracker:
    """Says whose voice each window of one source has. It keeps voiceprints in memory only."""

    def __init__(
        self, speakers: int | None = None, profiles: Mapping[str, Floats] | None = None, names: Sequence[str] = ()
    ) -> None:
        """`speakers` is their number, if that is known. `profiles` are (WIDTH,) voiceprints by name.

        The first voices that match no profile get the `names`, and the rest are numbered.
        """
        profiles = profiles or {}
        n_guests = max(speakers - len(profiles), 0) if speakers else None
        self._hypotheses = Hypotheses.before_speech(WIDTH, list(profiles.values()), n_guests)
        self._profile_names = list(profiles)
        self._labels: list[str] = []  # of guests
        self._unused_labels = (name for name in chain(names, map(guest_label, count(1))) if name not in profiles)
        self._learnt_s = -math.inf
        self._learnt_channel = 0  # of that window, if it was clear

    def identify(
        self, voiceprint: Floats, start_s: float, voiced_s: float, side: Side = NO_SIDE, *, is_mixed: bool = False
    ) -> str:
        """The label of the next window, from its (WIDTH,) voiceprint. Two channels' windows may start together.

        A window that `is_mixed` may hold two people. It gets a known voice, and nothing is learnt from it.
        """
        since_s = start_s - self._learnt_s
        channel = side.channel if side.is_clear else 0
        is_other_channel = bool(channel) and self._learnt_channel not in (0, channel)
        is_contiguous = 0 < since_s < 2 * STEP_S and not is_other_channel
        is_learnt = not is_mixed and (is_other_channel or not 0 < since_s < STEP_S)
        window = Window(np.ascontiguousarray(voiceprint, np.float32), voiced_s, is_contiguous)
        hypotheses = self._hypotheses.after(window, side, allows_stranger=is_learnt)
        if is_learnt:
            self._hypotheses = hypotheses
            self._learnt_s = start_s
            self._learnt_channel = channel

        chosen = hypotheses.chosen
        speakers = hypotheses.states["speaker"]
        speaker = int(speakers[chosen])
        if speaker < len(self._profile_names):
            return self._profile_names[speaker]
        place = self._place_of_label(hypotheses, chosen)
        hypotheses.pasts["labels"][np.arange(len(speakers)), speakers, place] += 1
        return self._labels[place]

    @property
    def odds_of_several(self) -> float:
        """The natural log of the odds that more than one person has spoken."""
        scores = self._hypotheses.states["score"]
        is_several = self._hypotheses.n_heard > 1
        return float(scores[is_several].max(initial=-math.inf) - scores[~is_several].max(initial=-math.inf))

    def _place_of_label(self, hypotheses: Hypotheses, chosen: int) -> int:
        """The index of the latest speaker's label among the guests'. A label goes to the voice that has had it most."""
        n_profiles = len(self._profile_names)
        given = hypotheses.pasts["labels"][chosen, n_profiles:].copy()
        speaker = hypotheses.states["speaker"].item(chosen) - n_profiles
        free = list(range(MAX_SPEAKERS))
        while given.any():
            voice, place = divmod(int(given.argmax()), MAX_SPEAKERS)
            if voice == speaker:
                return place
            given[voice] = 0
            given[:, place] = 0
            free.remove(place)

        # The label of a voice that turned out to be another's is used again, but not that of one who was forgotten.
        place = free[0]
        if place == len(self._labels):
            self._labels.append(next(self._unused_labels))
        elif len(self._labels) == MAX_SPEAKERS:
            self._labels[place] = next(self._unused_labels)
            hypotheses.pasts["labels"][:, :, place] = 0
        return place
