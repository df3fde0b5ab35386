"""Sessions with Whisper's features. Those are slow to compute, so a session has only some clips, in one room."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from models.recipes import speech_sessions
from models.recipes.acoustics import Acoustics
from models.recipes.data import cached
from models.recipes.speech_labels import ORDINARY
from models.recipes.speech_sessions import Session, Utterance, clips_by_speaker, sessions_of
from monitor.emotion.features import whisper
from monitor.emotion.features.inputs import PROFILED
from monitor.emotion.training.augment import MIN_SPEECH_S
from monitor.simulate.loops import RATE_HZ

NAME = "whisper-small"
EXTRACTED = (*PROFILED, "waveform")
MAX_CLIP_S = 8


class Share(NamedTuple):
    """How much of a corpus is encoded."""

    speakers: int  # one in so many
    clips: int  # of each speaker, at most
    rooms: int


SHARES = {
    "emodb": Share(1, 80, 1),
    "cremad": Share(1, 30, 1),
    "banglaser": Share(1, 30, 1),
    "indowave": Share(1, 15, 1),
    "javanese": Share(1, 24, 1),
    "librispeech": Share(1, 1, 1),
    "speechocean": Share(2, 3, 1),
    "ami": Share(1, 100, 3),
}


def _encoded(session: Session) -> Session:
    """Its windows of speech, with Whisper's features in place of their waveforms."""
    session = session.select(session.speech_s >= MIN_SPEECH_S)
    tables = dict(session.tables)
    tables[NAME] = whisper.encode(tables.pop("waveform"))
    return session._replace(tables=tables)


def _some_clips(rng: np.random.Generator, clips: list[Utterance], count: int) -> list[Utterance]:
    """As evenly over the emotions as can be."""
    shuffled = [clips[index] for index in rng.permutation(len(clips))]
    ranks = [sum(other.emotion == clip.emotion for other in shuffled[:place]) for place, clip in enumerate(shuffled)]
    chosen = [shuffled[index] for index in np.argsort(ranks, kind="stable")[:count]]
    return [clip._replace(samples=clip.samples[: MAX_CLIP_S * RATE_HZ]) for clip in chosen]


@cached
def sessions(data: Path, corpus: str, fold: int) -> list[Session]:
    """In a room, one window in three is kept. Clips as they were recorded keep all of theirs."""
    rng = np.random.default_rng(fold)
    acoustics = Acoustics(data, fold)
    share = SHARES[corpus]
    found = []
    for speaker, clips in list(clips_by_speaker(data, corpus, fold).items())[:: share.speakers]:
        chosen = _some_clips(rng, clips, share.clips)
        for session in sessions_of(corpus, speaker, fold, chosen, EXTRACTED, share.rooms, acoustics):
            is_cut_meeting = corpus == "ami" and session.number == 0
            stride = 2 if corpus in ORDINARY else 3
            kept = np.arange(0, len(session.clips), stride if session.number or is_cut_meeting else 1)
            found.append(_encoded(session.select(kept)))
    return found


@cached
def meetings(data: Path) -> list[Session]:
    """`speech_sessions.meetings`, encoded."""
    return [_encoded(session) for session in speech_sessions.meetings(data, EXTRACTED)]
