"""The training data: a folder with outdoor/, indoor/, talk/, speech/ and faces/, described by labels.csv files."""

import csv
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from joblib import Memory

from monitor.audio.file import read_mono
from monitor.core.arrays import Floats
from monitor.simulate.loops import RATE_HZ

CACHE = Path(__file__).parents[2] / ".cache"
HELD_OUT_FACES = CACHE / "face_heldout.json"  # by file, rows of [start_s, pleasure, arousal]: from face.py to fusion.py
FOLDS = 4
LONG_S = 10
ADULT_AGE = 16
# One file in so many is read. Acted speech supplies the shouts.
PEOPLE_CORPORA = {"talk/librispeech": 1, "talk/speechocean": 2, "speech/cremad": 20, "indoor/music": 1}

Labels = dict[str, str]  # one row of a labels.csv
F = TypeVar("F", bound=Callable[..., Any])


def cached(function: F) -> F:
    """Keep results in .cache/. joblib sees no edit to what the function calls: delete the folder after one."""
    memory = Memory(CACHE, verbose=0)
    return cast(F, memory.cache(function))


def read_labels(folder: Path) -> list[Labels]:
    with (folder / "labels.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@cache
def outdoor_folds(data: Path) -> list[dict[str, list[Floats]]]:
    """Each fold's sounds by class, each (samples,) at RATE_HZ. All files of an original recording are in one fold."""
    rows = read_labels(data / "outdoor")
    fold_of_recording = _assign_folds(rows)
    folds: list[dict[str, list[Floats]]] = [defaultdict(list) for _ in range(FOLDS)]
    for row in rows:
        samples = read_mono(data / "outdoor" / row["file"], RATE_HZ)
        if len(samples) >= RATE_HZ // 2:
            fold = folds[fold_of_recording[row["recording"]]]
            fold[row["class"]].append(samples)
    return [dict(fold) for fold in folds]


@cache
def people_folds(data: Path) -> list[dict[str, list[Floats]]]:
    """Each fold's "adults", "children" and "music", as in `outdoor_folds`. A speaker or a piece is in one fold."""
    folds: list[dict[str, list[Floats]]] = [defaultdict(list) for _ in range(FOLDS)]
    for corpus, stride in PEOPLE_CORPORA.items():
        for row in read_labels(data / corpus)[::stride]:
            origin = row.get("speaker") or row["recording"]
            if corpus == "indoor/music":
                name = "music"
            else:
                name = "children" if float(row.get("age") or "inf") < ADULT_AGE else "adults"
            fold = folds[zlib.crc32(origin.encode()) % FOLDS]
            fold[name].append(read_mono(data / corpus / row["file"], RATE_HZ))
    return [dict(fold) for fold in folds]


def _assign_folds(rows: list[Labels]) -> dict[str, int]:
    """Each class's recordings go to the folds in turn, the long ones first, so that every fold has some of those."""

    def order(row: Labels) -> tuple[bool, int]:
        is_short = float(row["seconds"]) < LONG_S
        return is_short, zlib.crc32(row["recording"].encode())

    fold_of_recording = {}
    assigned: Counter[str] = Counter()
    for row in sorted(rows, key=order):
        if row["recording"] not in fold_of_recording:
            fold_of_recording[row["recording"]] = assigned[row["class"]] % FOLDS
            assigned[row["class"]] += 1
    return fold_of_recording
