"""Fitted models as a small network of named stages, each of them plain arrays."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

import monitor.learn.machine  # it registers the kind "rbf"
import monitor.learn.pictures  # noqa: F401  (and this, the networks for pictures)
from monitor.core.arrays import Doubles, Floats
from monitor.dsp import settling
from monitor.dsp.dense import Dense
from monitor.learn import neural
from monitor.learn.kinds import Machine, register

MAX_OUTPUTS = 10_000


@register("linear")
@dataclass(frozen=True, eq=False)
class Linear(Machine):
    """A dense layer: inputs @ weights + bias."""

    weights: Floats  # (inputs, outputs)
    bias: Floats  # (outputs,)

    def __post_init__(self) -> None:
        if self.weights.ndim != 2 or self.bias.shape != self.weights.shape[1:]:
            raise ValueError("the arrays of a layer do not fit together")

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.weights), len(self.bias)

    @cached_property
    def _layer(self) -> Dense:
        return Dense(self.weights, self.bias)

    def __call__(self, inputs: Floats) -> Floats:
        return self._layer(inputs)


@register("logistic")
class Logistic(Linear):
    """A dense layer of logistic units, whose outputs run from 0 to 1."""

    def __call__(self, inputs: Floats) -> Floats:
        logits = super().__call__(inputs)
        return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)  # unlike exp, tanh cannot overflow


@register("relu")
class Rectified(Linear):
    """A dense layer of rectified linear units, whose outputs are 0 or more."""

    @cached_property
    def _layer(self) -> Dense:
        return Dense(self.weights, self.bias, rectified=True)


@register("fcm")
@dataclass(frozen=True, eq=False)
class CognitiveMap(Linear):
    """Feature nodes, clipped to [−1, 1], drive class nodes that also act on each other through `links`."""

    links: Floats  # (outputs, outputs)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.links.shape != (len(self.bias), len(self.bias)):
            raise ValueError("the links of a cognitive map do not fit its classes")

    def __call__(self, inputs: Floats) -> Floats:
        drive = super().__call__(inputs.clip(-1, 1))
        states = settling.columns(drive)
        settling.settle(states[None], self.links)
        return states.T[: len(inputs)]


def linear(weights: ArrayLike, bias: ArrayLike = 0.0) -> Linear:
    """A layer from `weights`, (inputs, outputs), and one `bias` for all outputs or one for each."""
    matrix = np.ascontiguousarray(weights, np.float32)
    return Linear(matrix, np.full(matrix.shape[1], bias, np.float32))


def class_logits(weights: Doubles, bias: Doubles) -> Linear:
    """A layer with an output for every class, from scikit-learn's (inputs, outputs) and (outputs,).

    scikit-learn gives two classes a single output, which is split evenly between them here.
    """
    to_classes = np.array([[-0.5, 0.5]]) if len(bias) == 1 else np.eye(len(bias))
    return linear(weights @ to_classes, bias @ to_classes)


@register(*neural.CLASSIFIERS, *neural.REGRESSORS)
@dataclass(frozen=True, eq=False)
class Neural(Machine):
    """A PyTorch network of `monitor.learn.neural`. It may remember earlier rows, so each stream needs its own."""

    kind: str
    weights: Floats  # (parameters,): see `nets.flatten`
    outputs: Floats  # (outputs,): zeros, which store only their number
    _net: Any = field(default=None, repr=False)  # shared by the copies for each stream

    def __post_init__(self) -> None:
        neural.require()
        from monitor.learn.neural import nets

        if self.outputs.ndim != 1 or not 0 < len(self.outputs) <= MAX_OUTPUTS:
            raise ValueError("a network has too many outputs, or none")
        if self._net is None:
            object.__setattr__(self, "_net", nets.restore(self.kind, len(self.outputs), self.weights))

    @property
    def shape(self) -> tuple[int, int]:
        n_inputs = neural.WAVEFORM_WIDTH if self.kind in neural.CLASSIFIERS else neural.LOGMEL_WIDTH
        return n_inputs, len(self.outputs)

    @cached_property
    def _score_window(self) -> Callable[[Floats], Floats]:
        from monitor.learn.neural import nets

        return nets.stream_scorer(self._net)

    def __call__(self, inputs: Floats) -> Floats:
        scores = [self._score_window(row) for row in inputs]
        return np.array(scores, np.float32).reshape(-1, len(self.outputs))

    def stored_kind(self) -> str:
        return self.kind

    def to_arrays(self) -> dict[str, Floats]:
        return {"weights": self.weights, "outputs": self.outputs}

    @classmethod
    def from_arrays(cls, kind: str, arrays: dict[str, Floats]) -> Self:
        return cls(kind, arrays["weights"], arrays["outputs"])

    def for_new_stream(self) -> Self:
        return replace(self)  # the copy lacks the cached scorer, which holds the state


class Stage(NamedTuple):
    """A machine, and the names of what feeds it."""

    machine: Machine
    inputs: tuple[str, ...]  # feature sets or earlier stages, whose columns are joined in this order


Network = dict[str, Stage]


def run(network: Mapping[str, Stage], name: str, values: dict[str, Floats]) -> Floats:
    """The named stage's outputs, (rows, outputs).

    `values` holds each feature set's (rows, features), and keeps the outputs of every stage that is computed.
    """
    if name not in values:
        stage = network[name]
        inputs = [run(network, source, values) for source in stage.inputs]
        values[name] = stage.machine(np.hstack(inputs))
    return values[name]


def for_new_stream(network: Mapping[str, Stage]) -> Network:
    """The network for a new stream, with nothing remembered."""
    return {name: Stage(stage.machine.for_new_stream(), stage.inputs) for name, stage in network.items()}


def subnetwork(network: Mapping[str, Stage], *names: str) -> Network:
    """The named stages and those that feed them, in order."""
    wanted = set(names)
    for name in reversed(list(network)):
        if name in wanted:
            wanted.update(network[name].inputs)
    return {name: stage for name, stage in network.items() if name in wanted}
