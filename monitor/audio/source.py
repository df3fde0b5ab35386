"""What every source of audio looks like to the pipeline."""

from collections.abc import Iterator
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple, Protocol

from monitor.core.arrays import Floats
from monitor.core.errors import MonitorError

MIN_RATE_HZ = 8_000
MAX_RATE_HZ = 768_000
MAX_CHANNELS = 64


class Block(NamedTuple):
    """Samples of shape (n, channels), full scale at 1. A `start` past the last block's end is a gap."""

    start: int
    samples: Floats


class Format(Protocol):
    """A source's name, sample rate and number of channels."""

    name: str
    rate_hz: int
    channels: int


class Source(Format, Protocol):
    """Audio of one format that is read once, block by block."""

    started: datetime | None  # the clock time of sample 0, where it is known

    def blocks(self) -> Iterator[Block]:
        """The audio, once, in order."""

    def stop(self) -> None:
        """End `blocks` after the audio that has already come. Any thread may call it."""


class Recording:
    """The base of sources whose audio is already there, and can be read at any speed."""

    started: datetime | None = None
    _blocks: Iterator[Block]
    _stopped = False

    def blocks(self) -> Iterator[Block]:
        return takewhile(lambda _: not self._stopped, self._blocks)

    def stop(self) -> None:
        self._stopped = True


class ArraySource(Recording):
    """Samples in memory, of shape (n,) or (n, channels)."""

    def __init__(self, name: str, samples: Floats, rate_hz: int, block_length: int = 1 << 18) -> None:
        table = samples[:, None] if samples.ndim == 1 else samples
        self.name = name
        self.rate_hz = rate_hz
        self.channels = int(table.shape[1])
        check_format(name, rate_hz, self.channels)
        self._blocks = (Block(at, table[at : at + block_length]) for at in range(0, len(table), block_length))


def check_format(name: str, rate_hz: int, channels: int) -> None:
    """Refuse a rate or a number of channels that the models cannot use."""
    if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        raise MonitorError(
            f'"{name}" has {rate_hz} samples a second, and the models need {MIN_RATE_HZ} to {MAX_RATE_HZ}. '
            "Record at 16 or 48 kHz."
        )
    if not 1 <= channels <= MAX_CHANNELS:
        raise MonitorError(f'"{name}" has {channels} channels. Export at most {MAX_CHANNELS} of them.')


def channel_columns(name: str, channels: int, channel: int) -> slice:
    """The columns of a block to use. `channel` counts from 1, and 0 is all of them."""
    if channel > channels:
        raise MonitorError(f'"{name}" has no channel {channel}: it has {channels}. Change or leave out `channel`.')
    if channel:
        return slice(channel - 1, channel)
    return slice(None)
