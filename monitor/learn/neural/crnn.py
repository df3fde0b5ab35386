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
    """A convolution over time with its max-pooling, in the layout in which a CPU is fastest."""

    def __init__(self, channels: int, filters: int, taps: int, pool: int) -> None:
        super().__init__(channels, filters, (1, taps), padding=(0, taps // 2), bias=False)
        self._pool = pool

    def forward(self, input: Tensor) -> Tensor:
        """(rows, time, channels) to (rows, time / pool, filters)."""
        if self.in_channels == 1:  # one channel has no layout, and PyTorch would choose the slow one
            taps = self.kernel_size[1]
            padded = functional.pad(input[:, :, 0], (taps // 2, taps // 2))
            filtered = functional.linear(padded.unfold(1, taps, 1), self.weight[:, 0, 0])
            image = _as_image(filtered)
        else:
            image = super().forward(_as_image(input))
        pooled = functional.max_pool2d(image, (1, self._pool))
        return pooled.permute(0, 2, 3, 1).squeeze(1)


def _as_image(x: Tensor) -> Tensor:
    """A view of (rows, time, channels) as (rows, channels, 1, time), which keeps the channels last in memory."""
    return x[:, None].permute(0, 3, 1, 2)


def _dropout_half(x: Tensor) -> Tensor:
    """Dropout of 0.5. Drawing eight values from each random number takes a fifth off the training time."""
    random_words = torch.empty(x.numel() // 8, dtype=torch.int64, device=x.device).random_(-(2**63), None)
    gains = random_words.view(torch.uint8) & 2  # 0 or 2
    return x * gains.view(x.shape).to(x.dtype)


class WaveformNet(nn.Module):
    """A classifier of waveforms: convolutions, two bidirectional LSTM (BLSTM) layers, and dense layers.

    "crnn" joins the last outputs of both BLSTM layers, and "crnn-plain" takes the upper one's.
    "cnn" averages the convolutions over time. "blstm" reads the samples themselves, a step at a time.

    Model files order the weights by the names of the layers, so those names must not change.
    """

    def __init__(self, kind: str, n_classes: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList()
        self.norms = nn.ModuleList()
        if kind == "blstm":
            n_features = STEP
        else:
            n_features = 1
            for filters, taps, pool in CONVOLUTIONS:
                self.convolutions.append(_Convolution(n_features, filters, taps, pool))
                self.norms.append(nn.BatchNorm1d(filters))
                n_features = filters

        self.recurrent: nn.LSTM | None = None
        self._n_joined = 2 if kind == "crnn-plain" else 4  # last outputs: one for each layer and direction
        if kind != "cnn":
            self.recurrent = nn.LSTM(n_features, UNITS, 2, batch_first=True, bidirectional=True)
            n_features = self._n_joined * UNITS
        self.dense = nn.Sequential(
            nn.Linear(n_features, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, n_classes)
        )

    def forward(self, rows: Tensor) -> Tensor:
        """(rows, WAVEFORM_WIDTH) to logits, (rows, classes). Padding is masked throughout, so it changes no result."""
        lengths = rows[:, 0].long() * HOP // STEP  # in steps
        n_steps = int(lengths.max())
        valid_steps = torch.arange(n_steps, device=rows.device) < lengths[:, None]
        samples = rows[:, 1 : 1 + n_steps * STEP].float()
        samples = samples.masked_fill(~valid_steps.repeat_interleave(STEP, dim=1), 0)

        x = samples[:, :, None]  # (rows, time, channels)
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            pooled = convolution(x)
            valid = valid_steps.repeat_interleave(pooled.shape[1] // n_steps, dim=1)
            activations = norm(pooled[valid]).relu()
            x = torch.zeros_like(pooled).index_put((valid,), activations)
            if self.training:
                x = _dropout_half(x)

        sequences = x.reshape(len(x), n_steps, -1).float()
        with torch.autocast(x.device.type, enabled=False):
            logits: Tensor = self.dense(self._summarise(sequences, lengths))
        return logits

    def _summarise(self, sequences: Tensor, lengths: Tensor) -> Tensor:
        """(rows, steps, features) to (rows, summary features). `lengths` is (rows,), in steps."""
        if self.recurrent is None:
            return sequences.sum(dim=1) / lengths[:, None]
        packed = pack_padded_sequence(sequences, lengths.cpu(), batch_first=True, enforce_sorted=False)
        _, (last_outputs, _) = self.recurrent(packed)
        joined: Tensor = last_outputs[-self._n_joined :]
        return joined.transpose(0, 1).flatten(1)
