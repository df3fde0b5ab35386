"""Train models/emotion/model.safetensors, and print the figures for its card.

python -m models.recipes.emotion DATA
"""

import csv
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from scipy import special
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

from models.recipes import speech_windows
from models.recipes.data import FOLDS, cached
from models.recipes.speech_windows import CORPORA, Take
from monitor.arrays import Doubles, Floats
from monitor.emotion.tracker import DIMENSIONS, FEATURES
from monitor.learn import modelfile
from monitor.learn.lssvm import fit_lssvm
from monitor.learn.machine import KernelMachine
from monitor.learn.svm import fit_svm

CLASSES = ["angry", "happy", "neutral", "sad"]
ACTED = [*CLASSES, "bored", "disgust", "fear", "surprise"]
WORDS = {"disgust": "disgusted", "fear": "fearful", "surprise": "surprised"}  # as the norms spell them
SPEECH_S = 0.4  # in a window that counts as speech

Labels = dict[str, str]


class Fold(NamedTuple):
    speech: list[Take]
    synthetic: list[Take]
    others: dict[str, Floats]


def load_fold(data: Path, fold: int) -> Fold:
    return Fold(
        cached(speech_windows.speech)(data, fold),
        cached(speech_windows.synthetic_speech)(data, fold),
        cached(speech_windows.other_sounds)(data, fold),
    )


def targets(data: Path, clips: list[Labels]) -> Doubles:
    """Per clip: PAD, then a share for each ACTED emotion.

    The shares are the acted emotion, averaged with the listeners' votes where there are any. PAD is the
    human rating where there is one, and otherwise the word norms weighted by those shares.
    """
    with (data / "speech" / "pad_norms.csv").open(encoding="utf-8", newline="") as file:
        terms = {row["term"]: [float(row[name]) for name in DIMENSIONS] for row in csv.DictReader(file)}
    norms = np.array([[0, 0, 0] if name == "neutral" else terms[WORDS.get(name, name)] for name in ACTED])
    rows = []
    for clip in clips:
        shares = np.eye(len(ACTED))[ACTED.index(clip["emotion"])]
        shares += np.array([float(clip.get(f"votes_{name}", 0)) for name in ACTED]) / float(clip.get("n_votes", 1))
        shares /= shares.sum()
        pad = [float(clip[name] or derived) for name, derived in zip(DIMENSIONS, shares @ norms, strict=True)]
        rows.append([*pad, *shares])
    return np.array(rows)


def fit_gate(folds: list[Fold]) -> KernelMachine:
    rng = np.random.default_rng(0)
    takes = [take for fold in folds for take in fold.speech + fold.synthetic]
    speech = np.concatenate([take.features[take.speech_s >= SPEECH_S] for take in takes])
    others = np.concatenate([
        *(take.features[take.speech_s == 0] for take in takes),
        *(table for fold in folds for table in fold.others.values()),
    ])  # fmt: skip
    speech = rng.permutation(speech)[: len(others)]
    return fit_svm(np.concatenate([speech, others]), np.arange(len(speech) + len(others)) < len(speech), c=5, gamma=1)


def fit_voice(takes: list[Take], clips: list[Labels], clip_targets: Doubles) -> KernelMachine:
    usable = [(take.clip, take.features[take.speech_s >= SPEECH_S]) for take in takes]
    clip_of = np.concatenate([np.full(len(table), clip) for clip, table in usable])
    cells = [(clips[clip]["corpus"], clips[clip]["emotion"]) for clip in clip_of]
    sizes = Counter(cells)
    weights = np.array([sizes[cell] ** -0.75 for cell in cells])  # so that no corpus or emotion drowns another
    wanted, folds = clip_targets[clip_of], np.array([int(clips[clip]["fold"]) for clip in clip_of])
    machine, held_out = fit_lssvm(
        np.concatenate([table for _, table in usable]), wanted, weights, folds, n_centres=3000, gamma=0.5
    )

    # From held-out outputs: undo the regression's pull towards the mean, and calibrate the classes.
    n = len(DIMENSIONS)
    stretch = np.sqrt(np.divide(*(np.cov(table[:, :n].T, aweights=weights).diagonal() for table in (wanted, held_out))))
    centre = np.average(wanted[:, :n], axis=0, weights=weights)
    emotions = np.array([emotion for _, emotion in cells])
    known = np.isin(emotions, CLASSES)
    balanced = (
        weights[known]
        / np.array([weights[emotions == name].sum() for name in CLASSES])[np.searchsorted(CLASSES, emotions[known])]
    )
    logistic = LogisticRegression(max_iter=1000).fit(held_out[known], emotions[known], balanced * 200)
    matrix = np.hstack([np.eye(wanted.shape[1], n) * stretch, logistic.coef_.T])
    return machine.then(matrix, np.concatenate([centre * (1 - stretch), logistic.intercept_]))


