"""Fitted models as a small network of named stages, each of them plain arrays."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from monitor.core.arrays import Doubles, Floats
from monitor.dsp import settling
from monitor.dsp.rbf import affine
from monitor.learn import neural
from monitor.learn.machine import KernelMachine

MAX_OUTPUTS = 10_000


@dataclass(frozen=True, eq=False)
class Linear:
    weights: Floats  # (inputs, outputs)
    bias: Floats

    def __post_init__(self) -> None:
        if self.weights.ndim != 2 or self.bias.shape != self.weights.shape[1:]:
            raise ValueError("the arrays of a layer do not fit together")

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.weights), len(self.bias)

    def __call__(self, inputs: Floats) -> Floats:
        return affine(inputs, self.weights, self.bias)


class Logistic(Linear):
    def __call__(self, inputs: Floats) -> Floats:
        return np.asarray(0.5 + 0.5 * np.tanh(super().__call__(inputs) / 2), np.float32)


@dataclass(frozen=True, eq=False)
class CognitiveMap(Linear):
    """Feature nodes, clipped to [−1, 1], drive class nodes that also act on each other through `links`."""

    links: Floats  # (outputs, outputs)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.links.shape != 2 * self.bias.shape:
            raise ValueError("the links of a cognitive map do not fit its classes")

    def __call__(self, inputs: Floats) -> Floats:
        states = settling.columns(super().__call__(inputs.clip(-1, 1)))
        settling.settle(states[None], self.links)
        return states.T[: len(inputs)]


def linear(weights: ArrayLike, bias: ArrayLike = 0.0) -> Linear:
    matrix = np.ascontiguousarray(weights, np.float32)
    return Linear(matrix, np.full(matrix.shape[1], bias, np.float32))


def class_logits(weights: Doubles, bias: Doubles) -> Linear:
    """A layer with an output for every class. scikit-learn gives two classes a single one, which is shared out."""
    spread = np.array([[-0.5, 0.5]]) if len(bias) == 1 else np.eye(len(bias))
    return linear(weights @ spread, bias @ spread)


@dataclass(frozen=True, eq=False)
class Neural:
    """A network of `monitor.neural`. It may remember earlier rows, so each stream needs its own: see `started`."""

    kind: str
    weights: Floats
    outputs: Floats  # zeros, for their number
    _net: Any = field(default=None, repr=False)

    def __post_init__(self) -> None:
        neural.require()
        from monitor.learn.neural import nets

        if self.outputs.ndim != 1 or not 0 < len(self.outputs) <= MAX_OUTPUTS:
            raise ValueError("a network has too many outputs, or none")
        if self._net is None:
            object.__setattr__(self, "_net", nets.restore(self.kind, len(self.outputs), self.weights))

    @property
    def shape(self) -> tuple[int, int]:
        return neural.WAVEFORM_WIDTH if self.kind in neural.CLASSIFIERS else neural.PICTURE_WIDTH, len(self.outputs)

    @cached_property
    def _listen(self) -> Callable[[Floats], Floats]:
        from monitor.learn.neural import nets

        return nets.listener(self._net)

    def __call__(self, inputs: Floats) -> Floats:
        return np.array([self._listen(row) for row in inputs], np.float32).reshape(-1, len(self.outputs))


Machine = KernelMachine | Linear | Neural
KINDS: dict[str, type[KernelMachine | Linear]] = {
    "rbf": KernelMachine,
    "linear": Linear,
    "logistic": Logistic,
    "fcm": CognitiveMap,
}


def take_apart(machine: Machine) -> tuple[str, dict[str, Floats]]:
    """Its kind, and its arrays by name."""
    if isinstance(machine, Neural):
        return machine.kind, {"weights": machine.weights, "outputs": machine.outputs}
    return next(kind for kind in KINDS if KINDS[kind] is type(machine)), asdict(machine)


def put_together(kind: str, arrays: dict[str, Floats]) -> Machine:
    if kind in neural.CLASSIFIERS + neural.TRACKERS:
        return Neural(kind, arrays["weights"], arrays["outputs"])
    return KINDS[kind](**arrays)


class Stage(NamedTuple):
    machine: Machine
    inputs: tuple[str, ...]  # feature sets or earlier stages, side by side


Network = dict[str, Stage]


def run(network: Mapping[str, Stage], name: str, values: dict[str, Floats]) -> Floats:
    """The named stage's outputs. `values` holds the features, and keeps what is computed."""
    if name not in values:
        machine, inputs = network[name]
        values[name] = machine(np.hstack([run(network, source, values) for source in inputs]))
    return values[name]


def started(network: Mapping[str, Stage]) -> Network:
    """The network for a new stream, with nothing remembered."""
    return {
        name: Stage(replace(machine) if isinstance(machine, Neural) else machine, inputs)
        for name, (machine, inputs) in network.items()
    }


def needed(network: Mapping[str, Stage], *names: str) -> Network:
    """The named stages and those that feed them, in order."""
    wanted = set(names)
    for name in reversed(list(network)):
        wanted |= set(network[name].inputs) if name in wanted else set()
    return {name: stage for name, stage in network.items() if name in wanted}
