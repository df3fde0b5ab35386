"""What every live source looks like to the station: connections that begin and end, and the audio between."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

from monitor.audio.source import Block, Source
from monitor.core.pictures import Picture

LossState = Literal["disconnected", "lagging", "blocked", "ended"]

# Live audio raises alerts. History was copied in, and is only stored. Unconfirmed audio is dated long
# ago but may be live, from a recorder whose clock is wrong: people are told of it, and no command runs.
Provenance = Literal["live", "unconfirmed", "history"]


class Connected(NamedTuple):
    """The blocks that follow have this format, and count their samples from second `at_s` of the timeline.

    Footage counts its seconds from there too. Its sound states its own format, so the rate and channels here are 0.
    """

    rate_hz: int
    channels: int
    at_s: float


class Sound(NamedTuple):
    """A block of a video's sound. It counts its samples from second `at_s` of the pictures."""

    rate_hz: int
    at_s: float
    block: Block


class Footage(NamedTuple):
    """One picture, with the sound that has come up to its end, if that is wanted."""

    picture: Picture
    sounds: Sequence[Sound] = ()
    sound_fault: str = ""  # why sound that is wanted does not come, with the remedy, where that is known


class Disconnected(NamedTuple):
    """No live audio has come for `for_s`. It is repeated every second or so, for as long as that lasts."""

    reason: str
    for_s: float
    state: LossState = "disconnected"


class Waiting:
    """Nothing has come, and nothing is wrong."""


SourceEvent = Connected | Block | Footage | Disconnected | Waiting


class LiveSource(Protocol):
    """Audio or video over a station's whole life, on one timeline."""

    @property
    def origin(self) -> float | None:
        """The POSIX time of second 0, as records are to show it. It holds for the latest event."""

    @property
    def age_s(self) -> float:
        """How long ago the latest block's last sample sounded. The station calls the source lagging by this."""

    @property
    def lagging(self) -> bool:
        """Whether it has lately failed to keep pace, though its latest audio may be fresh."""

    def events(self) -> Iterator[SourceEvent]:
        """What happens, in order. A failure that is final raises `MonitorError`."""

    def start(self) -> None:
        """Begin to capture. Audio waits until `events` is read."""

    def stop(self) -> None:
        """End `events`. Any thread may call it."""


def events_of(source: Source) -> Iterator[SourceEvent]:
    """A source as one connection."""
    yield Connected(source.rate_hz, source.channels, 0.0)
    yield from source.blocks()
