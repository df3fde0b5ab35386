"""The lower layers of a frozen Whisper encoder (Radford et al., 2022), run on a window's own length."""

import logging
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import safetensors
import torch
from torch import Tensor
from torch.nn import functional

from monitor.core.arrays import Floats
from monitor.core.errors import MonitorError
from monitor.learn.neural import HOP, RATE_HZ
from monitor.learn.neural.nets import has_bfloat16

FOLDER_VARIABLE = "MONITOR_WHISPER"
WEIGHTS = "model.safetensors"
SIZES = {"tiny": (384, 4, 151), "base": (512, 6, 290), "small": (768, 12, 967)}  # width, layers, megabytes
RANGE = 7.0  # of the log-mel input, in bels under the window's peak
PEAK = 1.0  # where that peak is put, so that gain changes nothing
_N_FFT, _N_MELS, _HEAD_WIDTH = 400, 80, 64

log = logging.getLogger(__name__)


def find_weights(size: str) -> Path:
    """In the folder that the environment names, else in Hugging Face's cache, else fetched into that cache."""
    name = f"openai/whisper-{size}"
    remedy = (
        f"Fetch {WEIGHTS} ({SIZES[size][2]} MB) from https://huggingface.co/{name} on any computer, "
        f"and set {FOLDER_VARIABLE} to its folder."
    )
    if folder := os.environ.get(FOLDER_VARIABLE):
        path = Path(folder, WEIGHTS).expanduser()
        if not path.is_file():
            raise MonitorError(f'There is no "{path}". {remedy}')
        return path

    import huggingface_hub

    if isinstance(cached := huggingface_hub.try_to_load_from_cache(name, WEIGHTS), str):
        return Path(cached)
    log.warning("Fetching %s (%d MB) from Hugging Face. This happens only once.", name, SIZES[size][2])
    try:
        return Path(huggingface_hub.hf_hub_download(name, WEIGHTS))
    except Exception as error:  # its HTTP library's errors have no base class in common with its own
        raise MonitorError(f"Cannot fetch {name} ({type(error).__name__}). {remedy}") from None


def _mel_filters() -> Tensor:
    """Slaney's: even steps to 1 kHz and even ratios above, each triangle of equal area."""
    mels = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), _N_MELS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * 6.4 ** ((mels - 15) / 27))
    bins = np.fft.rfftfreq(_N_FFT, 1 / RATE_HZ)
    triangles = [np.interp(bins, edges[i : i + 3], [0, 2 / (edges[i + 2] - edges[i]), 0]) for i in range(_N_MELS)]
    return torch.tensor(np.array(triangles), dtype=torch.float32)


class _Layer:
    """A transformer layer. The products are in `dtype`, and the running sum, which has outliers, stays in float32."""

    def __init__(self, pair: Callable[[str], list[Tensor]], index: int, dtype: torch.dtype) -> None:
        def part(*names: str) -> list[Tensor]:
            return [torch.cat(kind) for kind in zip(*(pair(f"layers.{index}.{name}") for name in names), strict=True)]

        self._norms = part("self_attn_layer_norm"), part("final_layer_norm")
        self._heads, self._merge, self._widen, self._narrow = (
            [tensor.to(dtype) for tensor in part(*names)]
            for names in ([f"self_attn.{role}_proj" for role in "qkv"], ["self_attn.out_proj"], ["fc1"], ["fc2"])
        )

    def _normed(self, x: Tensor, which: int) -> Tensor:
        weight, bias = self._norms[which]
        return functional.layer_norm(x, weight.shape, weight, bias).to(self._heads[0].dtype)

    def __call__(self, x: Tensor) -> Tensor:
        heads = functional.linear(self._normed(x, 0), *self._heads).view(1, len(x), 3, -1, _HEAD_WIDTH)
        query, key, value = heads.permute(2, 0, 3, 1, 4)
        heard = functional.scaled_dot_product_attention(query, key, value)[0].transpose(0, 1).flatten(1)
        x = x + functional.linear(heard, *self._merge)
        return x + functional.linear(
            functional.gelu(functional.linear(self._normed(x, 1), *self._widen)), *self._narrow
        )


class Encoder:
    """`halved` computes in bfloat16. By default it does where the processor has instructions for that."""

    def __init__(self, size: str, layers: int, halved: bool | None = None) -> None:
        if halved is None:
            halved = has_bfloat16()
        dtype = torch.bfloat16 if halved else torch.float32
        self._filters, self._window = _mel_filters(), torch.hann_window(_N_FFT)
        width, path = SIZES[size][0], find_weights(size)
        try:
            with safetensors.safe_open(path, "pt") as file:

                def pair(name: str) -> list[Tensor]:
                    weight = file.get_tensor(f"model.encoder.{name}.weight")
                    unbiased = name.endswith(("k_proj", "positions"))
                    return [weight, 0 * weight[:, 0] if unbiased else file.get_tensor(f"model.encoder.{name}.bias")]

                self._convolutions, self._positions = [pair("conv1"), pair("conv2")], pair("embed_positions")[0]
                self._layers = [_Layer(pair, index, dtype) for index in range(layers)]
            if self._positions.shape[1] != width:
                raise RuntimeError("another size")
        except (safetensors.SafetensorError, RuntimeError):
            raise MonitorError(f'"{path}" is not whisper-{size}, or is damaged. Fetch it again.') from None

    def log_mel(self, samples: Floats) -> Tensor:
        spectra = torch.stft(torch.tensor(samples), _N_FFT, HOP, window=self._window, return_complex=True)[:, :-1]
        return (self._filters @ spectra.abs() ** 2).clamp(min=1e-10).log10()

    @torch.inference_mode()
    def states(self, log_mel: Tensor) -> Tensor:
        """(layers, steps of 20 ms, width)"""
        x = ((log_mel + 4) / 4)[None]
        for stride, (weight, bias) in enumerate(self._convolutions, 1):
            x = functional.gelu(functional.conv1d(x, weight, bias, stride, padding=1))
        x, states = x[0].T + self._positions[: x.shape[2]], []
        for layer in self._layers:
            states.append(x := layer(x))
        return torch.stack(states)

    @torch.inference_mode()
    def pooled(self, samples: Floats) -> Floats:
        """(layers, 3, width): each layer's mean, and its mean and deviation where the window is loud."""
        log_mel = self.log_mel(samples)
        log_mel = (log_mel - log_mel.max()).clamp(min=-RANGE)
        states = functional.layer_norm(states := self.states(log_mel + PEAK), states.shape[2:])
        level = (10**log_mel).sum(dim=0).log10()[::2]
        weights = torch.sigmoid((level - level.max() + 2.5) / 0.3)
        weights /= weights.sum()
        mean = weights @ states
        deviation = (weights @ (states - mean[:, None]) ** 2).sqrt()
        return torch.stack([states.mean(dim=1), mean, deviation], dim=1).numpy()
