"""Time both tasks through the library, the command line and live, on one core, and print a Markdown table."""

import importlib.util
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import auvux.dsp
import numpy as np
import soundfile
import soxr
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.front_end import best_times
from monitor import assemble, demo
from monitor.audio.file import FileSource, read_mono
from monitor.audio.source import Source
from monitor.config import Config
from monitor.emotion.inputs import describe_all, front_for
from monitor.emotion.methods import VOICE_SETS
from monitor.pipeline import replay
from monitor.task import Detector
from monitor.windows import windows_of

RATE_HZ = 48_000


def write_looped(path: Path, source: Source, seconds: int) -> Path:
    samples = soxr.resample(np.concatenate([block.samples[:, 0] for block in source.blocks()]), source.rate_hz, RATE_HZ)
    soundfile.write(path, np.resize(samples, seconds * RATE_HZ), RATE_HZ)
    return path


def drain(source: Source, detector: Detector) -> None:
    for _ in replay(source, detector):
        pass


def script(path: Path, svc: SVC) -> None:
    """What one would write instead: the paper's recipe from soundfile, auvux-dsp and scikit-learn."""
    mfcc = auvux.dsp.MFCC(sr=RATE_HZ, n_mfcc=13, n_mels=26, n_fft=256, hop_length=80, center=False, top_db=None)
    rows = []
    for window in soundfile.blocks(path, 2 * RATE_HZ, RATE_HZ, dtype="float32"):
        cepstra = mfcc(window)[1:]
        slopes = np.gradient(cepstra, axis=1)
        rows.append([*cepstra.mean(axis=1), *slopes.std(axis=1), *np.gradient(slopes, axis=1).std(axis=1)])
    svc.predict(rows)


def against_egemaps(folder: Path) -> str:
    """openSMILE's licence is not open, so it is measured only where someone has installed it."""
    if importlib.util.find_spec("opensmile") is None:
        return "Install opensmile to compare the emotion task with eGeMAPS."
    opensmile = importlib.import_module("opensmile")
    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)
    path = write_looped(folder / "speech.wav", demo.speech(), 30)
    samples, detector = read_mono(path, 16_000), assemble.detector(Config(task="emotion"))

    def features(*names: str) -> Callable[[], object]:
        return lambda: describe_all(windows_of(samples, 16_000, front_for(names)), names)

    calls = {
        "eGeMAPS": lambda: smile.process_signal(samples, 16_000),
        "the shipped features": features(*VOICE_SETS),
        "the whole emotion task, from the 48 kHz file": lambda: drain(FileSource(path), detector),
        "FPFMN": features("fpfmn"),
        "the Teager spectrum": features("teager"),
    }
    times = best_times(calls)
    rows = [f"| {name} | {30 / took:,.0f}x | {times['eGeMAPS'] / took:.1f}x |" for name, took in times.items()]
    return "\n".join(["| 30 s of speech | real time | against eGeMAPS |", "|---|---|---|", *rows])


def command(*arguments: object, **environment: str) -> float:
    began = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "monitor", *map(str, arguments)],
        check=True,
        capture_output=True,
        env=os.environ | environment,
    )
    return time.perf_counter() - began


def live_load(path: Path, task: str, seconds: int = 20) -> str:
    """Linux only: the share of a core and the memory of a headless run, once it has started."""
    arguments = [sys.executable, "-m", "monitor", "run", str(path), "--task", task]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        readings = []
        for wait_s in (4, seconds):
            time.sleep(wait_s)
            readings.append(Path(f"/proc/{process.pid}/stat").read_text().split())
        process.terminate()
    before, after = (sum(map(int, fields[13:15])) / os.sysconf("SC_CLK_TCK") for fields in readings)
    megabytes = int(readings[1][23]) * os.sysconf("SC_PAGESIZE") / 1e6
    return f"{(after - before) / seconds:.1%} of a core, {megabytes:.0f} MB"


def measure(task: str, make: Callable[[], Source], folder: Path) -> dict[str, str]:
    rng, detector = np.random.default_rng(0), assemble.detector(Config.model_validate({"task": task}))
    svc = SVC().fit(rng.normal(size=(500, 36)), rng.random(500) < 0.5)
    short, long, hour = (write_looped(folder / f"{seconds}.wav", make(), seconds) for seconds in (5, 600, 3600))
    assemble.warm_up(detector)
    calls = {"ours": lambda: drain(FileSource(long), detector), "script": lambda: script(long, svc)}
    ours, theirs = best_times(calls).values()
    first_s = command("analyze", short, "--task", task, NUMBA_CACHE_DIR=str(folder / task))
    return {
        "in one process, 10 minutes": f"{600 / ours:,.0f}x real time",
        "the same against a script": f"{theirs / ours:.1f}x" if task == "bore" else "–",
        "`analyze`, 5 s": f"{min(command('analyze', short, '--task', task) for _ in range(3)):.2f} s",
        "`analyze`, 1 hour": f"{min(command('analyze', hour, '--task', task) for _ in range(3)):.2f} s",
        "`analyze`, 5 s, first run ever": f"{first_s:.1f} s",
        "`run --headless`": live_load(long, task) if sys.platform == "linux" else "–",
    }


def main() -> None:
    auvux.dsp.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        bore, emotion = measure("bore", demo.bore, Path(folder)), measure("emotion", demo.speech, Path(folder))
        print(against_egemaps(Path(folder)), end="\n\n")
    print("| 48 kHz 16-bit WAV | bore | emotion |\n|---|---|---|")
    for name in bore:
        print(f"| {name} | {bore[name]} | {emotion[name]} |")
    print(f"\n`monitor --help` takes {min(command('--help') for _ in range(3)):.2f} s.")


if __name__ == "__main__":
    main()
