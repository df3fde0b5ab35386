"""All the pieces, in order, with the records of a serial run.

A piece that was done elsewhere began with a fresh processor and a lead-in. Its result is used only if that brought
the processor to the state in which the piece before it ended. Otherwise it is read again here.
"""

import logging
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing

import numpy as np

from monitor.assemble import Recipe
from monitor.batch.pieces import Piece, Plans, all_pieces
from monitor.batch.reading import PieceReader, Setup, State, Step
from monitor.batch.results import PieceResult, Results
from monitor.core.errors import MonitorError
from monitor.core.parallel import Workers, captured_warnings
from monitor.pipeline.levels import Scale
from monitor.pipeline.task import SecondPass

STATE_TOLERANCE = 1e-3
LEAD_IN_GROWTH = 4  # each time that a lead-in proves too short

log = logging.getLogger(__name__)


class Analysis:
    """One task over many recordings."""

    def __init__(self, recipe: Recipe, channel: int, scale: Scale | None, workers: Workers) -> None:
        """With a `scale`, there are `level` records too."""
        self.task = recipe.build()
        self._recipe = recipe
        self._setup = Setup(self.task, channel, scale, has_spare_core=workers.jobs != 1)
        self._workers = workers

    def steps(self, plans: Plans, stop: threading.Event) -> Iterator[tuple[Step, float]]:
        """Each step, with its share of the plans' cost in seconds. After `stop`, what is being read is closed."""
        with closing(Results(self._recipe, self._setup, self._workers, all_pieces(plans))) as results:
            for plan in plans:
                if stop.is_set():
                    return
                if isinstance(plan, MonitorError):
                    yield Step("", last=True, error=plan), 0.0
                    continue
                stitcher = _Stitcher(self._setup, results, stop, self.task.second_pass(plan.name))
                for piece in plan.pieces():
                    if stop.is_set() and not stitcher.is_reading:
                        return
                    yield from self._with_costs(piece, stitcher.steps(piece))

    def _with_costs(self, piece: Piece, steps: Iterable[Step]) -> Iterator[tuple[Step, float]]:
        """Share the piece's cost among its steps. The last one gets all that is left."""
        paid_s = 0.0
        for step in steps:
            due_s = piece.cost_s
            if step.state is None:
                due_s = min((step.position_s - piece.start_s) / self.task.speed, due_s)
            yield step, due_s - paid_s
            paid_s = due_s


class _Stitcher:
    """Puts the pieces of one recording together, each beginning in the state in which the last one ended."""

    def __init__(self, setup: Setup, results: Results, stop: threading.Event, second_pass: SecondPass) -> None:
        self._second_pass = second_pass
        self._has_missed_drafts = False  # earlier pieces came from the cache, so the second pass did not see them
        self._setup = setup
        self._results = results
        self._stop = stop
        self._state: State | None = []  # at the end of the last piece. None once the recording is over
        self._reader: PieceReader | None = None  # it stands at the next piece, if the last one was read here

    @property
    def is_reading(self) -> bool:
        return self._reader is not None

    def steps(self, piece: Piece) -> Iterator[Step]:
        """The steps of the next piece, which is then kept for `--resume`."""
        entry = self._state
        kept = []
        with captured_warnings() as warnings:
            key, result = self._results.take()
            if entry is None:  # the recording failed, or stopped short of the length in its header
                return
            for step in self._reuse_or_read(piece, result):
                self._second_pass(step.records)
                if self._results.is_caching and (step.records or step.state is not None):
                    kept.append(step)
                yield step
        self._state = step.state
        if step.last:
            self._state = None
            self._reader = None
        was_cached = result is not None and result.is_cached
        if kept and not was_cached and not self._stop.is_set():
            self._results.keep(key, PieceResult.of(entry, kept, warnings))

    def _reuse_or_read(self, piece: Piece, result: PieceResult | None) -> Iterable[Step]:
        if result and (result.step.error or _agree(result.entry, self._state)) and not self._needs_drafts(result):
            self._reader = None
            self._has_missed_drafts = result.is_cached and self._setup.task.has_second_pass
            for warning in result.warnings:
                log.warning("%s", warning)
            return [result.step]
        if self._has_missed_drafts:
            self._reader = self._read_again(piece)
        elif self._reader is None:
            self._reader = self._catch_up(piece, was_tried=result is not None)
        return self._reader.read_piece(self._stop)

    def _needs_drafts(self, result: PieceResult) -> bool:
        """Whether the result is finished already, though the second pass has begun and must see every piece."""
        return result.is_cached and self._setup.task.has_second_pass and self.is_reading

    def _read_again(self, piece: Piece) -> PieceReader:
        """A reader at the start of the piece, once the second pass has seen all that comes before."""
        earlier = piece.plan.pieces()[: piece.number]
        reader = PieceReader(self._setup, earlier[0], 0.0)
        never = threading.Event()
        for _ in earlier:
            for step in reader.read_piece(never):
                self._second_pass(step.records)
        self._has_missed_drafts = False
        return reader

    def _catch_up(self, piece: Piece, was_tried: bool) -> PieceReader:
        """A reader at the start of the piece, after a lead-in that was long enough to reach the right state."""
        lead_in_s = self._setup.lead_in_s
        if was_tried:
            lead_in_s *= LEAD_IN_GROWTH
        while True:
            reader = PieceReader(self._setup, piece, lead_in_s)
            if _agree(reader.lead_in(), self._state) or lead_in_s >= piece.start_s:
                return reader
            lead_in_s *= LEAD_IN_GROWTH


def _agree(one: State | None, other: State | None) -> bool:
    if one is None or other is None or len(one) != len(other):
        return False
    return np.allclose(one, other, rtol=0, atol=STATE_TOLERANCE)
