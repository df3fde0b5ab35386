"""Train models/emotion/model.safetensors, and print the figures for its card.

python -m models.recipes.emotion DATA
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from scipy import stats

from models.recipes import speech_windows
from models.recipes.data import FOLDS, Labels
from models.recipes.speech_windows import CORPORA
from monitor.core.arrays import Doubles, Floats
from monitor.core.records import Record
from monitor.emotion.features import voice
from monitor.emotion.features.inputs import PROFILED, Tables, shift_name, shifts
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.scorer import Scorer
from monitor.emotion.training.augment import MIN_SPEECH_S, Variant
from monitor.emotion.training.estimators import VoiceModel
from monitor.emotion.training.evaluation import measure, score_clip
from monitor.emotion.training.methods import BALANCE, VOICE_SETS, VOICE_WEIGHTS, voice_model
from monitor.emotion.training.targets import DOMINANCE_FROM_AROUSAL, anchors
from monitor.learn import modelfile
from monitor.learn.stages import Network, Stage
from monitor.learn.svm import fit_svm

CLASSES = ["angry", "happy", "neutral", "sad"]
ACTED = [*CLASSES, "bored", "disgust", "fear", "surprise"]
EFFORT_SHARE = 0.6  # of a derived arousal: one emotion may be acted softly or at the top of the voice
PROFILE_CLIPS = 7  # about 20 s

Results = dict[int, Record | None]  # by clip


class Fold(NamedTuple):
    """The windows of one quarter of the speakers, and of the other sounds."""

    speech: list[Variant]
    synthetic: list[Variant]
    others: dict[str, Floats]  # as `speech_windows.other_sounds` gives them


def load_fold(data: Path, fold: int) -> Fold:
    return Fold(
        speech_windows.speech(data, fold),
        speech_windows.synthetic_speech(data, fold),
        speech_windows.other_sounds(data, fold),
    )


def as_recorded(variants: Iterable[Variant]) -> list[Variant]:
    return [variant for variant in variants if variant.number == 0]


def fit_gate(folds: Sequence[Fold]) -> Network:
    """An SVM that tells speech from twice as many windows of pauses and other sounds."""
    variants = [variant for fold in folds for variant in fold.speech + fold.synthetic]
    pauses = [variant.tables["voice"][variant.speech_s == 0] for variant in variants]
    sounds = [table for fold in folds for table in fold.others.values()]
    others = np.concatenate(pauses + sounds)
    speech = np.concatenate([variant.speech_rows("voice") for variant in variants])
    speech = np.random.default_rng(0).permutation(speech)[: len(others) // 2]
    is_speech = np.arange(len(speech) + len(others)) < len(speech)
    svm = fit_svm(np.concatenate([speech, others]), is_speech, c=5, gamma=1, balanced=True)
    return {"gate": Stage(svm, ("voice",))}


def _emotion_shares(row: Labels) -> Doubles:
    """(len(ACTED),): the acted emotion, averaged with the listeners' votes where there are any."""
    votes = np.array([float(row.get(f"votes_{name}", 0)) for name in ACTED])
    shares = votes / float(row.get("n_votes", 1))
    shares[np.array(ACTED) == row["emotion"]] += 1
    return np.asarray(shares / shares.sum())


