"""The simulated scenes that the bore model learns from and is tested on.

python -m models.recipes.bore_scenes DATA FOLDER   writes some as FLAC files with Audacity labels
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from models.recipes import plain_scenes
from models.recipes.data import FOLDS, cached, outdoor_folds
from monitor.bore.background import SLOT_S, Background
from monitor.bore.classifier import FLOOR
from monitor.bore.methods import METHODS
from monitor.bore.training.examples import Bore, Described, Example, extract
from monitor.core.arrays import Doubles, Floats
from monitor.pipeline.windows import windows_of
from monitor.simulate.loops import RATE_HZ
from monitor.simulate.riverbank import Library, Ranges, Scene, Simulator

KINDS = ["bore"] * 7 + ["confuser"] * 10 + ["change"] * 2 + ["background"]
# Each lies wholly outside the training range in one respect.
OUTSIDE = {
    "slow": Ranges(speed_m_s=(1, 2)),
    "fast": Ranges(speed_m_s=(9, 12)),
    "far": Ranges(distance_m=(180, 400)),
    "faint": Ranges(peak_db=(8, 13)),
    "deep rumble": Ranges(rumble_hz=(35, 50)),
    "high rumble": Ranges(rumble_hz=(150, 220)),
    "weak rumble": Ranges(rumble_db=(-15, -6)),
}
CLEAR_DB, INAUDIBLE_DB = 10, -6  # the bore over the background, in its best band
TAUGHT_S = 60  # earlier windows are too like a distant anything, and teaching them costs false alarms


def _scenes(library: Library, fold: int, family: str, count: int) -> Iterator[Scene]:
    for index in range(count):
        if family == "wide":
            yield Simulator(library, [fold, index]).scene(KINDS[index % len(KINDS)], 300 if index % 17 else 900)
        elif family == "plain":
            yield plain_scenes.scene(library, [9, fold, index], "confuser" if index % 3 else "bore")
        elif family in OUTSIDE:
            yield Simulator(library, [8, fold, index], OUTSIDE[family]).scene("bore")
    if family == "real":  # each recording as it is, and looped for five minutes
        for sound in (sound for sounds in library.values() for sound in sounds):
            yield Scene(sound, "as recorded", None, None)
            yield Scene(np.resize(sound, 300 * RATE_HZ), "looped", None, None)


def _truth(scene: Scene) -> list[Bore]:
    if scene.passage_s is None or scene.audible_db is None:
        return []
    passage_s, before = scene.passage_s, scene.audible_db[: int(scene.passage_s)]
    earliest_s, clear_s = (float(np.flatnonzero(before < db).max(initial=0)) for db in (INAUDIBLE_DB, CLEAR_DB))
    return [Bore(earliest_s, max(clear_s + 3, passage_s - TAUGHT_S), passage_s, passage_s + 40)]


@cached
def _described(data: Path, fold: int, family: str, count: int, method: str) -> list[tuple[str, list[Bore], Described]]:
    found = []
    for scene in _scenes(outdoor_folds(data)[fold], fold, family, count):
        if described := extract(windows_of(scene.samples, RATE_HZ, METHODS[method].features.front), METHODS[method]):
            found.append((scene.kind, _truth(scene), described))
    return found


def examples(data: Path, fold: int, family: str, count: int, method: str) -> list[Example]:
    """Scenes from one fold's recordings. Each example is named for its kind."""
    return [
        replace(Example.of(kind, str(fold), described, METHODS[method]), bores=bores)
        for kind, bores, described in _described(data, fold, family, count, method)
    ]


@cached
def level_margins(data: Path, fold: int, family: str, count: int) -> list[Doubles]:
    """The baseline, as margins: positive where the level is 10 dB over the background."""

    def margins(samples: Floats) -> Doubles:
        power = samples.reshape(-1, RATE_HZ).var(axis=1) + 1e-12
        levels_db = 10 * np.log10(power[1:] + power[:-1])[:, None]
        return np.where(
            (levels_db - Background(SLOT_S).follow(levels_db, np.arange(len(levels_db))))[:, 0] >= 10, 1, FLOOR
        )

    return [margins(scene.samples) for scene in _scenes(outdoor_folds(data)[fold], fold, family, count)]


def export(data: Path, folder: Path, count: int = 60) -> None:
    """Named so that `monitor evaluate` takes each fold of the recordings for a day, and splits by it."""
    import soundfile

    folder.mkdir(parents=True, exist_ok=True)
    for fold in range(FOLDS):
        for index, scene in enumerate(_scenes(outdoor_folds(data)[fold], fold, "wide", count)):
            path = folder / f"2027010{fold + 1}_{index // 3:02}{index % 3 * 20:02}00.flac"
            soundfile.write(path, scene.samples, RATE_HZ)
            path.with_suffix(".txt").write_text(
                "".join(f"{bore.audible_s}\t{bore.end_s}\tbore\n" for bore in _truth(scene))
            )


if __name__ == "__main__":
    export(Path(sys.argv[1]), Path(sys.argv[2]))
