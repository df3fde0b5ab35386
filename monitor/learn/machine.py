"""A fitted kernel machine as plain arrays, and its scoring."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from monitor.core.arrays import Floats
from monitor.dsp.rbf import pack_centres, rbf_scores
from monitor.learn.kinds import Machine, register


@register("rbf")
@dataclass(frozen=True, eq=False)
class KernelMachine(Machine):
    """A weighted sum of Gaussian kernels, which is what an RBF SVM or LSSVM is once fitted.

    outputs = exp(−‖(x − mean) / scale − centres‖²) @ weights + bias. The kernel's γ is part of `scale`.
    """

    mean: Floats  # (features,)
    scale: Floats  # (features,)
    centres: Floats  # (centres, features)
    weights: Floats  # (centres, outputs)
    bias: Floats  # (outputs,)

    def __post_init__(self) -> None:
        n_centres, n_features = self.centres.shape
        scaling_fits = self.mean.shape == self.scale.shape == (n_features,) and (self.scale > 0).all()
        outputs_fit = self.bias.ndim == 1 and self.weights.shape == (n_centres, len(self.bias))
        if not (scaling_fits and outputs_fit):
            raise ValueError("the arrays of a kernel machine do not fit together")

    @classmethod
    def from_svc(cls, svc: Any, mean: Floats, scale: Floats) -> Self:
        """The decision function of a two-class RBF `SVC` that was fitted on (x − mean) / scale."""
        root_gamma = np.sqrt(svc.gamma)
        return cls(
            mean=np.asarray(mean, np.float32),
            scale=np.asarray(scale / root_gamma, np.float32),
            centres=np.asarray(svc.support_vectors_ * root_gamma, np.float32),
            weights=np.asarray(svc.dual_coef_.T, np.float32),
            bias=np.asarray(svc.intercept_, np.float32),
        )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.mean), len(self.bias)

    @cached_property
    def _packed(self) -> tuple[Floats, Floats]:
        return pack_centres(self.centres, self.weights)

    def __call__(self, features: Floats) -> Floats:
        """(rows, features) to (rows, outputs). A row's result does not depend on the other rows."""
        points = (features - self.mean) / self.scale
        return rbf_scores(points, *self._packed) + self.bias