class Corpora:
    """The labels of all three corpora, and the ways to fit and to report on them."""

    def __init__(self, data: Path, variants: Sequence[Variant]) -> None:
        self.rows = speech_windows.speech_labels(data)
        self.clips = [speech_windows.clip_of(data, row) for row in self.rows]

        # (clips,): how loud each was for its speaker, in deviations. No model reads this: it only shapes targets.
        self._effort = np.zeros(len(self.clips))
        for variant in as_recorded(variants):
            self._effort[variant.clip] = variant.tables["loudness"].max()
        speakers = np.array([clip.speaker for clip in self.clips])
        for speaker in set(speakers):
            own = speakers == speaker
            self._effort[own] = stats.zscore(self._effort[own])

    def split(self, variants: Sequence[Variant], column: str, value: str) -> tuple[list[Variant], list[Variant]]:
        """The variants of the clips that have another value in this column, and those of the clips that have this."""
        rest = [variant for variant in variants if self.rows[variant.clip][column] != value]
        held_out = [variant for variant in variants if self.rows[variant.clip][column] == value]
        return rest, held_out

    def targets(self, training_clips: set[int]) -> tuple[Doubles, Doubles]:
        """Every clip's PAD, (clips, 3), and its share of each ACTED emotion, (clips, 8).

        PAD is the human rating where there is one. Otherwise it is the training clips' anchors, weighted by those
        shares and scaled by the intensity that listeners rated, with arousal drawn towards the speaker's effort.
        """
        by_emotion = anchors([self.clips[clip] for clip in training_clips])
        anchor_table = np.array([by_emotion.get(name, np.zeros(3)) for name in ACTED])
        shares = np.array([_emotion_shares(row) for row in self.rows])
        intensity = np.array([[0.5 + float(row.get("rated_intensity", 50)) / 100] for row in self.rows])
        derived = intensity * shares @ anchor_table

        arousal_of_effort = 0.15 + 0.4 * self._effort
        shift = EFFORT_SHARE * (arousal_of_effort - derived[:, 1])
        derived = np.clip(derived + np.outer(shift, [0, 1, DOMINANCE_FROM_AROUSAL]), -1, 1)

        ratings = np.array([clip.pad for clip in self.clips])
        return np.where(np.isnan(ratings), derived, ratings), shares

    def fit(
        self,
        variants: Sequence[Variant],
        prefix: str = "",
        inputs: tuple[str, ...] = VOICE_SETS,
        model: VoiceModel | None = None,
        teacher: Doubles | None = None,
    ) -> Network:
        """`teacher` is another model's (clips, 3 + classes) scores, to be learnt with the labels."""
        tables = [np.hstack([variant.speech_rows(name) for name in inputs]) for variant in variants]
        clip_of_row = np.repeat([variant.clip for variant in variants], [len(table) for table in tables])
        features = np.concatenate(tables)
        del tables

        pad, hints = self.targets(set(clip_of_row))
        if teacher is not None:
            teacher_pad, teacher_probabilities = np.hsplit(teacher, [len(DIMENSIONS)])
            pad = (pad + teacher_pad) / 2
            hints = np.hstack([hints, teacher_probabilities])

        cells = [(self.rows[clip]["corpus"], self.rows[clip]["emotion"]) for clip in clip_of_row]
        sizes = Counter(cells)
        model = model or voice_model(inputs)
        model.fit(
            features,
            [emotion if emotion in CLASSES else "" for _, emotion in cells],
            pad=pad[clip_of_row],
            sample_weight=[sizes[cell] ** -BALANCE for cell in cells],  # so that no corpus or emotion drowns another
            groups=[self.clips[clip].speaker for clip in clip_of_row],
            hints=hints[clip_of_row],
        )
        return model.network(prefix, *inputs)

    def with_profiles(self, variants: Sequence[Variant]) -> list[tuple[Variant, Tables]]:
        """The variants in a room that is the same for all of a speaker's clips, each with the profile made there.

        A profile is made of up to half the speaker's neutral clips, which are then left out.
        """
        sessions = defaultdict(list)
        for variant in variants:
            if variant.number == 0 or variant.number % 2:
                sessions[self.clips[variant.clip].speaker, variant.number].append(variant)

        pairs = []
        for session in sessions.values():
            neutral = [variant for variant in session if self._is_neutral_speech(variant)]
            chosen = neutral[::2][:PROFILE_CLIPS]
            if not chosen:
                continue
            profile = {}
            for name in PROFILED:
                profile[name] = np.concatenate([variant.speech_rows(name) for variant in chosen]).mean(axis=0)
            used = {variant.clip for variant in chosen}
            pairs += [(variant, profile) for variant in session if variant.clip not in used]
        return pairs

    def _is_neutral_speech(self, variant: Variant) -> bool:
        return self.clips[variant.clip].emotion == "neutral" and variant.speech_s.max() >= MIN_SPEECH_S

    def fit_calibrated(self, variants: Sequence[Variant]) -> Network:
        """The stages that read how far each window is from the speaker's profile."""
        shifted = [
            variant._replace(tables=variant.tables | shifts(variant.tables, profile))
            for variant, profile in self.with_profiles(variants)
        ]
        inputs = ("voice", *map(shift_name, PROFILED))
        weights = np.concatenate([0.25 * VOICE_WEIGHTS[: len(voice.NAMES)], VOICE_WEIGHTS, [0.08]])
        return self.fit(shifted, "calibrated ", inputs, VoiceModel(weights, n_centres=2500))

    def fit_scorer(self, folds: Sequence[Fold]) -> Scorer:
        """A whole model, as the shipped one is."""
        variants = [variant for fold in folds for variant in fold.speech]
        return Scorer(fit_gate(folds) | self.fit(variants) | self.fit_calibrated(variants), CLASSES)

    def report(self, title: str, results: Results) -> None:
        """Print one row of a card's table."""
        cells = []
        for corpus in CORPORA:
            chosen = [clip for clip in results if self.rows[clip]["corpus"] == corpus]
            metrics = measure([self.clips[clip] for clip in chosen], [results[clip] for clip in chosen])
            women = metrics["by"]["sex f"]["uar"]
            men = metrics["by"]["sex m"]["uar"]
            cells.append(f"{100 * metrics['uar']:.1f} ({100 * women:.1f} / {100 * men:.1f})")
            cells += [f"{metrics[name]['ccc']:.2f}" for name in DIMENSIONS if name in metrics]
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


