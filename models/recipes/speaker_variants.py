"""What the speaker model learns from: each person's speech in several manners and rooms, and at three speeds."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from models.recipes import conversations, voice_changes
from models.recipes.conversations import Conversation, Person
from models.recipes.data import cached
from monitor.core.arrays import Floats, Ints
from monitor.dsp.frames import FrameStream
from monitor.emotion.features.common import FRAME_HZ, FRONT
from monitor.emotion.speakers import features
from monitor.emotion.training.augment import MIN_SPEECH_S
from monitor.pipeline.windows import WINDOW_S
from monitor.simulate import loops

SPEEDS = (0.9, 1.0, 1.1)  # each moves pitch and formants, and so makes another voice
CLIPS = 26  # at most, in a variant as it was spoken
CHANGED_CLIPS = 8  # at most, in a variant that is resynthesised
MANNERS = ("forceful", "lively", "subdued")
PICKS = 48  # of a window, of which each step of training draws some


class Variant(NamedTuple):
    """One voice in one room."""

    speed: float
    measures: NDArray[np.float16]  # (frames, columns): see `features.measure`
    picks: Ints  # (windows, PICKS): rows of `measures`


@cached
def variants_of(data: Path, person: Person) -> list[Variant]:
    """A person's variants: at each speed, two in another manner, and one as it was spoken (two for an actor)."""
    rng = np.random.default_rng(person.seed)
    responses = conversations.room_responses(data, "train")
    voices = [voice_changes.Voice(samples) for samples in _some_clips(rng, person, CHANGED_CLIPS)]
    changed = [
        [voice.speak(rng, voice_changes.MANNERS[manner]) for voice in voices if voice.has_pitch] for manner in MANNERS
    ]
    n_as_spoken = 2 if person.clips[0].emotion else 1
    variants = []
    for index, speed in enumerate(rng.permutation(SPEEDS).tolist()):
        scripts = [_some_clips(rng, person, CLIPS) for _ in range(n_as_spoken)]
        scripts += changed[:index] + changed[index + 1 :]
        for script in filter(None, scripts):
            speech = conversations.splice(rng, [(0, loops.at_speed(samples, speed)) for samples in script])
            if rng.random() < 0.5:
                speech = conversations.in_one_room(rng, speech, responses)
            variants.append(_variant(speech, speed))
    return variants


def _some_clips(rng: Generator, person: Person, count: int) -> list[Floats]:
    return [conversations.read(person.clips[index].path) for index in rng.permutation(len(person.clips))[:count]]


def _variant(speech: Conversation, speed: float) -> Variant:
    measures = features.measure(FrameStream(FRONT).push(speech.samples))
    starts_s = np.arange(len(measures) / FRAME_HZ - 1)
    times_s = np.column_stack([starts_s, starts_s + WINDOW_S])
    has_speech = speech.speech_s(times_s).sum(axis=1) >= MIN_SPEECH_S
    spans = (times_s[has_speech] * FRAME_HZ).astype(int)
    picks = [start + features.pick(measures[start:stop, features.LEVEL], PICKS) for start, stop in spans]
    return Variant(speed, measures.astype(np.float16), np.array(picks, np.int64).reshape(-1, PICKS))