def clip_outputs(takes: list[Take], gate: KernelMachine, voice: KernelMachine) -> dict[int, Doubles]:
    """Each unaltered clip's mean PAD and probabilities over the windows that pass the gate; zeros if none does."""
    found = {}
    for take in (take for take in takes if take.copy == 0):
        pad, logits = np.hsplit(voice(take.features[gate(take.features)[:, 0] > 0]), [len(DIMENSIONS)])
        rows = np.hstack([pad.clip(-1, 1), special.softmax(logits, axis=1)])
        found[take.clip] = rows.sum(axis=0) / max(len(rows), 1)
    return found


def concordance(a: Doubles, b: Doubles) -> float:
    return float(2 * np.cov(a, b, bias=True)[0, 1] / (a.var() + b.var() + (a.mean() - b.mean()) ** 2))


def report(title: str, outputs: dict[int, Doubles], clips: list[Labels]) -> None:
    def recall(corpus: str, sexes: str) -> str:
        chosen = [
            i
            for i in outputs
            if clips[i]["corpus"] == corpus and clips[i]["sex"] in sexes and clips[i]["emotion"] in CLASSES
        ]
        guesses = [CLASSES[outputs[i][3:].argmax()] if outputs[i].any() else "dropped" for i in chosen]
        return f"{100 * balanced_accuracy_score([clips[i]['emotion'] for i in chosen], guesses):.1f}"

    rated = [i for i in outputs if clips[i]["pleasure"]]
    agreements = [
        concordance(np.array([outputs[i][axis] for i in rated]), np.array([float(clips[i][name]) for i in rated]))
        for axis, name in enumerate(DIMENSIONS[:2])
    ]
    recalls = (f"{recall(corpus, 'fm')} ({recall(corpus, 'f')} / {recall(corpus, 'm')})" for corpus in CORPORA)
    print(f"| {title} | {' | '.join(recalls)} | {agreements[0]:.2f} | {agreements[1]:.2f} |", flush=True)


def main(data: Path) -> None:
    clips = speech_windows.clips(data)
    clip_targets = targets(data, clips)
    folds = Parallel(-1)(delayed(load_fold)(data, fold) for fold in range(FOLDS))
    takes = [take for fold in folds for take in fold.speech]
    machines = {"gate": fit_gate(folds), "voice": fit_voice(takes, clips, clip_targets)}
    about = "Vocal expression, learnt from acted speech: EMO-DB, CREMA-D and BanglaSER."
    modelfile.save(
        modelfile.Model("emotion", FEATURES.record(), machines, {"classes": CLASSES}, about),
        modelfile.shipped_path("emotion"),
    )

    outputs: dict[int, Doubles] = {}
    passed: dict[str, list[bool]] = {}
    for fold in folds:
        rest = [other for other in folds if other is not fold]
        gate, voice = (
            fit_gate(rest),
            fit_voice([take for other in rest for take in other.speech], clips, clip_targets),
        )
        outputs |= clip_outputs(fold.speech, gate, voice)
        for take in fold.speech:
            passed.setdefault("altered clips" if take.copy else "clips", []).append(
                bool((gate(take.features) > 0).any())
            )
        for name, table in fold.others.items():
            passed.setdefault(f"{name} windows", []).extend(gate(table)[:, 0] > 0)
    for name, results in passed.items():
        print(f"The gate passes {np.mean(results):.2%} of {len(results)} {name}.")
    print(f"| held out | {' | '.join(f'{corpus} UAR (f / m)' for corpus in CORPORA)} | CCC P | CCC A |")
    report("speakers", outputs, clips)

    for corpus in CORPORA:
        rest = [
            fold._replace(speech=[take for take in fold.speech if clips[take.clip]["corpus"] != corpus])
            for fold in folds
        ]
        voice = fit_voice([take for fold in rest for take in fold.speech], clips, clip_targets)
        outputs |= clip_outputs([take for take in takes if clips[take.clip]["corpus"] == corpus], fit_gate(rest), voice)
    report("the whole corpus", outputs, clips)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
