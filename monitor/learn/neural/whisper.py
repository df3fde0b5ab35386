"""The lower layers of a frozen Whisper encoder (Radford et al., 2022), run on a window's own length."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
import safetensors
import torch
from torch import Tensor
from torch.nn import functional

from monitor.core.arrays import Floats
from monitor.core.errors import MonitorError
from monitor.learn.neural import HOP, RATE_HZ, quantised
from monitor.learn.neural.nets import has_bfloat16
from monitor.learn.neural.whisper_weights import SIZES, find_weights

RANGE = 7.0  # of the log-mel input, in bels under the window's peak
PEAK = 1.0  # where that peak is put, so that gain changes nothing
LOUD_RANGE = 2.5  # a step within this many bels of the loudest is loud
LOUD_SOFTNESS = 0.3  # the width of that boundary, in bels
_N_FFT = 400
_N_MELS = 80
_HEAD_WIDTH = 64

_Linear: TypeAlias = Callable[[Tensor], Tensor]  # from (steps, inputs) to (steps, outputs)


def _mel_filters() -> Tensor:
    """Slaney's filters, (mels, bins): even steps to 1 kHz and even ratios above, each triangle of equal area."""
    top_mel = 15 + 27 * np.log(8) / np.log(6.4)
    mels = np.linspace(0, top_mel, _N_MELS + 2)
    edges_hz = np.where(mels < 15, mels * 200 / 3, 1000 * 6.4 ** ((mels - 15) / 27))
    bins_hz = np.fft.rfftfreq(_N_FFT, 1 / RATE_HZ)
    triangles = []
    for index in range(_N_MELS):
        corners_hz = edges_hz[index : index + 3]
        height = 2 / (corners_hz[2] - corners_hz[0])
        triangles.append(np.interp(bins_hz, corners_hz, [0, height, 0]))
    return torch.tensor(np.array(triangles), dtype=torch.float32)


class _Affine(NamedTuple):
    """The parameters of a linear layer, a convolution or a layer norm."""

    weight: Tensor  # (outputs, ...)
    bias: Tensor  # (outputs,)

    @classmethod
    def read(cls, read: Callable[[str], Tensor], name: str) -> "_Affine":
        return cls(read(f"{name}.weight"), read(f"{name}.bias"))

    def linear(self, in_integers: bool) -> _Linear:
        """The layer as a function. A convolution becomes a linear layer that reads `_taps`."""
        weight = self.weight.transpose(1, -1).flatten(1)
        if in_integers:
            return quantised.QuantisedLinear(weight, self.bias)
        return partial(functional.linear, weight=weight, bias=self.bias)

    def normalise(self, states: Tensor) -> Tensor:
        return functional.layer_norm(states, self.weight.shape, self.weight, self.bias)


class _Layer:
    """A transformer layer."""

    def __init__(self, read: Callable[[str], Tensor], name: str, in_integers: bool) -> None:
        query = _Affine.read(read, f"{name}.self_attn.q_proj")
        key_weight = read(f"{name}.self_attn.k_proj.weight")  # the keys have no bias
        value = _Affine.read(read, f"{name}.self_attn.v_proj")
        scale = _HEAD_WIDTH**-0.5
        weight = torch.cat([query.weight * scale, key_weight, value.weight])
        bias = torch.cat([query.bias * scale, torch.zeros_like(query.bias), value.bias])

        self._attention_dtype = torch.bfloat16 if in_integers and has_bfloat16() else torch.float32
        self._attention_norm = _Affine.read(read, f"{name}.self_attn_layer_norm")
        self._query_key_value = _Affine(weight, bias).linear(in_integers)
        self._attention_output = _Affine.read(read, f"{name}.self_attn.out_proj").linear(in_integers)
        self._feed_forward_norm = _Affine.read(read, f"{name}.final_layer_norm")
        self._widen = _Affine.read(read, f"{name}.fc1").linear(in_integers)
        self._narrow = _Affine.read(read, f"{name}.fc2").linear(in_integers)

    def __call__(self, states: Tensor) -> Tensor:
        """From states of shape (steps, width) to the next."""
        states = self._attention(self._attention_norm.normalise(states)).add_(states)
        widened = self._widen(self._feed_forward_norm.normalise(states))
        return self._narrow(functional.gelu(widened)).add_(states)

    def _attention(self, states: Tensor) -> Tensor:
        """Self-attention. On so few steps, plain products are twice as fast as PyTorch's fused kernel."""
        by_head = self._query_key_value(states).view(len(states), 3, -1, _HEAD_WIDTH)
        query, key, value = by_head.permute(1, 2, 0, 3).to(self._attention_dtype, memory_format=torch.contiguous_format)
        attended = (query @ key.mT).softmax(dim=2) @ value  # (heads, steps, head width)
        return self._attention_output(attended.transpose(0, 1).flatten(1).float())


