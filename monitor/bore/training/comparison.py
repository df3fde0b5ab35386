"""The comparisons of the paper (see paper.py): each of its features with each of its classifiers."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import soxr
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, StratifiedShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from monitor.audio.file import FileSource
from monitor.audio.source import select_channels
from monitor.bore import paper
from monitor.bore.paper import FRONT, ORDER
from monitor.bore.training.examples import BORE, OTHER, Example
from monitor.core.arrays import Flags, Floats
from monitor.core.errors import MonitorError
from monitor.dsp.frames import FrameStream
from monitor.dsp.lpc import lpcc
from monitor.dsp.mfcc import delta
from monitor.dsp.mono import Downmix
from monitor.learn.classifiers import back_propagation

MAX_SAMPLES = 1000  # of each class
FOLDS = 4
SPLITS = ("70/30", "4-fold", "by recording")
# The columns of `_describe`, in units of ORDER.
FEATURES = {
    "MFCC (12)": (0, 1), "Δ (12)": (1, 2), "ΔΔ (12)": (2, 3), "MFCC + Δ (24)": (0, 2), "MFCC + Δ + ΔΔ (36)": (0, 3),
    "the 36 without endpoint detection": (3, 6), "LPCC (12)": (6, 7), "LPCC + Δ + ΔΔ (36)": (6, 9),
}  # fmt: skip
# The paper's γ are for 12 dimensions. Where the classes overlap, libsvm needs a bound on its iterations.
CLASSIFIERS: dict[str, Callable[[int], Any]] = {
    "linear": lambda size: SVC(C=paper.C, kernel="linear", max_iter=2_000_000),
    "cubic": lambda size: SVC(C=paper.C, kernel="poly", gamma=0.064 * ORDER / size, coef0=0, max_iter=2_000_000),
    "RBF": lambda size: SVC(C=paper.C, gamma=1 / size),
    "back-propagation": lambda size: back_propagation(),
}


class Samples(NamedTuple):
    features: Floats
    is_bore: Flags
    groups: list[str]


def collect(examples: Sequence[Example], channel: int, advance: Callable[[int], None]) -> Samples:
    """Cut samples of 2 s that do not overlap. `advance` is called for each example."""
    rng, chosen = np.random.default_rng(0), [set[tuple[float, bool]]() for _ in examples]
    for label in (BORE, OTHER):
        places = [
            (index, float(start_s))
            for index, example in enumerate(examples)
            for start_s in example.times_s[example.labels() == label, 0]
            if round(start_s) % 2 == 0 or (example.is_clip and len(example.times_s) == 1)
        ]
        if len(places) < 2 * FOLDS:
            raise MonitorError(
                f"The comparison needs {2 * FOLDS} samples of 2 s of bores and of other sounds. Add recordings."
            )
        for place in rng.permutation(len(places))[:MAX_SAMPLES]:
            chosen[places[place][0]].add((places[place][1], label == BORE))
    rows, labels, groups = [], [], []
    for example, wanted in zip(examples, chosen, strict=True):
        ends_s = [offset_s for offset_s, _ in example.files[1:]] + [np.inf]
        for (offset_s, path), end_s in zip(example.files, ends_s, strict=True):
            inside = sorted(place for place in wanted if offset_s <= place[0] < end_s)
            cuts = _cut(FileSource(path), [start_s - offset_s for start_s, _ in inside], channel) if inside else ()
            for (_, is_bore), samples in zip(inside, cuts, strict=False):
                rows.append(_extract(samples))
                labels.append(is_bore)
                groups.append(example.group)
        advance(1)
    return Samples(np.array(rows), np.array(labels), groups)


def _cut(source: FileSource, starts_s: list[float], channel: int) -> Iterator[Floats]:
    """The 2 s from each start, mono, at the paper's rate."""
    starts, length, parts = (
        [round(start_s * source.rate_hz) for start_s in starts_s],
        2 * source.rate_hz,
        list[Floats](),
    )

    def joined() -> Floats:
        samples = np.concatenate(parts)
        mono = Downmix(source.rate_hz, samples.shape[1]).push(samples, last=True).samples
        return np.asarray(soxr.resample(mono, source.rate_hz, FRONT.rate_hz), np.float32)

    for at, block in source.blocks():
        while starts and starts[0] < at + len(block):
            parts.append(
                block[max(starts[0] - at, 0) : max(starts[0] + length - at, 0), select_channels(source, channel)]
            )
            if starts[0] + length > at + len(block):
                break
            yield joined()
            starts, parts = starts[1:], []
        if not starts:
            return
    if sum(map(len, parts)) >= source.rate_hz // 10:
        yield joined()


def _extract(samples: Floats) -> Floats:
    frames = FrameStream(FRONT).push(samples)
    kept = paper.endpoints(paper.frame_levels_db(frames))
    predicted = lpcc(samples, FRONT.frame_length, FRONT.hop_length, ORDER, FRONT.preemphasis)[kept]
    return np.concatenate([
        paper.mfcc_features(frames[kept]),
        paper.mfcc_features(frames),
        paper.summarise(predicted, delta(predicted), delta(delta(predicted))),
    ])  # fmt: skip


def compare(samples: Samples, advance: Callable[[int], None]) -> dict[str, dict[str, dict[str, float | None]]]:
    """Accuracy by features, classifier and split. `advance` is called for each pair of the first two."""
    labels = samples.is_bore
    splits = [
        list(StratifiedShuffleSplit(1, test_size=0.3, random_state=0).split(labels, labels)),
        list(StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(labels, labels)),
        list(StratifiedGroupKFold(FOLDS).split(labels, labels, samples.groups))
        if len(set(samples.groups)) >= FOLDS
        else [],
    ]
    table: dict[str, dict[str, dict[str, float | None]]] = {name: {} for name in FEATURES}
    for name, (first, last) in FEATURES.items():
        features = samples.features[:, first * ORDER : last * ORDER]
        for kind, make in CLASSIFIERS.items():
            model = make_pipeline(StandardScaler(), make(features.shape[1]))
            table[name][kind] = {
                title: _accuracy(model, features, labels, split) for title, split in zip(SPLITS, splits, strict=True)
            }
            advance(1)
    return table


def _accuracy(model: Any, features: Floats, labels: Flags, split: list[Any]) -> float | None:
    if not split or any(len(set(labels[train])) < 2 or not len(test) for train, test in split):
        return None
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):  # both budgets are fixed on purpose
        right = [
            model.fit(features[train], labels[train]).predict(features[test]) == labels[test] for train, test in split
        ]
    return round(float(np.concatenate(right).mean()), 4)
