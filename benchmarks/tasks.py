"""Time both tasks through the library and the command line, on one core."""

import importlib.util
from collections.abc import Callable
from pathlib import Path

import auvux.dsp
import numpy as np
import soundfile
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks import sounds
from benchmarks.support import RATE_HZ, best_times, command, scratch, sized, table
from monitor import assemble
from monitor.audio.file import FileSource, read_mono
from monitor.config.loading import from_table
from monitor.emotion.features.inputs import extract_all, front_for
from monitor.emotion.training.methods import VOICE_SETS
from monitor.pipeline.pipeline import replay
from monitor.pipeline.task import Task
from monitor.pipeline.windows import windows_of

IN_PROCESS_S = sized(600)
SPEECH_S = sized(120)


def load(name: str, model: Path | None = None) -> Task:
    task = assemble.load_task(from_table({"task": name}), model)
    assemble.warm_up(task)
    return task


def drain(path: Path, task: Task, *, metered: bool = False) -> None:
    for _ in replay(FileSource(path), task, metered=metered):
        pass


def has_whisper() -> bool:
    """Whether that model can be used without a download."""
    if importlib.util.find_spec("torch") is None:
        return False
    from monitor.learn.neural import whisper_weights

    return whisper_weights.local_weights("small") is not None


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


def bore_in_process() -> None:
    rng = np.random.default_rng(0)
    svc = SVC().fit(rng.normal(size=(500, 36)), rng.random(500) < 0.5)
    sound = sounds.outdoors()
    path = sound.write(Path("scenes.wav"), IN_PROCESS_S)
    task = load("bore")
    times_s = best_times({
        "the script": lambda: script(path, svc),
        "the bore task": lambda: drain(path, task),
        "the same with `--levels`": lambda: drain(path, task, metered=True),
    })  # fmt: skip
    rows = {name: _speeds(IN_PROCESS_S, took_s, times_s["the script"]) for name, took_s in times_s.items()}
    table(f"{IN_PROCESS_S} s of {sound.name}, 48 kHz WAV | real time | against the script", rows)
    print(f"`--levels` takes {times_s['the same with `--levels`'] / times_s['the bore task']:.1f}x the time.\n")


def emotion_in_process() -> None:
    """openSMILE's licence is not open, so it is measured only where someone has installed it."""
    sound = sounds.conversation()
    path = sound.write(Path("speech.wav"), SPEECH_S)
    samples = read_mono(path, 16_000)
    task = load("emotion")

    def features(*names: str) -> Callable[[], object]:
        return lambda: extract_all(windows_of(samples, 16_000, front_for(names)), names)

    calls: dict[str, Callable[[], object]] = {}
    if importlib.util.find_spec("opensmile"):
        opensmile = importlib.import_module("opensmile")
        smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)
        calls["eGeMAPS"] = lambda: smile.process_signal(samples, 16_000)
    calls["the shipped features"] = features(*VOICE_SETS)
    calls["the whole emotion task with speakers, from a 48 kHz WAV"] = lambda: drain(path, task)
    calls["FPFMN"] = features("fpfmn")
    calls["the Teager spectrum"] = features("teager")
    if has_whisper():
        whisper = load("emotion", Path("whisper"))
        calls["the whole task with `--model whisper`"] = lambda: drain(path, whisper)
    times_s = best_times(calls, rounds=2)
    rows = {name: _speeds(SPEECH_S, took_s, times_s.get("eGeMAPS")) for name, took_s in times_s.items()}
    table(f"{SPEECH_S} s of {sound.name} | real time | against eGeMAPS", rows)
    if "eGeMAPS" not in calls:
        print("Install opensmile to compare with eGeMAPS.\n")
    if not has_whisper():
        print("Run `make test-whisper` once to fetch Whisper's weights, and time that model too.\n")


def _speeds(audio_s: float, took_s: float, peer_s: float | None) -> str:
    """The cells of a row."""
    against_peer = f"{peer_s / took_s:.1f}x" if peer_s else "–"
    return f"{audio_s / took_s:,.0f}x | {against_peer}"


def least_s(runs: int, *arguments: object, **environment: str) -> str:
    """The command's best time, as a cell."""
    seconds = min(command(*arguments, **environment).seconds for _ in range(sized(runs)))
    return f"{seconds:.2f} s"


def commands(task: str) -> dict[str, str]:
    """One task's column of the table."""
    sound = sounds.for_task(task)
    short = sound.write(Path("short.wav"), 5)
    hour = sound.write(Path("hour.wav"), sized(3600))
    analyze = ("analyze", "--task", task, "--jobs", 1)
    no_kernels = str(Path(f"kernels-{task}").absolute())
    return {
        "`analyze`, 5 s": least_s(3, *analyze, short),
        "`analyze`, 1 hour": least_s(2, *analyze, hour),
        "`analyze --levels`, 1 hour": least_s(2, *analyze, "--levels", hour),
        "`analyze`, 5 s, first run ever": least_s(1, *analyze, short, NUMBA_CACHE_DIR=no_kernels),
    }


def main() -> None:
    auvux.dsp.set_num_threads(1)
    with scratch(), threadpool_limits(1):
        bore_in_process()
        emotion_in_process()
        bore = commands("bore")
        emotion = commands("emotion")
        header = f"48 kHz 16-bit WAV | bore, on {sounds.outdoors().name} | emotion, on {sounds.conversation().name}"
        table(header, {name: f"{bore[name]} | {emotion[name]}" for name in bore})
        print(f"`monitor --help` takes {least_s(3, '--help')}.\n")


if __name__ == "__main__":
    main()
