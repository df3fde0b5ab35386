"""The search of whole pictures, spread over time so that its cost is bounded.

A sweep is one tile of the picture at one size of face and one tilt. A sweep grows due as its part of the picture
changes, so a still scene costs next to nothing. Each picture earns some pixels to scan, and the sweeps that are most
due for their cost go first. So large upright faces are looked for often, and the smallest within a few seconds.
Some pixels are kept for a surprise, such as a cut or someone who comes in, after which the likeliest sweeps go first.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from monitor.core.arrays import Doubles, Ints
from monitor.core.pictures import Pixels
from monitor.face.finding.cascades import WINDOW_PX, scan
from monitor.face.finding.geometry import Box, Pyramid

MIN_FACE_PX = 24
MIN_FACE_SHARE = 1 / 27  # of the picture's shorter side: 40 px in 1080p

_SIZE_STEP = 1.18
_TILTS = {0: 1.0, -22: 0.3, 22: 0.3, -44: 0.1, 44: 0.1}  # degrees, and how much each is worth
_TILE_PX = 160
_CELLS = 32  # changes are noted on a grid of this many cells a side
_CHANGE = 0.04  # of the picture's range of greys
_OFFSETS_PX = ((0, 1), (0, 0), (1, 1), (1, 0))  # in this many rounds a sweep tries every position once
_LIKELIEST_SHARE = 0.3  # of the shorter side. Upright faces of this size or more get two rounds at once
_AGEING = 0.004  # how due a sweep grows with each picture, once it has had those rounds since the last change
_EARNED_SHARE = 0.3  # of a picture's area
_MIN_EARNED_PX = 30_000
_MAX_EARNED_PX = 70_000
_MAX_SAVED_PICTURES = 30
_SHARE_WHILE_FOLLOWING = 0.2
_MAX_SAVED_WHILE_FOLLOWING_PX = 40_000  # enough for the largest tile
_SHARE_FOR_SURPRISES = 0.3
_PICTURES_PER_SURPRISE = 6
_MIN_SURPRISE_CELLS = 12  # that change, beyond twice the usual number
_CALL_PX = 1_500  # what a sweep costs beyond its pixels


class Sweep(NamedTuple):
    """One tile to scan. `box` is the face that would fill a cascade's window in the middle of it."""

    box: Box
    width: int
    height: int
    rounds: int = 1  # that are run together


class Plan(NamedTuple):
    """All the sweeps of pictures of one shape. Each array has a row for each sweep."""

    sweeps: list[Sweep]
    sizes_px: Doubles  # of the faces that it finds
    costs_px: Doubles
    worths: Doubles
    cells: Ints  # (sweeps, 4): the left, top, right and bottom of the cells that it covers


class _Allowance:
    """The pixels that may be scanned. Each picture earns some, and they can be saved up to a limit."""

    def __init__(self, earned_px: float, limit_px: float) -> None:
        self.saved_px = limit_px
        self._earned_px = earned_px
        self._limit_px = limit_px

    def earn(self) -> None:
        self.saved_px = min(self.saved_px + self._earned_px, self._limit_px)

    def spend_all(self) -> float:
        saved_px = self.saved_px
        self.saved_px = 0.0
        return saved_px


