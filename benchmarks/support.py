"""What the benchmarks share."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, contextmanager, suppress
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from monitor.audio.source import Source

RATE_HZ = 48_000
MONITOR = [sys.executable, "-m", "monitor"]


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
            until = time.perf_counter() + 0.05
            while (start := time.perf_counter()) < until:
                call()
                best[name] = min(best[name], time.perf_counter() - start)
    return best


def as_pcm(source: Source) -> NDArray[np.int16]:
    samples = soxr.resample(np.concatenate([block.samples[:, 0] for block in source.blocks()]), source.rate_hz, RATE_HZ)
    return np.asarray((samples * 32767).round(), np.int16)


def write_looped(path: Path, source: Source, seconds: int) -> Path:
    samples = as_pcm(source)
    with soundfile.SoundFile(path, "w", RATE_HZ, 1, format="RF64" if seconds > 36_000 else "WAV") as file:
        for at in range(0, seconds * RATE_HZ, len(samples)):
            file.write(samples[: seconds * RATE_HZ - at])
    return path


def command(*arguments: object, **environment: str) -> tuple[float, float]:
    """Its seconds, and its most memory in MB."""
    began, nowhere = time.perf_counter(), subprocess.DEVNULL
    process = subprocess.Popen(
        [*MONITOR, *map(str, arguments)], stdout=nowhere, stderr=nowhere, env=os.environ | environment
    )
    most_mb = 0.0
    while process.poll() is None:
        with suppress(OSError, KeyError):
            most_mb = memory_mb(process.pid, "VmHWM")
        time.sleep(0.005)
    if process.returncode:
        raise RuntimeError(f"monitor {arguments} failed")
    return time.perf_counter() - began, most_mb


def memory_mb(pid: int, key: str = "VmRSS") -> float:
    """Linux only, as is `cpu_s`."""
    fields = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(fields[key].split()[0]) * 1024 / 1e6


def cpu_s(pid: int) -> float:
    """Of its threads that still run."""
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def table(header: str, rows: Mapping[str, str]) -> None:
    print(f"| {header} |\n|{'---|' * (header.count('|') + 1)}")
    print("".join(f"| {name} | {cells} |\n" for name, cells in rows.items()), flush=True)
