"""The figures on the emotion models' cards, from sessions as they were recorded. Who speaks is taken as known."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from models.recipes.emotion_network import ALL_LOGITS
from models.recipes.emotion_targets import CLASSES, EMOTIONS, MORE_CLASSES
from models.recipes.speech_labels import ACTED, clip_of, labels_of
from models.recipes.speech_sessions import Session
from monitor.core.arrays import Doubles
from monitor.emotion.conversation import Smoother
from monitor.emotion.features.inputs import PROFILED, Tables
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.scorer import SURE_PROBABILITY, VOICED_S, Scorer
from monitor.emotion.training.augment import MIN_SPEECH_S
from monitor.learn.metrics import agreement
from monitor.learn.stages import Network

# Corpora that are left out together: each time, some that are acted and one that is not.
LEFT_OUT = (("emodb", "javanese", "speechocean"), ("banglaser", "indowave", "librispeech"), ("cremad", "ami"))
PROFILE_CLIPS = 7  # about 20 s

Names = NDArray[np.str_]
Scored = dict[int, Doubles]  # by clip: its smoothed (windows, 3 + classes) scores


def _score(scorer: Scorer, session: Session, runs: Sequence[Sequence[int]], profile: Tables | None = None) -> Scored:
    """Score runs of the session's clips. Each run is some clips in a row, and begins with an empty baseline."""
    session = session.select(scorer.gate_tables(session.tables).speech)
    condensed = scorer.condense(session.tables)
    scored = {}
    for run in runs:
        speaker = scorer.new_speaker(profile)
        for clip in run:
            rows = np.flatnonzero(session.clips == clip)
            own = {name: table[rows] for name, table in condensed.items()}
            scores = scorer.score_speakers(own, [speaker] * len(rows))
            smoother = Smoother()
            for place, (_, end_s) in enumerate(session.times_s[rows]):
                scores[place] = smoother.add(end_s, scores[place], own[VOICED_S][place, 0])
            scored[clip] = scores
    return scored


def _likeliest(scores: Doubles, classes: Sequence[str]) -> Names:
    return np.asarray(np.array(classes)[scores[:, len(DIMENSIONS) :].argmax(axis=1)])


def _uar(truths: Names, answers: Names) -> str:
    recalls = [np.mean(answers[truths == name] == name) for name in CLASSES if name in truths]
    return f"{100 * np.mean(recalls):.1f}"


