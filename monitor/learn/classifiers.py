"""Classifiers that can be saved as stages: an SVM, an SVM on predicted PAD, and a back-propagation net."""

import warnings
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from monitor.core.arrays import Floats, Ints
from monitor.learn import stages
from monitor.learn.folds import group_folds
from monitor.learn.grey import GraPcaLssvm
from monitor.learn.stages import Logistic, Network, Stage
from monitor.learn.svm import fit_svm, side_by_side

MAX_SVM_ROWS = 8000  # libsvm's time grows with their square


class StagedClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Predicts through the very stages that it is saved as. The class with the highest output wins."""

    def network(self, name: str, *inputs: str) -> Network:
        raise NotImplementedError

    def class_scores(self, X: ArrayLike) -> Floats:
        """(rows, classes)"""
        check_is_fitted(self)
        return stages.run(self.network("y", "x"), "y", {"x": validate_data(self, X, dtype=np.float32, reset=False)})

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        winners = self.class_scores(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])

    def _read(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Ints]:
        features, labels = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(labels)
        self.classes_, places = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds 1 class, and a classifier needs at least two")
        return features, places


class PadSVM(StagedClassifier):
    """One RBF SVM per class, on the features, on the PAD that `regressor` predicts from them, or on both.

    The SVMs learn from out-of-fold PAD, so they meet the errors that the regressor will make on strangers.
    """

    def __init__(
        self,
        source: Literal["features", "pad", "both"] = "features",
        regressor: GraPcaLssvm | None = None,
        C: float = 3.0,
    ) -> None:
        self.source, self.regressor, self.C = source, regressor, C

    def fit(self, X: ArrayLike, y: ArrayLike, pad: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:
        """`pad` holds the targets for the regressor, (rows, dimensions), unless `source` is "features"."""
        features, places = self._read(X, y)
        inputs, emphasis = features, np.ones(features.shape[1])
        if self.source != "features":
            if pad is None:
                raise ValueError(f"source={self.source!r} needs targets: call fit(X, y, pad=...)")
            predicted = self._predict_pad(features, np.asarray(pad), groups)
            inputs = predicted if self.source == "pad" else np.hstack([features, predicted])
            emphasis = np.ones(inputs.shape[1])
            emphasis[-predicted.shape[1] :] = 1 if self.source == "pad" else 3  # or 121 features would drown 3
        most = MAX_SVM_ROWS // len(self.classes_)
        rng = np.random.default_rng(0)
        rows = np.concatenate(
            [rng.permutation(np.flatnonzero(places == place))[:most] for place in range(len(self.classes_))]
        )
        self.machine_ = side_by_side([
            fit_svm(inputs[rows], places[rows] == place, c=self.C, gamma=0.5, balanced=True, emphasis=emphasis)
            for place in range(len(self.classes_))
        ])  # fmt: skip
        return self

    def _predict_pad(self, features: Floats, pad: Floats, groups: ArrayLike | None) -> Floats:
        regressor, folds = self.regressor or GraPcaLssvm(), group_folds(groups, len(features))
        predicted = np.empty(pad.shape, np.float32)
        for fold in np.unique(folds):
            rest = folds != fold
            fitted = clone(regressor).fit(
                features[rest], pad[rest], None if groups is None else np.asarray(groups)[rest]
            )
            predicted[~rest] = fitted.predict(features[~rest])
        self.regressor_ = clone(regressor).fit(features, pad, groups)
        return predicted

    def network(self, name: str, *inputs: str) -> Network:
        """Its regressor's stage is named "pad"."""
        if self.source == "features":
            return {name: Stage(self.machine_, inputs)}
        network: Network = self.regressor_.network("pad", *inputs)
        return network | {name: Stage(self.machine_, ("pad",) if self.source == "pad" else (*inputs, "pad"))}


def back_propagation(hidden: int = 12) -> Any:
    """The papers' baseline: one layer of logistic units, 200 epochs of gradient descent at a rate of 0.05."""
    return MLPClassifier((hidden,), "logistic", solver="sgd", learning_rate_init=0.05, max_iter=200, random_state=0)


class BackPropagationNet(StagedClassifier):
    def __init__(self, hidden: int = 12) -> None:
        self.hidden = hidden

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, places = self._read(X, y)
        scaler = StandardScaler().fit(features)
        with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):  # the budget is the papers'
            net = back_propagation(self.hidden).fit(scaler.transform(features), places)
        (first, last), (first_bias, last_bias) = net.coefs_, net.intercepts_
        first = first / scaler.scale_[:, None]
        hidden = stages.linear(first, first_bias - scaler.mean_ @ first)
        self.hidden_ = Logistic(hidden.weights, hidden.bias)
        self.output_ = stages.class_logits(last, last_bias)
        return self

    def network(self, name: str, *inputs: str) -> Network:
        return {f"{name} hidden": Stage(self.hidden_, inputs), name: Stage(self.output_, (f"{name} hidden",))}
