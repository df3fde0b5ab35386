"""The ConvLSTM and its baselines for sound. They read log-mel patches where the original reads pictures."""

from torch import Tensor, nn
from torch.nn import functional

from monitor.learn.neural import BANDS, FRAMES, POSITION_MODULUS
from monitor.learn.neural.convlstm import RecurrentNet

PATCH = 32  # frames in a patch
STRIDE = 20  # frames from one patch to the next: five patches a second
TRUNK = (16, 32, 32)  # filters of each block, which then halves the patch
MAP_SHAPE = (TRUNK[-1], PATCH // 2 ** len(TRUNK), BANDS // 2 ** len(TRUNK))  # of what leaves the trunk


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


def build(kind: str, n_outputs: int) -> RecurrentNet:
    """An untrained network with a VGG-like trunk, for patches of (PATCH, BANDS)."""
    trunk = nn.Sequential()
    channels = 1
    for filters in TRUNK:
        trunk.append(nn.Conv2d(channels, filters, 3, padding=1, bias=False))
        trunk.append(nn.MaxPool2d(2))
        trunk.append(nn.BatchNorm2d(filters))
        trunk.append(nn.ReLU())
        channels = filters
    return RecurrentNet(trunk, MAP_SHAPE, kind, n_outputs)
