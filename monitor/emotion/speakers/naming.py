"""The speaker of each window: from RTTM, from a profile, or a numbered guest."""

import logging
import math
from typing import NamedTuple

from monitor.emotion.listening import Speech
from monitor.emotion.profile import Profile
from monitor.emotion.scorer import VOICED_S
from monitor.emotion.speakers import channels, rttm
from monitor.emotion.speakers.tracker import Tracker, guest_label

HANDOVER_S = 2.5  # after one channel's speech, in which a window on none is likely to hold two people

log = logging.getLogger(__name__)


class Cast(NamedTuple):
    """What the user has said of the speakers."""

    profiles: tuple[Profile, ...] = ()
    size: int | None = None  # how many people speak
    turns: dict[str, rttm.Turns] | None = None  # by recording

    @property
    def is_one_person(self) -> bool:
        return self.size == 1 and len(self.profiles) <= 1


class Namer:
    """Labels the windows of one source, in order of time."""

    def __init__(self, cast: Cast, source: str) -> None:
        self._cast = cast
        self._turns = rttm.find(cast.turns or {}, source)
        self._missing_source = source if cast.turns and not self._turns else None  # until it has been reported
        self._last_side = channels.Side()
        self._one_sided_s = -math.inf  # the start of the latest window that was clearly one channel's
        known = {profile.name: profile.voiceprint for profile in cast.profiles if profile.voiceprint is not None}
        without_voiceprint = [profile.name for profile in cast.profiles if profile.voiceprint is None]
        self._tracker = Tracker(cast.size, known, without_voiceprint)

    def label(self, speech: Speech) -> str:
        if self._turns:
            return self._turns.speaker(*speech.sound_s, speech.side.channel)
        if self._missing_source:
            log.warning('The RTTM has no turns for "%s", so its speakers are found by ear.', self._missing_source)
            self._missing_source = None
        if speech.voiceprint is None:
            return self._cast.profiles[0].name if self._cast.profiles else guest_label(1)
        voiced_s = float(speech.condensed[VOICED_S][0, 0])
        side = self._steadied(speech.side)
        if side.is_clear:
            self._one_sided_s = speech.start_s
        is_mixed = not side.is_clear and speech.start_s - self._one_sided_s <= HANDOVER_S
        return self._tracker.identify(speech.voiceprint, speech.start_s, voiced_s, side, is_mixed=is_mixed)

    def _steadied(self, side: channels.Side) -> channels.Side:
        """The side, counting a slight lead only if it has lasted. A room can favour one microphone for a word."""
        last = self._last_side
        self._last_side = side
        if side.is_clear:
            return side
        if side.channel != last.channel:
            return channels.Side()
        return side._replace(strength=min(side.strength, last.strength))
