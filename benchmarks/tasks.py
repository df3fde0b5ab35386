"""Time both tasks through the library and the command line, on one core."""

import importlib.util
from collections.abc import Callable
from pathlib import Path

import auvux.dsp
import numpy as np
import soundfile
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.support import RATE_HZ, best_times, command, scratch, table, write_looped
from monitor import assemble
from monitor.audio.file import FileSource, read_mono
from monitor.audio.source import Source
from monitor.config.loading import from_table
from monitor.demo import sounds
from monitor.emotion.features.inputs import extract_all, front_for
from monitor.emotion.training.methods import VOICE_SETS
from monitor.pipeline.pipeline import replay
from monitor.pipeline.task import Task
from monitor.pipeline.windows import windows_of


def drain(source: Source, detector: Task) -> None:
    for _ in replay(source, detector):
        pass


def script(path: Path, svc: SVC) -> None:
    """What one would write instead: the paper's recipe from soundfile, auvux-dsp and scikit-learn."""
    mfcc = auvux.dsp.MFCC(sr=RATE_HZ, n_mfcc=13, n_mels=26, n_fft=256, hop_length=80, center=False, top_db=None)
    rows = []
    for window in soundfile.blocks(path, 2 * RATE_HZ, RATE_HZ, dtype="float32"):
        cepstra = mfcc(window)[1:]
        deltas = np.gradient(cepstra, axis=1)
        rows.append([*cepstra.mean(axis=1), *deltas.std(axis=1), *np.gradient(deltas, axis=1).std(axis=1)])
    svc.predict(rows)


def against_egemaps(folder: Path) -> str:
    """openSMILE's licence is not open, so it is measured only where someone has installed it."""
    if importlib.util.find_spec("opensmile") is None:
        return "Install opensmile to compare the emotion task with eGeMAPS."
    opensmile = importlib.import_module("opensmile")
    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)
    path = write_looped(folder / "speech.wav", sounds.speech(), 30)
    samples, detector = read_mono(path, 16_000), assemble.load_task(from_table({"task": "emotion"}))

    def features(*names: str) -> Callable[[], object]:
        return lambda: extract_all(windows_of(samples, 16_000, front_for(names)), names)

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


def measure(task: str, make: Callable[[], Source], folder: Path) -> dict[str, str]:
    rng, detector = np.random.default_rng(0), assemble.load_task(from_table({"task": task}))
    svc = SVC().fit(rng.normal(size=(500, 36)), rng.random(500) < 0.5)
    short, long, hour = (write_looped(folder / f"{seconds}.wav", make(), seconds) for seconds in (5, 600, 3600))
    assemble.warm_up(detector)
    calls = {"ours": lambda: drain(FileSource(long), detector), "script": lambda: script(long, svc)}
    ours, theirs = best_times(calls, 3).values()

    def analyze(path: Path, runs: int, **environment: str) -> str:
        return (
            f"{min(command('analyze', path, '--task', task, '--jobs', 1, **environment)[0] for _ in range(runs)):.2f} s"
        )

    return {
        "in one process, 10 minutes": f"{600 / ours:,.0f}x real time",
        "the same against a script": f"{theirs / ours:.1f}x" if task == "bore" else "–",
        "`analyze`, 5 s": analyze(short, 3),
        "`analyze`, 1 hour": analyze(hour, 1),
        "`analyze`, 5 s, first run ever": analyze(short, 1, NUMBA_CACHE_DIR=str(folder / task)),
    }


def main() -> None:
    auvux.dsp.set_num_threads(1)
    with scratch() as folder, threadpool_limits(1):
        bore, emotion = measure("bore", sounds.bore, folder), measure("emotion", sounds.speech, folder)
        table("48 kHz 16-bit WAV | bore | emotion", {name: f"{bore[name]} | {emotion[name]}" for name in bore})
        print(against_egemaps(folder), end="\n\n")
        print(f"`monitor --help` takes {min(command('--help')[0] for _ in range(3)):.2f} s.\n")


if __name__ == "__main__":
    main()
