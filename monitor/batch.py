"""Recordings at full speed, in order. One that fails does not stop the rest."""

import threading
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from monitor import assemble
from monitor.audio.file import JoinedFiles
from monitor.config import Config
from monitor.errors import MonitorError
from monitor.task import Detector, Record


class Step(NamedTuple):
    source: str
    records: list[Record]
    position_s: float
    last: bool  # of its recording


def analyze(
    recordings: Sequence[Sequence[Path]], detector: Detector, config: Config, jobs: int, stop: threading.Event
) -> Iterator[Step | MonitorError]:
    """Each recording is one or more files. After `stop`, those that were begun still close their events."""
    remaining = (paths for paths in recordings if not stop.is_set())
    if min(jobs, len(recordings)) == 1:
        for paths in remaining:
            yield from _steps(paths, detector, config, stop)
    else:
        from joblib import Parallel, delayed

        parallel = Parallel(min(jobs, len(recordings)), return_as="generator", pre_dispatch="n_jobs + 1")
        for steps in parallel(delayed(_all_steps)(paths, detector, config) for paths in remaining):
            yield from steps


def _all_steps(paths: Sequence[Path], detector: Detector, config: Config) -> list[Step | MonitorError]:
    return list(_steps(paths, detector, config, threading.Event()))


def _steps(
    paths: Sequence[Path], detector: Detector, config: Config, stop: threading.Event
) -> Iterator[Step | MonitorError]:
    try:
        source = assemble.recording(paths, config)
        for update in assemble.pipeline(source, detector, config).updates():
            if isinstance(source, JoinedFiles):
                for record in update.records:
                    start_s, name = source.parts[
                        bisect_right(source.parts, record["start_s"], key=lambda part: part[0]) - 1
                    ]
                    record.update(file=name, file_start_s=round(record["start_s"] - start_s, 3))
            yield Step(source.name, update.records, update.position_s, update.last)
            if stop.is_set():
                source.stop()
    except MonitorError as error:
        yield error
