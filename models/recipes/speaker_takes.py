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
from monitor.pipeline.windows import WINDOW_S
from monitor.simulate import loops

SPEEDS = (0.9, 1.0, 1.1)  # each moves pitch and formants, and so makes another voice
CLIPS = 26  # at most, in a take as it was spoken
CHANGED_CLIPS = 8  # at most, in a take that is resynthesised
MANNERS = ("forceful", "lively", "subdued")
PICKS = 48  # of a window, of which each step of training draws some
MIN_SPEECH_S = 0.4


class Take(NamedTuple):
    """One voice in one room."""

    speed: float
    measures: NDArray[np.float16]  # (frames, columns): see `features.measure`
    picks: Ints  # (windows, PICKS): rows of `measures`


@cached
def takes_of(data: Path, person: Person) -> list[Take]:
    """At each speed, two takes in another manner and one as it was spoken, or two of an actor."""
    rng = np.random.default_rng(person.seed)
    responses = conversations.room_responses(data, "train")
    voices = [voice_changes.Voice(samples) for samples in _some_clips(rng, person, CHANGED_CLIPS)]
    changed = [
        [voice.speak(rng, voice_changes.MANNERS[manner]) for voice in voices if voice.has_pitch] for manner in MANNERS
    ]
    spoken_takes = 2 if person.clips[0].emotion else 1
    takes = []
    for index, speed in enumerate(rng.permutation(SPEEDS).tolist()):
        scripts = [_some_clips(rng, person, CLIPS) for _ in range(spoken_takes)]
        scripts += changed[:index] + changed[index + 1 :]
        for script in filter(None, scripts):
            speech = conversations.splice(rng, [(0, loops.at_speed(samples, speed)) for samples in script])
            if rng.random() < 0.5:
                speech = conversations.in_one_room(rng, speech, responses)
            takes.append(_take(speech, speed))
    return takes


def _some_clips(rng: Generator, person: Person, count: int) -> list[Floats]:
    return [conversations.read(person.clips[index].path) for index in rng.permutation(len(person.clips))[:count]]


def _take(speech: Conversation, speed: float) -> Take:
    measures = features.measure(FrameStream(FRONT).push(speech.samples))
    starts_s = np.arange(len(measures) / FRAME_HZ - 1)
    times_s = np.column_stack([starts_s, starts_s + WINDOW_S])
    has_speech = speech.speech_s(times_s).sum(axis=1) >= MIN_SPEECH_S
    spans = (times_s[has_speech] * FRAME_HZ).astype(int)
    picks = [start + features.pick(measures[start:stop, features.LEVEL], PICKS) for start, stop in spans]
    return Take(speed, measures.astype(np.float16), np.array(picks, np.int64).reshape(-1, PICKS))
