"""The scikit-learn face of the emotion task: feature extractors, and the shipped model's estimator."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import check_is_fitted

from monitor.core.arrays import Doubles, Floats
from monitor.dsp.frames import FrameStream
from monitor.dsp.mono import Downmix
from monitor.emotion.features.inputs import INPUTS, front_for
from monitor.learn import stages
from monitor.learn.lssvm import LSSVM
from monitor.learn.stages import Network, Stage
from monitor.pipeline.windows import MIN_FRAMES, Windows
from monitor.simulate.loops import at_speed

SPEAKER_DISCOUNT = 150


class ClipFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Clips, each an array of mono samples at `rate_hz`, to one row each.

    `sets` are among "fpfmn" (121 features), "teager" (24), "voice" and "contours".
    """

    def __init__(self, sets: Sequence[str] = ("fpfmn",), rate_hz: int = 16_000) -> None:
        self.sets, self.rate_hz = sets, rate_hz

    def fit(self, X: Sequence[ArrayLike], y: object = None) -> Self:
        return self

    def transform(self, X: Sequence[ArrayLike]) -> Floats:
        front, rows = front_for(self.sets), []
        for index, clip in enumerate(X):
            samples = np.asarray(clip, np.float32)
            mono = Downmix(self.rate_hz, 1).push(samples.reshape(len(samples), 1), last=True)
            frames = FrameStream(front).push(at_speed(mono.samples, self.rate_hz / front.rate_hz))
            if len(frames) < MIN_FRAMES:
                raise ValueError(f"clip {index} is too short: give at least 0.12 s")
            whole = Windows(frames, np.array([[0, len(frames)]]), np.zeros((1, 2)))
            rows.append(np.hstack([INPUTS[name].table(whole) for name in self.sets]))
        return np.concatenate(rows)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        return np.array([feature for name in self.sets for feature in INPUTS[name].features.names], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


class VoiceModel(BaseEstimator):  # type: ignore[misc]
    """The shipped method: PCA, less of what tells `groups` (speakers) apart, then one LSSVM for PAD and classes.

    From its held-out outputs it learns class probabilities, and how far to stretch PAD, which a regression
    pulls towards the mean. `weights` are each feature's share of the kernel.
    """

    def __init__(self, weights: ArrayLike | None = None, n_components: int = 256, n_centres: int = 3500) -> None:
        self.weights, self.n_components, self.n_centres = weights, n_components, n_centres

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None,
        pad: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        hints: ArrayLike | None = None,
    ) -> Self:
        """Give `y`, `pad` or both. A class of "" is none. `hints` are further targets that may help with classes."""
        features = np.asarray(X, np.float32)
        labels = np.full(len(features), "") if y is None else np.asarray(y)
        weights = np.ones(len(features)) if sample_weight is None else np.asarray(sample_weight, float)
        known = labels != ""
        self.classes_, places = np.unique(labels[known], return_inverse=True)
        pads, others = (np.empty((len(features), 0)) if part is None else np.asarray(part) for part in (pad, hints))
        targets = np.hstack([pads, labels[:, None] == self.classes_, others])

        deviation = features.std(axis=0, dtype=np.float64) + 1e-3
        gains = np.sqrt(np.ones(len(deviation)) if self.weights is None else np.asarray(self.weights)) / deviation
        rows = np.random.default_rng(0).permutation(len(features))[:20_000]
        sample = features[rows] * gains
        solver = "covariance_eigh" if sample.shape[1] < 2500 else "randomized"
        pca = PCA(min(self.n_components, *sample.shape), svd_solver=solver, iterated_power=2, random_state=0).fit(
            sample
        )
        axes = pca.components_.T
        if groups is not None:
            axes = axes @ _discount(pca.transform(sample), targets[rows], np.asarray(groups)[rows])
        self.reduction_ = stages.linear(gains[:, None] * axes, -pca.mean_ @ axes)
        lssvm = LSSVM(n_centres=self.n_centres, gamma=0.7, emphasis=None).fit(
            self.reduction_(features), targets, weights, groups
        )
        self.machine_, held_out = lssvm.machine_, lssvm.held_out_

        def spread(table: Doubles) -> Doubles:
            return np.asarray(np.sqrt(np.average((table - centre) ** 2, axis=0, weights=weights)))

        centre = np.average(pads, axis=0, weights=weights)
        stretch = np.clip(spread(pads) / (spread(held_out[:, : len(centre)]) + 1e-9), 1, 1.6)
        self.pad_ = stages.linear(np.eye(targets.shape[1], len(centre)) * stretch, centre * (1 - stretch))
        self.logits_ = _calibration(held_out[known], places, weights[known]) if len(self.classes_) > 1 else None
        return self

    def network(self, prefix: str, *inputs: str) -> Network:
        """With the stages `prefix` + "pad" and "logits", for what it was given to learn."""
        check_is_fitted(self)
        network = {
            f"{prefix}pca": Stage(self.reduction_, inputs),
            f"{prefix}lssvm": Stage(self.machine_, (f"{prefix}pca",)),
        }
        ends = {"pad": self.pad_, "logits": self.logits_}
        return network | {
            prefix + name: Stage(end, (f"{prefix}lssvm",)) for name, end in ends.items() if end and end.shape[1]
        }

    def predict_pad(self, X: ArrayLike) -> Floats:
        return stages.run(self.network("", "x"), "pad", {"x": np.asarray(X, np.float32)})

    def predict_proba(self, X: ArrayLike) -> Doubles:
        logits = stages.run(self.network("", "x"), "logits", {"x": np.asarray(X, np.float32)})
        return np.asarray(special.softmax(logits.astype(np.float64), axis=1))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])


def _discount(points: Doubles, targets: Doubles, speakers: NDArray[Any]) -> Doubles:
    """A matrix that shrinks the directions in which speakers differ for other reasons than what they express."""
    known = np.column_stack([targets, np.ones(len(targets))])
    residuals = points - known @ np.linalg.lstsq(known, points, rcond=1e-6)[0]
    _, places, counts = np.unique(speakers, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), points.shape[1]))
    np.add.at(sums, places, residuals)
    spreads, axes = np.linalg.eigh((sums.T / counts) @ sums / (np.sum(points**2) + 1e-12))
    return np.asarray(axes / np.sqrt(1 + SPEAKER_DISCOUNT * spreads.clip(min=0)))


def _calibration(outputs: Doubles, places: NDArray[np.intp], weights: Doubles) -> stages.Linear:
    """Logits for classes that are equally likely beforehand."""
    balanced = weights / np.bincount(places, weights)[places]
    fitted = LogisticRegression(max_iter=1000).fit(outputs, places, balanced * 200)
    return stages.class_logits(fitted.coef_.T, fitted.intercept_)
