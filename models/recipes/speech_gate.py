"""The gates of the emotion models: speech, laughter, and conditions too poor to judge.

python -m models.recipes.speech_gate DATA prints the figures for the card.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.recipes import gate_pauses, gate_sounds, perceptron, speech_sessions
from models.recipes.data import FOLDS
from models.recipes.gate_pauses import MEETING_FOLDS
from models.recipes.gate_sounds import LAUGHS, MAYBE_LAUGHS, Sounds
from models.recipes.speech_labels import ACTED, CORPORA
from models.recipes.speech_sessions import Session
from monitor.core.arrays import Doubles, Floats
from monitor.emotion.features.inputs import PROFILED, Tables
from monitor.emotion.scorer import Scorer
from monitor.emotion.training.augment import MIN_SPEECH_S
from monitor.emotion.training.methods import VOICE_SETS
from monitor.learn import stages
from monitor.learn.stages import Linear, Network, Stage

POOR_SNR_DB = 5.0
POOR_CLARITY_DB = 0.0
FAIR_MARGIN_DB = 5.0  # above those limits, conditions are surely not poor
MIN_SNR_DB = 0.0  # below this, a window may hold no audible speech, so it teaches only that conditions are poor
POOR_EMPHASIS = 2.5  # since few windows are
SCREEN_LIMIT = -3.0  # in log odds

# Each group's share of what is learnt from.
SHARES = {
    "emodb": 5, "cremad": 13, "banglaser": 7, "indowave": 2, "javanese": 3, "librispeech": 6, "speechocean": 7,
    "ami": 5, "espeak": 1.5, "words": 3,
    "pauses": 3, "household": 11, "bursts": 14, "laughs": 5, "outdoor": 10, "song": 4, "sung": 4,
    "backed": 5, "instrumental": 3, "synthetic": 3, "meeting pauses": 3, "room tone": 4,
}  # fmt: skip
LIMITS = {"gate": 0.3, "laughter": -0.3, "poor": 0.0}  # the log odds over which each says yes
BATCH = 256
STEPS = 6000
NOISE = 0.3  # that is added to the features, in deviations


class Fold(NamedTuple):
    """The windows of one quarter of the speakers, and of the recordings."""

    speech: list[Session]
    others: list[Sounds]
    meetings: list[Session]  # uncut


class _Examples(NamedTuple):
    """Some windows of one group."""

    group: str
    features: Floats  # (windows, features)
    answers: Doubles  # (windows, 3), in the order of LIMITS: 1 for yes, 0 for no, and NaN where nothing is taught


def _of_meetings_in(fold: int, sessions: Sequence[Session]) -> list[Session]:
    return [session for session in sessions if len(session.clips) and MEETING_FOLDS[session.clips[0]] == fold]


def load_fold(data: Path, fold: int) -> Fold:
    """One fold's windows. AMI's labels put it all in fold 0, so here its meetings are shared among the folds."""
    corpora = [corpus for corpus in CORPORA if corpus != "ami"]
    sessions = [session for corpus in corpora for session in speech_sessions.sessions(data, corpus, fold)]
    sessions += _of_meetings_in(fold, speech_sessions.sessions(data, "ami", 0))
    return Fold(
        sessions + gate_sounds.other_speech(data, fold),
        gate_sounds.other_sounds(data, fold) + gate_sounds.backed(data, fold) + gate_pauses.quiet_sounds(data, fold),
        _of_meetings_in(fold, speech_sessions.meetings(data, PROFILED)),
    )


def _margin_db(session: Session) -> Doubles:
    """(windows,): how far conditions are from being poor."""
    return np.minimum(session.snr_db - POOR_SNR_DB, session.clarity_db - POOR_CLARITY_DB)


def _examples(fold: Fold) -> Iterator[_Examples]:
    for session in fold.speech:
        features = np.hstack([session.tables[name] for name in VOICE_SETS])
        margin_db = _margin_db(session)
        poor = np.select([margin_db < 0, margin_db > FAIR_MARGIN_DB], [1, 0], np.nan)
        audible = np.where(session.snr_db >= MIN_SNR_DB, 1, np.nan)
        answers = np.column_stack([audible, np.zeros(len(poor)), poor])
        is_speech = session.speech_s >= MIN_SPEECH_S
        yield _Examples(session.corpus, features[is_speech], answers[is_speech])
        if session.corpus != "ami":  # in a meeting, the quiet part of a turn may be someone else's speech
            pauses = features[session.speech_s == 0]
            yield _Examples("pauses", pauses, np.tile([0, 0, np.nan], (len(pauses), 1)))

    for sounds in fold.others:
        features = np.hstack([sounds.tables[name] for name in VOICE_SETS])
        answers = np.tile([0, 0, np.nan], (len(features), 1))
        if sounds.kind in LAUGHS + MAYBE_LAUGHS:
            answers[sounds.sound_s > 0, 1] = np.nan
        if sounds.kind in LAUGHS:
            answers[sounds.sound_s >= MIN_SPEECH_S, 1] = 1
        yield _Examples("laughs" if sounds.kind in LAUGHS else sounds.group, features, answers)


def _fit_layers(
    features: Floats, answers: Doubles, chances: Doubles, hidden: Sequence[int], steps: int
) -> list[Linear]:
    """A network that gives the log odds of each answer. `chances` are (windows,): of being in a batch."""
    rng = np.random.default_rng(0)
    sample = features[rng.choice(len(features), 20_000, p=chances)]
    mean = sample.mean(axis=0)
    deviation = sample.std(axis=0) + np.float32(1e-3)
    batches = iter(rng.choice(len(features), (steps, BATCH), p=chances))
    noise = NOISE * rng.standard_normal((16 * BATCH, len(mean)), np.float32)

    def loss(net: nn.Module) -> Tensor:
        rows = next(batches)
        first = rng.integers(len(noise) - BATCH)
        inputs = torch.from_numpy((features[rows] - mean) / deviation + noise[first : first + BATCH])
        wanted = torch.from_numpy(answers[rows].astype(np.float32))
        is_taught = wanted.isfinite().float()
        return functional.binary_cross_entropy_with_logits(net(inputs), wanted.nan_to_num(), is_taught)

    first, *rest = perceptron.train([len(mean), *hidden, answers.shape[1]], 0.2, steps, 0, loss)
    return [perceptron.on_raw_features(first, mean, deviation), *rest]


def fit(folds: Sequence[Fold]) -> Network:
    """The stages of all the gates."""
    examples = [each for fold in folds for each in _examples(fold)]
    features = np.concatenate([each.features for each in examples])
    answers = np.concatenate([each.answers for each in examples])
    groups = np.repeat([each.group for each in examples], [len(each.answers) for each in examples])
    names, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    chances = (np.array([SHARES[name] for name in names]) / sizes)[group_of_row]
    chances[answers[:, 2] == 1] *= POOR_EMPHASIS
    chances /= chances.sum()

    first, second, last = _fit_layers(features, answers, chances, (192, 64), STEPS)
    network = _fit_screen(features[:, : folds[0].speech[0].tables["voice"].shape[1]], answers, chances)
    network["gate layer 1"] = Stage(first, VOICE_SETS)
    network["gate layer 2"] = Stage(second, ("gate layer 1",))
    for column, (name, limit) in enumerate(LIMITS.items()):
        network[name] = Stage(stages.linear(last.weights[:, [column]], last.bias[column] - limit), ("gate layer 2",))
    return network


def _fit_screen(features: Floats, answers: Doubles, chances: Doubles) -> Network:
    """From the "voice" features alone: might it be speech or laughter?"""
    either = answers[:, :2].max(axis=1, keepdims=True)
    hidden, last = _fit_layers(features, either, chances, (64,), STEPS // 3)
    return {
        "screen layer": Stage(hidden, ("voice",)),
        "screen": Stage(stages.linear(last.weights, last.bias - SCREEN_LIMIT), ("screen layer",)),
    }


def add_outcomes(network: Network, fold: Fold, outcomes: dict[str, list[bool]]) -> None:
    """Add what the gates say of the fold's windows, and of its acted clips, to the outcomes under their titles."""
    scorer = Scorer(network, [])

    def add(kind: str, tables: Tables) -> None:
        gating = scorer.gate_tables(tables)
        windows = np.arange(len(tables["voice"]))
        outcomes[f"{kind}: speech"].extend(np.isin(windows, gating.speech))
        outcomes[f"{kind}: laughter"].extend(np.isin(windows, gating.laughter))
        outcomes[f"{kind}: poor"].extend(gating.poor)

    for session in fold.meetings:
        add("meetings, uncut", session.select(session.speech_s >= 1).tables)
        add("meetings, outside every turn", session.select(session.speech_s == 0).tables)
    for session in fold.speech:
        speech = session.select(session.speech_s >= 1)
        if session.number:
            add("speech in fair rooms", speech.select(_margin_db(speech) > FAIR_MARGIN_DB).tables)
            add("speech in poor conditions", speech.select(_margin_db(speech) < 0).tables)
        elif session.corpus in ACTED:
            add("acted speech", speech.tables)
            with_speech = session.clips[scorer.gate_tables(session.tables).speech]
            outcomes["acted clips: speech"].extend(np.isin(np.unique(session.clips), with_speech))
        elif session.corpus != "ami":
            add(session.corpus, speech.tables)
    for sounds in fold.others:
        if not sounds.is_altered:
            add(sounds.group, sounds.tables)
            if sounds.kind in LAUGHS:
                add("laughs", {name: table[sounds.sound_s >= MIN_SPEECH_S] for name, table in sounds.tables.items()})
            elif sounds.group in ("bursts", "household") and sounds.kind not in MAYBE_LAUGHS:
                add(f"{sounds.group} but laughs", sounds.tables)


def main(data: Path) -> None:
    folds = [load_fold(data, fold) for fold in range(FOLDS)]
    outcomes: dict[str, list[bool]] = defaultdict(list)
    for fold in folds:
        add_outcomes(fit([other for other in folds if other is not fold]), fold, outcomes)
    for title, said_yes in sorted(outcomes.items()):
        print(f"{title}: {np.mean(said_yes or [False]):.1%} of {len(said_yes)}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
