"""Spreading work over cores or a Dask cluster through joblib, with the results in order."""

import logging
import math
import signal
import threading
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

from monitor import __version__
from monitor.core.cache import Cache
from monitor.core.errors import MonitorError

T = TypeVar("T")
R = TypeVar("R")

WORTH_S = 3.0  # of work, below which starting processes costs more than it saves
GROUP_S = 1.0  # short items are sent in groups of about this much work
WAVE = 64  # groups a worker. Results wait in memory for a slow reader, but never more than one wave of them

log = logging.getLogger("monitor")


class _Collector(logging.Handler):
    """Keeps the messages of the thread that made it."""

    def __init__(self) -> None:
        super().__init__()
        self.messages: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.messages.append(record.getMessage())


@contextmanager
def captured_warnings() -> Iterator[list[str]]:
    """The warnings that this thread logs meanwhile."""
    collector = _Collector()
    collector.setLevel(logging.WARNING)
    log.addHandler(collector)
    try:
        yield collector.messages
    finally:
        log.removeHandler(collector)


class _Outcome(NamedTuple, Generic[R]):
    """What a worker made of one item."""

    result: R | MonitorError
    warnings: list[str]


@dataclass(frozen=True)
class Workers:
    """Where work is done, and whether an earlier run's results may be used."""

    jobs: int | None = None  # None is every core, if the work is long enough to gain from them
    cluster: str | None = None  # a Dask scheduler's address
    resume: bool = True

    def are_needed(self, costs_s: Sequence[float]) -> bool:
        """Whether items that take about these times should be done elsewhere."""
        if self.cluster:
            return True
        if self.jobs:
            return self.jobs > 1 and len(costs_s) > 1
        total_s = sum(costs_s)
        shared_s = total_s - max(costs_s, default=0)
        if total_s < WORTH_S or shared_s < WORTH_S / 2:
            return False
        from joblib import cpu_count

        return bool(cpu_count() > 1)

    def spread(
        self, function: Callable[[T], R], items: Sequence[T], costs_s: Sequence[float]
    ) -> Generator[R, None, None]:
        """`function` of each item, computed elsewhere. `costs_s` are guesses at the time that each takes."""
        import joblib

        with _cluster(self.cluster) if self.cluster else nullcontext():
            n_workers = max(joblib.effective_n_jobs(self.jobs or -1), 2)
            groups = _grouped(items, costs_s, min(GROUP_S, sum(costs_s) / n_workers / 4))
            n_jobs = -1 if self.cluster else min(n_workers, max(len(groups), 2))
            wave_size = WAVE * n_workers
            for first in range(0, len(groups), wave_size):
                yield from _run_wave(function, groups[first : first + wave_size], n_jobs)

    def map(
        self, function: Callable[[T], R], items: Sequence[T], costs_s: Sequence[float], keys: Sequence[str]
    ) -> Iterator[R]:
        """`function` of each item, from the cache or computed here or elsewhere. It must not return None."""
        cache = Cache("features")
        are_cached = [self.resume and cache.has(key) for key in keys]
        missing = [index for index, is_cached in enumerate(are_cached) if not is_cached]
        fresh = self._compute(function, [items[index] for index in missing], [costs_s[index] for index in missing])
        with closing(fresh):
            for item, key, is_cached in zip(items, keys, are_cached, strict=True):
                result = cache.get(key) if is_cached else None
                if result is None:
                    result = function(item) if is_cached else next(fresh)
                    cache.put(key, result)
                yield result
        cache.trim()

    def _compute(
        self, function: Callable[[T], R], items: Sequence[T], costs_s: Sequence[float]
    ) -> Generator[R, None, None]:
        if self.are_needed(costs_s):
            yield from self.spread(function, items, costs_s)
        else:
            yield from map(function, items)


def _grouped(items: Sequence[T], costs_s: Sequence[float], group_s: float) -> list[list[T]]:
    """The items in order, in groups that each take `group_s` or a little more."""
    groups: list[list[T]] = []
    filled_s = math.inf
    for item, cost_s in zip(items, costs_s, strict=True):
        if filled_s >= group_s:
            groups.append([])
            filled_s = 0.0
        groups[-1].append(item)
        filled_s += cost_s
    return groups


def _run_wave(function: Callable[[T], R], groups: Sequence[Sequence[T]], n_jobs: int) -> Iterator[R]:
    """Each item's result. Its warnings are logged, and its error is raised, as if it had been computed here."""
    import joblib
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    calls = (joblib.delayed(_work)((function, group, __version__)) for group in groups)
    with _interrupt_ignored():
        wave = joblib.Parallel(n_jobs, return_as="generator", batch_size=1, max_nbytes=None)(calls)
    try:
        for outcome in chain.from_iterable(wave):
            for warning in outcome.warnings:
                log.warning("%s", warning)
            if isinstance(outcome.result, MonitorError):
                raise outcome.result
            yield outcome.result
    except TerminatedWorkerError:
        raise MonitorError("A worker was killed, perhaps for memory. Go on with --resume --jobs 1.") from None
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib warns that calls were cancelled
            wave.close()


def _work(order: tuple[Callable[[T], R], Sequence[T], str]) -> list[_Outcome[R]]:
    """Run on a worker. It takes one tuple, since Dask would store a large argument on one worker, which may die."""
    function, items, version = order
    if version != __version__:
        raise MonitorError(f"A worker has monitor {__version__}, and this is {version}. Install the same on all.")
    outcomes = []
    for item in items:
        result: R | MonitorError
        with captured_warnings() as logged:
            try:
                result = function(item)
            except MonitorError as error:
                result = error
        outcomes.append(_Outcome(result, logged))
    return outcomes


@contextmanager
def _interrupt_ignored() -> Iterator[None]:
    """Processes started meanwhile ignore the terminal's Ctrl-C, at which each would print a traceback."""
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    """Meanwhile joblib sends its work to this Dask scheduler."""
    import joblib

    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise MonitorError(
            "--cluster needs Dask, which is in the extra `cluster`. "
            'In the folder that monitor was installed from, run: pip install ".[cluster]"'
        ) from None
    warnings.filterwarnings("ignore", "Sending large graph")  # the model goes with each group
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError):
        raise MonitorError(f'There is no Dask scheduler at "{address}". Start one, and give tcp://HOST:PORT.') from None
    with client:
        if not client.nthreads():
            log.warning("The cluster has no worker yet. Start some with `dask worker %s`.", address)
            client.wait_for_workers(1)
        try:
            with joblib.parallel_config("dask", client=client):
                yield
        except (KilledWorker, CancelledError, ModuleNotFoundError) as error:
            raise MonitorError(
                f"The cluster failed ({type(error).__name__}). Check that it runs, with monitor on every worker, "
                "and go on with --resume."
            ) from None
