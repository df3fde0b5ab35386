"""Every layer of a Whisper encoder, pooled over the windows that the emotion model learns from."""

from functools import cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from models.recipes import speech_windows
from models.recipes.data import cached
from monitor.emotion.features import whisper as features
from monitor.emotion.features.raw import samples_of
from monitor.emotion.training.augment import Variant
from monitor.learn.neural import whisper

# For each of a corpus's variants, from the clip as recorded: one clip in so many is encoded.
STRIDES = {"emodb": (1, 1, 1), "cremad": (1, 7), "banglaser": (1, 1)}


@cache
def _encoder(size: str) -> whisper.Encoder:
    torch.set_num_threads(1)
    return whisper.Encoder(size, whisper.SIZES[size].layers)


@cached
def states(data: Path, size: str, corpus: str, fold: int, number: int, stride: int) -> dict[int, NDArray[np.float16]]:
    """By clip, for one in `stride`: (windows, layers, poolings, width) of the variant with this number.

    The windows are those of the same variant in `speech_windows.speech`.
    """
    noises = speech_windows.noises_of(data, fold) if number else []
    rows = speech_windows.speech_labels(data)
    by_clip = {}
    for index in range(0, len(rows), stride):
        row = rows[index]
        if row["corpus"] != corpus or row["fold"] != str(fold):
            continue
        clip = speech_windows.clip_of(data, row)
        *_, variant = speech_windows.seeded_variants(clip, index, ["waveform"], number, noises)
        if variant.number == number:  # a silent clip is not augmented
            pooled = [_encoder(size).pooled(samples_of(window)) for window in variant.tables["waveform"]]
            by_clip[index] = np.array(pooled, np.float16)
    return by_clip


def variants(data: Path, fold: int) -> list[Variant]:
    """Those of `speech_windows.speech` that are encoded, with Whisper's features among their tables."""
    tables = {}
    for corpus, strides in STRIDES.items():
        for number, stride in enumerate(strides):
            for clip, pooled in states(data, features.SIZE, corpus, fold, number, stride).items():
                tables[clip, number] = features.chosen(pooled.astype(np.float32))

    encoded = []
    for variant in speech_windows.speech(data, fold):
        table = tables.get((variant.clip, variant.number))
        if table is not None:
            encoded.append(variant._replace(tables=variant.tables | {"whisper-small": table}))
    return encoded
