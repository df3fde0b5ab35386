"""A labelled clip's windows, as recorded and as other rooms and microphones would give them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles, Floats
from monitor.emotion.features.inputs import Tables, extract_all, front_for
from monitor.pipeline.windows import windows_of
from monitor.simulate import rooms
from monitor.simulate.loops import RATE_HZ

SPEECH_S = 0.4  # in a window that is learnt from
_STEP = RATE_HZ // 50


class Take(NamedTuple):
    clip: int
    copy: int  # 0 is the clip as it was recorded
    tables: Tables
    speech_s: Doubles  # in each window, judged by the level of the clip before it was altered


def takes_of(
    clip: int,
    samples: Floats,
    names: Sequence[str],
    copies: int,
    noises: Sequence[Floats] = (),
    speaker: int | None = None,
) -> Iterator[Take]:
    """`samples` are at RATE_HZ. With `speaker`, each odd copy has one room for all that speaker's clips."""
    power = samples[: len(samples) // _STEP * _STEP].reshape(-1, _STEP).var(axis=1)
    floor, top = np.percentile(power, [10, 95]) if len(power) else (0, 0)
    talking = np.flatnonzero(power > max(top / 100, min(4 * floor, top / 10))) * _STEP
    loudest_db = 0.0
    for copy in range(copies + 1 if len(talking) else 1):
        rng, version, lead, trail = np.random.default_rng([clip, copy]), samples, 0, 0
        if copy:  # live windows fall anywhere on an utterance
            lead, trail = (rng.uniform(0, 1.5, 2) * (rng.random(2) < 0.6) * RATE_HZ).astype(int)
            room = rng if speaker is None or copy % 2 == 0 else np.random.default_rng([speaker, copy, 1])
            version = rooms.in_a_room(room, np.pad(samples, (lead, trail)), noises, least_ratio_db=8)
        tables, times_s = extract_all(windows_of(version, RATE_HZ, front_for(names)), names)
        if "loudness" in tables and len(times_s):  # the simulated recorder sets a gain for each clip, which is undone
            loudest_db = loudest_db if copy else tables["loudness"].max()
            tables["loudness"] += loudest_db - tables["loudness"].max()
        at_s = (lead + talking) * len(version) / (len(samples) + lead + trail) / RATE_HZ
        yield Take(clip, copy, tables, np.diff(np.searchsorted(at_s, times_s))[:, 0] * _STEP / RATE_HZ)
