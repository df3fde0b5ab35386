"""What a task is to the pipeline: it cuts audio into windows, and turns windows or pictures into records."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from monitor.audio.source import Format
from monitor.core.clock import Clock
from monitor.core.pictures import PICTURE_S, Picture
from monitor.core.records import Record
from monitor.dsp.frames import FrontEnd
from monitor.pipeline.expectations import Expectations
from monitor.pipeline.levels import Scale
from monitor.pipeline.update import Health
from monitor.pipeline.windows import WINDOW_S, Waveform, Windower, Windows

Snapshot = dict[str, Any]  # plain JSON
SecondPass = Callable[[Sequence[Record]], None]  # takes a recording's next records, and finishes them in place


class Result(NamedTuple):
    """What some windows gave."""

    records: list[Record]
    readings: list[Any]  # one a window, of the task's own type, for display


class Processor:
    """The state of one task on one source. Only `process` is needed of one that remembers nothing."""

    # The pipeline supplies these, and keeps them up to date.
    clock = Clock()
    expectations = Expectations()
    scale = Scale()  # of sound levels

    def process(self, windows: Windows) -> Result:
        """Take the next windows."""
        raise NotImplementedError

    def see(self, picture: Picture) -> Result:
        """Take the next picture, for a `PictureTask`. Nothing may store it or send it on."""
        raise NotImplementedError

    @property
    def has_sight(self) -> bool:
        """Whether the last picture showed what the task looks for."""
        return False

    @property
    def onset_s(self) -> float | None:
        """The start of what is, or may become, an event."""
        return None

    @property
    def open_event(self) -> str | None:
        """The kind of the event that has been announced and is not over."""
        return None

    @property
    def masking(self) -> str:
        """Why noise would now hide an event, with the remedy. It is empty while the source hears well enough."""
        return ""

    def idle(self, position_s: float, for_s: float) -> list[Record]:
        """No audio has come since `position_s`, for this long."""
        return []

    def finish(self, end_s: float) -> list[Record]:
        """The source is over. Returns the records that close what was open."""
        return []

    def fingerprint(self) -> list[float]:
        """The state that a lead-in might not restore. Processors with equal fingerprints give equal records."""
        return []

    # Only a live station calls the rest.

    def maintain(self, now_s: float) -> list[Record]:
        """Look after what is not audio, such as a file of settings. It is called about once a second."""
        return []

    def review_health(self, health: Health, now_s: float) -> list[Record]:
        """Take the source's health, about once a second. While the source's own thread hangs, another calls this."""
        return []

    def remark(self) -> str:
        """A few words for the dashboard."""
        return ""

    def discard(self, last_s: float) -> None:
        """The last so many seconds came from a faulty microphone, and say nothing of the site."""

    def snapshot(self) -> Snapshot:
        """All that must outlast a restart."""
        return {}

    def restore(self, snapshot: Snapshot, shift_s: float) -> None:
        """Take up a snapshot. Its seconds become this timeline's once `shift_s` is added."""


class Task:
    """A loaded model and its settings. It starts a `Processor` for each source."""

    name: str  # the same as its spec's
    columns: list[str]  # the fields of its records, for the tables of `monitor analyze`
    front: FrontEnd | None = None  # of its windows' frames, if they have any
    window_s = WINDOW_S
    hop_s = 1.0
    lead_in_s = 0.0  # of earlier audio, after which a fresh processor gives the records of one that heard it all
    piece_s = 1200.0  # of a long recording, for one worker
    speed = 1000.0  # roughly, in times real time
    hears = True  # whether it reads sound
    has_second_pass = False  # see `second_pass`

    @property
    def grid_s(self) -> float:
        """A processor that begins at a multiple of this has the windows, and the state, of one that began at 0."""
        return self.hop_s

    def windower(self, source: Format, channel: int, at_s: float) -> Windower:
        """For one connection, whose sample 0 is at second `at_s`."""
        assert self.front, "a task without a front end is a WaveformTask, or supplies its own windower"
        return Windower(self.front, source, self.hop_s, channel, at_s, window_s=self.window_s)

    def start(self, name: str, clock: Clock) -> Processor:
        raise NotImplementedError

    def start_first_pass(self, name: str, clock: Clock) -> Processor:
        """The processor for a piece of a recording. It may leave its records for `second_pass` to finish."""
        return self.start(name, clock)

    def second_pass(self, name: str) -> SecondPass:
        """The work on one recording that depends on all of its past, which no lead-in could restore.

        It runs in one process, on the pieces in order. Together the two passes must give the records of `start`.
        """
        return lambda records: None

    def warm_up(self) -> None:
        """Run the kernels that noise would not reach, so that none is compiled while a live source waits."""

    def checks(self) -> dict[str, Callable[[], str]]:
        """For `monitor doctor`, by heading. Each describes an input, or raises `MonitorError` if it is of no use."""
        return {}


class PictureTask(Task):
    """A task that reads pictures, with `Processor.see`. Its spec has `sees` set.

    One that `hears` also gets the windows of the source's sound, each before the first picture that ends no earlier.
    """

    hears = False
    window_s = PICTURE_S
    hop_s = PICTURE_S


class WaveformTask(Task):
    """A task that reads plain samples, with `Windows.each_samples`. No frames are computed for it."""

    def __init__(self, *, window_s: float, rate_hz: int, hop_s: float | None = None) -> None:
        """Without `hop_s`, each window begins where the last one ended."""
        self.window_s = window_s
        self.hop_s = hop_s or window_s
        self.rate_hz = rate_hz

    def windower(self, source: Format, channel: int, at_s: float) -> Windower:
        return Windower(Waveform(self.rate_hz), source, self.hop_s, channel, at_s, window_s=self.window_s)
