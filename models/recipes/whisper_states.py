"""Every layer of a Whisper encoder, pooled over the windows that the emotion model learns from."""

import zlib
from functools import cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from models.recipes import speech_windows
from models.recipes.data import cached
from monitor.audio.file import read_mono
from monitor.emotion.raw import samples_of
from monitor.emotion.takes import takes_of
from monitor.neural import whisper
from monitor.simulate.loops import RATE_HZ


@cache
def _encoder(size: str) -> whisper.Encoder:
    torch.set_num_threads(1)
    return whisper.Encoder(size, whisper.SIZES[size][1])


@cached
def states(data: Path, size: str, corpus: str, fold: int, copy: int) -> dict[int, NDArray[np.float16]]:
    """By clip: (windows, layers, poolings, width), row for row with that take of `speech_windows.speech`."""
    noises, found = speech_windows.noises_of(data, fold) if copy else [], {}
    for clip, row in enumerate(speech_windows.clips(data)):
        if (row["corpus"], row["fold"]) == (corpus, str(fold)):
            samples = read_mono(data / "speech" / corpus / row["file"], RATE_HZ)
            speaker = zlib.crc32(f"{corpus} {row['speaker']}".encode())
            for take in takes_of(clip, samples, ["waveform"], copy, noises, speaker):
                if take.copy == copy:
                    pooled = [_encoder(size).pooled(samples_of(window)) for window in take.tables["waveform"]]
                    found[clip] = np.array(pooled, np.float16)
    return found
