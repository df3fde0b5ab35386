"""The samples of the paper's comparisons: 2 s of a bore or of another sound, with each of its feature sets."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from monitor.audio.file import FileSource
from monitor.audio.mono import MonoStream
from monitor.audio.source import Block
from monitor.bore import paper
from monitor.bore.paper import FRONT, ORDER
from monitor.bore.training.examples import BORE, OTHER, Example
from monitor.core.arrays import Flags, Floats
from monitor.core.errors import MonitorError
from monitor.dsp.frames import FrameStream
from monitor.dsp.lpc import lpcc
from monitor.dsp.mfcc import delta

SAMPLE_S = 2
MIN_SAMPLE_S = 0.1  # of the last one in a file
MIN_SAMPLES = 8  # of each class
MAX_SAMPLES = 1000


class Samples(NamedTuple):
    """What the comparisons learn from, and are tested on."""

    # (samples, 9 * ORDER). Three sets, each followed by its Δ and ΔΔ: MFCC, MFCC without endpoint detection, and LPCC.
    features: Floats
    is_bore: Flags  # (samples,)
    groups: list[str]  # each one's recording or day


class _Choice(NamedTuple):
    """A sample that is to be cut from an example."""

    start_s: float
    is_bore: bool


def collect(examples: Sequence[Example], channel: int, advance: Callable[[int], None]) -> Samples:
    """Cut samples that do not overlap. `advance` is called for each example."""
    rows = []
    is_bore = []
    groups = []
    for example, choices in zip(examples, _choose(examples), strict=True):
        for choice, sound in _cut_example(example, choices, channel):
            rows.append(_features(sound))
            is_bore.append(choice.is_bore)
            groups.append(example.group)
        advance(1)
    return Samples(np.array(rows), np.array(is_bore), groups)


def _choose(examples: Sequence[Example]) -> list[set[_Choice]]:
    """For each example, its share of a random choice from each class."""
    rng = np.random.default_rng(0)
    chosen: list[set[_Choice]] = [set() for _ in examples]
    for label in (BORE, OTHER):
        places = [(index, start_s) for index, example in enumerate(examples) for start_s in _starts_s(example, label)]
        if len(places) < MIN_SAMPLES:
            raise MonitorError(
                f"The comparison needs {MIN_SAMPLES} samples of 2 s of bores and of other sounds. Add recordings."
            )
        for place in rng.permutation(len(places))[:MAX_SAMPLES]:
            index, start_s = places[place]
            chosen[index].add(_Choice(start_s, label == BORE))
    return chosen


def _starts_s(example: Example, label: int) -> list[float]:
    """Where a sample with this label may begin."""
    starts_s: list[float] = example.times_s[example.labels() == label, 0].tolist()
    if example.is_clip and len(example.times_s) == 1:
        return starts_s
    return [start_s for start_s in starts_s if round(start_s) % SAMPLE_S == 0]


def _cut_example(example: Example, choices: set[_Choice], channel: int) -> Iterator[tuple[_Choice, Floats]]:
    """Each choice with its sound, in order of time."""
    ends_s = [*(file.start_s for file in example.files[1:]), math.inf]
    for file, end_s in zip(example.files, ends_s, strict=True):
        inside = sorted(choice for choice in choices if file.start_s <= choice.start_s < end_s)
        if inside:
            source = FileSource(file.path)
            starts = [round((choice.start_s - file.start_s) * source.rate_hz) for choice in inside]
            for choice, blocks in zip(inside, _cut_file(source, starts), strict=False):
                yield choice, _as_mono(blocks, source, channel)


def _cut_file(source: FileSource, starts: Sequence[int]) -> Iterator[list[Block]]:
    """The blocks of the sample that begins at each of these positions. The file may end before the last ones."""
    length = SAMPLE_S * source.rate_hz
    coming = deque(starts)
    blocks: list[Block] = []
    for at, audio in source.blocks():
        while coming and coming[0] < at + len(audio):
            first = max(coming[0] - at, 0)
            stop = max(coming[0] + length - at, 0)
            if stop > first:
                blocks.append(Block(at + first, audio[first:stop]))
            if stop > len(audio):
                break
            yield blocks
            coming.popleft()
            blocks = []
        if not coming:
            return
    if sum(len(block.samples) for block in blocks) >= MIN_SAMPLE_S * source.rate_hz:
        yield blocks


def _as_mono(blocks: Sequence[Block], source: FileSource, channel: int) -> Floats:
    """(n,) at the paper's rate, mixed and resampled as live audio is."""
    stream = MonoStream(
        source.rate_hz, source.channels, FRONT.rate_hz, channel, start=blocks[0].start, name=source.name
    )
    chunks = [chunk for block in blocks for chunk in stream.push(block)]
    chunks.append(stream.finish())
    return np.concatenate([chunk.samples for chunk in chunks])


def _features(sound: Floats) -> Floats:
    """One row of `Samples.features`."""
    frames = FrameStream(FRONT).push(sound)
    active = paper.endpoints(paper.frame_levels_db(frames))
    cepstra = lpcc(sound, FRONT.frame_length, FRONT.hop_length, ORDER, FRONT.preemphasis)[active]
    deltas = delta(cepstra)
    lpcc_features = paper.summarise(cepstra, deltas, delta(deltas))
    return np.concatenate([paper.mfcc_features(frames[active]), paper.mfcc_features(frames), lpcc_features])
