"""The face task's entry in the registry."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from monitor.core.errors import MonitorError
from monitor.face.finding import INSTALL
from monitor.face.records import RECORD_TYPES
from monitor.tasks import Command, TaskSpec

if TYPE_CHECKING:
    from argparse import Namespace

    from monitor.config.fields import TaskSettings
    from monitor.config.schema import Config, Rule
    from monitor.core.options import Option
    from monitor.learn.modelfile import Model
    from monitor.outputs.dashboard.panels import Panels
    from monitor.pipeline.task import Task
    from monitor.station.rules import Condition

VOICE_TASK = "emotion"
EXTRA_MODULES = ("cv2", "torch")


class FaceSpec(TaskSpec):
    """Pleasure and arousal in the largest face of a video."""

    name = "face"
    models = ("face",)
    sees = True
    private = True
    silence_is_fault = False
    record_types = RECORD_TYPES
    event_columns = ("made_from",)
    data_help = "videos with ratings in Aff-Wild's layout, or videos or stills in a table or in a folder per emotion"
    flags: Mapping[str, Mapping[str, Any]] = {
        "voice": {"action": "store_const", "const": True, "help": "face: also hear the voice, and fuse the two"},
    }

    def settings(self) -> type[TaskSettings]:
        from monitor.face.settings import FaceSettings

        return FaceSettings

    def require(self) -> None:
        if not all(map(find_spec, EXTRA_MODULES)):
            raise MonitorError(f"The face task needs OpenCV and PyTorch, which are in the extra `video`. {INSTALL}")

    def read_inputs(self, config: Config) -> dict[str, Any]:
        """The voice is heard by the model and the settings of `[emotion]`."""
        from monitor.assemble import Recipe
        from monitor.face.settings import FaceSettings

        if not FaceSettings.of(config).voice:
            return {"voice": None}
        return {"voice": Recipe.of(config.changed("task", VOICE_TASK))}

    def build(self, model: Model | None, hop_s: float, inputs: Mapping[str, Any]) -> Task:
        from monitor.face.processor import FaceTask

        assert model
        voice = inputs["voice"]
        return FaceTask(model, voice.build() if voice else None)

    def panels(self) -> Panels:
        from monitor.face.panels import FacePanels

        return FacePanels()

    def rule_condition(self, rule: Rule, tasks: Sequence[Task]) -> Condition | None:
        from monitor.face.rules import condition_of

        return condition_of(rule)

    def rule_obstacle(self, rule: Rule, task: Task) -> str:
        from monitor.face.processor import FaceTask
        from monitor.face.rules import obstacle_to

        assert isinstance(task, FaceTask)
        return obstacle_to(rule, has_sound=task.hears)

    def findings(self, counts: Mapping[str, int]) -> str:
        return f"{counts.get('face', 0)} picture(s) of a face"

    def options(self, command: Command) -> Sequence[Option]:
        if command not in ("train", "evaluate"):
            return ()
        from monitor.face.training import flags

        return flags.TRAIN if command == "train" else flags.EVALUATE

    def train(self, options: Namespace, config: Config) -> None:
        from monitor.face.training import commands

        commands.train(options, config)

    def evaluate(self, options: Namespace, config: Config) -> None:
        from monitor.face.training import commands

        commands.evaluate(options, config)


SPEC = FaceSpec()
