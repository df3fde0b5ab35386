"""Time `monitor.mfcc` beside its peers on one core, and print a Markdown table."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import auvux.dsp
import librosa
import numpy as np
import python_speech_features
from threadpoolctl import threadpool_limits

import monitor
from benchmarks import sounds
from benchmarks.support import best_times

N_MFCC = 13
N_MELS = 26
LONG_S = 300  # a longer input goes only to the fastest peer
PEERS = ("auvux-dsp", "librosa", "python_speech_features")


class Case(NamedTuple):
    """An input, and how it is framed. Lengths are in samples."""

    seconds: float
    rate_hz: int
    frame_length: int
    hop_length: int
    n_fft: int
    dtype: str


CASES = [
    Case(2, 48000, 256, 80, 256, "float32"),
    Case(2, 16000, 400, 160, 512, "float32"),
    Case(2, 16000, 400, 160, 512, "int16"),
    Case(0.1, 16000, 400, 160, 512, "float32"),
    Case(0.1, 48000, 2048, 512, 2048, "int16"),
    Case(2, 44100, 1024, 256, 1024, "float32"),
    Case(2, 48000, 2048, 512, 2048, "float32"),
    Case(300, 48000, 256, 80, 256, "float32"),
    Case(300, 16000, 400, 160, 400, "float32"),
    Case(300, 22050, 1024, 256, 1024, "float32"),
    Case(300, 44100, 1103, 441, 2048, "float32"),
    Case(3600, 16000, 400, 160, 512, "int16"),
    Case(3600, 16000, 2048, 512, 2048, "float32"),
]


def contenders(case: Case) -> dict[str, Callable[[], object]]:
    """By library, a call that computes the MFCCs of the same sound."""
    seconds, rate_hz, frame, hop, n_fft, dtype = case
    scenes = sounds.outdoors().part(0, min(seconds, LONG_S)).floats(rate_hz).clip(-1, 1)
    samples = np.resize(scenes * sounds.FULL_SCALE, int(seconds * rate_hz)).astype(dtype)
    settings: dict[str, Any] = {
        "sr": rate_hz, "n_mfcc": N_MFCC, "n_mels": N_MELS, "n_fft": n_fft, "win_length": frame, "hop_length": hop,
        "center": False,
    }  # fmt: skip
    auvux_mfcc = auvux.dsp.MFCC(top_db=None, **settings)
    calls: dict[str, Callable[[], object]] = {
        "monitor": lambda: monitor.mfcc(samples, rate_hz, frame_length=frame, hop_length=hop, n_fft=n_fft),
        "auvux-dsp": lambda: auvux_mfcc(samples),
    }
    if seconds <= LONG_S:
        calls["librosa"] = lambda: librosa.feature.mfcc(y=np.asarray(samples, np.float32), **settings)
        calls["python_speech_features"] = lambda: python_speech_features.mfcc(
            samples, rate_hz, frame / rate_hz, hop / rate_hz, N_MFCC, N_MELS, n_fft,
            ceplifter=0, appendEnergy=False, winfunc=np.hamming,
        )  # fmt: skip
    return calls


def row(case: Case) -> str:
    with threadpool_limits(1):
        times_s = best_times(contenders(case), rounds=5 if case.seconds < LONG_S else 2, clock=time.perf_counter)
    ours_s = times_s["monitor"]
    cells = [
        f"{case.seconds} s, {case.rate_hz / 1000:g} kHz, {case.dtype}",
        f"{case.frame_length} / {case.hop_length} / {case.n_fft}",
        f"{ours_s * 1e3:.3g} ms",
    ]
    cells += [f"{times_s[peer] / ours_s:.1f}x" if peer in times_s else "–" for peer in PEERS]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    auvux.dsp.set_num_threads(1)
    print(f"| {sounds.outdoors().name} | frame / hop / FFT | monitor | {' | '.join(PEERS)} |")
    print("|---|---|---|---|---|---|")
    for case in CASES:
        print(row(case))


if __name__ == "__main__":
    main()
