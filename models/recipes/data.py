"""The training data: a folder with outdoor/ and speech/, each described by its labels.csv files."""

import csv
import zlib
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from joblib import Memory

from monitor.audio.file import read_mono
from monitor.core.arrays import Floats
from monitor.simulate.loops import RATE_HZ

FOLDS = 4

F = TypeVar("F", bound=Callable[..., Any])


def cached(function: F) -> F:
    """Keep results in .cache/. joblib sees no edit to what the function calls: delete the folder after one."""
    return cast(F, Memory(Path(__file__).parents[2] / ".cache", verbose=0).cache(function))


def read_labels(folder: Path) -> list[dict[str, str]]:
    with (folder / "labels.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@cache
def outdoor_folds(data: Path) -> list[dict[str, list[Floats]]]:
    """Each fold's recordings by class. All files of an original recording are in one fold."""
    rows = read_labels(data / "outdoor")
    fold_of: dict[str, int] = {}
    dealt: dict[str, int] = defaultdict(int)
    # Long recordings are dealt out first, so that every fold has some of each class.
    for row in sorted(rows, key=lambda row: (float(row["seconds"]) < 10, zlib.crc32(row["recording"].encode()))):
        if row["recording"] not in fold_of:
            fold_of[row["recording"]] = dealt[row["class"]] % FOLDS
            dealt[row["class"]] += 1
    folds: list[dict[str, list[Floats]]] = [defaultdict(list) for _ in range(FOLDS)]
    for row in rows:
        samples = read_mono(data / "outdoor" / row["file"], RATE_HZ)
        if len(samples) >= RATE_HZ // 2:
            folds[fold_of[row["recording"]]][row["class"]].append(samples)
    return [dict(fold) for fold in folds]
