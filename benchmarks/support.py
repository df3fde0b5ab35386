"""What the benchmarks share."""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

RATE_HZ = 48_000
MONITOR = [sys.executable, "-m", "monitor"]
TURN_S = 0.05  # for which one call is repeated before the next has its turn


class Cost(NamedTuple):
    """What one run of the command took."""

    seconds: float
    cpu_s: float
    peak_mb: float


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder that is the current one, and holds the store and the cache. Whisper's weights stay where they are."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ.setdefault("HF_HOME", str(Path(os.environ.get("XDG_CACHE_HOME", "~/.cache"), "huggingface")))
        os.environ.update(XDG_DATA_HOME=f"{folder}/data", XDG_CACHE_HOME=f"{folder}/cache")
        Path("config.toml").write_text('[store]\nfolder = "store"\n')
        yield Path(folder)


def sized(size: int) -> int:
    """The size of an input. With MONITOR_BENCH_SMALL set it is a twentieth, which only shows that a benchmark runs."""
    return math.ceil(size / 20) if os.environ.get("MONITOR_BENCH_SMALL") else size


def best_times(
    calls: Mapping[str, Callable[[], object]], rounds: int = 5, clock: Callable[[], float] = time.process_time
) -> dict[str, float]:
    """Each call's least time in seconds. They take turns, so that a busy moment slows all alike.

    Processor time leaves out other programs, but reading it is too slow for calls of a few microseconds.
    """
    best = dict.fromkeys(calls, math.inf)
    for _ in range(sized(rounds)):
        for name, call in calls.items():
            until = clock() + TURN_S
            while (start := clock()) < until:
                call()
                best[name] = min(best[name], clock() - start)
    return best


def command(*arguments: object, **environment: str) -> Cost:
    """Run `monitor` with these arguments, and these variables set."""
    began = time.perf_counter()
    cpu_before_s = _children_cpu_s()
    line = [*MONITOR, *map(str, arguments)]
    peak_mb = 0.0
    with tempfile.TemporaryFile("w+") as messages:
        process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=messages, env=os.environ | environment)
        while process.poll() is None:
            with suppress(OSError, KeyError):
                peak_mb = memory_mb(process.pid, "VmHWM")
            time.sleep(0.005)
        if process.returncode:
            messages.seek(0)
            raise RuntimeError(f"monitor {arguments} failed: {messages.read()}")
    return Cost(time.perf_counter() - began, _children_cpu_s() - cpu_before_s, peak_mb)


def _children_cpu_s() -> float:
    times = os.times()
    return times.children_user + times.children_system


def memory_mb(pid: int, key: str = "VmRSS") -> float:
    """Linux only, as is `cpu_s`."""
    fields = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(fields[key].split()[0]) * 1024 / 1e6


def cpu_s(pid: int) -> float:
    """The processor time of its threads that still run."""
    nanoseconds = [int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")]
    return sum(nanoseconds) / 1e9


def table(header: str, rows: Mapping[str, str]) -> None:
    """Print a Markdown table. In `header` and in each row's cells, " | " parts the columns."""
    columns = header.count("|") + 1
    print(f"| {header} |")
    print("|" + "---|" * columns)
    for name, cells in rows.items():
        print(f"| {name} | {cells} |")
    print(flush=True)
