"""Grey relational analysis, and the GRA-PCA-LSSVM regressor that is built on it."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectorMixin
from sklearn.preprocessing import StandardScaler, minmax_scale
from sklearn.utils.validation import check_is_fitted, validate_data

from monitor.core.arrays import Doubles, Flags, Ints
from monitor.learn import stages
from monitor.learn.lssvm import LSSVM
from monitor.learn.machine import KernelMachine
from monitor.learn.stages import Linear, Network, Stage

TRIALS = 10  # numbers of features that are tried, evenly up to all of them
TRIAL_ROWS = 3000
TRIAL_CENTRES = 300

Scaling = Literal["range", "first"]


def grey_grades(features: Doubles, target: Doubles, rho: float = 0.5, scaling: Scaling = "range") -> Doubles:
    """(features,): how closely each column of (rows, features) follows the target, (rows,), from 0 to 1."""
    table = np.column_stack([target, features]).astype(np.float64)
    if scaling == "first":
        if not table[0].all():
            raise ValueError('scaling="first" divides by the first row, which holds a zero; use scaling="range"')
        table = table / table[0]
    else:
        table = minmax_scale(table)
    distances = np.abs(table[:, 1:] - table[:, :1])
    margin = rho * distances.max() + 1e-12
    coefficients = (distances.min() + margin) / (distances + margin)
    return np.asarray(coefficients.mean(axis=0))


class GreyRelationalSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the features of highest grade.

    With `n_features=None`, as many as give an LSSVM its least cross-validated MAE, the fewest on a tie.
    `scaling="first"` is the paper's, which depends on the order of the rows.
    """

    def __init__(self, n_features: int | None = None, rho: float = 0.5, scaling: Scaling = "range") -> None:
        self.n_features = n_features
        self.rho = rho
        self.scaling = scaling

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`X` is (rows, features). `y` and `groups` are (rows,)."""
        features, target = validate_data(self, X, y, y_numeric=True, ensure_min_samples=2)
        self.grades_ = grey_grades(features, target, self.rho, self.scaling)
        ranking = np.argsort(-self.grades_, kind="stable")
        count = self.n_features or _best_count(features, target, groups, ranking)
        self.support_ = np.isin(np.arange(len(ranking)), ranking[:count])
        return self

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_


def _best_count(features: Doubles, target: Doubles, groups: ArrayLike | None, ranking: Ints) -> int:
    """How many features, taken in the order of `ranking`, give the least cross-validated error."""
    rows = np.random.default_rng(0).permutation(len(target))[:TRIAL_ROWS]
    ranked_features = features[rows][:, ranking]
    trial_target = target[rows]
    trial_groups = None if groups is None else np.asarray(groups)[rows]

    def error(count: int) -> float:
        trial = LSSVM(C=1.0, n_centres=TRIAL_CENTRES)
        trial.fit(ranked_features[:, :count], trial_target, groups=trial_groups)
        return float(np.abs(trial.held_out_ - trial_target).mean().round(4))

    steps = np.linspace(0, features.shape[1], TRIALS + 1)[1:]
    counts: list[int] = np.unique(np.ceil(steps)).astype(int).tolist()
    return min(counts, key=error)


class GraPcaLssvm(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """For each target: grey relational selection, PCA to `variance`, and an LSSVM. Either reduction may be off."""

    def __init__(self, gra: bool = True, pca: bool = True, variance: float = 0.99, n_centres: int = 1500) -> None:
        self.gra = gra
        self.pca = pca
        self.variance = variance
        self.n_centres = n_centres

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`X` is (rows, features), `y` is (rows,) or (rows, targets), and `groups` is (rows,)."""
        features, targets = validate_data(self, X, y, multi_output=True, y_numeric=True, ensure_min_samples=2)
        self._single_target = targets.ndim == 1
        scaler = StandardScaler().fit(features)
        standardised = scaler.transform(features)
        self.reductions_: list[Linear] = []
        self.machines_: list[KernelMachine] = []
        for target in targets.reshape(len(targets), -1).T:
            # Standardisation, selection and PCA are all linear, so they fold into one layer.
            projection = np.eye(features.shape[1])
            if self.gra:
                selector = GreyRelationalSelector().fit(features, target, groups)
                projection = projection[:, selector.get_support()]
            if self.pca:
                pca = PCA(self.variance).fit(standardised @ projection)
                projection = projection @ pca.components_.T
            projection = projection / scaler.scale_[:, None]
            reduction = stages.linear(projection, -scaler.mean_ @ projection)
            lssvm = LSSVM(n_centres=self.n_centres, emphasis=None)
            lssvm.fit(reduction(features), target, groups=groups)
            self.reductions_.append(reduction)
            self.machines_.append(lssvm.machine_)
        return self

    def network(self, name: str, *inputs: str) -> Network:
        """Its stages, which read `inputs`. The last is called `name`, and joins the targets."""
        check_is_fitted(self)
        network: Network = {}
        lssvm_names = []
        for index, machine in enumerate(self.machines_):
            lssvm_name = f"{name} lssvm {index}"
            reduction_name = f"{lssvm_name} inputs"
            network[reduction_name] = Stage(self.reductions_[index], inputs)
            network[lssvm_name] = Stage(machine, (reduction_name,))
            lssvm_names.append(lssvm_name)
        network[name] = Stage(stages.linear(np.eye(len(lssvm_names))), tuple(lssvm_names))
        return network

    def predict(self, X: ArrayLike) -> Doubles:
        """(rows,) or (rows, targets), as `y` was."""
        network = self.network("y", "x")
        features = validate_data(self, X, dtype=np.float32, reset=False)
        outputs = stages.run(network, "y", {"x": features})
        if self._single_target:
            outputs = outputs[:, 0]
        return np.asarray(outputs, np.float64)
