"""Train models/emotion/model.safetensors, and print the figures for its card.

python -m models.recipes.emotion DATA
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from scipy import stats

from models.recipes import speech_windows
from models.recipes.data import FOLDS
from models.recipes.speech_windows import CORPORA
from monitor.core.arrays import Doubles, Floats
from monitor.core.records import Record
from monitor.emotion.features import voice
from monitor.emotion.features.inputs import PROFILED, Tables, shifts
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.scorer import Scorer
from monitor.emotion.training.augment import SPEECH_S, Take
from monitor.emotion.training.corpus import Clip
from monitor.emotion.training.estimators import VoiceModel
from monitor.emotion.training.evaluation import clip_result, summarise
from monitor.emotion.training.methods import VOICE_SETS, VOICE_WEIGHTS, voice_model
from monitor.emotion.training.targets import LEANING, anchors
from monitor.learn import modelfile
from monitor.learn.stages import Network, Stage
from monitor.learn.svm import fit_svm

CLASSES = ["angry", "happy", "neutral", "sad"]
ACTED = [*CLASSES, "bored", "disgust", "fear", "surprise"]
EFFORT_SHARE = 0.6  # of a derived arousal: one emotion may be acted softly or at the top of the voice
PROFILE_CLIPS = 7  # about 20 s
SHIFTS = tuple(f"{name} shift" for name in PROFILED)


class Fold(NamedTuple):
    speech: list[Take]
    synthetic: list[Take]
    others: dict[str, Floats]


def load_fold(data: Path, fold: int) -> Fold:
    return Fold(
        speech_windows.speech(data, fold),
        speech_windows.synthetic_speech(data, fold),
        speech_windows.other_sounds(data, fold),
    )


def fit_gate(folds: Sequence[Fold]) -> Network:
    takes = [take for fold in folds for take in fold.speech + fold.synthetic]
    speech = np.concatenate([take.tables["voice"][take.speech_s >= SPEECH_S] for take in takes])
    others = np.concatenate([
        *(take.tables["voice"][take.speech_s == 0] for take in takes),
        *(table for fold in folds for table in fold.others.values()),
    ])  # fmt: skip
    speech = np.random.default_rng(0).permutation(speech)[: len(others) // 2]
    is_speech = np.arange(len(speech) + len(others)) < len(speech)
    return {
        "gate": Stage(fit_svm(np.concatenate([speech, others]), is_speech, c=5, gamma=1, balanced=True), ("voice",))
    }


class Corpora:
    def __init__(self, data: Path, takes: Sequence[Take]) -> None:
        self.rows = speech_windows.clips(data)
        self.clips = [
            Clip(
                Path(row["file"]), f"{row['corpus']} {row['speaker']}", row["emotion"],
                tuple(float(row[name] or "nan") for name in DIMENSIONS), row["sex"], row["language"],
            )
            for row in self.rows
        ]  # fmt: skip
        # How loud each clip was for its speaker, in deviations. No model hears this: it only shapes targets.
        self._effort, speakers = np.zeros(len(self.clips)), np.array([clip.speaker for clip in self.clips])
        for take in (take for take in takes if take.copy == 0):
            self._effort[take.clip] = take.tables["loudness"].max()
        for speaker in set(speakers):
            self._effort[speakers == speaker] = stats.zscore(self._effort[speakers == speaker])

    def targets(self, taught: set[int]) -> tuple[Doubles, Doubles]:
        """Per clip: PAD, and a share for each ACTED emotion.

        The shares are the acted emotion, averaged with the listeners' votes where there are any. PAD is the human
        rating where there is one. Otherwise it is the taught emotions' anchors, weighted by those shares and
        scaled by the intensity that listeners heard, with arousal drawn towards the speaker's effort.
        """
        known = anchors([self.clips[clip] for clip in taught])
        shares = np.array([
            [float(row.get(f"votes_{name}", 0)) / float(row.get("n_votes", 1)) for name in ACTED] for row in self.rows
        ])  # fmt: skip
        shares += np.array([row["emotion"] for row in self.rows])[:, None] == np.array(ACTED)
        shares /= shares.sum(axis=1, keepdims=True)
        intensity = np.array([[0.5 + float(row.get("rated_intensity", 50)) / 100] for row in self.rows])
        derived = intensity * shares @ np.array([known.get(name, np.zeros(3)) for name in ACTED])
        shift = EFFORT_SHARE * (0.15 + 0.4 * self._effort - derived[:, 1])
        derived = np.clip(derived + np.outer(shift, [0, 1, LEANING]), -1, 1)
        ratings = np.array([clip.pad for clip in self.clips])
        return np.where(np.isnan(ratings), derived, ratings), shares

    def fit(
        self,
        takes: Sequence[Take],
        prefix: str = "",
        inputs: tuple[str, ...] = VOICE_SETS,
        model: VoiceModel | None = None,
        teacher: tuple[Doubles, Doubles] | None = None,
    ) -> Network:
        """`teacher` is another model's PAD and class probabilities for each clip, to be learnt with the labels."""
        kept = [take.speech_s >= SPEECH_S for take in takes]
        table = np.concatenate(
            [np.hstack([take.tables[name][rows] for name in inputs]) for take, rows in zip(takes, kept, strict=True)]
        )
        clip_of = np.repeat([take.clip for take in takes], [rows.sum() for rows in kept])
        cells = [(self.rows[clip]["corpus"], self.rows[clip]["emotion"]) for clip in clip_of]
        sizes = Counter(cells)
        pad, shares = self.targets(set(clip_of))
        if teacher:
            pad, shares = (pad + teacher[0]) / 2, np.hstack([shares, teacher[1]])
        model = (model or voice_model(inputs)).fit(
            table,
            [emotion if emotion in CLASSES else "" for _, emotion in cells],
            pad[clip_of],
            [sizes[cell] ** -0.75 for cell in cells],  # so that no corpus or emotion drowns another
            [self.clips[clip].speaker for clip in clip_of],
            shares[clip_of],
        )
        return model.network(prefix, *inputs)

    def with_profiles(self, takes: Sequence[Take]) -> list[tuple[Take, Tables]]:
        """Takes in a room that is the same for all of a speaker's clips, each with the profile made there.

        A profile is made of up to half the speaker's neutral clips, which are then left out.
        """
        sittings = defaultdict(list)
        for take in takes:
            if take.copy == 0 or take.copy % 2:
                sittings[self.clips[take.clip].speaker, take.copy].append(take)
        found = []
        for sitting in sittings.values():
            neutral = [
                take
                for take in sitting
                if self.clips[take.clip].emotion == "neutral" and take.speech_s.max() >= SPEECH_S
            ]
            if heard := neutral[::2][:PROFILE_CLIPS]:
                profile = {
                    name: np.concatenate([take.tables[name][take.speech_s >= SPEECH_S] for take in heard]).mean(axis=0)
                    for name in PROFILED
                }
                found += [(take, profile) for take in sitting if take.clip not in {one.clip for one in heard}]
        return found

    def fit_calibrated(self, takes: Sequence[Take]) -> Network:
        shifted = [
            take._replace(tables=take.tables | shifts(take.tables, profile))
            for take, profile in self.with_profiles(takes)
        ]
        weights = np.concatenate([0.25 * VOICE_WEIGHTS[: len(voice.NAMES)], VOICE_WEIGHTS, [0.08]])
        return self.fit(shifted, "calibrated ", ("voice", *SHIFTS), VoiceModel(weights, n_centres=2500))

    def report(self, title: str, results: dict[int, Record | None]) -> None:
        cells = []
        for corpus in CORPORA:
            chosen = [clip for clip in results if self.rows[clip]["corpus"] == corpus]
            summary = summarise([self.clips[clip] for clip in chosen], [results[clip] for clip in chosen])
            women, men = (100 * summary["by"][f"sex {sex}"]["uar"] for sex in "fm")
            cells.append(f"{100 * summary['uar']:.1f} ({women:.1f} / {men:.1f})")
            cells += [f"{summary[name]['ccc']:.2f}" for name in DIMENSIONS if name in summary]
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


