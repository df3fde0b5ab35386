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


def load(name: str) -> Task:
    return assemble.load_task(from_table({"task": name}))


def drain(source: Source, task: Task) -> None:
    for _ in replay(source, task):
        pass


def script(path: Path, svc: SVC) -> None:
    """What one would write instead: the paper's recipe from soundfile, auvux-dsp and scikit-learn."""
    mfcc = auvux.dsp.MFCC(sr=RATE_HZ, n_mfcc=13, n_mels=26, n_fft=256, hop_length=80, center=False, top_db=None)
    rows = []
    for window in soundfile.blocks(path, 2 * RATE_HZ, RATE_HZ, dtype="float32"):
        cepstra = mfcc(window)[1:]
        deltas = np.gradient(cepstra, axis=1)
        deltas2 = np.gradient(deltas, axis=1)
        rows.append([*cepstra.mean(axis=1), *deltas.std(axis=1), *deltas2.std(axis=1)])
    svc.predict(rows)


def against_egemaps(folder: Path) -> str:
    """openSMILE's licence is not open, so it is measured only where someone has installed it."""
    if importlib.util.find_spec("opensmile") is None:
        return "Install opensmile to compare the emotion task with eGeMAPS."
    opensmile = importlib.import_module("opensmile")
    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)
    path = write_looped(folder / "speech.wav", sounds.speech(), 30)
    samples = read_mono(path, 16_000)
    task = load("emotion")

    def features(*names: str) -> Callable[[], object]:
        return lambda: extract_all(windows_of(samples, 16_000, front_for(names)), names)

    calls = {
        "eGeMAPS": lambda: smile.process_signal(samples, 16_000),
        "the shipped features": features(*VOICE_SETS),
        "the whole emotion task, from the 48 kHz file": lambda: drain(FileSource(path), task),
        "FPFMN": features("fpfmn"),
        "the Teager spectrum": features("teager"),
    }
    times = best_times(calls)
    rows = [f"| {name} | {30 / took:,.0f}x | {times['eGeMAPS'] / took:.1f}x |" for name, took in times.items()]
    return "\n".join(["| 30 s of speech | real time | against eGeMAPS |", "|---|---|---|", *rows])


def least_s(runs: int, *arguments: object, **environment: str) -> str:
    """The command's best time, as a cell."""
    return f"{min(command(*arguments, **environment).seconds for _ in range(runs)):.2f} s"


def measure(name: str, make_sound: Callable[[], Source], folder: Path) -> dict[str, str]:
    """One task's column of the table."""
    rng = np.random.default_rng(0)
    svc = SVC().fit(rng.normal(size=(500, 36)), rng.random(500) < 0.5)
    short = write_looped(folder / "5.wav", make_sound(), 5)
    long = write_looped(folder / "600.wav", make_sound(), 600)
    hour = write_looped(folder / "3600.wav", make_sound(), 3600)
    task = load(name)
    assemble.warm_up(task)
    times_s = best_times({"ours": lambda: drain(FileSource(long), task), "script": lambda: script(long, svc)}, 3)
    analyze = ("analyze", "--task", name, "--jobs", 1)
    return {
        "in one process, 10 minutes": f"{600 / times_s['ours']:,.0f}x real time",
        "the same against a script": f"{times_s['script'] / times_s['ours']:.1f}x" if name == "bore" else "–",
        "`analyze`, 5 s": least_s(3, *analyze, short),
        "`analyze`, 1 hour": least_s(1, *analyze, hour),
        "`analyze`, 5 s, first run ever": least_s(1, *analyze, short, NUMBA_CACHE_DIR=str(folder / name)),
    }


def main() -> None:
    auvux.dsp.set_num_threads(1)
    with scratch() as folder, threadpool_limits(1):
        bore = measure("bore", sounds.bore, folder)
        emotion = measure("emotion", sounds.speech, folder)
        table("48 kHz 16-bit WAV | bore | emotion", {name: f"{bore[name]} | {emotion[name]}" for name in bore})
        print(against_egemaps(folder), end="\n\n")
        print(f"`monitor --help` takes {least_s(3, '--help')}.\n")


if __name__ == "__main__":
    main()
