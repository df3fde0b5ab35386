"""A fitted kernel machine as plain arrays, and its scoring."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from monitor.core.arrays import Floats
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

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.mean), len(self.bias)

    @cached_property
    def _packed(self) -> tuple[Floats, Floats]:
        return pack_centres(self.centres, self.weights)

    def __call__(self, features: Floats) -> Floats:
        """(n, features) to (n, outputs). A row's result does not depend on the other rows."""
        return rbf_scores((features - self.mean) / self.scale, *self._packed) + self.bias
