"""The voice's side of the trial of fusion: a model that never heard the people on the videos, and the voice's scale.

The shipped emotion model learnt from the sound of every one of those videos' people, so it cannot be tried on them.
"""

from pathlib import Path

import numpy as np

from models.recipes import emotion, emotion_network, speech_sessions
from models.recipes.acoustics import Acoustics
from models.recipes.data import FOLDS, cached, read_labels
from models.recipes.emotion_targets import CLASSES
from models.recipes.speech_labels import CORPORA, TALK
from models.recipes.speech_sessions import Session
from monitor.core.arrays import Doubles
from monitor.emotion.features.inputs import PROFILED
from monitor.emotion.norms import WORD_PAD
from monitor.emotion.scorer import GATES, OUTPUTS, TRAITS, Scorer
from monitor.face.fusion import VoiceScale
from monitor.face.records import MEASURES
from monitor.learn import modelfile, stages
from monitor.learn.stages import Network

ROOMS = 1  # in which each clip is also heard. The shipped model has 2 to 12, and takes several times as long


@cached
def _sessions(data: Path, corpus: str, fold: int) -> list[Session]:
    """Those of every speaker in the fold who is on no video."""
    filmed = {(row["corpus"], row["speaker"]) for row in read_labels(data / "faces" / "video")}
    acoustics = Acoustics(data, fold)
    sessions: list[Session] = []
    for speaker, clips in speech_sessions.clips_by_speaker(data, corpus, fold).items():
        if (corpus, speaker) not in filmed:
            sessions += speech_sessions.sessions_of(corpus, speaker, fold, clips, PROFILED, ROOMS, acoustics)
    return sessions


def other_sessions(data: Path) -> list[Session]:
    corpora = [corpus for corpus in CORPORA if corpus != "javanese"]
    return [session for fold in range(FOLDS) for corpus in corpora for session in _sessions(data, corpus, fold)]


@cached
def _fitted(data: Path) -> Network:
    return stages.subnetwork(emotion_network.fit(data, other_sessions(data), emotion.DESIGN), TRAITS, *OUTPUTS)


def held_out_model(data: Path) -> modelfile.Model:
    """The shipped model's design, behind the shipped gates. Those heard the videos, but not their labels."""
    gates = stages.subnetwork(modelfile.load(modelfile.shipped_path("emotion")).network, *GATES)
    return Scorer(gates | _fitted(data), CLASSES).to_model("Without the people on the videos.")


def scale_of(data: Path, model: modelfile.Model) -> VoiceScale:
    """That which puts neutral and ordinary speech at 0, and spreads the emotions' scores as far as their norms."""
    scorer = Scorer.from_model(model)
    scores = []
    emotions = []
    for recorded in other_sessions(data):
        if recorded.number == 0:
            session = recorded.select(scorer.gate_tables(recorded.tables).speech)
            speakers = {clip: scorer.new_speaker() for clip in session.clips.tolist()}  # each clip is heard alone
            of_windows = [speakers[clip] for clip in session.clips.tolist()]
            scores.append(scorer.score_speakers(scorer.condense(session.tables), of_windows)[:, :2])
            emotions.append(session.emotions)
    by_window = np.concatenate(scores)
    acted = np.concatenate(emotions)
    neutral = by_window[np.isin(acted, ("neutral", TALK))].mean(axis=0)
    names = sorted(set(acted) & set(WORD_PAD) - {"neutral"})
    mean_squares = [np.mean((by_window[acted == name] - neutral) ** 2, axis=0) for name in names]
    norms = np.array([WORD_PAD[name][:2] for name in names])
    gains = np.sqrt(np.mean(norms**2, axis=0) / np.mean(mean_squares, axis=0))
    return VoiceScale(_by_measure(neutral), _by_measure(gains))


def _by_measure(values: Doubles) -> dict[str, float]:
    return dict(zip(MEASURES, values.round(2).tolist(), strict=True))
