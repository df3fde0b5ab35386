"""The emotion task's scikit-learn estimators: a feature extractor, and the default method's model."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import check_is_fitted

from monitor.audio.source import ArraySource
from monitor.core.arrays import Doubles, Floats
from monitor.core.errors import suggest
from monitor.emotion.features.inputs import INPUTS, front_for
from monitor.learn import stages
from monitor.learn.lssvm import LSSVM
from monitor.learn.stages import Network, Stage
from monitor.pipeline.windows import Windows, windows_from

CLIP_SETS = ("fpfmn", "teager", "voice", "contours")  # the feature sets that suit a clip of any length
SPEAKER_DISCOUNT = 150
MAX_PCA_ROWS = 20_000
MAX_EXACT_PCA_FEATURES = 2500
MAX_STRETCH = 1.6


class ClipFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Clips, each an array of mono samples at `rate_hz`, to one row each.

    `sets` are among "fpfmn" (121 features), "teager" (24), "voice" and "contours".
    """

    def __init__(self, sets: Sequence[str] = ("fpfmn",), rate_hz: int = 16_000) -> None:
        self.sets = sets
        self.rate_hz = rate_hz

    def fit(self, X: Sequence[ArrayLike], y: object = None) -> Self:
        """There is nothing to learn."""
        self._check_sets()
        return self

    def transform(self, X: Sequence[ArrayLike]) -> Floats:
        """(clips, features)"""
        self._check_sets()
        rows = []
        for index, clip in enumerate(X):
            window = self._whole_window(np.asarray(clip, np.float32))
            if window is None:
                raise ValueError(f"clip {index} is too short: give at least 0.12 s")
            rows.append(np.hstack([INPUTS[name].table(window) for name in self.sets]))
        return np.concatenate(rows)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        """(features,)"""
        self._check_sets()
        return np.array([feature for name in self.sets for feature in INPUTS[name].features.names], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def _check_sets(self) -> None:
        if isinstance(self.sets, str) or not len(self.sets):
            raise ValueError(f'sets is {self.sets!r}: give a list of names, such as ["fpfmn"]')
        for name in self.sets:
            if name not in INPUTS:
                raise ValueError(f'sets has the unknown feature set "{name}". {suggest(str(name), CLIP_SETS)}')

    def _whole_window(self, samples: Floats) -> Windows | None:
        """The clip as one window, by the way that live audio takes. None if it is too short for that."""
        source = ArraySource("a clip", samples, self.rate_hz)
        longer_s = len(samples) / self.rate_hz + 1  # so the clip's only window is the short one at its end
        return next(windows_from(source, front_for(self.sets), window_s=longer_s), None)


class VoiceModel(BaseEstimator):  # type: ignore[misc]
    """The default method: PCA, less of what tells `groups` (speakers) apart, then one LSSVM for PAD and classes.

    From its held-out outputs it learns class probabilities, and how far to stretch PAD, which a regression
    pulls towards the mean. `weights` are (features,): each one's share of the kernel.
    """

    def __init__(self, weights: ArrayLike | None = None, n_components: int = 256, n_centres: int = 3500) -> None:
        self.weights = weights
        self.n_components = n_components
        self.n_centres = n_centres

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None,
        pad: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        hints: ArrayLike | None = None,
    ) -> Self:
        """Learn from (rows, features). Give (rows,) classes as `y`, (rows, dimensions) as `pad`, or both.

        A class of "" is none. `hints` are (rows, any): further targets that may help with the classes.
        """
        features = np.asarray(X, np.float32)
        n_rows = len(features)
        labels = np.full(n_rows, "") if y is None else np.asarray(y)
        weights = np.ones(n_rows) if sample_weight is None else np.asarray(sample_weight, float)
        pad_targets = np.empty((n_rows, 0)) if pad is None else np.asarray(pad)
        hint_targets = np.empty((n_rows, 0)) if hints is None else np.asarray(hints)

        labelled = labels != ""
        self.classes_, class_indices = np.unique(labels[labelled], return_inverse=True)
        one_hot = labels[:, None] == self.classes_
        targets = np.hstack([pad_targets, one_hot, hint_targets])

        self.reduction_ = self._fit_reduction(features, targets, groups)
        lssvm = LSSVM(n_centres=self.n_centres, gamma=0.7, emphasis=None)
        lssvm.fit(self.reduction_(features), targets, weights, groups)
        self.machine_ = lssvm.machine_
        self.pad_ = _fit_stretch(lssvm.held_out_, pad_targets, weights)
        self.logits_ = None
        if len(self.classes_) > 1:
            self.logits_ = _fit_logits(lssvm.held_out_[labelled], class_indices, weights[labelled])
        return self

    def network(self, prefix: str, *inputs: str) -> Network:
        """Its stages, named with the prefix. They end in "pad" and "logits", if it was given those to learn."""
        check_is_fitted(self)
        network = {
            f"{prefix}pca": Stage(self.reduction_, inputs),
            f"{prefix}lssvm": Stage(self.machine_, (f"{prefix}pca",)),
        }
        _, n_dimensions = self.pad_.shape
        if n_dimensions:
            network[f"{prefix}pad"] = Stage(self.pad_, (f"{prefix}lssvm",))
        if self.logits_:
            network[f"{prefix}logits"] = Stage(self.logits_, (f"{prefix}lssvm",))
        return network

    def predict_pad(self, X: ArrayLike) -> Floats:
        """(rows, dimensions)"""
        return self._run("pad", X, "this VoiceModel was fitted without PAD: give `pad` to `fit`")

    def predict_proba(self, X: ArrayLike) -> Doubles:
        """(rows, classes), in the order of `classes_`."""
        logits = self._run("logits", X, "this VoiceModel was fitted without classes: give `fit` a `y` with two or more")
        return np.asarray(special.softmax(logits.astype(np.float64), axis=1))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """(rows,): the likeliest classes."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def _run(self, stage: str, X: ArrayLike, if_missing: str) -> Floats:
        network = self.network("", "features")
        if stage not in network:
            raise ValueError(if_missing)
        return stages.run(network, stage, {"features": np.asarray(X, np.float32)})

    def _fit_reduction(self, features: Floats, targets: Doubles, speakers: ArrayLike | None) -> stages.Linear:
        """One linear map that standardises and weights the features, takes their PCA, and discounts the speaker."""
        deviations = features.std(axis=0, dtype=np.float64) + 1e-3
        weights = np.ones(len(deviations)) if self.weights is None else np.asarray(self.weights)
        gains = np.sqrt(weights) / deviations

        rows = np.random.default_rng(0).permutation(len(features))[:MAX_PCA_ROWS]
        sample = features[rows] * gains
        solver = "covariance_eigh" if sample.shape[1] < MAX_EXACT_PCA_FEATURES else "randomized"
        pca = PCA(min(self.n_components, *sample.shape), svd_solver=solver, iterated_power=2, random_state=0)
        pca.fit(sample)

        axes = pca.components_.T
        if speakers is not None:
            axes = axes @ speaker_discount(pca.transform(sample), targets[rows], np.asarray(speakers)[rows])
        return stages.linear(gains[:, None] * axes, -pca.mean_ @ axes)


def speaker_discount(points: Doubles, targets: Doubles, speakers: NDArray[Any]) -> Doubles:
    """A square matrix that shrinks the directions in which speakers differ for other reasons than what they express.

    `points` are (rows, components), `targets` are (rows, outputs), and `speakers` are (rows,).
    """
    design = np.column_stack([targets, np.ones(len(targets))])
    coefficients = np.linalg.lstsq(design, points, rcond=1e-6)[0]
    residuals = points - design @ coefficients

    _, speaker_of_row, counts = np.unique(speakers, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), points.shape[1]))
    np.add.at(sums, speaker_of_row, residuals)
    between_speakers = (sums.T / counts) @ sums / (np.sum(points**2) + 1e-12)
    variances, axes = np.linalg.eigh(between_speakers)
    return np.asarray(axes / np.sqrt(1 + SPEAKER_DISCOUNT * variances.clip(min=0)))


def _fit_stretch(outputs: Doubles, pad: Doubles, weights: Doubles) -> stages.Linear:
    """A map from held-out (rows, outputs), which begin with PAD, to a PAD with the spread of the targets."""
    n_dimensions = pad.shape[1]
    centre = np.average(pad, axis=0, weights=weights)

    def spread(table: Doubles) -> Doubles:
        return np.asarray(np.sqrt(np.average((table - centre) ** 2, axis=0, weights=weights)))

    stretch = spread(pad) / (spread(outputs[:, :n_dimensions]) + 1e-9)
    stretch = np.clip(stretch, 1, MAX_STRETCH)
    return stages.linear(np.eye(outputs.shape[1], n_dimensions) * stretch, centre * (1 - stretch))


def _fit_logits(outputs: Doubles, class_indices: NDArray[np.intp], weights: Doubles) -> stages.Linear:
    """A map from held-out (rows, outputs) to the logits of classes that are equally likely beforehand."""
    balanced = weights / np.bincount(class_indices, weights)[class_indices]
    regression = LogisticRegression(max_iter=1000).fit(outputs, class_indices, balanced * 200)
    return stages.class_logits(regression.coef_.T, regression.intercept_)
