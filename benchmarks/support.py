"""What the benchmarks share."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from monitor.audio.source import Source

RATE_HZ = 48_000
MONITOR = [sys.executable, "-m", "monitor"]
TURN_S = 0.05  # for which one call is repeated before the next has its turn


class Cost(NamedTuple):
    """What one run of the command took."""

    seconds: float
    peak_mb: float


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder that is the current one, and holds the store and the cache."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ.update(XDG_DATA_HOME=f"{folder}/data", XDG_CACHE_HOME=f"{folder}/cache")
        Path("config.toml").write_text('[store]\nfolder = "store"\n')
        yield Path(folder)


def best_times(calls: Mapping[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """Each call's least time in seconds. They take turns, so that a busy moment slows all alike."""
    best = dict.fromkeys(calls, np.inf)
    for _ in range(rounds):
        for name, call in calls.items():
            until = time.perf_counter() + TURN_S
            while (start := time.perf_counter()) < until:
                call()
                best[name] = min(best[name], time.perf_counter() - start)
    return best


def as_pcm(source: Source) -> NDArray[np.int16]:
    """(samples,): its first channel at RATE_HZ."""
    first_channel = np.concatenate([block.samples[:, 0] for block in source.blocks()])
    samples = soxr.resample(first_channel, source.rate_hz, RATE_HZ)
    return np.asarray((samples * 32767).round(), np.int16)


def write_looped(path: Path, source: Source, seconds: int) -> Path:
    samples = as_pcm(source)
    file_format = "RF64" if seconds > 36_000 else "WAV"  # a WAV file holds at most 4 GB
    with soundfile.SoundFile(path, "w", RATE_HZ, 1, format=file_format) as file:
        for at in range(0, seconds * RATE_HZ, len(samples)):
            file.write(samples[: seconds * RATE_HZ - at])
    return path


def command(*arguments: object, **environment: str) -> Cost:
    """Run `monitor` with these arguments, and these variables set."""
    began = time.perf_counter()
    line = [*MONITOR, *map(str, arguments)]
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ | environment)
    peak_mb = 0.0
    while process.poll() is None:
        with suppress(OSError, KeyError):
            peak_mb = memory_mb(process.pid, "VmHWM")
        time.sleep(0.005)
    if process.returncode:
        raise RuntimeError(f"monitor {arguments} failed")
    return Cost(time.perf_counter() - began, peak_mb)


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