class Search:
    """Proposes places at which a face may be, in the pictures of one stream, which all have one shape."""

    def __init__(self, height: int, width: int) -> None:
        self._shape = (height, width)
        self._plan = _plan(height, width)
        self._changed = np.zeros((_CELLS, _CELLS), bool)
        earned_px = min(max(height * width * _EARNED_SHARE, _MIN_EARNED_PX), _MAX_EARNED_PX)
        self._for_finding = _Allowance(earned_px, earned_px * _MAX_SAVED_PICTURES)
        self._for_following = _Allowance(earned_px * _SHARE_WHILE_FOLLOWING, _MAX_SAVED_WHILE_FOLLOWING_PX)
        self._for_surprises = _Allowance(earned_px * _SHARE_FOR_SURPRISES, earned_px * _PICTURES_PER_SURPRISE)
        self._allowance = self._for_finding
        self._is_surprised = False
        self._usual_changes = 0.0  # cells in a picture
        self._due = np.zeros(len(self._plan.sweeps))
        self._rounds = np.zeros(len(self._plan.sweeps), np.int64)
        self._rounds_at_change = self._rounds.copy()
        self._cells: Doubles | None = None
        self.smallest_px = 0.0  # smaller faces are not looked for. It may be raised while proposals are being read.

    def proposals(self, pyramid: Pyramid, *, is_following: bool) -> Iterator[Box]:
        """The places in the next picture, likeliest first. While a face is followed, less is spent on others."""
        self._note_changes(pyramid)
        self._for_finding.earn()
        self._for_following.earn()
        self._for_surprises.earn()
        self._allowance = self._for_following if is_following else self._for_finding
        if self._is_surprised:
            self._is_surprised = False
            self._due = np.minimum(self._due, 1)
            self.charge(-self._for_surprises.spend_all())
        return self._run_sweeps(pyramid)

    def _run_sweeps(self, pyramid: Pyramid) -> Iterator[Box]:
        plan = self._plan
        ready = np.flatnonzero((self._due >= 1) & (plan.sizes_px >= self.smallest_px))
        urgency = self._due[ready] * plan.worths[ready] / plan.costs_px[ready]
        for index in ready[np.argsort(-urgency, kind="stable")]:
            if plan.sizes_px[index] < self.smallest_px:
                continue
            if self._allowance.saved_px < plan.costs_px[index]:
                return
            self.charge(plan.costs_px[index])
            self._due[index] = 0
            for _ in range(plan.sweeps[index].rounds):
                self._rounds[index] += 1
                yield from _sweep(pyramid, plan.sweeps[index], self._rounds[index])

    def charge(self, px: float) -> None:
        """Count work on a proposal as that many pixels, so that a scene full of them costs no more than another."""
        self._allowance.saved_px -= px

    def restart(self) -> None:
        """Make every sweep due, as when a face has just been lost."""
        self._is_surprised = True
        self._rounds_at_change = self._rounds.copy()

    def has_changed(self, box: Box) -> bool:
        """Whether most of a box differs from the picture before."""
        left, top, right, bottom = _covered_cells(Sweep(box, WINDOW_PX, WINDOW_PX), *self._shape)
        return bool(self._changed[top:bottom, left:right].mean() > 0.5)

    def _note_changes(self, pyramid: Pyramid) -> None:
        cells = np.asarray(pyramid.thumbnail(_CELLS), np.float64)
        if self._cells is None:
            self._cells = cells
        changed = np.abs(cells - self._cells) > max(_CHANGE * np.ptp(cells), 1)
        self._changed = changed
        if changed.sum() >= 2 * self._usual_changes + _MIN_SURPRISE_CELLS:
            self._is_surprised = True
        self._usual_changes += 0.3 * (changed.sum() - self._usual_changes)
        self._cells = np.where(changed, cells, self._cells)
        sums = cv2.integral(changed.astype(np.uint8))
        left, top, right, bottom = self._plan.cells.T
        counts = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        self._rounds_at_change = np.where(counts > 0, self._rounds, self._rounds_at_change)
        self._due += np.where(self._rounds - self._rounds_at_change < len(_OFFSETS_PX), 1, _AGEING)


def _sweep(pyramid: Pyramid, sweep: Sweep, round_number: int) -> Iterator[Box]:
    # The cascade tries every second position. Each round tries others, so a face that one misses the next may find.
    right_px, down_px = _OFFSETS_PX[round_number % len(_OFFSETS_PX)]
    box = sweep.box.moved(right_px / WINDOW_PX, down_px / WINDOW_PX)
    tile = _equalise(pyramid.cut(box, WINDOW_PX, sweep.width, sweep.height))
    for right, down, _ in scan("frontal", tile, WINDOW_PX, WINDOW_PX).tolist():
        proposal = box.moved(right / WINDOW_PX, down / WINDOW_PX)
        if pyramid.holds(proposal):
            yield proposal


