"""The networks that need PyTorch. Only this file may be imported without it."""

from importlib.util import find_spec
from typing import NamedTuple

from monitor.core.errors import MonitorError

RATE_HZ, HOP, BANDS = 16_000, 160, 40
FRAMES = 197  # in a whole window
LAP = 1_000_000  # a window's place in its stream is counted in frames, modulo this, so that float32 holds it
WAVEFORM_WIDTH = 1 + FRAMES * HOP  # a row: the number of frames, then the samples, padded with zeros
PICTURE_WIDTH = 2 + FRAMES * BANDS  # a row: the place, the number of frames, then log-mel frames, padded

CLASSIFIERS = ("crnn", "crnn-plain", "cnn", "blstm")  # waveform rows to class logits
TRACKERS = ("convlstm", "cnn-lstm", "cnn-gru")  # picture rows, in order, to PAD


class Schedule(NamedTuple):
    epochs: int  # at most
    seed: int = 0
    resume: bool = True


def require() -> None:
    if not all(find_spec(name) for name in ("torch", "huggingface_hub")):
        raise MonitorError(
            "This model needs PyTorch, which is in the extra `neural`. "
            'In the folder that monitor was installed from, run: pip install ".[neural]"'
        )
