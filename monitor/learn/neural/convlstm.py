"""The ConvLSTM of Mi, Zhao and Gao, and its baselines, watching log-mel patches where the original watched faces."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from monitor.learn.neural import BANDS, FRAMES, LAP

PATCH, STRIDE = 32, 20  # in frames: five patches a second
TRUNK = (16, 32, 32)  # filters of each block, which then halves the patch
MAP = (PATCH >> len(TRUNK), BANDS >> len(TRUNK))
FILTERS, TAPS, POOL = (32, 16, 8), 7, 4
UNITS = 64  # of the baselines' layers

State = list[Tensor]  # each with one row a stream


class Cutter:
    """Cuts the overlapping windows of one stream into patches, each patch once."""

    def __init__(self, phase: int = FRAMES % STRIDE) -> None:
        self._phase, self._seen = phase, -LAP // 2

    def cut(self, row: Tensor) -> tuple[Tensor, bool]:
        """(patches, PATCH, BANDS) that are new, and whether they follow the last ones without a break."""
        place, length = int(row[0]), int(row[1])
        seen = (self._seen - place) % LAP
        follows, self._seen = seen <= FRAMES, place + length
        first = seen + 1 if follows else PATCH
        ends = list(range(first + (self._phase - place - first) % STRIDE, length + 1, STRIDE))
        picture = functional.pad(row[2:].view(FRAMES, BANDS), (0, 0, PATCH, 0))
        return picture.unfold(0, PATCH, 1)[ends if ends or follows else [length]].mT, follows


class _ConvLstmCell(nn.Module):
    def __init__(self, inputs: int, filters: int) -> None:
        super().__init__()
        self.from_input = nn.Conv2d(inputs, 4 * filters, TAPS, padding="same")
        self.from_state = nn.Conv2d(filters, 4 * filters, TAPS, padding="same", bias=False)

    def forward(self, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """(streams, steps, inputs, *MAP), and the hidden and cell states side by side."""
        (hidden, cell), outputs = state.chunk(2, dim=1), []
        for drive in self.from_input(x.flatten(0, 1)).unflatten(0, x.shape[:2]).unbind(1):
            admit, keep, show, news = (drive + self.from_state(hidden)).float().chunk(4, dim=1)
            cell = (keep + 1).sigmoid() * cell + admit.sigmoid() * news.tanh()
            hidden = show.sigmoid() * cell.tanh()
            outputs.append(hidden)
        return torch.stack(outputs, dim=1), torch.cat([hidden, cell], dim=1)


class PictureNet(nn.Module):
    """A VGG-like trunk, then three recurrent layers of the named kind, a dense layer and tanh."""

    def __init__(self, kind: str, n_outputs: int) -> None:
        super().__init__()
        self.trunk = nn.Sequential()
        for before, filters in zip((1, *TRUNK), TRUNK, strict=False):
            block = nn.Conv2d(before, filters, 3, padding=1, bias=False), nn.MaxPool2d(2), nn.BatchNorm2d(filters)
            self.trunk.extend([*block, nn.ReLU()])
        self.cells, self.flat = nn.ModuleList(), None
        if kind == "convlstm":
            self.cells.extend(map(_ConvLstmCell, (TRUNK[-1], *FILTERS), FILTERS))
            self._shapes: list[tuple[int, ...]] = [(2 * filters, *MAP) for filters in FILTERS]
            width = FILTERS[-1] * -(-MAP[0] // POOL) * -(-MAP[1] // POOL)
        else:
            layer = nn.LSTM if kind == "cnn-lstm" else nn.GRU
            self.flat = layer(TRUNK[-1] * MAP[0] * MAP[1], UNITS, len(FILTERS), batch_first=True)
            self._shapes, width = [(len(FILTERS), UNITS)] * (2 if kind == "cnn-lstm" else 1), UNITS
        self.dense = nn.Linear(width, n_outputs)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def at_rest(self, streams: int) -> State:
        return [self.dense.bias.new_zeros(streams, *shape) for shape in self._shapes]

    def forward(self, patches: Tensor, state: State) -> tuple[Tensor, State]:
        """(streams, steps, PATCH, BANDS) to (streams, steps, outputs), and the state to go on from."""
        x, after = self.trunk(patches.flatten(0, 1)[:, None]).unflatten(0, patches.shape[:2]), []
        for cell, before in zip(self.cells, state, strict=False):
            x, last = cell(x, before)
            after.append(last)
        with torch.autocast(x.device.type, enabled=False):
            if self.flat is None:
                x = functional.max_pool2d(x.flatten(0, 1), POOL, ceil_mode=True).reshape(*patches.shape[:2], -1)
            else:
                hidden = tuple(part.transpose(0, 1).contiguous() for part in state)
                x, last = self.flat(x.flatten(2).float(), hidden if len(hidden) > 1 else hidden[0])
                after = [part.transpose(0, 1) for part in (last if len(hidden) > 1 else [last])]
            return self.dense(x).tanh(), after
