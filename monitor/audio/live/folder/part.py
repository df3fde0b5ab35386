"""A stretch of one file, and the rules for where it lies on a timeline."""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

JOIN_S = 2.0  # a file that begins this near to the last one's end continues it
UNDATED_JOIN_S = 30.0  # the same for a file that is dated only by its last change
SAME_RECORDER_S = 15.0  # an undated file this near to the last one is taken to be from the same recorder
SILENT = "silent"  # the digest of samples that are all the same, which tell no file from another


class Stamp(NamedTuple):
    """What the file system says of a file."""

    size: int = 0
    changed_ns: int = 0
    inode: int = 0

    @property
    def changed(self) -> float:
        """As a POSIX time."""
        return self.changed_ns / 1e9

    def matches(self, other: "Stamp") -> bool:
        """The inode is left out, since some file systems make up new ones when they are mounted."""
        return self.size == other.size and self.changed_ns == other.changed_ns


@dataclass(frozen=True, slots=True)
class Part:
    """Samples `skip` to `end` of one file. It is stored as JSON, so the names of its fields stay."""

    name: str  # within the folder
    rate_hz: int
    channels: int
    skip: int
    end: int
    origin: float  # the POSIX time of the timeline's second 0, as this part has it
    at_s: float = 0.0  # on the timeline. It is 0 until the part is placed
    run_s: float = 0.0  # where the unbroken run of files that it belongs to began
    is_dated: bool = True  # by its name or metadata, and not only by its last change
    error_s: float = 0.0  # what has been added to the recorder's time to make it true
    role: Literal["heard", "lead_in", "copy"] = "heard"
    serial: int = 0  # the higher, the later it was seen
    full_scale_db: float | None = None  # the calibration that the file states

    # These tell the file from others. See `probe`.
    stamp: Stamp = Stamp()  # noqa: RUF009 (it is immutable)
    size: int = 0
    check: int = 0
    head: str = ""
    tail: str = ""
    silent_from: int | None = None  # the first sample of the zeros that it ends in, which may yet be filled in

    @property
    def length_s(self) -> float:
        return (self.end - self.skip) / self.rate_hz

    @property
    def end_s(self) -> float:
        return self.at_s + self.length_s

    @property
    def began(self) -> float:
        """The POSIX time of its first sample."""
        return self.origin + self.at_s

    @property
    def ended(self) -> float:
        return self.origin + self.end_s

    @property
    def file_began(self) -> float:
        """The POSIX time of the file's sample 0."""
        return self.began - self.skip / self.rate_hz

    @property
    def stated_began(self) -> float:
        """`began`, by the recorder's clock."""
        return self.began - self.error_s

    @property
    def stated_ended(self) -> float:
        return self.ended - self.error_s

    @property
    def identity(self) -> str:
        """The same for all parts of a file, even if it is renamed between them."""
        return self.name if self.head in ("", SILENT) else self.head

    def from_sample(self, skip: int) -> "Part":
        """The rest of a part that is not yet placed."""
        return replace(self, skip=skip, origin=self.origin + (skip - self.skip) / self.rate_hz)

    def corrected(self, error_s: float) -> "Part":
        """With its time set right for a recorder whose clock is behind by so much."""
        return replace(self, origin=self.origin - self.error_s + error_s, error_s=error_s)

    def cut_short(self, end: int) -> "Part":
        """Up to this sample. Its file then counts as changed, so that the rest is found again."""
        if end >= self.end:
            return self
        return replace(self, end=end, stamp=Stamp(inode=self.stamp.inode), tail="", silent_from=None)


def extends(last: Part, part: Part) -> bool:
    """Whether `part` is what has been added to the file of `last`, which may have been renamed since."""
    return part.skip == last.end and (part.name == last.name or part.identity == last.identity)


def pause_between(last: Part, part: Part) -> float:
    """In seconds. The recorder's clock may have been set between the two, or only its error learnt."""
    if extends(last, part):
        return 0.0
    return min(part.stated_began - last.stated_ended, part.began - last.ended, key=abs)


def joins(last: Part, part: Part) -> bool:
    """Whether the two are one recording."""
    pause_s = pause_between(last, part)
    if part.is_dated:
        return abs(pause_s) < JOIN_S
    return pause_s < UNDATED_JOIN_S


def is_same_recorder(last: Part, part: Part) -> bool:
    """Whether the age of `part` tells that of `last`."""
    if part.is_dated != last.is_dated:
        return False
    pause_s = pause_between(last, part)
    if part.is_dated:
        return pause_s > -JOIN_S
    return abs(pause_s) < SAME_RECORDER_S


def is_unrelated(last: Part, part: Part) -> bool:
    """Whether `part` cannot have been recorded after `last` by the same recorder."""
    return not is_same_recorder(last, part) and (part.is_dated != last.is_dated or pause_between(last, part) < 0)


def placed_after(last: Part | None, part: Part, *, is_next: bool = False) -> Part:
    """The part at its place on the timeline, which never runs backwards. `is_next` overrules its date."""
    if last is None:
        return replace(part, at_s=0.0, run_s=0.0, origin=part.began)
    has_same_format = part.rate_hz == last.rate_hz and part.channels == last.channels
    if has_same_format and (is_next or joins(last, part)):
        return replace(part, at_s=last.end_s, run_s=last.run_s, origin=part.began - last.end_s)
    at_s = float(math.ceil(last.end_s + max(pause_between(last, part), 0) + 1e-3))
    return replace(part, at_s=at_s, run_s=at_s, origin=part.began - at_s)
