"""Time `monitor.mfcc` beside its peers on one core, and print a Markdown table."""

from collections.abc import Callable
from typing import Any

import auvux.dsp
import librosa
import numpy as np
import python_speech_features
from threadpoolctl import threadpool_limits

import monitor
from benchmarks.support import best_times

# seconds, rate_hz, frame_length, hop_length, n_fft, dtype
CASES = [
    (2, 48000, 256, 80, 256, "float32"),
    (2, 16000, 400, 160, 512, "float32"),
    (2, 16000, 400, 160, 512, "int16"),
    (0.1, 16000, 400, 160, 512, "float32"),
    (0.1, 48000, 2048, 512, 2048, "int16"),
    (2, 44100, 1024, 256, 1024, "float32"),
    (2, 48000, 2048, 512, 2048, "float32"),
    (300, 48000, 256, 80, 256, "float32"),
    (300, 16000, 400, 160, 400, "float32"),
    (300, 22050, 1024, 256, 1024, "float32"),
    (300, 44100, 1103, 441, 2048, "float32"),
    (3600, 16000, 400, 160, 512, "int16"),
    (3600, 16000, 2048, 512, 2048, "float32"),
]


def contenders(samples: Any, rate_hz: int, frame: int, hop: int, n_fft: int) -> dict[str, Callable[[], object]]:
    shape: dict[str, Any] = {
        "sr": rate_hz, "n_mfcc": 13, "n_mels": 26, "n_fft": n_fft, "win_length": frame, "hop_length": hop,
        "center": False,
    }  # fmt: skip
    kept = auvux.dsp.MFCC(top_db=None, **shape)
    return {
        "monitor": lambda: monitor.mfcc(samples, rate_hz, frame_length=frame, hop_length=hop, n_fft=n_fft),
        "auvux-dsp": lambda: kept(samples),
        "librosa": lambda: librosa.feature.mfcc(y=np.asarray(samples, np.float32), **shape),
        "python_speech_features": lambda: python_speech_features.mfcc(
            samples, rate_hz, frame / rate_hz, hop / rate_hz, 13, 26, n_fft,
            ceplifter=0, appendEnergy=False, winfunc=np.hamming,
        ),
    }  # fmt: skip


def main() -> None:
    auvux.dsp.set_num_threads(1)
    print("| input | frame / hop / FFT | monitor | auvux-dsp | librosa | python_speech_features |")
    print("|---|---|---|---|---|---|")
    for seconds, rate_hz, frame, hop, n_fft, dtype in CASES:
        samples = np.random.default_rng(0).normal(0, 3000, int(seconds * rate_hz)).astype(dtype)
        with threadpool_limits(1):
            calls = list(contenders(samples, rate_hz, frame, hop, n_fft).items())
            ours, *peers = best_times(dict(calls[: 2 if seconds > 300 else 4]), 5 if seconds < 300 else 3).values()
        ratios = " | ".join([f"{peer / ours:.1f}x" for peer in peers] + ["–"] * (3 - len(peers)))
        size = f"{frame} / {hop} / {n_fft}"
        print(f"| {seconds} s, {rate_hz / 1000:g} kHz, {dtype} | {size} | {ours * 1e3:.3g} ms | {ratios} |")


if __name__ == "__main__":
    main()
