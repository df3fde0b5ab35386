"""What reading a corpus takes and gives."""

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from monitor.audio.segment import WHOLE, Segment
from monitor.emotion.training.corpus.media import AUDIO, Media

Scale = tuple[float, float]  # the lowest and highest rating that a table could hold
Note = Callable[[str], None]  # tells the user of something that was left out, or read in one particular way

UNRATED = (math.nan,) * 3


class Clip(NamedTuple):
    """A file of speech or a segment of one, and its labels. A label that is not known is empty."""

    path: Path
    speaker: str
    emotion: str = ""
    pad: tuple[float, ...] = UNRATED  # from −1 to 1 where people rated it, and otherwise NaN
    sex: str = ""
    language: str = ""
    segment: Segment = WHOLE
    split: str = ""  # "train", "dev" or "test", perhaps with a number
    is_traced: bool = False  # it was cut from a continuous trace, and so may hold no speech

    @property
    def is_labelled(self) -> bool:
        return bool(self.emotion) or not all(map(math.isnan, self.pad))

    @property
    def has_speaker(self) -> bool:
        """Whether the speaker is known. If not, the file's path stands in, so that each file is a group of its own."""
        return self.speaker not in ("", str(self.path))


class Corpus(NamedTuple):
    """Labelled clips, and how they were read."""

    clips: list[Clip]
    origin: str  # where the labels came from, in a few words
    scales: Mapping[str, Scale] = {}  # of each dimension that was rated


class Hints(NamedTuple):
    """What the user has decided with flags. See docs/training.md."""

    scales: Mapping[str, Scale] = {}  # by dimension, or under "" for all of them
    columns: Mapping[str, Sequence[str]] = {}  # each role's headings. With none, no column has that role
    layout: str = ""  # a corpus's name, or a pattern of folders and file names
    renames: Mapping[str, str] = {}  # of classes. A class whose new name is empty is left out
    audio: Path | None = None  # the folder in which a table's files are
    time_unit: str = ""
    delay_s: float = 0.0  # by which a trace's ratings lag the sound
    media: Media = AUDIO


def listed(words: Sequence[str], limit: int = 8) -> str:
    """The first few words and the number of the rest, for a message."""
    text = ", ".join(words[:limit])
    if len(words) > limit:
        text += f" and {len(words) - limit} more"
    return text
