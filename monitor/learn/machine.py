"""A fitted kernel machine as plain arrays, and its scoring."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg

from monitor.arrays import Floats
from monitor.dsp.rbf import pack_centres, rbf_scores


@dataclass(frozen=True, eq=False)
class KernelMachine:
    """outputs = exp(−‖(x − mean) / scale − centres‖²) @ weights + bias. The kernel's γ is part of `scale`."""

    mean: Floats  # (features,)
    scale: Floats  # (features,)
    centres: Floats  # (centres, features)
    weights: Floats  # (centres, outputs)
    bias: Floats  # (outputs,)

    def __post_init__(self) -> None:
        n_centres, n_features = self.centres.shape
        shapes = (self.mean.shape, self.scale.shape, self.weights.shape, self.bias.ndim)
        if shapes != ((n_features,), (n_features,), (n_centres, self.bias.size), 1) or not (self.scale > 0).all():
            raise ValueError("the arrays of a kernel machine do not fit together")

    @classmethod
    def from_svc(cls, svc: Any, mean: Floats, scale: Floats) -> "KernelMachine":
        """The decision function of a two-class RBF `SVC` that was fitted on (x − mean) / scale."""
        root = np.sqrt(svc.gamma)
        arrays = (mean, scale / root, svc.support_vectors_ * root, svc.dual_coef_.T, svc.intercept_)
        return cls(*(np.asarray(array, np.float32) for array in arrays))

    @classmethod
    def side_by_side(cls, machines: Sequence["KernelMachine"]) -> "KernelMachine":
        """One machine with the outputs of all, which must share their scaling. A shared centre is kept once."""
        centres, places = np.unique(np.concatenate([one.centres for one in machines]), axis=0, return_inverse=True)
        stacked = linalg.block_diag(*(one.weights for one in machines))
        weights = np.zeros((len(centres), stacked.shape[1]), np.float32)
        np.add.at(weights, places.ravel(), stacked)
        return cls(
            machines[0].mean, machines[0].scale, centres, weights, np.concatenate([one.bias for one in machines])
        )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.mean), len(self.bias)

    @cached_property
    def _packed(self) -> tuple[Floats, Floats]:
        return pack_centres(self.centres, self.weights)

    def __call__(self, features: Floats) -> Floats:
        """(n, features) to (n, outputs). A row's result does not depend on the other rows."""
        return rbf_scores((features - self.mean) / self.scale, *self._packed) + self.bias
