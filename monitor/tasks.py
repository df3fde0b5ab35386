"""The registry of tasks. The rest of the program learns of a task only through its `TaskSpec`.

This module and every spec are imported at start-up, so their methods import what is heavy only when they are called.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from monitor.core import records
from monitor.core.errors import UsageError, suggest

if TYPE_CHECKING:
    from argparse import Namespace

    from monitor.config.fields import Section, TaskSettings
    from monitor.config.schema import Config, Rule
    from monitor.learn.modelfile import Model
    from monitor.outputs.dashboard.panels import Panels
    from monitor.pipeline.task import Task
    from monitor.station.rules import Condition

_BUILT_IN = ("monitor.bore.spec", "monitor.emotion.spec")  # each has a SPEC


class TaskSpec:
    """A kind of listening, with its policy and its parts. A new one needs a `name` and `build`."""

    name: str
    record_types: Sequence[records.RecordType] = ()
    models: Sequence[str] = ()  # the shipped ones by name, the default first. Without any, it needs no model
    flags: Mapping[str, Mapping[str, Any]] = {}  # the settings that are also flags, with argparse's keywords
    private = False  # its records and its sound are stored only if the settings ask for them
    silence_is_fault = True  # or else digital silence may be a noise gate at work
    calibration_help: str | None = None  # what `monitor calibrate NAME` learns, if anything

    def settings(self) -> type[TaskSettings] | None:
        """The schema of its section of the settings, if that holds more than `model`."""
        return None

    def read_inputs(self, config: Config) -> dict[str, Any]:
        """All that `build` needs besides the model, as plain data that can go to another computer."""
        return {}

    def build(self, model: Model | None, hop_s: float, inputs: Mapping[str, Any]) -> Task:
        raise NotImplementedError

    def explain_unshipped(self, model_name: str) -> str | None:
        """What to tell someone who asks by name for a model of this task that must be trained first."""
        return None

    def panels(self) -> Panels | None:
        """Its part of the dashboard, if it has more to show than its spectrogram."""
        return None

    def rule_settings(self) -> type[Section] | None:
        """The conditions that it adds to `[[rules]]`. Each must default to None."""
        return None

    def rule_condition(self, rule: Rule, tasks: Sequence[Task]) -> Condition | None:
        """The rule's test, if the rule is this task's. `tasks` are those of its kind that the station runs."""
        return None

    def calibrate(self, options: Namespace, config: Config) -> None:
        """Carry out `monitor calibrate NAME`."""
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


def as_flags() -> str:
    """The choice of tasks, for a message."""
    return " or ".join(f"--task {name}" for name in _REGISTRY)
