"""A labelled recording, reduced to what training and evaluation need."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from monitor.bore.classifier import margins_of
from monitor.bore.methods import Method
from monitor.core.arrays import Doubles, Flags, Floats, Ints
from monitor.learn.machine import KernelMachine
from monitor.pipeline.windows import Windows

HOP_S = 1.0
BORE, OTHER, UNCERTAIN = 1, 0, -1
_BATCH = 1024


class Bore(NamedTuple):
    """Its windows are BORE from `audible_s` until it has passed, and UNCERTAIN from `earliest_s` to `end_s`."""

    earliest_s: float  # an alert before this is not about this bore
    audible_s: float
    passage_s: float
    end_s: float


class Described(NamedTuple):
    rows: Floats
    times_s: Doubles  # (windows, 2)


def extract(found: Iterable[Windows], method: Method) -> Described | None:
    """None if nothing is audible."""
    parts = [(method.extract(windows), windows.times_s) for windows in found]
    if not parts:
        return None
    rows, times_s = (np.concatenate(column) for column in zip(*parts, strict=True))
    audible = method.audible(rows)
    return Described(rows[audible], times_s[audible]) if audible.any() else None


@dataclass
class Example:
    name: str
    group: str  # examples of one group are never split between training and validation
    times_s: Doubles
    levels_db: Floats
    eligible: Flags
    features: Floats  # of the eligible windows
    bores: list[Bore] = field(default_factory=list)
    is_clip: bool = False  # all of it is one class, and it is too short to hold an event
    is_false_alarm: bool = False  # somebody marked it so
    files: list[tuple[float, Path]] = field(default_factory=list)  # each with the second at which it begins

    @classmethod
    def of(cls, name: str, group: str, described: Described, method: Method) -> "Example":
        follow, rows = method.follower(HOP_S), described.rows
        parts = (
            follow(rows[at : at + _BATCH], described.times_s[at : at + _BATCH, 0]) for at in range(0, len(rows), _BATCH)
        )
        eligible, features = zip(*((part.eligible, part.features) for part in parts), strict=True)
        return cls(
            name,
            group,
            described.times_s,
            method.level_db(rows).copy(),
            np.concatenate(eligible),
            np.concatenate(features),
        )

    @property
    def heard_s(self) -> float:
        return float(np.minimum(np.diff(self.times_s[:, 1], prepend=0), np.diff(self.times_s)[:, 0]).sum())

    def margins(self, machine: KernelMachine) -> Doubles:
        return margins_of(machine, self.eligible, self.features)

    def labels(self) -> Ints:
        labels, ends_s = np.full(len(self.times_s), OTHER), self.times_s[:, 1]
        for bore in self.bores:
            labels[(ends_s > bore.earliest_s) & (ends_s <= bore.end_s)] = UNCERTAIN
        for bore in self.bores:
            labels[(ends_s > bore.audible_s) & (ends_s <= bore.passage_s + 5)] = BORE
        return labels
