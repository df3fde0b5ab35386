"""The simulated scenes that the bore model learns from and is tested on.

python -m models.recipes.bore_scenes DATA FOLDER   writes some as FLAC files with Audacity labels
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from models.recipes import plain_scenes
from models.recipes.data import FOLDS, cached, outdoor_folds, people_folds
from monitor.bore.background import SLOT_S, Background
from monitor.bore.classifier import LOWEST_MARGIN
from monitor.bore.methods import METHODS
from monitor.bore.training.examples import Bore, Example, WindowRows, extract
from monitor.bore.training.scenes import SceneName
from monitor.core.arrays import Doubles, Floats
from monitor.pipeline.windows import windows_of
from monitor.simulate import field, people
from monitor.simulate.loops import RATE_HZ
from monitor.simulate.riverbank import Ranges, Scene, Simulator

KINDS = ["bore"] * 8 + ["confuser"] * 10 + ["change"]
GOOD, CROWD, GAIN_CONTROL, CAMERA = field.CONDITIONS
# A wide scene is recorded in two conditions, and the hardest ones come up most.
PAIRS = [
    (GOOD, CAMERA), (CROWD, GAIN_CONTROL), (CAMERA, CROWD), (GAIN_CONTROL, GOOD),
    (CAMERA, GAIN_CONTROL), (GOOD, CROWD), (CAMERA, CROWD),
]  # fmt: skip
CROWDS = 100  # loops in a fold
# Bores at the edge of the training range, or outside it, in one respect.
UNUSUAL = {
    "no rumble": Ranges(rumbling_share=0),
    "deep rumble": Ranges(rumble_hz=(35, 50)),
    "high rumble": Ranges(rumble_hz=(150, 220)),
    "small": Ranges(peak_db=(8, 13)),
    "slow": Ranges(speed_m_s=(1, 2)),
    "fast": Ranges(speed_m_s=(9, 12)),
    "far": Ranges(distance_m=(180, 400)),
}
# The bore over the background, in its best band.
CLEAR_DB = 10
INAUDIBLE_DB = -6
TAUGHT_S = 60  # earlier windows are too like a distant anything, and teaching them costs false alarms
THRESHOLD_DB = 10  # of the baseline, over the background


class Batch(NamedTuple):
    """Some scenes from one fold's recordings.

    The family is "wide", "warm", "plain", "unseen", "real" or one of UNUSUAL. Warm scenes are wide ones in which the
    background has been heard by itself. In all others the listening begins when the sound is already on its way.
    """

    family: str
    fold: int
    first: int
    stop: int


class Extracted(NamedTuple):
    """A scene once its audio is gone."""

    name: str  # as in "camera: train"
    fold: int
    bores: list[Bore]
    windows: WindowRows  # in half precision, since there are millions

    @property
    def condition(self) -> str:
        return SceneName.parse(self.name).condition

    def example(self, method: str) -> Example:
        windows = WindowRows(self.windows.rows.astype(np.float32), self.windows.times_s)
        return replace(Example.of(self.name, str(self.fold), windows, METHODS[method]), bores=self.bores)


@cache
def crowds(data: Path, fold: int) -> list[Floats]:
    rng = np.random.default_rng([7, fold])
    return [people.crowd(rng, people_folds(data)[fold]) for _ in range(CROWDS)]


def _scenes(data: Path, batch: Batch) -> Iterator[tuple[str, Scene]]:
    """Each scene, after its condition. The "real" ones are each recording as it is, and looped for five minutes."""
    library = outdoor_folds(data)[batch.fold]
    if batch.family == "real":
        for sounds in library.values():
            for sound in sounds:
                yield GOOD, Scene(sound, "as recorded")
                yield GOOD, Scene(np.resize(sound, 300 * RATE_HZ), "looped")
        return
    for index in range(batch.first, batch.stop):
        if batch.family == "wide":
            yield from _wide(data, batch.fold, index)
        elif batch.family == "warm":
            yield from _warm(data, batch.fold, index)
        elif batch.family in UNUSUAL:
            scene = Simulator(library, [8, batch.fold, index], UNUSUAL[batch.family]).scene("bore", 232, 220)
            yield GOOD, field.recorded(np.random.default_rng(index), scene, field.CONDITIONS[GOOD])
        else:
            yield from _plain(data, batch.fold, index, batch.family)


def _wide(data: Path, fold: int, index: int) -> Iterator[tuple[str, Scene]]:
    """Most end soon after the peak. One in 23 is long enough for weather to set in first."""
    rng = np.random.default_rng([6, fold, index])
    kind = KINDS[index % len(KINDS)]
    peak_s = int(rng.integers(420, 520) if index % 23 == 0 else rng.integers(90, 230))
    after_s = int(rng.integers(10, 70))
    if kind == "bore":
        after_s = 120 if rng.random() < 0.15 else 12
    scene = Simulator(outdoor_folds(data)[fold], [fold, index]).scene(kind, peak_s + after_s, peak_s)
    yield from _recorded_twice(rng, scene, data, fold, index)


def _warm(data: Path, fold: int, index: int) -> Iterator[tuple[str, Scene]]:
    rng = np.random.default_rng([2, fold, index])
    kind = KINDS[index % len(KINDS)]
    peak_s = int(rng.integers(340, 430))
    after_s = 12 if kind == "bore" else int(rng.integers(10, 70))
    scene = Simulator(outdoor_folds(data)[fold], [1, fold, index]).scene(kind, peak_s + after_s, peak_s, quiet_s=70)
    yield from _recorded_twice(rng, scene, data, fold, index)


def _recorded_twice(rng: Generator, scene: Scene, data: Path, fold: int, index: int) -> Iterator[tuple[str, Scene]]:
    for condition in PAIRS[index % len(PAIRS)]:
        yield condition, field.recorded(rng, scene, field.CONDITIONS[condition], crowds(data, fold))


def _plain(data: Path, fold: int, index: int, family: str) -> Iterator[tuple[str, Scene]]:
    library = outdoor_folds(data)[fold]
    kind = "bore" if index % 3 == 0 else "confuser"
    if family == "plain":
        scene = plain_scenes.plain(library, [9, fold, index], kind)
    else:
        scene = plain_scenes.unseen(library, [4, fold, index], kind)
    for condition in plain_scenes.CONDITIONS:
        yield condition, plain_scenes.recorded(scene, people_folds(data)[fold], [5, fold, index], condition)


def truth(passage_s: float | None, audible_db: Doubles | None) -> list[Bore]:
    """`audible_db` is as in `Scene`."""
    if passage_s is None or audible_db is None:
        return []
    approach_db = audible_db[: int(passage_s)].max(axis=1)
    earliest_s = _last_second_below(approach_db, INAUDIBLE_DB)
    clear_s = _last_second_below(approach_db, CLEAR_DB) + 3
    return [Bore(earliest_s, max(clear_s, passage_s - TAUGHT_S), passage_s, passage_s + 40)]


def _last_second_below(levels_db: Doubles, limit_db: float) -> float:
    return float(np.flatnonzero(levels_db < limit_db).max(initial=0))


@cached
def extracted(data: Path, batch: Batch, method: str) -> list[Extracted]:
    """The batch's audible scenes."""
    found = []
    for condition, scene in _scenes(data, batch):
        windows = extract(windows_of(scene.samples, scene.rate_hz, METHODS[method].features.front), METHODS[method])
        if windows:
            compact = WindowRows(windows.rows.astype(np.float16), windows.times_s)
            bores = truth(scene.passage_s, scene.audible_db)
            found.append(Extracted(str(SceneName(condition, scene.kind)), batch.fold, bores, compact))
    return found


