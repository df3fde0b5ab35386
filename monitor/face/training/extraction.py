"""The crops of many videos' faces, found as a station finds them. They are held in memory, and never cached."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles, Ints
from monitor.core.files import stamp
from monitor.core.parallel import Workers
from monitor.core.pictures import Pixels
from monitor.face.finding.pair import SideTracker
from monitor.face.processor import MAX_GAP_S
from monitor.face.tracking import FaceTracker
from monitor.face.training.examples import Example
from monitor.learn.neural import CROP_PX
from monitor.video.file import read_pictures
from monitor.video.sampling import EARLY_S

OPENING_S = 0.02  # roughly, for one file
BYTES_PER_S = 2e6  # roughly, of video that is read in a second


class Subject(NamedTuple):
    """A file, and in one with two rated people, which of them."""

    path: Path
    side: str

    @classmethod
    def of(cls, example: Example) -> "Subject":
        return cls(example.clip.path, example.side)


class Run(NamedTuple):
    """One face, for as long as it was followed."""

    pictures: Ints  # (crops,): the number of each crop's picture
    crops: Pixels  # (crops, CROP_PX, CROP_PX)


class FoundFaces(NamedTuple):
    """What was found of a subject."""

    times_s: Doubles  # (pictures,): each one's start, whether it has a face or not
    runs: list[Run]

    def span_of(self, example: Example) -> slice:
        """The pictures that start within an example's segment."""
        first, stop = np.searchsorted(self.times_s + EARLY_S, example.clip.segment).tolist()
        return slice(first, stop)


def extract(examples: Sequence[Example], workers: Workers, advance: Callable[[int], None]) -> dict[Subject, FoundFaces]:
    """The faces of each example's subject. `advance` is told how many more examples are done."""
    ends_s = defaultdict(list)
    for example in examples:
        ends_s[Subject.of(example)].append(example.clip.segment.end_s)
    jobs = [(subject, max(ends)) for subject, ends in ends_s.items()]
    costs_s = [OPENING_S + stamp(subject.path)[1] / BYTES_PER_S for subject in ends_s]
    results = workers.spread(_watch, jobs, costs_s) if workers.are_needed(costs_s) else map(_watch, jobs)
    faces = {}
    for subject, result in zip(ends_s, results, strict=True):
        faces[subject] = result
        advance(len(ends_s[subject]))
    return faces


def _watch(job: tuple[Subject, float]) -> FoundFaces:
    """A subject's faces, up to a second."""
    subject, end_s = job
    tracker = SideTracker(CROP_PX, subject.side) if subject.side else FaceTracker(CROP_PX)
    times_s: list[float] = []
    runs: list[dict[int, Pixels]] = []
    seen_s = 0.0
    for picture in read_pictures(subject.path):
        if picture.start_s >= end_s:
            break
        if picture.start_s - seen_s > MAX_GAP_S:
            tracker.reset()
        seen_s = picture.end_s
        face = tracker.follow(picture.pixels)
        if face and face.is_new:
            runs.append({})
        if face:
            runs[-1][len(times_s)] = face.crop
        times_s.append(picture.start_s)
    return FoundFaces(np.array(times_s), [Run(np.array(list(run)), np.stack(list(run.values()))) for run in runs])
