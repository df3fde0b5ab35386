"""The raw-waveform CRNN of Lü and Hu (2021), and its three ablations."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence

from monitor.learn.neural import HOP

CONVOLUTIONS = ((64, 8, 10), (128, 6, 8), (256, 6, 8))  # filters, taps, pool
STEP = 640  # samples to a step of the recurrent layers: the product of the pools
UNITS = 128


class _Convolution(nn.Conv2d):
    """With its max-pooling, on (rows, time, channels): the layout in which a CPU is fastest."""

    def __init__(self, channels: int, filters: int, taps: int, pool: int) -> None:
        super().__init__(channels, filters, (1, taps), padding=(0, taps // 2), bias=False)
        self._pool = pool

    def forward(self, input: Tensor) -> Tensor:
        if self.in_channels == 1:  # one channel has no layout, and PyTorch would choose the slow one
            taps = self.kernel_size[1]
            patches = functional.pad(input[:, :, 0], (taps // 2, taps // 2)).unfold(1, taps, 1)
            out = functional.linear(patches, self.weight[:, 0, 0])[:, None].permute(0, 3, 1, 2)
        else:
            out = super().forward(input[:, None].permute(0, 3, 1, 2))
        return functional.max_pool2d(out, (1, self._pool)).permute(0, 2, 3, 1).squeeze(1)


def _drop_half(x: Tensor) -> Tensor:
    """Dropout of 0.5. Drawing eight coins at a time takes a fifth off the training time."""
    coins = torch.empty(x.numel() // 8, dtype=torch.int64, device=x.device).random_(-(2**63), None)
    return x * (coins.view(torch.uint8) & 2).view(x.shape).to(x.dtype)


class WaveformNet(nn.Module):
    """ "crnn" joins the last outputs of both BLSTM layers, and "crnn-plain" takes the upper one's.

    "cnn" averages the convolutions over time. "blstm" reads the samples themselves, a step at a time.
    """

    def __init__(self, kind: str, n_classes: int) -> None:
        super().__init__()
        shapes = CONVOLUTIONS if kind != "blstm" else ()
        widths = [1, *(filters for filters, _, _ in shapes)]
        self.convolutions = nn.ModuleList(
            _Convolution(before, *shape) for before, shape in zip(widths, shapes, strict=False)
        )
        self.norms = nn.ModuleList(nn.BatchNorm1d(filters) for filters in widths[1:])
        width = widths[-1] if shapes else STEP
        self.recurrent = None if kind == "cnn" else nn.LSTM(width, UNITS, 2, batch_first=True, bidirectional=True)
        self._joined = 2 if kind == "crnn-plain" else 4
        width = self._joined * UNITS if self.recurrent else width
        self.dense = nn.Sequential(
            nn.Linear(width, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, n_classes)
        )

    def forward(self, rows: Tensor) -> Tensor:
        """Waveform rows to logits. Padding is masked at every layer, so it changes no result."""
        steps = rows[:, 0].long() * HOP // STEP
        x = rows[:, 1 : 1 + int(steps.max()) * STEP].float()
        real = torch.arange(int(steps.max()), device=x.device) < steps[:, None]
        x = (x * real.repeat_interleave(STEP, dim=1))[:, :, None]  # (rows, time, channels)
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            pooled = convolution(x)
            mask = real.repeat_interleave(pooled.shape[1] // real.shape[1], dim=1)
            x = torch.zeros_like(pooled).index_put((mask,), norm(pooled[mask]).relu())
            x = _drop_half(x) if self.training else x
        x = x.reshape(len(x), real.shape[1], -1).float()
        with torch.autocast(x.device.type, enabled=False):
            if self.recurrent is None:
                return torch.as_tensor(self.dense(x.sum(dim=1) / steps[:, None]))
            _, (last, _) = self.recurrent(pack_padded_sequence(x, steps.cpu(), batch_first=True, enforce_sorted=False))
            return torch.as_tensor(self.dense(last[-self._joined :].transpose(0, 1).flatten(1)))