class Encoder:
    """The first layers of a Whisper encoder, as many as SIZES says.

    Its large products are `in_integers` of 8 bits by default, where the processor has instructions for that.
    """

    def __init__(self, size: str, in_integers: bool | None = None) -> None:
        if in_integers is None:
            in_integers = quantised.is_supported()
        self._filters = _mel_filters()
        self._window = torch.hann_window(_N_FFT)
        path = find_weights(size)
        wrong_file = MonitorError(f'"{path}" is not whisper-{size}, or is damaged. Delete it, and fetch it again.')
        try:
            with safetensors.safe_open(path, "pt") as file:

                def read(name: str) -> Tensor:
                    tensor: Tensor = file.get_tensor(f"model.encoder.{name}")
                    return tensor

                self._first_convolution = _Affine.read(read, "conv1").linear(in_integers)
                self._second_convolution = _Affine.read(read, "conv2").linear(in_integers)
                self._positions = read("embed_positions.weight")  # (steps, width)
                self._layers = [_Layer(read, f"layers.{index}", in_integers) for index in range(SIZES[size].layers)]
        except (safetensors.SafetensorError, RuntimeError):
            raise wrong_file from None
        if self._positions.shape[1] != SIZES[size].width:
            raise wrong_file

    def log_mel(self, samples: Floats) -> Tensor:
        """From (samples,) at 16 kHz to (mels, frames of 10 ms), in bels."""
        spectra = torch.stft(torch.tensor(samples), _N_FFT, HOP, window=self._window, return_complex=True)
        powers = spectra[:, :-1].real ** 2 + spectra[:, :-1].imag ** 2
        return (self._filters @ powers).clamp(min=1e-10).log10()

    @torch.inference_mode()
    def states(self, log_mel: Tensor) -> list[Tensor]:
        """Each layer's output, (steps of 20 ms, width)."""
        hidden = (log_mel.T + 4) / 4
        hidden = functional.gelu(self._first_convolution(_taps(hidden, stride=1)))
        hidden = functional.gelu(self._second_convolution(_taps(hidden, stride=2)))
        hidden = hidden + self._positions[: len(hidden)]
        outputs = []
        for layer in self._layers:
            hidden = layer(hidden)
            outputs.append(hidden)
        return outputs

    @torch.inference_mode()
    def pooled(self, samples: Floats) -> Floats:
        """(layers, 2, width): each layer's mean, and its mean where the window is loud."""
        log_mel = self.log_mel(samples)
        log_mel = (log_mel - log_mel.max()).clamp(min=-RANGE)
        level = (10**log_mel).sum(dim=0).log10()[::2]  # (steps,), in bels
        loudness = torch.sigmoid((level - level.max() + LOUD_RANGE) / LOUD_SOFTNESS)
        weights = torch.stack([torch.ones_like(loudness), loudness])
        weights /= weights.sum(dim=1, keepdim=True)
        normalised = (functional.layer_norm(states, states.shape[1:]) for states in self.states(log_mel + PEAK))
        return torch.stack([weights @ states for states in normalised]).numpy()


def _taps(rows: Tensor, stride: int) -> Tensor:
    """From (steps, width) to (steps / stride, 3 × width): a step between its neighbours, with zeros beyond the ends."""
    padded = functional.pad(rows, (0, 0, 1, 1))
    return padded.unfold(0, 3, stride).mT.flatten(1).contiguous()
