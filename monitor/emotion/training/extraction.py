"""Extracting the features of many clips, on every core and through the cache."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from monitor.audio.segment import Segment
from monitor.core.errors import MonitorError
from monitor.core.files import stamp
from monitor.core.parallel import Workers
from monitor.emotion.features.inputs import INPUTS, PROFILED, ExtractedWindows, seconds_per_second
from monitor.emotion.training.augment import Variant, as_recorded, variants_of
from monitor.emotion.training.corpus import Clip

MAX_AUGMENTED_CLIPS = 12_000  # a larger corpus has variety enough without simulated rooms
MAX_WAVEFORM_CLIPS = 25_000
OPENING_S = 0.003  # roughly, for one file

Advance = Callable[[int], None]  # is told how many more steps are done
T = TypeVar("T")


class _Job(NamedTuple):
    """One clip's work."""

    path: Path
    segment: Segment
    names: list[str]  # of feature sets
    augmentations: int
    channel: int


def _recorded(job: _Job) -> ExtractedWindows:
    return as_recorded(job.path, job.names, job.channel, job.segment)


def _variants(job: _Job) -> list[Variant]:
    return list(variants_of(job.path, job.names, job.augmentations, channel=job.channel, segment=job.segment))


def extract_recorded(
    clips: Sequence[Clip], sets: Iterable[str], channel: int, workers: Workers, advance: Advance
) -> list[ExtractedWindows]:
    """Each clip's windows, to score a model on."""
    return _extract(_recorded, clips, sorted(sets), 0, channel, workers, advance)


def extract_variants(
    clips: Sequence[Clip], sets: Iterable[str], augmentations: int, channel: int, workers: Workers, advance: Advance
) -> list[list[Variant]]:
    """Each clip's variants, to learn from. They also have the feature sets that the shipped model reads."""
    names = sorted({*PROFILED, *sets})
    if len(clips) > MAX_AUGMENTED_CLIPS:
        augmentations = 0
    return _extract(_variants, clips, names, augmentations, channel, workers, advance)


def _extract(
    function: Callable[[_Job], T],
    clips: Sequence[Clip],
    names: list[str],
    augmentations: int,
    channel: int,
    workers: Workers,
    advance: Advance,
) -> list[T]:
    if "waveform" in names and len(clips) > MAX_WAVEFORM_CLIPS:
        raise MonitorError(f"A waveform network takes {MAX_WAVEFORM_CLIPS} clips at most, all in memory. Give fewer.")
    for name in names:
        INPUTS[name].prepare()

    jobs = [_Job(clip.path.absolute(), clip.segment, names, augmentations, channel) for clip in clips]
    revisions = [INPUTS[name].features.revision for name in names]
    settings = (function.__name__, names, revisions, augmentations, channel)
    cache_keys = [ascii((stamp(job.path), job.segment, settings)) for job in jobs]
    slowness = seconds_per_second(names)
    costs_s = [(OPENING_S + job.segment.guess_length_s(job.path) * slowness) * (1 + augmentations) for job in jobs]

    results = []
    for result in workers.map(function, jobs, costs_s, cache_keys):
        results.append(result)
        advance(1)
    return results
