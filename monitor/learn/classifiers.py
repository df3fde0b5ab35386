"""Classifiers that can be saved as stages: an SVM, an SVM on predicted PAD, and a back-propagation net.

As in scikit-learn, `X` is (rows, features) and `y` is (rows,).
"""

import warnings
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import PredefinedSplit
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from monitor.core.arrays import Floats, Ints
from monitor.learn import stages
from monitor.learn.folds import group_folds
from monitor.learn.grey import GraPcaLssvm
from monitor.learn.stages import Logistic, Network, Stage
from monitor.learn.svm import fit_svm, merge_outputs

MAX_SVM_ROWS = 8000  # libsvm's time grows with their square
PAD_EMPHASIS = 3  # beside the features, or a hundred of those would drown three dimensions


class StagedClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier that predicts through the very stages that it is saved as. The highest output wins."""

    def network(self, name: str, *inputs: str) -> Network:
        """Its stages, which read `inputs`. The last is called `name`, and has an output for each class."""
        raise NotImplementedError

    def class_scores(self, X: ArrayLike) -> Floats:
        """(rows, classes), in the order of `classes_`."""
        check_is_fitted(self)
        features = validate_data(self, X, dtype=np.float32, reset=False)
        return stages.run(self.network("y", "x"), "y", {"x": features})

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """(rows,): each row's class."""
        winners = self.class_scores(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])

    def _encode(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Ints]:
        """Check the training data and set `classes_`. Return the features, and each row's index in `classes_`."""
        features, labels = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(labels)
        self.classes_, class_indices = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds 1 class, and a classifier needs at least two")
        return features, class_indices


class PadSVM(StagedClassifier):
    """One RBF SVM per class, on the features, on the PAD that `regressor` predicts from them, or on both.

    The SVMs learn from out-of-fold PAD, so they meet the errors that the regressor will make on unseen speakers.
    """

    def __init__(
        self,
        source: Literal["features", "pad", "both"] = "features",
        regressor: GraPcaLssvm | None = None,
        C: float = 3.0,
    ) -> None:
        self.source = source
        self.regressor = regressor
        self.C = C

    def fit(self, X: ArrayLike, y: ArrayLike, pad: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:
        """`pad` holds the targets for the regressor, (rows, dimensions), unless `source` is "features"."""
        features, class_indices = self._encode(X, y)
        inputs = features
        emphasis = np.ones(features.shape[1])
        if self.source != "features":
            if pad is None:
                raise ValueError(f"source={self.source!r} needs targets: call fit(X, y, pad=...)")
            predicted = self._fit_regressor(features, np.asarray(pad), groups)
            if self.source == "pad":
                inputs = predicted
                emphasis = np.ones(predicted.shape[1])
            else:
                inputs = np.hstack([features, predicted])
                emphasis = np.append(emphasis, np.full(predicted.shape[1], PAD_EMPHASIS))
        rows = self._sample_rows(class_indices)
        machines = []
        for index in range(len(self.classes_)):
            labels = class_indices[rows] == index
            machines.append(fit_svm(inputs[rows], labels, c=self.C, gamma=0.5, balanced=True, emphasis=emphasis))
        self.machine_ = merge_outputs(machines)
        return self

    def _sample_rows(self, class_indices: Ints) -> Ints:
        """The numbers of at most MAX_SVM_ROWS rows, of which no class has more than an equal share."""
        share = MAX_SVM_ROWS // len(self.classes_)
        rng = np.random.default_rng(0)
        samples = []
        for index in range(len(self.classes_)):
            members = np.flatnonzero(class_indices == index)
            samples.append(rng.permutation(members)[:share])
        return np.concatenate(samples)

    def _fit_regressor(self, features: Floats, pad: Floats, groups: ArrayLike | None) -> Floats:
        """Set `regressor_`, and return each row's out-of-fold PAD, (rows, dimensions)."""
        regressor = self.regressor or GraPcaLssvm()
        predicted = np.empty(pad.shape, np.float32)
        for train, test in PredefinedSplit(group_folds(groups, len(features))).split():
            train_groups = None if groups is None else np.asarray(groups)[train]
            fitted = clone(regressor).fit(features[train], pad[train], train_groups)
            predicted[test] = fitted.predict(features[test])
        self.regressor_ = clone(regressor).fit(features, pad, groups)
        return predicted

    def network(self, name: str, *inputs: str) -> Network:
        """Its stages, as for any `StagedClassifier`. The regressor's stage is named "pad"."""
        if self.source == "features":
            return {name: Stage(self.machine_, inputs)}
        network: Network = self.regressor_.network("pad", *inputs)
        sources = ("pad",) if self.source == "pad" else (*inputs, "pad")
        network[name] = Stage(self.machine_, sources)
        return network


def back_propagation(hidden: int = 12) -> Any:
    """The papers' baseline: one layer of logistic units, 200 epochs of gradient descent at a rate of 0.05."""
    return MLPClassifier((hidden,), "logistic", solver="sgd", learning_rate_init=0.05, max_iter=200, random_state=0)


class BackPropagationNet(StagedClassifier):
    """A multilayer perceptron with one layer of `hidden` logistic units, on standardised features."""

    def __init__(self, hidden: int = 12) -> None:
        self.hidden = hidden

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, class_indices = self._encode(X, y)
        scaler = StandardScaler().fit(features)
        with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):  # the budget is the papers'
            net = back_propagation(self.hidden).fit(scaler.transform(features), class_indices)
        hidden_weights, output_weights = net.coefs_
        hidden_bias, output_bias = net.intercepts_
        # The standardisation folds into the hidden layer.
        hidden_weights = hidden_weights / scaler.scale_[:, None]
        hidden = stages.linear(hidden_weights, hidden_bias - scaler.mean_ @ hidden_weights)
        self.hidden_ = Logistic(hidden.weights, hidden.bias)
        self.output_ = stages.class_logits(output_weights, output_bias)
        return self

    def network(self, name: str, *inputs: str) -> Network:
        hidden_name = f"{name} hidden"
        return {hidden_name: Stage(self.hidden_, inputs), name: Stage(self.output_, (hidden_name,))}
