"""The networks that need PyTorch. Only this file may be imported without it."""

from importlib.util import find_spec
from typing import NamedTuple

from monitor.core.errors import MonitorError

RATE_HZ = 16_000
HOP = 160  # samples from one frame to the next
BANDS = 40  # mel bands
FRAMES = 197  # in a whole window
POSITION_MODULUS = 1_000_000  # of a window's position in its stream, in frames, so that float32 holds it

# A network reads one row for each window. A short window's row is padded with zeros.
WAVEFORM_WIDTH = 1 + FRAMES * HOP  # a waveform row: the number of frames, then the samples
LOGMEL_WIDTH = 2 + FRAMES * BANDS  # a log-mel row: the position, the number of frames, then each frame's bands

CLASSIFIERS = ("crnn", "crnn-plain", "cnn", "blstm")  # waveform rows to class logits
REGRESSORS = ("convlstm", "cnn-lstm", "cnn-gru")  # log-mel rows, in order, to values from −1 to 1

# A network for pictures is a trunk and a head.
CROP_PX = 48  # the side of the grey square that it reads
TRUNKS = ("resnet18", "vgg19")
HEADS = (*REGRESSORS, "moving-average")


class Schedule(NamedTuple):
    """How long a network trains, from which seed, and whether it resumes from a checkpoint."""

    epochs: int  # at most
    seed: int = 0
    resume: bool = True


def require() -> None:
    """Raise, with the remedy, unless PyTorch is installed."""
    if not all(find_spec(name) for name in ("torch", "huggingface_hub")):
        raise MonitorError(
            "This model needs PyTorch, which is in the extra `neural`. "
            'In the folder that monitor was installed from, run: pip install ".[neural]"'
        )
