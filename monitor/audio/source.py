"""What every source of audio looks like to the pipeline."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple, Protocol

from monitor.arrays import Floats
from monitor.errors import MonitorError

MIN_RATE_HZ, MAX_RATE_HZ = 8_000, 768_000
MAX_CHANNELS = 64


class Block(NamedTuple):
    """Samples of shape (n, channels), full scale at 1. A `start` past the last block's end is a gap."""

    start: int
    samples: Floats


class Source(Protocol):
    name: str
    rate_hz: int
    channels: int
    started: datetime | None  # the clock time of sample 0, where it is known

    def blocks(self) -> Iterator[Block]:
        """The audio, once, in order."""


class LiveSource(Source, Protocol):
    def stop(self) -> None:
        """End `blocks` after what has been heard. Any thread may call it."""


def check_format(name: str, rate_hz: int, channels: int) -> None:
    if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        raise MonitorError(
            f'"{name}" has {rate_hz} samples a second, and the models need {MIN_RATE_HZ} to {MAX_RATE_HZ}. '
            "Record at 16 or 48 kHz."
        )
    if not 1 <= channels <= MAX_CHANNELS:
        raise MonitorError(f'"{name}" has {channels} channels. Export at most {MAX_CHANNELS} of them.')
