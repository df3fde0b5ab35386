"""What the pipeline hands to outputs: plain values that any thread may keep."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from monitor.audio.live.source import Disconnected, LossState, Provenance
from monitor.core.clock import Clock
from monitor.core.records import Record, settled_s
from monitor.dsp.frames import FrontEnd
from monitor.dsp.levels import Second
from monitor.pipeline.checkpoint import Checkpoint
from monitor.pipeline.windows import AudioChunk

HealthState = Literal["starting", "listening", "masked", "deaf"] | LossState


class Health(NamedTuple):
    """Whether a source can hear. Every output shows this same value."""

    state: HealthState = "starting"
    reason: str = ""  # with its remedy, unless it is starting or listening
    doubt: str = ""  # a fault that the last few seconds show, and that has not yet lasted

    @property
    def is_lost(self) -> bool:
        """A masked source is not lost: it may miss an event, but what it does detect counts."""
        return self.state not in ("starting", "listening", "masked")


class SourceInfo(NamedTuple):
    """Which source an update is from."""

    name: str
    task: str  # empty where the station itself is the source
    front: FrontEnd | None = None  # of its audio's frames
    has_sound: bool = True
    has_pictures: bool = False


class FolderProgress(NamedTuple):
    """How far a followed folder has been read. It is stored together with the records that it accounts for."""

    bookmark: Mapping[str, Any]
    parts: Mapping[tuple[str, float], Mapping[str, Any] | None]  # those that changed, by track and second. None is gone


@dataclass(frozen=True)
class Update:
    """All that one block, or one moment without audio, brought about."""

    source: SourceInfo
    timeline: str  # its id, which tells these records from those of other sources and runs
    clock: Clock  # it always has an origin: a recording whose time is unknown is taken to begin with the run
    position_s: float  # audio has been received up to this second of the timeline
    records: Sequence[Record] = ()
    readings: Sequence[Any] = ()
    audio: Sequence[AudioChunk] = ()
    seconds: Sequence[Second] = ()  # of the sound level meter
    onset_s: float | None = None  # see `Processor`
    open_event: str | None = None
    masking: str = ""
    pictures: int = 0  # how many it accounts for. No update holds one
    loss: Disconnected | None = None  # why there is no audio
    last: bool = False  # no update of this timeline follows in this run

    # A live station adds the rest.
    health: Health | None = None  # None where the update says nothing of how the source is now
    age_s: float = 0.0  # how long ago the audio at `position_s` sounded, when the update was made
    made: float = 0.0  # that POSIX time, by this computer's clock
    provenance: Provenance = "live"
    repeats: Sequence[Record] = ()  # published before. They are stored again, and go to hooks that have not had them
    remark: str = ""  # the processor's few words for the dashboard
    checkpoint: Checkpoint | None = None
    progress: FolderProgress | None = None

    @property
    def has_news(self) -> bool:
        """Whether an output that wants no audio must see it."""
        return bool(self.records or self.repeats or self.checkpoint or self.progress)

    @property
    def now_s(self) -> float:
        """The present second of the timeline, which runs on while no audio comes."""
        return self.position_s + (self.loss.for_s if self.loss else 0)

    def age_of(self, record: Record) -> float:
        """How long ago the last audio that the record tells of sounded, when the update was made."""
        return self.age_s + max(self.position_s - settled_s(record), 0)
