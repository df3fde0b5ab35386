"""The registry of tasks. The rest of the program learns of a task only through its `TaskSpec`.

This module and every spec are imported at start-up, so their methods import what is heavy only when they are called.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

from monitor.core import records
from monitor.core.errors import UsageError, suggest

if TYPE_CHECKING:
    from argparse import Namespace

    from monitor.batch.tally import RecordFilter
    from monitor.config.fields import Section, TaskSettings
    from monitor.config.schema import Config, Rule
    from monitor.core.options import Option
    from monitor.learn.modelfile import Model
    from monitor.outputs.dashboard.panels import Panels
    from monitor.outputs.timetable import Timetable
    from monitor.pipeline.extractor import Extractor
    from monitor.pipeline.task import Task
    from monitor.station.rules import Condition

Command = Literal["analyze", "train", "evaluate"]  # those to which a task may add options

_BUILT_IN = ("monitor.bore.spec", "monitor.emotion.spec", "monitor.face.spec")  # each has a SPEC


class TaskSpec:
    """A kind of listening, with its policy and its parts. A new one needs a `name` and `build`."""

    name: str
    record_types: Sequence[records.RecordType] = ()
    event_columns: Sequence[str] = ()  # the fields that it adds to `monitor events --format csv`
    models: Sequence[str] = ()  # the shipped ones by name, the default first. Without any, it needs no model
    flags: Mapping[str, Mapping[str, Any]] = {}  # the settings that are also flags, with argparse's keywords
    sees = False  # it reads video, and builds a `PictureTask`. Otherwise it reads audio
    private = False  # its records and its sound are stored only if the settings ask for them
    silence_is_fault = True  # or else digital silence may be a noise gate at work
    calibrates = False  # whether it carries out `monitor calibrate NAME`
    data_help: str | None = None  # the DATA of `monitor train` and `evaluate`. Without it, both refuse the task
    training_flags: Sequence[str] = ()  # those of `flags` that these two commands take too

    def settings(self) -> type[TaskSettings] | None:
        """The schema of its section of the settings, if that holds more than `model`."""
        return None

    def store_switches(self) -> list[str]:
        """The settings of `[store]` that let a private task's records, and any clips of them, be kept."""
        if not self.private:
            return []
        switches = [f"{self.name}_scores"]
        if any(row.clip for row in self.record_types):
            switches.append(f"{self.name}_audio")
        return switches

    def for_source(self, config: Config, name: str) -> Config:
        """A station's settings for the source of this name, if they depend on it."""
        return config

    def require(self) -> None:
        """Raise `MonitorError`, with the remedy, if it needs an extra that is not installed."""

    def read_inputs(self, config: Config) -> dict[str, Any]:
        """All that `build` needs besides the model, as plain data that can go to another computer."""
        return {}

    def build(self, model: Model | None, hop_s: float, inputs: Mapping[str, Any]) -> Task:
        raise NotImplementedError

    def explain_unshipped(self, model_name: str) -> str | None:
        """What to tell someone who asks by name for a model of this task that must be trained first."""
        return None

    def extractors(self) -> Mapping[str, Extractor]:
        """Its feature sets by name, for `monitor features`. The first is its default."""
        return {}

    def timetable(self, config: Config, sources: Mapping[str, Config]) -> Timetable | None:
        """When its events are predicted, if they are. `sources` are its own, each with its settings, by name."""
        return None

    def panels(self) -> Panels | None:
        """Its part of the dashboard, if it has more to show than its spectrogram."""
        return None

    def tables(self, config: Config, now: float) -> list[records.Record]:
        """The files that a source with these settings goes by, as they are read now, for the web console."""
        return []

    def rule_settings(self) -> type[Section] | None:
        """The conditions that it adds to `[[rules]]`. Each must default to None."""
        return None

    def rule_condition(self, rule: Rule, tasks: Sequence[Task]) -> Condition | None:
        """The rule's test, if the rule is this task's. `tasks` are those of its kind that the station runs."""
        return None

    def rule_obstacle(self, rule: Rule, task: Task) -> str:
        """Why a source with this task of its own can never meet the rule, with the remedy, if that is so."""
        return ""

    def calibrate(self, options: Namespace, config: Config) -> None:
        """Carry out `monitor calibrate NAME`."""
        raise NotImplementedError

    def options(self, command: Command) -> Sequence[Option]:
        """What it adds to a command, besides `flags`. Tasks that share an option must define it alike."""
        return ()

    def record_filter(self, options: Namespace, task: Task, recordings: int) -> RecordFilter | None:
        """What its options make `monitor analyze` do with the records of so many recordings, before printing them."""
        return None

    def findings(self, counts: Mapping[str, int]) -> str:
        """What `monitor analyze` found, for its last line. `counts` are by type of record."""
        total = sum(counts.get(row.name, 0) for row in self.record_types)
        return f"{total} record(s)"

    def train(self, options: Namespace, config: Config) -> None:
        """Carry out `monitor train`, which saves a model at `options.out`."""
        raise NotImplementedError

    def evaluate(self, options: Namespace, config: Config) -> None:
        """Carry out `monitor evaluate`."""
        raise NotImplementedError


_REGISTRY: dict[str, TaskSpec] = {}


def register(spec: TaskSpec) -> None:
    """Make a task known to the settings, the commands and the library."""
    _REGISTRY[spec.name] = spec
    records.register(*spec.record_types)


def register_built_in() -> None:
    for module in _BUILT_IN:
        register(import_module(module).SPEC)


def names() -> list[str]:
    return list(_REGISTRY)


def all_specs() -> list[TaskSpec]:
    return list(_REGISTRY.values())


def get(name: str) -> TaskSpec:
    if name not in _REGISTRY:
        raise UsageError(f'There is no task "{name}". {suggest(name, _REGISTRY)}')
    return _REGISTRY[name]


def as_flags(choice: Iterable[str] | None = None) -> str:
    """A choice of tasks, or of all of them, for a message."""
    return " or ".join(f"--task {name}" for name in choice or _REGISTRY)
