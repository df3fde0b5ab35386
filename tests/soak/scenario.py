"""What happens in one run: the ground truth. Times are true seconds from the run's beginning."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import Enum

EPOCH = datetime(2027, 3, 21, 13, tzinfo=UTC).timestamp()  # the true time of second 0

OFFICE = "office"  # a webhook that always works
PHONE = "phone"  # a webhook that may fail
SIREN = "siren"  # a command
STATION = "the station"


class Kind(Enum):
    """A kind of fault, with its words."""

    OUTAGE = "is switched off"
    FREEZE = "is frozen, and loses that audio"
    STALL = "is held up, and then catches up"
    FLAPPING = "drops every few seconds"
    HALF_SPEED = "comes at half speed"
    ENDED = "has ended"

    SILENCE = "gives digital silence"
    CONVERTER_NOISE = "gives only converter noise"
    HISS = "gives only faint hiss"
    HUM = "gives only mains hum"
    REPEATING = "repeats one buffer"
    DROPOUTS = "is silent for 25 s in every 28"
    BUZZING_CHANNEL = "has a loud buzz on channel 2"
    HISSING_CHANNEL = "has a loud hiss on channel 2"

    HOOK_DOWN = "cannot be reached"
    HOOK_HANGS = "hangs until its timeout"
    EXITS_1 = "works, but exits with status 1"
    RUNS_LONG = "runs for 100 s"

    LOCKED = "has its database locked"
    DAMAGED = "has a damaged database, which is then moved away"
    SECOND_STATION = "is started a second time"
    CLOCK_STEP = "has its clock stepped"


LINK_FAULTS = (Kind.OUTAGE, Kind.FREEZE, Kind.STALL, Kind.FLAPPING, Kind.HALF_SPEED, Kind.ENDED)
DEAD_MICROPHONES = (Kind.SILENCE, Kind.CONVERTER_NOISE, Kind.HISS, Kind.HUM, Kind.REPEATING, Kind.DROPOUTS)
NOISY_CHANNELS = (Kind.BUZZING_CHANNEL, Kind.HISSING_CHANNEL)
HOOK_FAULTS = (Kind.HOOK_DOWN, Kind.HOOK_HANGS, Kind.EXITS_1, Kind.RUNS_LONG)
STORE_FAULTS = (Kind.LOCKED, Kind.DAMAGED)


@dataclass(frozen=True)
class Fault:
    """One spell of trouble for a source, a hook or the station."""

    target: str
    kind: Kind
    start_s: int
    end_s: int
    size: int = 0  # seconds of a clock step or between drops, steps of noise, dBFS of hum, or samples of a buffer

    def covers(self, at_s):
        return self.start_s <= at_s < self.end_s

    def overlaps(self, start_s, end_s):
        return self.start_s <= end_s and start_s < self.end_s

    def __str__(self):
        size = f" ({self.size})" if self.size else ""
        until = f", until {self.end_s}" if self.end_s > self.start_s else ""
        return f"{self.target} {self.kind.value}{size}{until}"


@dataclass(frozen=True)
class Source:
    """One microphone, and the way by which its sound reaches the station."""

    name: str
    kind: str  # "stream", "pipe" or "folder"
    river: int  # the seed of its sound
    channels: int = 1
    writing: str = ""  # how a folder's files come: "growing", "whole" or "preallocated"
    file_s: int = 0
    clock_error_s: int = 0  # of a folder's recorder

    def __str__(self):
        words = f"{self.name} is a {self.kind} of {self.channels} channel(s)"
        if self.kind == "folder":
            words += f", in {self.writing} files of {self.file_s} s, whose clock is off by {self.clock_error_s} s"
        return words


@dataclass(frozen=True)
class Bore:
    """A bore at one source. One that passed before the run began is only in old files."""

    source: str
    passage_s: int
    gain_db: float

    @property
    def is_old(self):
        return self.passage_s < 0

    def __str__(self):
        return f"the bore at {self.source} at {self.passage_s}"


@dataclass(frozen=True)
class OldFiles:
    """Last month's recordings of one bore, which are copied into a followed folder."""

    bore: Bore
    copied_s: int
    converted_s: int | None  # when they are turned into FLAC

    def __str__(self):
        converted = "" if self.converted_s is None else f", and are converted at {self.converted_s}"
        return f"old files with {self.bore} are copied in{converted}"


@dataclass(frozen=True)
class Stop:
    """The end of one life of the station."""

    at_s: float
    is_kill: bool
    down_s: int
    aim_from_s: float | None = None  # an alert from then on brings the stop forward, to `aim_turns` after it
    aim_turns: int = 0
    reboots: bool = False
    moves: bool = False  # the station's folders are then moved to another path

    def __str__(self):
        words = "kill -9" if self.is_kill else "a clean stop"
        if self.aim_from_s is not None:
            words += f", or {self.aim_turns} turns after an alert from {self.aim_from_s} on"
        words += f"; it starts again {self.down_s} s later"
        if self.reboots:
            words += ", after a reboot"
        if self.moves:
            words += ", at another path"
        return words


@dataclass
class Scenario:
    """Everything that happens. The station is stopped cleanly at `end_s`."""

    seed: int
    sources: list[Source]
    end_s: int = 0
    bores: list[Bore] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    stops: list[Stop] = field(default_factory=list)
    old_files: list[OldFiles] = field(default_factory=list)

    def source(self, name):
        return next(source for source in self.sources if source.name == name)

    def bores_at(self, source):
        return [bore for bore in self.bores if bore.source == source]

    def faults_of(self, target, kinds):
        return [fault for fault in self.faults if fault.target == target and fault.kind in kinds]

    def fault_at(self, at_s, target, kinds):
        """The fault of these kinds that the target has then, if any. It never has two of one family at once."""
        return next((fault for fault in self.faults_of(target, kinds) if fault.covers(at_s)), None)

    def clock_error_s(self, at_s):
        """Of the station's computer."""
        return sum(fault.size for fault in self.faults if fault.kind is Kind.CLOCK_STEP and fault.start_s <= at_s)

    def posix_at(self, at_s):
        """What the station's computer then takes the time to be."""
        return EPOCH + at_s + self.clock_error_s(at_s)

    def __str__(self):
        happenings = [(bore.passage_s, f"{bore} passes") for bore in self.bores if not bore.is_old]
        happenings += [(fault.start_s, str(fault)) for fault in self.faults]
        happenings += [(stop.at_s, str(stop)) for stop in self.stops]
        happenings += [(files.copied_s, str(files)) for files in self.old_files]
        happenings.append((self.end_s, "the end"))
        lines = [str(source) for source in self.sources]
        lines += [f"{at_s:9.1f}  {words}" for at_s, words in sorted(happenings)]
        return "\n".join(lines)
