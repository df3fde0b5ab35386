"""The second pass over a source's windows: each one's speaker, and its scores, smoothed over that speaker's windows."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles
from monitor.core.records import Record
from monitor.emotion.baseline import FULL_SPEECH_S
from monitor.emotion.listening import DRAFT, Speech
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.profile import Profile
from monitor.emotion.scorer import VOICED_S, Scorer, Speaker, is_unsure
from monitor.emotion.speakers.naming import Cast, Namer

SMOOTHING_S = 0.9  # two thirds of a change shows after 1 s, and the track forgets across a silence
MIN_WEIGHT = 0.05  # of a window with little voice, against 1 for one with FULL_SPEECH_S
DIGITS = 4
MAX_TRACKS = 256  # of speakers. Beyond them, the baseline of the one who has been silent longest is forgotten


def pad_fields(scores: Doubles, classes: Iterable[str]) -> Record:
    """A record's fields from (3 + classes,) scores: DIMENSIONS, and then each class's probability."""
    rounded = scores.round(DIGITS).tolist()
    pad = dict(zip(DIMENSIONS, rounded[: len(DIMENSIONS)], strict=True))
    probabilities = dict(zip(classes, rounded[len(DIMENSIONS) :], strict=True))
    likeliest = max(probabilities, key=probabilities.__getitem__)
    return {**pad, "emotion": likeliest, "probabilities": probabilities, "unsure": is_unsure(probabilities)}


def scores_of(record: Record) -> Doubles:
    """(3 + classes,): the inverse of `pad_fields`."""
    pad = [record[name] for name in DIMENSIONS]
    return np.array([*pad, *record["probabilities"].values()])


class Smoother:
    """A running mean of windows' scores, which fades with time."""

    def __init__(self) -> None:
        self._mean: Doubles | float = 0.0
        self._weight = 0.0
        self._last_end_s = -math.inf

    def add(self, end_s: float, scores: Doubles, voiced_s: float) -> Doubles:
        """The mean after a window that has this much voice. It has the shape of `scores`."""
        weight = min(max(voiced_s / FULL_SPEECH_S, MIN_WEIGHT), 1)
        fading = math.exp((self._last_end_s - end_s) / SMOOTHING_S)
        self._weight = self._weight * fading + weight
        self._mean = self._mean + (scores - self._mean) * weight / self._weight
        self._last_end_s = end_s
        return np.asarray(self._mean)


class _Track(NamedTuple):
    """All that is remembered of one speaker's emotion."""

    label: str
    speaker: Speaker
    smoother: Smoother


class Conversation:
    """Finds who speaks in each window of one source, and scores them against their usual voice."""

    def __init__(self, scorer: Scorer, cast: Cast, source: str, hop_s: float) -> None:
        self._scorer = scorer.for_new_stream()
        self._namer = Namer(cast, source)
        self._profiles = {profile.name.casefold(): profile for profile in cast.profiles}
        self._hop_s = hop_s
        self._tracks: dict[str, _Track] = {}  # by label, the latest to speak last

    def finish(self, records: Sequence[Record]) -> None:
        """Turn the drafts among the next records into `pad` records, in place."""
        drafts = [record for record in records if DRAFT in record]
        if not drafts:
            return
        windows: list[Speech] = [draft.pop(DRAFT) for draft in drafts]
        tracks = [self._track(self._namer.label(speech)) for speech in windows]
        condensed = {name: np.concatenate([its.condensed[name] for its in windows]) for name in windows[0].condensed}
        scores = self._scorer.score_speakers(condensed, [track.speaker for track in tracks])
        voiced_s = condensed[VOICED_S][:, 0].tolist()
        for row, (record, speech, track) in enumerate(zip(drafts, windows, tracks, strict=True)):
            smoothed = track.smoother.add(speech.end_s, scores[row], voiced_s[row])
            record["speaker"] = track.label
            if speech.side.is_clear:
                record["channel"] = speech.side.channel
            record |= pad_fields(smoothed, self._scorer.classes)
            record["poor"] = speech.is_poor
            record["speech_start_s"] = round(speech.sound_s[0], 3)
            record["speech_end_s"] = round(speech.sound_s[1], 3)

    def _track(self, label: str) -> _Track:
        track = self._tracks.pop(label, None)
        if track is None:
            profile = self._profiles.get(label.casefold(), Profile(label, {}))
            speaker = self._scorer.new_speaker(profile.means, self._hop_s, is_legacy=profile.is_legacy)
            track = _Track(label, speaker, Smoother())
        self._tracks[label] = track
        if len(self._tracks) > MAX_TRACKS:
            del self._tracks[next(iter(self._tracks))]
        return track
