"""A labelled clip's windows, as recorded and as other rooms and microphones would give them."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from monitor.audio.segment import WHOLE, Segment, open_segment, read_segment
from monitor.core.arrays import Doubles, Floats, Ints
from monitor.emotion.features.inputs import ExtractedWindows, Tables, extract_all, extract_samples, front_for
from monitor.pipeline.windows import windows_from
from monitor.simulate import rooms
from monitor.simulate.loops import RATE_HZ

MIN_SPEECH_S = 0.4  # in a window that is learnt from
MAX_PADDING_S = 1.5  # of silence on either side of an augmented clip, since live windows fall anywhere on speech
PADDING_CHANCE = 0.6
MIN_SNR_DB = 8
_STEP = RATE_HZ // 50  # samples whose level is measured together


class Variant(NamedTuple):
    """The windows of one version of a clip."""

    clip: int  # a checksum of its audio, which seeds the rooms
    number: int  # 0 is the clip as it was recorded, and the rest are augmented
    tables: Tables
    times_s: Doubles  # (windows, 2): start and end
    speech_s: Doubles  # (windows,): the speech in each, judged by the level of the clip as it was recorded

    @property
    def windows(self) -> ExtractedWindows:
        return ExtractedWindows(self.tables, self.times_s)


def as_recorded(path: Path, names: Sequence[str], channel: int = 0, segment: Segment = WHOLE) -> ExtractedWindows:
    """These feature sets of the very windows that `monitor analyze` would cut from the file, or from its segment."""
    return extract_all(windows_from(open_segment(path, segment), front_for(names), channel=channel), names)


def variants_of(
    path: Path,
    names: Sequence[str],
    augmentations: int,
    *,
    channel: int = 0,
    segment: Segment = WHOLE,
) -> Iterator[Variant]:
    """The clip as it was recorded, and then in so many simulated rooms. A silent clip is not augmented."""
    samples = read_segment(path, segment, RATE_HZ, channel)
    clip = zlib.crc32(samples.tobytes())
    speech_starts = speech_steps(samples)

    recorded = as_recorded(path, names, channel, segment)
    yield Variant(clip, 0, *recorded, speech_seconds(recorded.times_s, speech_starts / RATE_HZ))
    if not len(speech_starts):
        return

    for number in range(1, augmentations + 1):
        rng = np.random.default_rng([clip, number])
        padding_s = rng.uniform(0, MAX_PADDING_S, 2)
        padding_s[rng.random(2) >= PADDING_CHANCE] = 0
        lead, trail = (padding_s * RATE_HZ).astype(int)
        padded = np.pad(samples, (lead, trail))

        in_room = rooms.in_a_room(rng, padded, min_snr_db=MIN_SNR_DB)

        augmented = extract_samples(in_room, names)
        speech_starts_s = (lead + speech_starts) * len(in_room) / len(padded) / RATE_HZ  # a room may change the speed
        yield Variant(clip, number, *augmented, speech_seconds(augmented.times_s, speech_starts_s))


def speech_steps(samples: Floats) -> Ints:
    """(steps,): the first sample of each step of 20 ms that is loud enough to be speech."""
    count = len(samples) // _STEP
    if not count:
        return np.empty(0, np.int64)
    powers = samples[: count * _STEP].reshape(count, _STEP).var(axis=1)
    floor, top = np.percentile(powers, [10, 95])
    threshold = max(top / 100, min(4 * floor, top / 10))
    return np.flatnonzero(powers > threshold) * _STEP


def speech_seconds(times_s: Doubles, speech_starts_s: Doubles) -> Doubles:
    """(windows,): the seconds of speech in each, from the sorted starts of the steps that are speech."""
    first, stop = np.searchsorted(speech_starts_s, times_s).T
    return np.asarray((stop - first) * _STEP / RATE_HZ)
