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
from monitor.core.arrays import Floats
from monitor.emotion.features import whisper as features
from monitor.emotion.features.raw import samples_of
from monitor.emotion.training.augment import Take, takes_of
from monitor.learn.neural import whisper
from monitor.simulate.loops import RATE_HZ

COPIES = {"emodb": 2, "cremad": 0, "banglaser": 1}  # altered copies of every clip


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


@cached
def some_states(data: Path, corpus: str, fold: int, every: int) -> dict[int, Floats]:
    """The chosen features of the first altered copy of one clip in so many, which is all that a large corpus needs."""
    noises, found = speech_windows.noises_of(data, fold), {}
    torch.set_num_threads(1)
    for clip, row in list(enumerate(speech_windows.clips(data)))[::every]:
        if (row["corpus"], row["fold"]) == (corpus, str(fold)):
            samples = read_mono(data / "speech" / corpus / row["file"], RATE_HZ)
            speaker = zlib.crc32(f"{corpus} {row['speaker']}".encode())
            for take in list(takes_of(clip, samples, ["waveform"], 1, noises, speaker))[1:]:
                pooled = [features.encoder().pooled(samples_of(window)) for window in take.tables["waveform"]]
                found[clip] = features.chosen(np.array(pooled))
    return found


def takes(data: Path, fold: int) -> list[Take]:
    """Those of `speech_windows.speech` for which Whisper's features are computed too."""
    tables = {(clip, 1): table for clip, table in some_states(data, "cremad", fold, 7).items()}
    for corpus, copies in COPIES.items():
        for copy in range(copies + 1):
            for clip, pooled in states(data, features.SIZE, corpus, fold, copy).items():
                tables[clip, copy] = features.chosen(pooled.astype(np.float32))
    return [
        take._replace(tables=take.tables | {"whisper-small": tables[take.clip, take.copy]})
        for take in speech_windows.speech(data, fold)
        if (take.clip, take.copy) in tables
    ]
