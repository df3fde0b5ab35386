"""The emotion task: a `pad` record for every window that holds speech, with its speaker."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from monitor.audio.source import Format
from monitor.core.arrays import Doubles
from monitor.core.clock import Clock
from monitor.core.records import Record
from monitor.dsp.frames import FrontEnd
from monitor.emotion import listening
from monitor.emotion.features.inputs import INPUTS, Tables, front_for, seconds_per_second
from monitor.emotion.listening import DRAFT, FirstPass, Speech
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.profile import Profile
from monitor.emotion.scorer import OUTPUTS, VOICED_S, FeatureLookup, Scorer, Speaker, is_unsure
from monitor.emotion.speakers import channels, voiceprints
from monitor.emotion.speakers.naming import Cast, Namer
from monitor.learn.modelfile import Model
from monitor.pipeline.task import Result, SecondPass, Task
from monitor.pipeline.windows import Windower, Windows, windows_of

SMOOTHING_S = 0.9  # two thirds of a change shows after 1 s, and the track forgets across a silence
FULL_SPEECH_S = 0.6  # of voice. A window with less, at the edge of an utterance, moves the track less
MIN_WEIGHT = 0.05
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
    """The second pass over one source's windows: who speaks in each, and how they sound against their usual voice."""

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


def score_one_speaker(
    scorer: Scorer, times_s: Doubles, features: FeatureLookup, means: Tables | None = None
) -> list[Record]:
    """The `pad` records of one person's clip, from the features of its windows, whose times are (windows, 2).

    `means` are those of the person's profile.
    """
    scorer = scorer.for_new_stream()
    gating = scorer.gate(len(times_s), features, feature_sets_of(scorer, means))
    speech = listening.speech_in(scorer, times_s, gating, profiles=bool(means))
    records = list(map(listening.draft_of, speech))
    cast = Cast((Profile("profile", means),) if means else (), size=1)
    Conversation(scorer, cast, "clip", hop_s=1.0).finish(records)
    return records


def feature_sets_of(scorer: Scorer, means: Tables | None = None) -> set[str]:
    """The names of all that `score_one_speaker` reads."""
    return scorer.needs(profiles=bool(means))


class EmotionProcessor(FirstPass):
    """Both passes over one source, window by window. Nothing that it knows of voices goes into a checkpoint."""

    def __init__(self, task: "EmotionTask", source: str) -> None:
        super().__init__(task.scorer, task.front, task.speaker_model, profiles=bool(task.cast.profiles))
        self._finish = task.second_pass(source)

    def process(self, windows: Windows) -> Result:
        result = super().process(windows)
        self._finish(result.records)
        return result


class EmotionTask(Task):
    """An emotion model, the speaker model, and what is known of the speakers."""

    name = "emotion"
    front: FrontEnd
    has_second_pass = True

    def __init__(self, model: Model, cast: Cast | None = None, hop_s: float = 1.0) -> None:
        self.scorer = Scorer.from_model(model)
        self.cast = cast or Cast()
        self.hop_s = hop_s
        self.speaker_model = None if self.cast.is_one_person else voiceprints.shipped()
        names = self.scorer.needs(profiles=bool(self.cast.profiles))
        for name in names:
            INPUTS[name].prepare()
        self.front = front_for(names)
        self.speed = 1 / seconds_per_second(self.scorer.feature_sets(*OUTPUTS))
        probabilities = [f"p_{name}" for name in self.scorer.classes]
        self.columns = ["start_s", "end_s", *DIMENSIONS, "emotion", *probabilities]
        self.columns += ["speaker", "channel", "unsure", "poor"]

    @property
    def grid_s(self) -> float:
        return round(self.hop_s * self.front.rate_hz) / self.front.rate_hz

    def windower(self, source: Format, channel: int, at_s: float) -> Windower:
        are_apart = not channel and 1 < source.channels <= channels.MAX_CHANNELS and not self.cast.is_one_person
        return Windower(self.front, source, self.hop_s, channel, at_s, with_channels=are_apart)

    def warm_up(self) -> None:
        scorer = self.scorer.with_open_gates()
        first_pass = FirstPass(scorer, self.front, self.speaker_model, profiles=False)
        conversation = Conversation(scorer, Cast(), "noise", self.hop_s)
        noise = np.random.default_rng(0).normal(0, 0.01, 3 * self.front.rate_hz).astype(np.float32)
        for windows in windows_of(noise, self.front.rate_hz, self.front):
            conversation.finish(first_pass.process(windows).records)

    def start(self, name: str, clock: Clock) -> EmotionProcessor:
        return EmotionProcessor(self, name)

    def start_first_pass(self, name: str, clock: Clock) -> FirstPass:
        return FirstPass(self.scorer, self.front, self.speaker_model, profiles=bool(self.cast.profiles))

    def second_pass(self, name: str) -> SecondPass:
        return Conversation(self.scorer, self.cast, name, self.hop_s).finish