class ActedTrial:
    """One acted corpus, whose clips are scored alone, and in a row as in a conversation."""

    def __init__(self, data: Path, network: Network, sessions: Sequence[Session]) -> None:
        self._network = network
        self._scorer = Scorer(network, CLASSES)
        self._sessions = sessions
        self._clips = [clip_of(data, row) for row in labels_of(data, sessions[0].corpus)]
        self._alone = self._in_runs(lambda clips: [[clip] for clip in clips])

    def _in_runs(self, arrange: Callable[[list[int]], list[list[int]]], scorer: Scorer | None = None) -> Scored:
        rng = np.random.default_rng(0)
        scored: Scored = {}
        for session in self._sessions:
            shuffled = rng.permutation(np.unique(session.clips)).tolist()
            scored |= _score(scorer or self._scorer, session, arrange(shuffled))
        return scored

    def _having(self, clips: list[int], emotions: Sequence[str]) -> list[int]:
        return [clip for clip in clips if self._clips[clip].emotion in emotions]

    def _by_window(self, scored: Scored) -> tuple[Names, Doubles]:
        """Each window's true emotion, and its scores."""
        truths = np.repeat([self._clips[clip].emotion for clip in scored], [len(each) for each in scored.values()])
        return truths, np.concatenate(list(scored.values()))

    def _by_clip(self, scored: Scored, classes: Sequence[str] = CLASSES) -> tuple[Names, Names, Doubles]:
        """Each clip's true emotion, its likeliest class, and its mean PAD. A clip without speech has none, and 0."""
        means = np.array([scores.sum(axis=0) / max(len(scores), 1) for scores in scored.values()])
        answers = np.where(means.any(axis=1), _likeliest(means, classes), "")
        return np.array([self._clips[clip].emotion for clip in scored]), answers, means[:, : len(DIMENSIONS)]

    def clips(self) -> Iterator[str]:
        truths, answers, pad = self._by_clip(self._alone)
        yield f"clips {_uar(truths, answers)}"
        sexes = np.array([self._clips[clip].sex for clip in self._alone])
        for sex in sorted(set(sexes) - {""}):
            yield f"{sex} {_uar(truths[sexes == sex], answers[sexes == sex])}"
        ratings = np.array([self._clips[clip].pad for clip in self._alone])
        for place, name in enumerate(DIMENSIONS):
            if np.isfinite(ratings[:, place]).all():
                yield f"CCC {name} {agreement(ratings[:, place], pad[:, place])['ccc']:.2f}"
        yield f"r of arousal and dominance {np.corrcoef(pad[:, 1], pad[:, 2])[0, 1]:.2f}"
        for name in ("angry", "fear"):
            if name in truths:
                yield f"dominance of {name} {pad[truths == name, 2].mean():+.2f}"

    def windows(self) -> Iterator[str]:
        truths, scores = self._by_window(self._alone)
        answers = _likeliest(scores, CLASSES)
        yield f"windows alone {_uar(truths, answers)}"
        is_sure = scores[:, len(DIMENSIONS) :].max(axis=1) >= SURE_PROBABILITY
        for title, rows in (("sure", is_sure), ("unsure", ~is_sure)):
            named = np.isin(truths, CLASSES)
            yield f"{title} {np.mean(rows[named]):.0%}, right {np.mean((answers == truths)[rows & named]):.0%}"

        truths, scores = self._by_window(self._in_runs(lambda clips: [self._having(clips, CLASSES)]))
        yield f"in a row {_uar(truths, _likeliest(scores, CLASSES))}"
        if "angry" in truths:
            angry = self._in_runs(lambda clips: [self._having(clips, ["angry"])])
            for title, scored in (("alone", {clip: self._alone[clip] for clip in angry}), ("throughout", angry)):
                yield f"angry {title} {np.mean(_likeliest(self._by_window(scored)[1], CLASSES) == 'angry'):.0%}"

    def profiles(self) -> Iterator[str]:
        """A profile is made of up to half the speaker's neutral clips, which are then left out."""
        if not self._scorer.takes_profiles:
            return
        scored: Scored = {}
        for session in self._sessions:
            clips = np.unique(session.clips).tolist()
            chosen = self._having(clips, ["neutral"])[::2][:PROFILE_CLIPS]
            if chosen:
                usual = session.select(np.isin(session.clips, chosen) & (session.speech_s >= MIN_SPEECH_S))
                profile = {name: usual.tables[name].mean(axis=0) for name in PROFILED}
                scored |= _score(self._scorer, session, [[clip for clip in clips if clip not in chosen]], profile)
        without = {clip: self._alone[clip] for clip in scored}
        yield f"profile {_uar(*self._by_clip(without)[:2])} to {_uar(*self._by_clip(scored)[:2])}"

    def more_classes(self) -> Iterator[str]:
        """What naming every one of the EMOTIONS would give."""
        scorer = Scorer(self._network | {"logits": self._network[ALL_LOGITS]}, EMOTIONS)
        scored = self._in_runs(lambda clips: [[clip] for clip in clips], scorer)
        truths, answers, _ = self._by_clip(scored, EMOTIONS)
        yield f"with more classes {_uar(truths, answers)}"
        for name in MORE_CLASSES:
            if name in truths:
                right = np.sum((truths == name) & (answers == name))
                precision = right / max(np.sum(answers == name), 1)
                yield f"{name} recall {right / np.sum(truths == name):.0%}, precision {precision:.0%}"


def ordinary_figures(network: Network, sessions: Sequence[Session]) -> Iterator[str]:
    """The share of the windows of speech that each class gets. Each clip, or a voice in a meeting, is heard alone."""
    scorer = Scorer(network, CLASSES)
    parts: list[Doubles] = []
    for session in sessions:
        parts += _score(scorer, session, [[clip] for clip in np.unique(session.clips).tolist()]).values()
    answers = _likeliest(np.concatenate(parts), CLASSES)
    for name in CLASSES:
        yield f"{name} {np.mean(answers == name):.0%}"


def report(data: Path, network: Network, sessions: Sequence[Session], meetings: Sequence[Session]) -> None:
    """Print a line of figures for each corpus among the sessions."""
    by_corpus = defaultdict(list)
    for session in sessions:
        if session.number == 0 and len(session.clips):
            by_corpus[session.corpus].append(session)
    for corpus, recorded in by_corpus.items():
        if corpus in ACTED:
            trial = ActedTrial(data, network, recorded)
            figures = [*trial.clips(), *trial.windows(), *trial.profiles(), *trial.more_classes()]
        else:
            figures = list(ordinary_figures(network, meetings if corpus == "ami" else recorded))
        print(f"{corpus}: {'; '.join(figures)}", flush=True)
