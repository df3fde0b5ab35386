"""Spreading work over cores or a Dask cluster through joblib, in order, and keeping its results for a later run."""

import logging
import signal
import threading
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain, compress
from pathlib import Path
from typing import Any, TypeVar

import platformdirs

from monitor import __version__
from monitor.core.errors import MonitorError

T = TypeVar("T")
R = TypeVar("R")

WORTH_S = 3.0  # of work, below which starting processes costs more than it saves
TASK_S = 1.0  # short items are sent in groups of about this much work
WAVE = 64  # tasks a worker. Results wait in memory for a slow reader, but never more than one wave of them
CACHE_BYTES, CACHE_DAYS = 4 << 30, 30

log = logging.getLogger("monitor")


def stamp(path: Path) -> tuple[str, int, int]:
    """What a cached result depends on."""
    try:
        return str(path.resolve()), (status := path.stat()).st_size, status.st_mtime_ns
    except OSError:
        return str(path), 0, 0


def _kept(key: str, value: object = None) -> object:
    return value


class Cache:
    """Results by key, in the user's cache folder. Where that cannot be written, nothing is kept."""

    def __init__(self, name: str) -> None:
        from joblib import Memory

        try:
            self._memory = Memory(platformdirs.user_cache_path("monitor") / f"{name}-{__version__}", verbose=0)
            self._kept = self._memory.cache(_kept, ignore=["value"])
        except OSError:
            self._memory = self._kept = None

    def has(self, key: str) -> bool:
        return bool(self._kept and self._kept.check_call_in_cache(key))

    def get(self, key: str) -> Any:
        """None, if it has gone or is damaged."""
        return self._kept(key)

    def put(self, key: str, value: object) -> None:
        with suppress(OSError), warnings.catch_warnings(action="ignore"):
            self._kept and self._kept.call(key, value)

    def trim(self) -> None:
        with suppress(OSError):
            self._memory and self._memory.reduce_size(CACHE_BYTES, age_limit=timedelta(CACHE_DAYS))


@contextmanager
def captured_warnings() -> Iterator[list[str]]:
    """The warnings that this thread logs meanwhile."""
    said, thread = list[str](), threading.get_ident()

    class Listener(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            said.extend([record.getMessage()] * (record.thread == thread))

    log.addHandler(listener := Listener())
    try:
        yield said
    finally:
        log.removeHandler(listener)


def _work(task: tuple[Callable[[T], R], Sequence[T], str]) -> list[tuple[R | MonitorError, list[str]]]:
    """One tuple, since Dask would store a large argument on one worker, and lose it with that worker."""
    function, items, version = task
    if version != __version__:
        raise MonitorError(f"A worker has monitor {__version__}, and this is {version}. Install the same on all.")
    results: list[tuple[R | MonitorError, list[str]]] = []
    for item in items:
        with captured_warnings() as said:
            try:
                results.append((function(item), said))
            except MonitorError as error:
                results.append((error, said))
    return results


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None  # None is every core, if the work is long enough to gain from them
    cluster: str | None = None  # a Dask scheduler's address
    resume: bool = True

    def are_needed(self, costs_s: Sequence[float]) -> bool:
        if self.cluster or self.jobs:
            return bool(self.cluster or (self.jobs != 1 and len(costs_s) > 1))
        if sum(costs_s) - max(costs_s, default=0) < WORTH_S / 2 or sum(costs_s) < WORTH_S:
            return False
        from joblib import cpu_count

        return bool(cpu_count() > 1)

    def spread(
        self, function: Callable[[T], R], items: Sequence[T], costs_s: Sequence[float]
    ) -> Generator[R, None, None]:
        """`function` of each item, elsewhere. `costs_s` are guesses at the time that each takes."""
        import joblib
        from joblib.externals.loky.process_executor import TerminatedWorkerError

        with ExitStack() as stack:
            if self.cluster:
                stack.enter_context(_cluster(self.cluster))
            count = max(joblib.effective_n_jobs(self.jobs or -1), 2)
            groups, filled_s, most_s = list[list[T]](), float("inf"), min(TASK_S, sum(costs_s) / count / 4)
            for item, cost_s in zip(items, costs_s, strict=True):
                if filled_s >= most_s:
                    groups.append([])
                    filled_s = 0.0
                groups[-1].append(item)
                filled_s += cost_s
            n_jobs = -1 if self.cluster else min(count, max(len(groups), 2))
            for first in range(0, len(groups), WAVE * count):
                tasks = (
                    joblib.delayed(_work)((function, group, __version__))
                    for group in groups[first : first + WAVE * count]
                )
                with _shielded():
                    wave = joblib.Parallel(n_jobs, return_as="generator", batch_size=1, max_nbytes=None)(tasks)
                try:
                    for result, said in chain.from_iterable(wave):
                        for words in said:
                            log.warning("%s", words)
                        if isinstance(result, MonitorError):
                            raise result
                        yield result
                except TerminatedWorkerError:
                    raise MonitorError(
                        "A worker was killed, perhaps for memory. Go on with --resume --jobs 1."
                    ) from None
                finally:
                    with warnings.catch_warnings(action="ignore"):  # that tasks were cancelled
                        wave.close()

    def map(
        self, function: Callable[[T], R], items: Sequence[T], costs_s: Sequence[float], keys: Sequence[str]
    ) -> Iterator[R]:
        """Here or elsewhere, and through the cache."""
        cache = Cache("features")
        known = [self.resume and cache.has(key) for key in keys]
        rest, rest_s = (list(compress(items, missing := [not has for has in known])), list(compress(costs_s, missing)))
        elsewhere = self.are_needed(rest_s)
        with closing(self.spread(function, rest, rest_s) if elsewhere else (function(item) for item in rest)) as fresh:
            for item, key, has in zip(items, keys, known, strict=True):
                if not has or (result := cache.get(key)) is None:
                    cache.put(key, result := function(item) if has else next(fresh))
                yield result
        cache.trim()


@contextmanager
def _shielded() -> Iterator[None]:
    """Processes started meanwhile ignore the terminal's Ctrl-C, at which each would print a traceback."""
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    import joblib

    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise MonitorError(
            "--cluster needs Dask, which is in the extra `cluster`. "
            'In the folder that monitor was installed from, run: pip install ".[cluster]"'
        ) from None
    warnings.filterwarnings("ignore", "Sending large graph")  # the model goes with each task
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
