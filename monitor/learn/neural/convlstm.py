"""The ConvLSTM of Mi, Zhao and Gao, and its baselines, behind any trunk: for pictures and for sound alike."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

FILTERS = (32, 16, 8)  # of each ConvLSTM layer
KERNEL_SIZE = 7
POOL = 4
UNITS = 64  # of the baselines' layers
AVERAGED_STEPS = 5  # of the moving average: one second

State = list[Tensor]  # of the head. The first axis of each tensor is the stream


class _ConvLstmLayer(nn.Module):
    """An LSTM whose gates are convolutions over feature maps."""

    def __init__(self, channels: int, filters: int) -> None:
        super().__init__()
        self.from_input = nn.Conv2d(channels, 4 * filters, KERNEL_SIZE, padding="same")
        self.from_state = nn.Conv2d(filters, 4 * filters, KERNEL_SIZE, padding="same", bias=False)

    def forward(self, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """(streams, steps, channels, height, width) to (streams, steps, filters, height, width), and the next state.

        A state is (streams, 2 × filters, height, width): the hidden state, then the cell state.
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


class RecurrentNet(nn.Module):
    """A trunk and then a head: three recurrent layers of the named kind or a moving average, a dense layer and tanh.

    Model files order the weights by the names of the layers, so those names must not change.
    """

    def __init__(self, trunk: nn.Module, map_shape: tuple[int, int, int], kind: str, n_outputs: int) -> None:
        """`trunk` takes (images, 1, rows, columns) to (images, *map_shape), which is channels, height and width."""
        super().__init__()
        self.trunk = trunk
        self.cells = nn.ModuleList()  # the ConvLSTM's layers
        self.flat: nn.LSTM | nn.GRU | None = None  # or a baseline's, which read the maps flattened
        self._state_shapes: list[tuple[int, ...]] = []  # for one stream
        channels, height, width = map_shape
        if kind == "convlstm":
            for filters in FILTERS:
                self.cells.append(_ConvLstmLayer(channels, filters))
                self._state_shapes.append((2 * filters, height, width))
                channels = filters
            n_features = channels * math.ceil(height / POOL) * math.ceil(width / POOL)
        elif kind == "moving-average":
            self._state_shapes.append((AVERAGED_STEPS - 1, channels + 1))
            n_features = channels
        else:
            recurrent_type = nn.LSTM if kind == "cnn-lstm" else nn.GRU
            self.flat = recurrent_type(channels * height * width, UNITS, len(FILTERS), batch_first=True)
            self._state_shapes.append((len(FILTERS), UNITS))  # the hidden state
            if kind == "cnn-lstm":
                self._state_shapes.append((len(FILTERS), UNITS))  # the cell state
            n_features = UNITS
        self.dense = nn.Linear(n_features, n_outputs)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def initial_state(self, streams: int) -> State:
        return [self.dense.bias.new_zeros(streams, *shape) for shape in self._state_shapes]

    def forward(self, images: Tensor, state: State) -> tuple[Tensor, State]:
        """(streams, steps, rows, columns) to (streams, steps, outputs), and the state to go on from."""
        maps = self.trunk(images.flatten(0, 1)[:, None])
        return self.run_head(maps.unflatten(0, images.shape[:2]), state)

    def run_head(self, maps: Tensor, state: State) -> tuple[Tensor, State]:
        """The same from the trunk's maps, (streams, steps, channels, height, width)."""
        if self.cells:
            features, next_state = self._run_convlstm(maps, state)
        elif self.flat is not None:
            features, next_state = _run_baseline(self.flat, maps, state)
        else:
            features, next_state = _run_average(maps, state)
        with torch.autocast(features.device.type, enabled=False):
            return self.dense(features).tanh(), next_state

    def _run_convlstm(self, maps: Tensor, state: State) -> tuple[Tensor, State]:
        """(streams, steps, channels, height, width) to (streams, steps, features), and the next state."""
        next_state = []
        for layer, layer_state in zip(self.cells, state, strict=True):
            maps, layer_state = layer(maps, layer_state)
            next_state.append(layer_state)
        pooled = functional.max_pool2d(maps.flatten(0, 1), POOL, ceil_mode=True)
        return pooled.reshape(*maps.shape[:2], -1), next_state


def _run_baseline(layers: nn.LSTM | nn.GRU, maps: Tensor, state: State) -> tuple[Tensor, State]:
    """(streams, steps, channels, height, width) to (streams, steps, UNITS), and the next state. It runs in float32."""
    inputs = maps.flatten(2).float()
    by_layer = [part.transpose(0, 1).contiguous() for part in state]  # PyTorch puts the stream second
    with torch.autocast(maps.device.type, enabled=False):
        if isinstance(layers, nn.LSTM):
            features, next_by_layer = layers(inputs, tuple(by_layer))
        else:
            features, hidden = layers(inputs, by_layer[0])
            next_by_layer = [hidden]
    return features, [part.transpose(0, 1) for part in next_by_layer]


def _run_average(maps: Tensor, state: State) -> tuple[Tensor, State]:
    """(streams, steps, channels, height, width) to each channel's mean over the latest steps, and the next state.

    The state holds the earlier steps' means, each followed by a 1 that counts it. So a new stream's zeros add nothing.
    """
    counted = functional.pad(maps.float().mean(dim=(3, 4)), (0, 1), value=1)
    history = torch.cat([state[0], counted], dim=1)
    sums = history.unfold(1, AVERAGED_STEPS, 1).sum(dim=3)
    return sums[..., :-1] / sums[..., -1:], [history[:, 1 - AVERAGED_STEPS :]]