@cached
def level_margins(data: Path, batch: Batch) -> list[Doubles]:
    """The baseline, as each scene's (windows,) margins: positive where the level is well over the background."""
    return [_level_margins(scene) for _, scene in _scenes(data, batch)]


def _level_margins(scene: Scene) -> Doubles:
    powers = scene.samples.reshape(-1, scene.rate_hz).var(axis=1) + 1e-12  # (seconds,)
    levels_db = 10 * np.log10(powers[1:] + powers[:-1])[:, None]  # (windows, 1)
    background_db = Background(SLOT_S).follow(levels_db, np.arange(len(levels_db)))
    rises_db = (levels_db - background_db)[:, 0]
    return np.where(rises_db >= THRESHOLD_DB, 1, LOWEST_MARGIN)


def export(data: Path, folder: Path, count: int = 30) -> None:
    """Named so that `monitor evaluate` takes each fold of the recordings for a day, and splits by it."""
    import soundfile

    folder.mkdir(parents=True, exist_ok=True)
    for fold in range(FOLDS):
        for index, (_, scene) in enumerate(_scenes(data, Batch("wide", fold, 0, count))):
            hour, minute = divmod(20 * index, 60)
            path = folder / f"2027010{fold + 1}_{hour:02}{minute:02}00.flac"
            soundfile.write(path, scene.samples, scene.rate_hz)
            bores = truth(scene.passage_s, scene.audible_db)
            path.with_suffix(".txt").write_text("".join(f"{bore.audible_s}\t{bore.end_s}\tbore\n" for bore in bores))


if __name__ == "__main__":
    export(Path(sys.argv[1]), Path(sys.argv[2]))
