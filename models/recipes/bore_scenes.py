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
from monitor.bore.training.examples import Bore, Example, WindowRows, extract
from monitor.core.arrays import Doubles, Floats
from monitor.pipeline.windows import windows_of
from monitor.simulate.library import Library
from monitor.simulate.loops import RATE_HZ
from monitor.simulate.riverbank import Ranges, Scene, Simulator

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
# The bore over the background, in its best band.
CLEAR_DB = 10
INAUDIBLE_DB = -6
TAUGHT_S = 60  # earlier windows are too like a distant anything, and teaching them costs false alarms
THRESHOLD_DB = 10  # of the baseline, over the background


def _scenes(data: Path, fold: int, family: str, count: int) -> Iterator[Scene]:
    """The family "real" has no count: it is each recording as it is, and looped for five minutes."""
    library = outdoor_folds(data)[fold]
    if family != "real":
        for index in range(count):
            yield _simulated(library, fold, family, index)
        return
    for sounds in library.values():
        for sound in sounds:
            yield Scene(sound, "as recorded")
            yield Scene(np.resize(sound, 300 * RATE_HZ), "looped")


def _simulated(library: Library, fold: int, family: str, index: int) -> Scene:
    if family == "wide":
        duration_s = 900 if index % 17 == 0 else 300
        return Simulator(library, [fold, index]).scene(KINDS[index % len(KINDS)], duration_s)
    if family == "plain":
        kind = "bore" if index % 3 == 0 else "confuser"
        return plain_scenes.scene(library, [9, fold, index], kind)
    return Simulator(library, [8, fold, index], OUTSIDE[family]).scene("bore")


def _truth(scene: Scene) -> list[Bore]:
    if scene.passage_s is None or scene.audible_db is None:
        return []
    passage_s = scene.passage_s
    approach_db = scene.audible_db[: int(passage_s)]
    earliest_s = _last_second_below(approach_db, INAUDIBLE_DB)
    clear_s = _last_second_below(approach_db, CLEAR_DB) + 3
    return [Bore(earliest_s, max(clear_s, passage_s - TAUGHT_S), passage_s, passage_s + 40)]


def _last_second_below(levels_db: Doubles, limit_db: float) -> float:
    return float(np.flatnonzero(levels_db < limit_db).max(initial=0))


@cached
def _extracted(data: Path, fold: int, family: str, count: int, method: str) -> list[tuple[str, list[Bore], WindowRows]]:
    """Each audible scene's kind, bores and windows."""
    front = METHODS[method].features.front
    found = []
    for scene in _scenes(data, fold, family, count):
        windows = extract(windows_of(scene.samples, RATE_HZ, front), METHODS[method])
        if windows:
            found.append((scene.kind, _truth(scene), windows))
    return found


def examples(data: Path, fold: int, family: str, count: int, method: str) -> list[Example]:
    """Scenes from one fold's recordings. Each example is named for its kind."""
    return [
        replace(Example.of(kind, str(fold), windows, METHODS[method]), bores=bores)
        for kind, bores, windows in _extracted(data, fold, family, count, method)
    ]


@cached
def level_margins(data: Path, fold: int, family: str, count: int) -> list[Doubles]:
    """The baseline, as each scene's (windows,) margins: positive where the level is well over the background."""
    return [_level_margins(scene.samples) for scene in _scenes(data, fold, family, count)]


def _level_margins(samples: Floats) -> Doubles:
    powers = samples.reshape(-1, RATE_HZ).var(axis=1) + 1e-12  # (seconds,)
    levels_db = 10 * np.log10(powers[1:] + powers[:-1])[:, None]  # (windows, 1)
    background_db = Background(SLOT_S).follow(levels_db, np.arange(len(levels_db)))
    rises_db = (levels_db - background_db)[:, 0]
    return np.where(rises_db >= THRESHOLD_DB, 1, FLOOR)


def export(data: Path, folder: Path, count: int = 60) -> None:
    """Named so that `monitor evaluate` takes each fold of the recordings for a day, and splits by it."""
    import soundfile

    folder.mkdir(parents=True, exist_ok=True)
    for fold in range(FOLDS):
        for index, scene in enumerate(_scenes(data, fold, "wide", count)):
            hour, minute = divmod(20 * index, 60)
            path = folder / f"2027010{fold + 1}_{hour:02}{minute:02}00.flac"
            soundfile.write(path, scene.samples, RATE_HZ)
            labels = [f"{bore.audible_s}\t{bore.end_s}\tbore\n" for bore in _truth(scene)]
            path.with_suffix(".txt").write_text("".join(labels))


if __name__ == "__main__":
    export(Path(sys.argv[1]), Path(sys.argv[2]))
