"""From paths to the records that are given out: what `monitor analyze` and the library's `analyze` both do."""

import threading
from argparse import Namespace
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import NamedTuple

from monitor.assemble import Recipe
from monitor.audio.finding import find_audio
from monitor.audio.sequence import FileSequence
from monitor.audio.timestamps import TimeReader
from monitor.batch import pieces
from monitor.batch.analysis import Analysis
from monitor.batch.tally import RecordFilter, Tally
from monitor.config.schema import Config
from monitor.core.errors import MonitorError, UsageError
from monitor.core.parallel import Workers
from monitor.core.records import Record
from monitor.pipeline import calibration, levels
from monitor.pipeline.task import PictureTask, Task


class Batch(NamedTuple):
    """What one stretch of a recording gave."""

    records: list[Record]
    error: MonitorError | None  # that ended its recording
    cost_s: float  # its share of the job's


class Job:
    """One task over some files and folders."""

    def __init__(
        self, paths: Sequence[Path], config: Config, recipe: Recipe, options: Namespace, workers: Workers
    ) -> None:
        """`options` has `continuous`, `levels`, and the task's own options of `analyze`."""
        scale = _level_scale(paths, config)
        self._analysis = Analysis(recipe, config.audio.channel, scale if options.levels else None, workers)
        task = self._analysis.task

        self.files, plans = _plan(paths, task, TimeReader.of(config), options)
        self.recordings = 1 if options.continuous else len(self.files.paths)
        self._filter = recipe.spec.record_filter(options, task, self.recordings) or RecordFilter()
        self._plans = [_calibrated(plan, scale) for plan in plans]
        self.cost_s = pieces.total_cost_s(self._plans)
        self.tally = Tally(recipe.spec, self._filter)

        columns = ["type", "source", "time", *task.columns, *self._filter.columns]
        if options.levels:
            columns += levels.COLUMNS
        if options.continuous:
            columns += ["file", "file_start_s"]
        self.columns = list(dict.fromkeys(columns))

    def batches(self, stop: threading.Event) -> Generator[Batch, None, None]:
        """In order. A recording that fails does not end the job."""
        for step, cost_s in self._analysis.steps(self._plans, stop):
            yield Batch(self.tally.take(step), step.error, cost_s)

    def close(self) -> None:
        """Let the task write what it has gathered, such as a plot."""
        self._filter.close()


def _plan(
    paths: Sequence[Path], task: Task, times: TimeReader, options: Namespace
) -> tuple[FileSequence, pieces.Plans]:
    """The files that the task can read, and how."""
    if not isinstance(task, PictureTask):
        files = [file for path in paths for file in find_audio(path)]
        return FileSequence(files), pieces.plan(files, task, times, continuous=options.continuous)
    from monitor.video.file import find_videos, guess_length_s

    if options.continuous:
        raise UsageError("Videos are analysed one by one. Leave out --continuous, or join them into one file first.")
    if options.levels and not task.hears:
        raise UsageError(f"The {task.name} task reads no sound here, so it has no levels. Leave out --levels.")
    files = [file for path in paths for file in find_videos(path)]
    return FileSequence(files, guess_length_s), pieces.plan_videos(files, task, times)


def _level_scale(paths: Sequence[Path], config: Config) -> levels.Scale:
    """The user's calibration. It is stored for one path, so several paths have none."""
    if len(paths) != 1:
        return levels.Scale()
    return calibration.scale_of(config.store.path, str(paths[0]), config.audio.channel)


def _calibrated(plan: pieces.RecordingPlan | MonitorError, scale: levels.Scale) -> pieces.RecordingPlan | MonitorError:
    """The plan with the user's calibration. It counts even without `--levels`, since a task's records hold levels."""
    return plan if isinstance(plan, MonitorError) else plan._replace(scale=scale.or_stated(plan.scale))
