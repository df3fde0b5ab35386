"""The parts that a source's worker is made of."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from monitor import tasks
from monitor.config.schema import Rule
from monitor.core.clock import Clock
from monitor.pipeline.checkpoint import Checkpoint
from monitor.pipeline.deafness.detector import DeafnessDetector
from monitor.pipeline.picture_faults import PictureWatch
from monitor.pipeline.pictures import PicturePipeline
from monitor.pipeline.pipeline import Pipeline
from monitor.pipeline.task import PictureTask, Task
from monitor.station.health import CameraHealth, HealthMonitor
from monitor.station.rules import Condition, RuleWatcher
from monitor.station.specs import SourceSpec
from monitor.store import checkpoints


def health_monitor(task: str, deaf_after_s: float | None = None) -> HealthMonitor:
    return HealthMonitor(DeafnessDetector(silence_is_fault=tasks.get(task).silence_is_fault, deaf_after_s=deaf_after_s))


@dataclass(frozen=True)
class WorkerParts:
    """One source's settings and task. Each method makes a new part."""

    spec: SourceSpec
    task: Task
    conditions: Sequence[tuple[Rule, Condition]] = ()  # of the rules that apply to it
    stored: bool = False  # whether the station uses the store

    @property
    def setup(self) -> str:
        """A digest of all that must be the same for a checkpoint to hold. It is too short to give a password away."""
        audio = self.spec.config.audio
        settings = ascii([self.spec.source, self.task.name, audio.channel, audio.hop_s])
        return hashlib.blake2s(settings.encode(), digest_size=2).hexdigest()

    def pipeline(self, clock: Clock) -> Pipeline:
        return Pipeline(self.spec.name, self.task, clock, channel=self.spec.config.audio.channel, metered=True)

    def health(self) -> HealthMonitor:
        return health_monitor(self.task.name, self.spec.deaf_after_s)

    def pipeline_and_health(self, clock: Clock) -> tuple[Pipeline, HealthMonitor]:
        """For audio or for video. Those of video share the watch on its pictures."""
        if not isinstance(self.task, PictureTask):
            return self.pipeline(clock), self.health()
        watch = PictureWatch(self.spec.deaf_after_s)
        channel = self.spec.config.audio.channel
        pipeline = PicturePipeline(self.spec.name, self.task, clock, channel=channel, metered=True, watch=watch)
        deafness = DeafnessDetector(silence_is_fault=tasks.get(self.task.name).silence_is_fault)
        return pipeline, CameraHealth(deafness, watch)

    def rules(self) -> list[RuleWatcher]:
        return [RuleWatcher(rule, condition) for rule, condition in self.conditions]

    def last_checkpoint(self) -> Checkpoint | None:
        return checkpoints.load(self.spec.config.store.path, self.spec.name) if self.stored else None
