"""Planning: where each recording is cut into pieces that can be analysed apart."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from datetime import datetime
from fractions import Fraction
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from monitor.audio.file import guess_length_s
from monitor.audio.timeline import TimelineFile, file_starts
from monitor.audio.timestamps import TimeReader
from monitor.batch.joining import Header, continuous_recordings, on_timeline
from monitor.core.errors import MonitorError
from monitor.dsp.mono import SLICE_S, SLICES
from monitor.dsp.resample import CAUSAL_UP_TO_HZ
from monitor.pipeline.levels import Scale
from monitor.pipeline.task import Task, WaveformTask

OPEN_COST_S = 0.002  # of one file
MAX_SIZE_ERROR = 100  # a header that states this many times more audio than the file's size suggests is wrong


class Cuts(NamedTuple):
    """Where a recording is cut. All positions are samples from its start."""

    at: Sequence[int] = ()  # the first sample of each piece but the first
    file_starts: Sequence[int] = (0,)
    grid: int = 1  # cuts and lead-ins begin at multiples of this
    rate_hz: int = 1


class RecordingPlan(NamedTuple):
    """How one recording is read."""

    name: str
    files: Sequence[TimelineFile]
    started: datetime | None
    continuous: bool  # its records name their file
    cost_s: float  # a guess at the time that it takes
    cuts: Cuts = Cuts()
    scale: Scale = Scale()  # of its levels, as its files state it

    def pieces(self) -> list["Piece"]:
        return [Piece(self, number) for number in range(len(self.cuts.at) + 1)]


class Piece(NamedTuple):
    """The part of a recording between two cuts."""

    plan: RecordingPlan
    number: int

    @property
    def cost_s(self) -> float:
        return self.plan.cost_s / (len(self.plan.cuts.at) + 1)

    @property
    def start(self) -> int:
        """Its first sample."""
        return self.plan.cuts.at[self.number - 1] if self.number else 0

    @property
    def stop(self) -> int | None:
        """The sample after its last, or None if it runs to the end."""
        cuts = self.plan.cuts.at
        return cuts[self.number] if self.number < len(cuts) else None

    @property
    def start_s(self) -> float:
        return self.start / self.plan.cuts.rate_hz

    def lead_in_start(self, lead_in_s: float) -> int:
        """The sample at which a lead-in of at least this length begins, as far as the plan's files reach back."""
        cuts = self.plan.cuts
        length = _round_up(lead_in_s * cuts.rate_hz, cuts.grid)
        earliest = _round_up(cuts.file_starts[0], cuts.grid)
        return max(self.start - length, earliest)

    def with_own_files(self) -> "Piece":
        """The piece for a worker: without the files that lie before the previous piece, or well after this one."""
        cuts = self.plan.cuts
        if not cuts.at:
            return self
        previous = Piece(self.plan, max(self.number - 1, 0))
        first = bisect_right(cuts.file_starts, previous.start) - 1
        stop = None
        if self.stop is not None:
            # One file more. If the one that holds the cut is truncated, that must be a gap and not the end.
            stop = bisect_right(cuts.file_starts, self.stop) + 1
        own_cuts = cuts._replace(file_starts=cuts.file_starts[first:stop])
        return Piece(self.plan._replace(files=self.plan.files[first:stop], cuts=own_cuts), self.number)


Plans = Sequence[RecordingPlan | MonitorError]  # an error stands where its file would


def plan(paths: Sequence[Path], task: Task, times: TimeReader, *, continuous: bool) -> Plans:
    """A plan for each recording, in order."""
    found = continuous_recordings(paths, times) if continuous else _separate_recordings(paths, task, times)
    plans: list[RecordingPlan | MonitorError] = []
    for headers in found:
        if isinstance(headers, MonitorError):
            plans.append(headers)
        else:
            plans.append(_plan_recording(headers, task, times, continuous))
    return plans


def plan_videos(paths: Sequence[Path], task: Task, times: TimeReader) -> Plans:
    """A plan for each video. None is cut, since a task's state may depend on all of the video before."""
    from monitor.video import file as video

    plans = []
    for path in paths:
        started, files = on_timeline([Header.of(path, times)], times)
        cost_s = video.guess_length_s(path) / task.speed + OPEN_COST_S
        plans.append(RecordingPlan(files[0].name, files, started, False, cost_s))
    return plans


def all_pieces(plans: Plans) -> list[Piece]:
    return [piece for one in plans if isinstance(one, RecordingPlan) for piece in one.pieces()]


def total_cost_s(plans: Plans) -> float:
    return sum(one.cost_s for one in plans if isinstance(one, RecordingPlan))


def _separate_recordings(paths: Sequence[Path], task: Task, times: TimeReader) -> Iterator[list[Header] | MonitorError]:
    """Each file as a recording of its own. Only one that may be long enough to cut is opened."""
    for path in paths:
        header = Header.of(path, times)
        if guess_length_s(path) <= task.piece_s / 8:
            yield [header]
            continue
        try:
            yield [header.with_format()]
        except MonitorError as error:
            yield error


def _plan_recording(headers: Sequence[Header], task: Task, times: TimeReader, continuous: bool) -> RecordingPlan:
    first = headers[0]
    started, files = on_timeline(headers, times)
    lengths = [header.length or 0 for header in headers]
    length_s = sum(guess_length_s(header.path) for header in headers)
    cuts = Cuts()
    if all(lengths) and sum(lengths) < MAX_SIZE_ERROR * length_s * first.rate_hz:
        length_s = sum(lengths) / first.rate_hz
        cuts = _cuts(lengths, file_starts(files, first.rate_hz), first, task)
    cost_s = length_s / task.speed + OPEN_COST_S * len(files)
    return RecordingPlan(files[0].name, files, started, continuous, cost_s, cuts, first.scale)


def _cuts(lengths: Sequence[int], starts: Sequence[int], header: Header, task: Task) -> Cuts:
    """For files of these lengths and first samples.

    Pieces hold equal amounts of audio, whatever the pauses between files. The last has at least a quarter as much.
    """
    grid = _grid(header, task)
    if grid is None or math.isinf(task.piece_s):
        return Cuts()
    piece_length = _round_up(task.piece_s * header.rate_hz, grid)
    before = [0, *accumulate(lengths)]  # the audio before each file
    at = []
    for audio in range(piece_length, before[-1] - piece_length // 4, piece_length):
        number = bisect_left(before, audio) - 1  # at a pause, the cut goes before it, so that the lead-in has audio
        at.append((starts[number] + audio - before[number]) // grid * grid)
    return Cuts(at, starts, grid, header.rate_hz)


def _grid(header: Header, task: Task) -> int | None:
    """The samples after which the mixer's slices, the frames and the task's own grid all begin together again.

    It is None if a recording cannot be cut for this task.
    """
    if task.front:
        task_hz = task.front.rate_hz
        frame_hop = task.front.hop_length
    elif isinstance(task, WaveformTask):
        task_hz = task.rate_hz
        frame_hop = 1
    else:
        return None  # nothing is known of its own windower
    if task_hz > CAUSAL_UP_TO_HZ:
        return None  # that resampler holds samples back, so a piece would have no sharp end
    mixer_period = round(header.rate_hz * SLICE_S)
    if header.channels > 1:
        mixer_period *= SLICES  # channels are compared once a second
    task_period = math.lcm(round(task.grid_s * task_hz), frame_hop)
    return math.lcm(mixer_period, Fraction(task_period * header.rate_hz, task_hz).numerator)


def _round_up(samples: float, grid: int) -> int:
    return math.ceil(samples / grid) * grid