def score_recorded(scorer: Scorer, variants: Iterable[Variant]) -> Results:
    """The results of the clips as they were recorded."""
    return {variant.clip: score_clip(scorer, variant.windows) for variant in as_recorded(variants)}


def _test(corpora: Corpora, scorer: Scorer, variants: Sequence[Variant], title: str, table: dict[str, Results]) -> None:
    """Add these clips' results to the table, without a profile and with one."""
    results = score_recorded(scorer, variants)
    table[title] |= results
    for variant, profile in corpora.with_profiles(as_recorded(variants)):
        table[f"{title}, those outside a profile"][variant.clip] = results[variant.clip]
        table[f"{title}, the same with the profile"][variant.clip] = score_clip(scorer, variant.windows, profile)


def _test_gate(scorer: Scorer, fold: Fold, passed: dict[str, list[bool]]) -> None:
    """Add whether the gate passes each of the fold's clips, and each window of its other sounds."""
    for variant in fold.speech:
        kind = "altered clips" if variant.number else "clips"
        passed[kind].append(bool(scorer.is_speech(variant.tables).any()))
    for name, table in fold.others.items():
        passed[f"{name} windows"].extend(scorer.is_speech({"voice": table}))


def main(data: Path) -> None:
    folds = Parallel(-1)(delayed(load_fold)(data, fold) for fold in range(FOLDS))
    variants = [variant for fold in folds for variant in fold.speech]
    corpora = Corpora(data, variants)
    about = "Vocal expression, learnt from acted speech: EMO-DB, CREMA-D and BanglaSER."
    modelfile.save(corpora.fit_scorer(folds).to_model(about), modelfile.shipped_path("emotion"))

    table: dict[str, Results] = defaultdict(dict)
    passed: dict[str, list[bool]] = defaultdict(list)
    for fold in folds:
        scorer = corpora.fit_scorer([other for other in folds if other is not fold])
        _test(corpora, scorer, fold.speech, "new speakers", table)
        _test_gate(scorer, fold, passed)
    for kind, outcomes in passed.items():
        print(f"The gate passes {np.mean(outcomes):.2%} of {len(outcomes)} {kind}.", flush=True)

    for corpus in CORPORA:
        reduced_folds = []
        held_out = []
        for fold in folds:
            rest, of_corpus = corpora.split(fold.speech, "corpus", corpus)
            reduced_folds.append(fold._replace(speech=rest))
            held_out += of_corpus
        _test(corpora, corpora.fit_scorer(reduced_folds), held_out, "a new corpus", table)

    print(f"UAR (women / men) of {', '.join(CORPORA)}, and CCC where people rated:")
    for title, results in table.items():
        corpora.report(title, results)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