def main(data: Path) -> None:
    folds = Parallel(-1)(delayed(load_fold)(data, fold) for fold in range(FOLDS))
    takes = [take for fold in folds for take in fold.speech]
    corpora = Corpora(data, takes)
    shipped = Scorer(fit_gate(folds) | corpora.fit(takes) | corpora.fit_calibrated(takes), CLASSES)
    about = "Vocal expression, learnt from acted speech: EMO-DB, CREMA-D and BanglaSER."
    modelfile.save(shipped.to_model(about), modelfile.shipped_path("emotion"))

    results: dict[str, dict[int, Record | None]] = defaultdict(dict)
    passed: dict[str, list[bool]] = defaultdict(list)

    def test(title: str, rest: Sequence[Fold], tested: Sequence[Take]) -> Scorer:
        taught = [take for fold in rest for take in fold.speech]
        scorer = Scorer(fit_gate(rest) | corpora.fit(taught) | corpora.fit_calibrated(taught), CLASSES)
        clean = [take for take in tested if take.copy == 0]
        results[title] |= {take.clip: clip_result(scorer, take.tables) for take in clean}
        for take, profile in corpora.with_profiles(clean):
            results[f"{title}, those outside a profile"][take.clip] = results[title][take.clip]
            results[f"{title}, the same with the profile"][take.clip] = clip_result(scorer, take.tables, profile)
        return scorer

    for fold in folds:
        scorer = test("new speakers", [other for other in folds if other is not fold], fold.speech)
        for take in fold.speech:
            passed["altered clips" if take.copy else "clips"].append(bool(scorer.is_speech(take.tables).any()))
        for name, table in fold.others.items():
            passed[f"{name} windows"].extend(scorer.is_speech({"voice": table}))
    for name, verdicts in passed.items():
        print(f"The gate passes {np.mean(verdicts):.2%} of {len(verdicts)} {name}.", flush=True)
    for corpus in CORPORA:
        rest = [
            fold._replace(speech=[take for take in fold.speech if corpora.rows[take.clip]["corpus"] != corpus])
            for fold in folds
        ]
        test("a new corpus", rest, [take for take in takes if corpora.rows[take.clip]["corpus"] == corpus])
    print(f"UAR (women / men) of {', '.join(CORPORA)}, and CCC where people rated:")
    for title, found in results.items():
        corpora.report(title, found)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
