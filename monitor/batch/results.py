"""Pieces that were done elsewhere or earlier: by a worker, or by a run that was interrupted."""

import hashlib
import logging
import pickle
import threading
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from monitor.assemble import Recipe
from monitor.batch.pieces import Piece
from monitor.batch.reading import PieceReader, Setup, State, Step
from monitor.core.cache import Cache
from monitor.core.files import stamp
from monitor.core.parallel import WORTH_S, Workers

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PieceResult:
    """All that one piece gave. It is cached, so a change to it or to `Step` needs a new `cache.FORMAT`."""

    entry: State | None  # the state in which the piece began
    step: Step  # all of the piece as one
    warnings: Sequence[str] = ()  # to be logged again when it comes from the cache
    is_cached: bool = False

    @classmethod
    def of(cls, entry: State | None, steps: Sequence[Step], warnings: Sequence[str] = ()) -> "PieceResult":
        records = [record for step in steps for record in step.records]
        return cls(entry, replace(steps[-1], records=records), warnings)


class Results:
    """Supplies the pieces that need not be read in this process, and keeps finished ones for `--resume`."""

    def __init__(self, recipe: Recipe, setup: Setup, workers: Workers, pieces: Sequence[Piece]) -> None:
        self._recipe = recipe
        self._setup = setup
        self._workers = workers
        self._pieces = pieces
        # A run that is long enough to be interrupted is kept, but a private task's records only when that is asked for.
        is_long = sum(piece.cost_s for piece in pieces) > WORTH_S
        self.is_caching = workers.resume or (is_long and not recipe.spec.private)
        self._cache = Cache("records") if self.is_caching else None
        self._coming = self._in_order()

    def take(self) -> tuple[str, PieceResult | None]:
        """For the next piece: the key to `keep` it under, and its result, or None if the caller must read it."""
        return next(self._coming)

    def keep(self, key: str, result: PieceResult) -> None:
        if self._cache and not result.step.error:
            self._cache.put(key, replace(result, is_cached=True))

    def close(self) -> None:
        """Cancel what the workers have not done."""
        self._coming.close()
        if self._cache:
            self._cache.trim()

    def _in_order(self) -> Generator[tuple[str, PieceResult | None], None, None]:
        keys = self._keys() if self._cache else [""] * len(self._pieces)
        cached = self._cached_keys(keys)
        missing = [piece for piece, key in zip(self._pieces, keys, strict=True) if key not in cached]
        if cached:
            log.info("Resuming: %d of %d piece(s) were done before.", len(keys) - len(missing), len(keys))
        with closing(self._from_workers(missing)) as fresh:
            for key in keys:
                result = self._from_cache(key) if key in cached else next(fresh, None)
                yield key, result

    def _cached_keys(self, keys: Sequence[str]) -> set[str]:
        if not self._cache or not self._workers.resume:
            return set()
        cached = set(filter(self._cache.has, keys))
        if not self._setup.task.has_second_pass:
            return cached
        # What a second pass remembers is not cached, so it cannot go on from the middle of a recording.
        recordings = [id(piece.plan) for piece in self._pieces]
        unfinished = {recording for recording, key in zip(recordings, keys, strict=True) if key not in cached}
        return {key for recording, key in zip(recordings, keys, strict=True) if recording not in unfinished}

    def _from_cache(self, key: str) -> PieceResult | None:
        assert self._cache
        result: PieceResult | None = self._cache.get(key)
        return result

    def _from_workers(self, pieces: Sequence[Piece]) -> Generator[PieceResult, None, None]:
        """It yields nothing if the pieces are too little work to share out."""
        costs_s = [piece.cost_s for piece in pieces]
        if not self._workers.are_needed(costs_s):
            return
        from joblib import wrap_non_picklable_objects

        # Wrapped, it holds the code of a task that is defined in the user's script, which no worker could import.
        parts = (self._recipe, self._setup.channel, self._setup.scale)
        job = pickle.dumps(wrap_non_picklable_objects(parts, keep_wrapper=False))
        own_pieces = [piece.with_own_files() for piece in pieces]
        yield from self._workers.spread(partial(_read_on_worker, job), own_pieces, costs_s)

    def _keys(self) -> list[str]:
        keys: list[str] = []
        for piece in self._pieces:
            depends_on_earlier = piece.number and self._setup.task.has_second_pass
            keys.append(self._key(piece, keys[-1] if depends_on_earlier else ""))
        return keys

    def _key(self, piece: Piece, earlier_key: str) -> str:
        """A digest of all that the piece's records depend on."""
        plan = piece.with_own_files().plan
        settings = (self._recipe.key, self._setup.channel, self._setup.scale)
        recording = (plan.name, plan.continuous, str(plan.started), plan.scale)
        files = [(file.name, stamp(file.path), file.due) for file in plan.files]
        place = (piece.number, piece.start, piece.stop, plan.cuts.file_starts)
        return hashlib.sha256(ascii((settings, recording, files, place, earlier_key)).encode()).hexdigest()


def _read_on_worker(job: bytes, piece: Piece) -> PieceResult:
    setup = _setup_on_worker(job)
    reader = PieceReader(setup, piece, setup.lead_in_s)
    entry = reader.lead_in()
    never = threading.Event()
    return PieceResult.of(entry, list(reader.read_piece(stop=never)))


@lru_cache(maxsize=2)
def _setup_on_worker(job: bytes) -> Setup:
    """Each worker builds the task once. The bytes are this program's own, from `Results`."""
    recipe, channel, scale = pickle.loads(job)
    return Setup(recipe.build(), channel, scale)
