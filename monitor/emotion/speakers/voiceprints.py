"""The speaker model: from a window's features to a voiceprint, which is near those of the same person's windows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from monitor.core.arrays import Floats
from monitor.dsp.dense import Dense
from monitor.emotion.speakers import features
from monitor.learn import modelfile
from monitor.learn.kinds import Machine, register
from monitor.learn.modelfile import Model
from monitor.learn.stages import Stage

TASK = "speakers"
STAGE = "voiceprint"
WIDTH = 64
POOLING_FLOOR = 1e-3  # under the square root
BATCH = 4  # windows, whose units stay in the processor's cache beside the weights


@register("pooled frames")
@dataclass(frozen=True, eq=False)
class PooledFrames(Machine):
    """Three rectified layers on each of a row's frames, the root of their mean, and a linear layer to unit length."""

    weights1: Floats  # (PICK_WIDTH, units)
    bias1: Floats  # (units,), and so on
    weights2: Floats
    bias2: Floats
    weights3: Floats
    bias3: Floats
    weights4: Floats  # (units, outputs)
    bias4: Floats

    def __post_init__(self) -> None:
        n_inputs = features.PICK_WIDTH
        for weights, bias in [*self._frame_layers, (self.weights4, self.bias4)]:
            if bias.ndim != 1 or weights.shape != (n_inputs, len(bias)):
                raise ValueError("the layers of a network do not fit together")
            n_inputs = len(bias)

    @property
    def _frame_layers(self) -> list[tuple[Floats, Floats]]:
        return [(self.weights1, self.bias1), (self.weights2, self.bias2), (self.weights3, self.bias3)]

    @property
    def shape(self) -> tuple[int, int]:
        return features.PICKS * features.PICK_WIDTH, len(self.bias4)

    @cached_property
    def _layers(self) -> list[Dense]:
        rectified = [Dense(weights, bias, rectified=True) for weights, bias in self._frame_layers]
        return [*rectified, Dense(self.weights4, self.bias4)]

    def __call__(self, inputs: Floats) -> Floats:
        *frame_layers, last_layer = self._layers
        pooled = np.empty((len(inputs), len(self.bias3)), np.float32)
        for first in range(0, len(inputs), BATCH):
            units = inputs[first : first + BATCH].reshape(-1, features.PICK_WIDTH)
            for layer in frame_layers:
                units = layer(units)
            pooled[first : first + BATCH] = units.reshape(-1, features.PICKS, len(self.bias3)).mean(axis=1)
        outputs = last_layer(np.sqrt(pooled + POOLING_FLOOR))
        return np.asarray(outputs / np.linalg.norm(outputs, axis=1, keepdims=True))


@dataclass(frozen=True)
class SpeakerModel:
    """A loaded speaker model. Voiceprints can be compared only if their models have the same `checksum`."""

    machine: Machine
    checksum: int = 0

    @classmethod
    def from_model(cls, model: Model) -> "SpeakerModel":
        """The model in use. One whose features or stages do not fit is refused."""
        [known] = model.feature_sets([features.FEATURES])
        model.check_wiring({known.name: len(known.names)}, {STAGE: WIDTH})
        return cls(model.network[STAGE].machine, model.checksum)

    def to_model(self, about: str) -> Model:
        network = {STAGE: Stage(self.machine, (features.FEATURES.name,))}
        return Model(TASK, [features.FEATURES.record()], network, {}, about)

    def voiceprints(self, measured: Sequence[Floats]) -> Floats:
        """(windows, WIDTH), each of unit length, from what `features.measure` gave for each window."""
        return self.machine(features.extract(measured))


@cache
def shipped() -> SpeakerModel:
    return SpeakerModel.from_model(modelfile.load(modelfile.shipped_path(TASK)))
