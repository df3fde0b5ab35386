"""Grey relational analysis, and the GRA-PCA-LSSVM regressor that is built on it."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectorMixin
from sklearn.preprocessing import StandardScaler, minmax_scale
from sklearn.utils.validation import check_is_fitted, validate_data

from monitor.core.arrays import Doubles, Flags
from monitor.learn import stages
from monitor.learn.lssvm import LSSVM
from monitor.learn.stages import Network, Stage

COUNTS = 10  # that are tried, evenly up to all the features
TRIAL_ROWS, TRIAL_CENTRES = 3000, 300

Scaling = Literal["range", "first"]


def grey_grades(features: Doubles, target: Doubles, rho: float = 0.5, scaling: Scaling = "range") -> Doubles:
    """How closely each column follows the target, from 0 to 1."""
    table = np.column_stack([target, features]).astype(np.float64)
    if scaling == "first" and not table[0].all():
        raise ValueError('scaling="first" divides by the first row, which holds a zero; use scaling="range"')
    table = table / table[0] if scaling == "first" else minmax_scale(table)
    distances = np.abs(table[:, 1:] - table[:, :1])
    margin = rho * distances.max() + 1e-12
    return np.asarray(((distances.min() + margin) / (distances + margin)).mean(axis=0))


class GreyRelationalSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the features of highest grade.

    With `n_features=None`, as many as give an LSSVM its least cross-validated MAE, the fewest on a tie.
    `scaling="first"` is the paper's, which depends on the order of the rows.
    """

    def __init__(self, n_features: int | None = None, rho: float = 0.5, scaling: Scaling = "range") -> None:
        self.n_features, self.rho, self.scaling = n_features, rho, scaling

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        features, target = validate_data(self, X, y, y_numeric=True, ensure_min_samples=2)
        self.grades_ = grey_grades(features, target, self.rho, self.scaling)
        order = np.argsort(-self.grades_, kind="stable")
        rows = np.random.default_rng(0).permutation(len(target))[:TRIAL_ROWS]
        tried = None if groups is None else np.asarray(groups)[rows]

        def error(count: int) -> float:
            trial = LSSVM(C=1.0, n_centres=TRIAL_CENTRES).fit(
                features[rows][:, order[:count]], target[rows], groups=tried
            )
            return float(np.abs(trial.held_out_ - target[rows]).mean().round(4))

        counts = np.unique(np.ceil(np.linspace(0, len(order), COUNTS + 1)[1:])).astype(int).tolist()
        self.support_ = np.isin(np.arange(len(order)), order[: self.n_features or min(counts, key=error)])
        return self

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_


class GraPcaLssvm(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """For each target: grey relational selection, PCA to `variance`, and an LSSVM. Either reduction may be off."""

    def __init__(self, gra: bool = True, pca: bool = True, variance: float = 0.99, n_centres: int = 1500) -> None:
        self.gra, self.pca, self.variance, self.n_centres = gra, pca, variance, n_centres

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        features, targets = validate_data(self, X, y, multi_output=True, y_numeric=True, ensure_min_samples=2)
        self._flat, scaler = targets.ndim == 1, StandardScaler().fit(features)
        standard = scaler.transform(features)
        self.reductions_, self.machines_ = [], []
        for target in targets.reshape(len(targets), -1).T:
            matrix = np.eye(features.shape[1])
            if self.gra:
                matrix = matrix[:, GreyRelationalSelector().fit(features, target, groups).get_support()]
            if self.pca:
                matrix = matrix @ PCA(self.variance).fit(standard @ matrix).components_.T
            matrix = matrix / scaler.scale_[:, None]
            self.reductions_.append(stages.linear(matrix, -scaler.mean_ @ matrix))
            lssvm = LSSVM(n_centres=self.n_centres, emphasis=None).fit(
                self.reductions_[-1](features), target, groups=groups
            )
            self.machines_.append(lssvm.machine_)
        return self

    def network(self, name: str, *inputs: str) -> Network:
        check_is_fitted(self)
        network: Network = {}
        ends = [f"{name} lssvm {index}" for index in range(len(self.machines_))]
        for end, reduction, machine in zip(ends, self.reductions_, self.machines_, strict=True):
            network |= {f"{end} inputs": Stage(reduction, inputs), end: Stage(machine, (f"{end} inputs",))}
        return network | {name: Stage(stages.linear(np.eye(len(ends))), tuple(ends))}

    def predict(self, X: ArrayLike) -> Doubles:
        network = self.network("y", "x")
        outputs = stages.run(network, "y", {"x": validate_data(self, X, dtype=np.float32, reset=False)})
        return np.asarray(outputs[:, 0] if self._flat else outputs, np.float64)
