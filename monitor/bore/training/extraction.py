"""From a site's files to examples, through the mixer, the resampler and the windower of live audio."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from monitor.audio.file import FileSource, guess_length_s
from monitor.audio.timeline import follows_on
from monitor.bore.methods import METHODS, Method
from monitor.bore.processor import BoreTask
from monitor.bore.training import passages
from monitor.bore.training.examples import HOP_S, Example, PlacedFile, WindowRows, extract
from monitor.bore.training.site import CLIP_S, LabelledFile, Site
from monitor.core.errors import MonitorError
from monitor.core.files import stamp
from monitor.core.parallel import Workers
from monitor.pipeline.windows import windows_from

# A file that begins this near to the end of another continues it.
MAX_OVERLAP_S = 2.0
MAX_PAUSE_S = 30.0
OPEN_COST_S = 0.002  # of one file


class _Job(NamedTuple):
    """What a worker needs to extract one file."""

    path: Path
    method: str
    channel: int


class _Extracted(NamedTuple):
    """A worker's answer, which is cached."""

    windows: WindowRows | None  # None if the file is silent


class _Part(NamedTuple):
    """One file of an example."""

    file: LabelledFile
    windows: WindowRows
    start_s: float = 0.0  # within the example


def examples_of(
    site: Site, method: Method, channel: int, workers: Workers, advance: Callable[[int], None]
) -> list[Example]:
    """An example for each file, or each run of files that a bore may straddle. `advance` is called for each file."""
    groups = site.groups()
    parts = _extract_all(site, method, channel, workers, advance)
    runs = _runs(parts) if site.arrivals else _labelled_runs(parts)
    examples = [_example(run, groups, site, method) for run in runs]
    if not examples:
        raise MonitorError("All of these recordings are silent. Check the recorder, and --channel.")
    found = sum(len(example.bores) for example in examples)
    if site.arrivals and found != len(site.arrivals):
        site.note(
            f"{len(site.arrivals) - found} of {len(site.arrivals)} arrival times lie in no recording. "
            "If that is a surprise, check --timezone."
        )
    return examples


def _extract_all(
    site: Site, method: Method, channel: int, workers: Workers, advance: Callable[[int], None]
) -> Iterator[_Part]:
    """The files that are not silent. With arrival times, they come in order of time."""
    files = sorted(site.files, key=_began) if site.arrivals else site.files
    features = method.features
    jobs = [_Job(file.path.absolute(), features.name, 0 if file.reviewed else channel) for file in files]
    keys = [ascii((stamp(job.path), job.method, features.revision, job.channel)) for job in jobs]
    costs_s = [OPEN_COST_S + guess_length_s(file.path) / BoreTask.speed for file in files]
    for extracted, file in zip(workers.map(_extract_file, jobs, costs_s, keys), files, strict=True):
        advance(1)
        if extracted.windows is None:
            site.note(f'"{file.path}" is silent or shorter than 0.2 s, and is left out.')
        else:
            yield _Part(file, extracted.windows)


def _extract_file(job: _Job) -> _Extracted:
    method = METHODS[job.method]
    batches = windows_from(FileSource(job.path), method.features.front, HOP_S, job.channel)
    return _Extracted(extract(batches, method))


def _began(file: LabelledFile) -> float:
    """The file's start in POSIX time. With arrival times, every file has one."""
    assert file.started
    return file.started.timestamp()


def _runs(parts: Iterable[_Part]) -> Iterator[list[_Part]]:
    """Group dated files that follow on within a day into runs, since a bore may straddle two."""
    run: list[_Part] = []
    for part in parts:
        if run and not _continues(run, part.file):
            yield run
            run = []
        first = run[0] if run else part
        run.append(part._replace(start_s=_began(part.file) - _began(first.file)))
    if run:
        yield run


def _labelled_runs(parts: Iterable[_Part]) -> Iterator[list[_Part]]:
    """Make each file a run of its own, unless a label runs on into it."""
    run: list[_Part] = []
    for part in parts:
        predecessor = part.file.predecessor
        if run and predecessor and predecessor.path == run[-1].file.path:
            run.append(part._replace(start_s=run[-1].start_s + predecessor.length_s))
            continue
        if run:
            yield run
        run = [part]
    if run:
        yield run


def _continues(run: Sequence[_Part], file: LabelledFile) -> bool:
    first = run[0].file
    assert first.started and file.started
    if file.started.date() != first.started.date():
        return False
    end_s = run[-1].start_s + run[-1].windows.end_s
    return follows_on(end_s, _began(file) - _began(first), max_overlap_s=MAX_OVERLAP_S, max_pause_s=MAX_PAUSE_S)


def _example(run: Sequence[_Part], groups: dict[Path, str], site: Site, method: Method) -> Example:
    first = run[0].file
    rows = np.concatenate([part.windows.rows for part in run])
    times_s = np.concatenate([part.windows.times_s + part.start_s for part in run])
    example = Example.of(str(first.path), groups[first.path], WindowRows(rows, times_s), method)
    example.files = [PlacedFile(part.start_s, part.file.path) for part in run]
    example.is_false_alarm = first.reviewed and not first.labels
    example.is_clip = first.folder is not None and example.end_s < CLIP_S
    if first.folder == "bore":
        example.bores = [passages.of_whole(example)]
    elif site.arrivals:
        example.bores = passages.of_arrivals(example, site.arrivals, _began(first))
    else:
        labels = [label.moved_to(part.start_s + label.start_s) for part in run for label in part.file.labels]
        example.bores = passages.of_labels(example, labels)
        for part in run:
            for doubt in part.file.doubts:
                example.leave_out(*passages.around(doubt.moved_to(part.start_s + doubt.start_s)))
    return example
