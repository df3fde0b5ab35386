"""The feature sets that an emotion model may read. All come from the same frames."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles, Floats
from monitor.dsp.frames import FrontEnd
from monitor.emotion.features import contours, fpfmn, raw, teager, voice, whisper
from monitor.learn import neural
from monitor.learn.modelfile import FeatureSet
from monitor.pipeline.windows import Windows

Tables = dict[str, Floats]  # by feature set or stage, one row a window


class Input(NamedTuple):
    features: FeatureSet
    extract: Callable[[Windows], Floats]
    speed: float = 2000.0  # roughly, in times real time, with the stages that read it
    prepare: Callable[[], object] = int  # fetches and loads what it needs, or says what is missing

    def table(self, windows: Windows) -> Floats:
        """(windows, features), even of no windows."""
        return self.extract(windows).reshape(-1, len(self.features.names))


INPUTS = {
    one.features.name: one
    for one in (
        Input(FeatureSet("voice", 1, voice.FRONT, voice.NAMES), voice.extract),
        Input(FeatureSet("contours", 1, voice.FRONT, contours.NAMES), contours.extract),
        Input(FeatureSet("loudness", 1, voice.FRONT, ["loudness"]), contours.loudness),
        Input(FeatureSet("fpfmn", 1, fpfmn.FRONT, fpfmn.NAMES), fpfmn.extract, 300),
        Input(FeatureSet("teager", 1, teager.FRONT, teager.NAMES), teager.extract, 70),
        Input(FeatureSet("waveform", 1, teager.FRONT, range(neural.WAVEFORM_WIDTH)), raw.waveforms, 100),
        Input(FeatureSet("pictures", 1, voice.FRONT, range(neural.PICTURE_WIDTH)), raw.pictures, 100),
        Input(FeatureSet("whisper-small", 1, teager.FRONT, range(whisper.WIDTH)), whisper.extract, 15, whisper.encoder),
    )
}
PROFILED = ("voice", "contours", "loudness")  # each also has a "NAME shift": itself less the speaker's profile


def front_for(names: Iterable[str]) -> FrontEnd:
    """The one front end that serves them all."""
    extras = {extra for name in names for extra in INPUTS[name].features.front.extras}
    return replace(voice.FRONT, extras=tuple(sorted(extras)))


def shifts(tables: Tables, profile: Tables) -> Tables:
    return {f"{name} shift": tables[name] - profile[name] for name in PROFILED}


def extract_all(found: Iterable[Windows], names: Iterable[str]) -> tuple[Tables, Doubles]:
    """The tables of all these windows, and their times."""
    found = list(found)
    tables = {
        name: np.concatenate(
            [*map(INPUTS[name].table, found)] or [np.empty((0, len(INPUTS[name].features.names)), np.float32)]
        )
        for name in names
    }
    return tables, np.concatenate([np.empty((0, 2)), *(windows.times_s for windows in found)])