def _equalise(tile: Pixels) -> Pixels:
    """Raise the contrast of each part of a tile, so that a dark face against a window counts as much as a lit one."""
    stretched = cv2.normalize(tile, tile, 0, 255, cv2.NORM_MINMAX)
    grid = (math.ceil(tile.shape[1] / 40), math.ceil(tile.shape[0] / 40))
    return np.asarray(cv2.createCLAHE(3.0, grid).apply(stretched), np.uint8)


@lru_cache(maxsize=8)
def _plan(height: int, width: int) -> Plan:
    shorter = min(height, width)
    smallest_px = max(MIN_FACE_PX, shorter * MIN_FACE_SHARE)
    sweeps: list[Sweep] = []
    size_px = shorter * 1.15
    while size_px >= smallest_px / _SIZE_STEP**0.5:
        for tilt_deg in _TILTS:
            sweeps.extend(_tiles(Box(width / 2, height / 2, size_px, tilt_deg), height, width))
        size_px /= _SIZE_STEP
    cells = [_covered_cells(sweep, height, width) for sweep in sweeps]
    return Plan(
        sweeps,
        sizes_px=np.array([sweep.box.size for sweep in sweeps]),
        costs_px=np.array([(sweep.width * sweep.height + _CALL_PX) * sweep.rounds for sweep in sweeps], np.float64),
        worths=np.array([_TILTS[round(sweep.box.tilt_deg)] * sweep.box.size * sweep.rounds for sweep in sweeps]),
        cells=np.array(cells, np.int64).reshape(-1, 4),
    )


def _tiles(middle: Box, height: int, width: int) -> Iterator[Sweep]:
    """Tiles that cover a picture at the size and tilt of `middle`. They overlap by a window."""
    across, along = _extent(width, height, middle.tilt_deg)
    span_x = across / middle.size * WINDOW_PX - WINDOW_PX / 2  # of the windows' centres, in a tile's pixels
    span_y = along / middle.size * WINDOW_PX - WINDOW_PX / 2
    columns = math.ceil(span_x / _TILE_PX)
    rows = math.ceil(span_y / _TILE_PX)
    is_likeliest = not middle.tilt_deg and middle.size >= _LIKELIEST_SHARE * min(height, width)
    for row, column in np.ndindex(rows, columns):
        right = ((column + 0.5) / columns - 0.5) * span_x / WINDOW_PX
        down = ((row + 0.5) / rows - 0.5) * span_y / WINDOW_PX
        tile_width = math.ceil(span_x / columns) + WINDOW_PX
        tile_height = math.ceil(span_y / rows) + WINDOW_PX
        sweep = Sweep(middle.moved(right, down), tile_width, tile_height, 2 if is_likeliest else 1)
        left_cell, top_cell, right_cell, bottom_cell = _covered_cells(sweep, height, width)
        if left_cell < right_cell and top_cell < bottom_cell:
            yield sweep


def _covered_cells(sweep: Sweep, height: int, width: int) -> list[int]:
    box = sweep.box
    across, along = _extent(sweep.width * box.size / WINDOW_PX, sweep.height * box.size / WINDOW_PX, box.tilt_deg)
    edges = [
        math.floor((box.x - across / 2) / width * _CELLS),
        math.floor((box.y - along / 2) / height * _CELLS),
        math.ceil((box.x + across / 2) / width * _CELLS),
        math.ceil((box.y + along / 2) / height * _CELLS),
    ]
    return [min(max(edge, 0), _CELLS) for edge in edges]


def _extent(width: float, height: float, tilt_deg: float) -> tuple[float, float]:
    """The width and height of the upright rectangle round a tilted one."""
    cos = abs(math.cos(math.radians(tilt_deg)))
    sin = abs(math.sin(math.radians(tilt_deg)))
    return width * cos + height * sin, width * sin + height * cos
