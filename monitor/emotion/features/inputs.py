"""The feature sets that an emotion model may read. All come from the same windows."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles, Floats
from monitor.dsp.frames import FrontEnd
from monitor.emotion.features import common, contours, fpfmn, raw, teager, voice, whisper
from monitor.learn import neural
from monitor.learn.modelfile import FeatureSet
from monitor.pipeline.windows import Windows, windows_of

Tables = dict[str, Floats]  # by the name of a feature set or stage: (windows, features)


def _needs_nothing() -> None:
    pass


class Input(NamedTuple):
    """A feature set, and how to compute it."""

    features: FeatureSet
    extract: Callable[[Windows], Floats]
    speed: float = 2000.0  # roughly, in times real time, with the stages that read it
    prepare: Callable[[], object] = _needs_nothing  # fetches and loads what it needs, or says what is missing

    @property
    def width(self) -> int:
        return len(self.features.names)

    def table(self, windows: Windows) -> Floats:
        """(windows, width), even of no windows."""
        return self.extract(windows).reshape(-1, self.width)


class ExtractedWindows(NamedTuple):
    """The features of some windows, and their times."""

    tables: Tables
    times_s: Doubles  # (windows, 2): start and end


# Model files store these names.
_INPUTS = (
    Input(FeatureSet("voice", 1, common.FRONT, voice.NAMES), voice.extract),
    Input(FeatureSet("contours", 1, common.FRONT, contours.NAMES), contours.extract),
    Input(FeatureSet("loudness", 1, common.FRONT, ["loudness"]), contours.loudness),
    Input(FeatureSet("fpfmn", 1, fpfmn.FRONT, fpfmn.NAMES), fpfmn.extract, speed=300),
    Input(FeatureSet("teager", 1, teager.FRONT, teager.NAMES), teager.extract, speed=70),
    Input(FeatureSet("waveform", 1, raw.FRONT, range(neural.WAVEFORM_WIDTH)), raw.waveforms, speed=100),
    Input(FeatureSet("pictures", 1, common.FRONT, range(neural.LOGMEL_WIDTH)), raw.logmel, speed=100),
    Input(
        FeatureSet("whisper-small", 1, raw.FRONT, range(whisper.WIDTH)),
        whisper.extract,
        speed=40,
        prepare=whisper.encoder,
    ),
)
INPUTS = {entry.features.name: entry for entry in _INPUTS}
PROFILED = ("voice", "contours", "loudness")  # each also has a shift: itself less the speaker's profile
_ROOT_VOICED_S = voice.NAMES.index("voiced seconds")


def front_for(names: Iterable[str]) -> FrontEnd:
    """The one front end that serves all of these feature sets."""
    extras = {extra for name in names for extra in INPUTS[name].features.front.extras}
    return replace(common.FRONT, extras=tuple(sorted(extras)))


def seconds_per_second(names: Iterable[str]) -> float:
    """Roughly how long these feature sets take for a second of audio."""
    return sum(1 / INPUTS[name].speed for name in names)


def voiced_seconds(tables: Tables) -> Floats:
    """(windows, 1): how much voice each window holds. The "voice" set has its square root."""
    return tables["voice"][:, [_ROOT_VOICED_S]] ** 2


def shift_name(name: str) -> str:
    return f"{name} shift"


def shifts(tables: Tables, profile: Tables) -> Tables:
    """How far each window is from the speaker's profile."""
    return {shift_name(name): tables[name] - profile[name] for name in PROFILED}


def extract_all(batches: Iterable[Windows], names: Iterable[str]) -> ExtractedWindows:
    """These feature sets of all the windows. There may be none."""
    parts = {name: [np.empty((0, INPUTS[name].width), np.float32)] for name in names}
    times_s = [np.empty((0, 2))]
    for windows in batches:
        times_s.append(windows.times_s)
        for name, tables in parts.items():
            tables.append(INPUTS[name].table(windows))
    # The empty table only stands in for no windows: joined to float16 ones, it would double their size.
    joined = {name: np.concatenate(tables[1:] or tables) for name, tables in parts.items()}
    return ExtractedWindows(joined, np.concatenate(times_s))


def extract_samples(samples: Floats, names: Collection[str]) -> ExtractedWindows:
    """`extract_all` of (samples,) at the features' own rate."""
    front = front_for(names)
    return extract_all(windows_of(samples, front.rate_hz, front), names)
