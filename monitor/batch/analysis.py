"""All the pieces, in order. The result is that of a serial run, or the piece is done again until it is."""

import hashlib
import logging
import pickle
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from monitor.assemble import Recipe
from monitor.batch.pieces import Piece
from monitor.batch.reading import Reader, Step
from monitor.core.errors import MonitorError
from monitor.core.parallel import WORTH_S, Cache, Workers, captured_warnings, stamp
from monitor.pipeline.levels import Scale

log = logging.getLogger(__name__)


@dataclass
class Done:
    entry: list[float] | None  # the task's state after the lead-in
    step: Step  # all of the piece as one
    warnings: Sequence[str] = ()


@lru_cache(maxsize=2)
def _reader(job: bytes) -> Reader:
    """Each worker builds the detector once. The bytes are this program's own, from `analyze`."""
    recipe, channel, scale = pickle.loads(job)
    return Reader(recipe.build(), channel, scale)


def _whole(job: bytes, piece: Piece) -> Done:
    reader = _reader(job)
    with closing(reader.steps(piece, reader.detector.lead_in_s)) as steps:
        first = next(steps)
        return Done(first.state, first if first.last else _joined(list(_rest_of_piece(steps, threading.Event()))))


def _joined(steps: Sequence[Step]) -> Step:
    return replace(steps[-1], records=[record for step in steps for record in step.records])


def _rest_of_piece(steps: Generator[Step, bool | None, None], stop: threading.Event) -> Iterator[Step]:
    while True:
        yield (step := steps.send(stop.is_set()))
        if step.state is not None and (step.last or not stop.is_set()):
            return


def _agree(one: list[float] | None, other: list[float] | None) -> bool:
    return one is not None and other is not None and len(one) == len(other) and np.allclose(one, other, 0, 1e-3)


class Analysis:
    def __init__(self, recipe: Recipe, channel: int, scale: Scale | None, workers: Workers) -> None:
        self._recipe, self._workers = recipe, workers
        self.reader = Reader(recipe.build(), channel, scale)
        self._following: Generator[Step, bool | None, None] | None = None  # the recording that is being read here
        self._state: list[float] | None = []  # in which the last piece ended
        self._entry: list[float] | None = []  # in which this one must begin

    def steps(self, plan: Sequence[Piece | MonitorError], stop: threading.Event) -> Iterator[tuple[Step, float]]:
        """Each step, with its share of the plan's cost. After `stop`, what is being read is closed."""
        reader, workers, pieces = self.reader, self._workers, [piece for piece in plan if isinstance(piece, Piece)]
        # A run that may be interrupted is kept for --resume, but what speech scored is kept only when asked.
        keeping = workers.resume or (not self._recipe.spec.private and sum(p.cost_s for p in pieces) > WORTH_S)
        cache = Cache("records") if keeping else None
        keys = [self._key(piece) if cache else "" for piece in pieces]
        known = [bool(cache and workers.resume and cache.has(key)) for key in keys]
        if any(known):
            log.info("Resuming: %d of %d piece(s) were done before.", sum(known), len(known))
        rest = [piece for piece, has in zip(pieces, known, strict=True) if not has]
        costs_s, results, marks = [piece.cost_s for piece in rest], None, zip(keys, known, strict=True)
        with ExitStack() as stack:
            if workers.are_needed(costs_s):
                job = partial(_whole, pickle.dumps((self._recipe, reader.channel, reader.scale)))
                results = stack.enter_context(closing(workers.spread(job, [one.alone() for one in rest], costs_s)))
            ended, at_s, speed = False, 0.0, reader.detector.speed
            for piece in plan:
                if stop.is_set() and not self._following:
                    break
                if isinstance(piece, MonitorError):
                    yield Step("", last=True, error=piece), 0.0
                    continue
                (key, has), made = next(marks), list[Step]()
                with captured_warnings() as said:
                    done = cache.get(key) if cache and has else next(results) if results else None
                    if ended and piece.number:  # the file stopped short of its header's length
                        continue
                    left_s = piece.cost_s
                    for step in self._settle(piece, done, stop):
                        paid_s = left_s if step.state is not None else min((step.position_s - at_s) / speed, left_s)
                        left_s, at_s = left_s - paid_s, 0.0 if step.last else step.position_s
                        made += [step] * bool(cache and (step.records or step.state is not None))
                        ended, self._state = step.last, step.state
                        yield step, paid_s
                if cache and not (stop.is_set() or made[-1].error or (done and has)):
                    cache.put(key, Done(self._entry, _joined(made), said))
        if cache:
            cache.trim()

    def _settle(self, piece: Piece, done: Done | None, stop: threading.Event) -> Iterator[Step]:
        self._entry = self._state if piece.number else []
        if done and (done.step.error or _agree(done.entry, self._entry)):
            self._following = None
            for words in done.warnings:
                log.warning("%s", words)
            yield done.step
            return
        lead_s = self.reader.detector.lead_in_s * (4 if done else 1)
        while self._following is None:
            steps = self.reader.steps(piece, lead_s)
            if (first := next(steps)).last:
                yield first
                return
            if not piece.number or _agree(first.state, self._entry) or lead_s >= first.position_s:
                self._following = steps
            lead_s *= 4
        for step in _rest_of_piece(self._following, stop):
            self._following = None if step.last else self._following
            yield step

    def _key(self, piece: Piece) -> str:
        recording = piece.alone().recording
        files = [(file.name, stamp(file.path)) for file in recording.files]
        cuts = list(recording.cuts[max(piece.number - 1, 0) : piece.number + 1])
        what = self._recipe.key, self.reader.channel, self.reader.scale, files, cuts, piece.number
        return hashlib.sha256(
            ascii((what, recording.name, recording.joined, str(recording.started))).encode()
        ).hexdigest()
