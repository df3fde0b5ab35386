"""The ConvLSTM of Mi, Zhao and Gao, and its baselines. They read log-mel patches where the original read faces."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from monitor.learn.neural import BANDS, FRAMES, POSITION_MODULUS

PATCH = 32  # frames in a patch
STRIDE = 20  # frames from one patch to the next: five patches a second
TRUNK = (16, 32, 32)  # filters of each block, which then halves the patch
MAP_SHAPE = (PATCH // 2 ** len(TRUNK), BANDS // 2 ** len(TRUNK))  # of the feature maps that leave the trunk
FILTERS = (32, 16, 8)  # of each ConvLSTM layer
KERNEL_SIZE = 7
POOL = 4
UNITS = 64  # of the baselines' layers

State = list[Tensor]  # of the recurrent layers. The first axis of each tensor is the stream


class PatchCutter:
    """Cuts the overlapping windows of one stream into patches, each patch once.

    Patches end at the stream's frames whose number is `phase`, modulo STRIDE.
    """

    def __init__(self, phase: int = FRAMES % STRIDE) -> None:
        self._phase = phase
        self._previous_end = -POSITION_MODULUS // 2  # in frames; at first, far from the start of a stream

    def cut(self, row: Tensor) -> tuple[Tensor, bool]:
        """A log-mel row's new patches, (patches, PATCH, BANDS), and whether they follow the last without a break."""
        position = int(row[0])
        length = int(row[1])
        overlap = (self._previous_end - position) % POSITION_MODULUS
        continuous = overlap <= FRAMES
        self._previous_end = position + length

        earliest_end = overlap + 1 if continuous else PATCH
        first_end = earliest_end + (self._phase - position - earliest_end) % STRIDE
        ends = list(range(first_end, length + 1, STRIDE))
        if not ends and not continuous:  # a short window after a break still needs an output
            ends = [length]
        logmel = row[2:].view(FRAMES, BANDS)
        padded = functional.pad(logmel, (0, 0, PATCH, 0))  # so that patch i ends just before frame i
        patches = padded.unfold(0, PATCH, 1)
        return patches[ends].mT, continuous


class _ConvLstmLayer(nn.Module):
    """An LSTM whose gates are convolutions over feature maps."""

    def __init__(self, channels: int, filters: int) -> None:
        super().__init__()
        self.from_input = nn.Conv2d(channels, 4 * filters, KERNEL_SIZE, padding="same")
        self.from_state = nn.Conv2d(filters, 4 * filters, KERNEL_SIZE, padding="same", bias=False)

    def forward(self, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """(streams, steps, channels, *MAP_SHAPE) to (streams, steps, filters, *MAP_SHAPE), and the next state.

        A state is (streams, 2 × filters, *MAP_SHAPE): the hidden state, then the cell state.
        """
        hidden, cell = state.chunk(2, dim=1)
        input_terms = self.from_input(x.flatten(0, 1)).unflatten(0, x.shape[:2])
        outputs = []
        for input_term in input_terms.unbind(1):
            gates = (input_term + self.from_state(hidden)).float()
            input_gate, forget_gate, output_gate, candidate = gates.chunk(4, dim=1)
            cell = (forget_gate + 1).sigmoid() * cell + input_gate.sigmoid() * candidate.tanh()
            hidden = output_gate.sigmoid() * cell.tanh()
            outputs.append(hidden)
        return torch.stack(outputs, dim=1), torch.cat([hidden, cell], dim=1)


class LogMelNet(nn.Module):
    """A VGG-like trunk, then three recurrent layers of the named kind, a dense layer and tanh.

    Model files order the weights by the names of the layers, so those names must not change.
    """

    def __init__(self, kind: str, n_outputs: int) -> None:
        super().__init__()
        self.trunk = nn.Sequential()
        channels = 1
        for filters in TRUNK:
            self.trunk.append(nn.Conv2d(channels, filters, 3, padding=1, bias=False))
            self.trunk.append(nn.MaxPool2d(2))
            self.trunk.append(nn.BatchNorm2d(filters))
            self.trunk.append(nn.ReLU())
            channels = filters

        self.cells = nn.ModuleList()  # the ConvLSTM's layers
        self.flat: nn.LSTM | nn.GRU | None = None  # or a baseline's, which read the maps flattened
        self._state_shapes: list[tuple[int, ...]] = []  # for one stream
        map_height, map_width = MAP_SHAPE
        if kind == "convlstm":
            for filters in FILTERS:
                self.cells.append(_ConvLstmLayer(channels, filters))
                self._state_shapes.append((2 * filters, *MAP_SHAPE))
                channels = filters
            n_features = channels * math.ceil(map_height / POOL) * math.ceil(map_width / POOL)
        else:
            recurrent_type = nn.LSTM if kind == "cnn-lstm" else nn.GRU
            self.flat = recurrent_type(channels * map_height * map_width, UNITS, len(FILTERS), batch_first=True)
            self._state_shapes.append((len(FILTERS), UNITS))  # the hidden state
            if kind == "cnn-lstm":
                self._state_shapes.append((len(FILTERS), UNITS))  # the cell state
            n_features = UNITS
        self.dense = nn.Linear(n_features, n_outputs)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def initial_state(self, streams: int) -> State:
        return [self.dense.bias.new_zeros(streams, *shape) for shape in self._state_shapes]

    def forward(self, patches: Tensor, state: State) -> tuple[Tensor, State]:
        """(streams, steps, PATCH, BANDS) to (streams, steps, outputs), and the state to go on from."""
        images = patches.flatten(0, 1)[:, None]
        maps = self.trunk(images).unflatten(0, patches.shape[:2])
        if self.flat is None:
            features, next_state = self._run_convlstm(maps, state)
        else:
            features, next_state = _run_baseline(self.flat, maps, state)
        with torch.autocast(features.device.type, enabled=False):
            return self.dense(features).tanh(), next_state

    def _run_convlstm(self, maps: Tensor, state: State) -> tuple[Tensor, State]:
        """(streams, steps, channels, *MAP_SHAPE) to (streams, steps, features), and the next state."""
        next_state = []
        for layer, layer_state in zip(self.cells, state, strict=True):
            maps, layer_state = layer(maps, layer_state)
            next_state.append(layer_state)
        pooled = functional.max_pool2d(maps.flatten(0, 1), POOL, ceil_mode=True)
        return pooled.reshape(*maps.shape[:2], -1), next_state


def _run_baseline(layers: nn.LSTM | nn.GRU, maps: Tensor, state: State) -> tuple[Tensor, State]:
    """(streams, steps, channels, *MAP_SHAPE) to (streams, steps, UNITS), and the next state. It runs in float32."""
    inputs = maps.flatten(2).float()
    by_layer = [part.transpose(0, 1).contiguous() for part in state]  # PyTorch puts the stream second
    with torch.autocast(maps.device.type, enabled=False):
        if isinstance(layers, nn.LSTM):
            features, next_by_layer = layers(inputs, tuple(by_layer))
        else:
            features, hidden = layers(inputs, by_layer[0])
            next_by_layer = [hidden]
    return features, [part.transpose(0, 1) for part in next_by_layer]
