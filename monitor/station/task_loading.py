"""Loading each source's task, and matching the rules to it."""

from collections.abc import Sequence

from monitor import assemble, tasks
from monitor.config.schema import Config, Rule
from monitor.core.errors import UsageError, suggest
from monitor.pipeline.levels import Scale
from monitor.pipeline.task import Task
from monitor.station.parts import WorkerParts
from monitor.station.rules import Condition, check_can_fire, level_condition
from monitor.station.specs import SourceSpec

MAX_DBFS = 3.0  # no signal is louder


def worker_parts(specs: Sequence[SourceSpec], config: Config) -> list[WorkerParts]:
    """Load each source's task, and check its rules."""
    loaded = _load_tasks(specs)
    _check_rule_sources(specs, config)
    source_tasks = {spec.name: task for spec, task in zip(specs, loaded, strict=True)}
    for rule in config.rules:
        check_can_fire(rule, source_tasks)
    return [
        WorkerParts(spec.for_task(task), task, _conditions(spec, task, config, loaded))
        for spec, task in zip(specs, loaded, strict=True)
    ]


def _load_tasks(specs: Sequence[SourceSpec]) -> list[Task]:
    """Each source's task. Sources with the same model and settings share one."""
    shared: dict[str, Task] = {}
    loaded = []
    for spec in specs:
        key = repr([spec.model, spec.config.task, *(getattr(spec.config, name) for name in tasks.names())])
        if key not in shared:
            shared[key] = assemble.load_task(spec.config, spec.model)
        loaded.append(shared[key])
    return loaded


def _check_rule_sources(specs: Sequence[SourceSpec], config: Config) -> None:
    """A rule that can never fire is a mistake."""
    names = [spec.name for spec in specs] + [entry.name for entry in config.sources if entry.name]
    for rule in config.rules:
        for name in rule.sources:
            if name.casefold() not in map(str.casefold, names):
                raise UsageError(f'The rule "{rule.name}" names no source "{name}". {suggest(name, names)}')


def _conditions(spec: SourceSpec, task: Task, config: Config, loaded: Sequence[Task]) -> list[tuple[Rule, Condition]]:
    """The rules that apply to this source."""
    return [(rule, _condition(rule, spec, task, loaded)) for rule in config.rules if rule.applies_to(spec.name)]


def _condition(rule: Rule, spec: SourceSpec, own: Task, loaded: Sequence[Task]) -> Condition:
    """Two tasks may know the same condition, so the source's own is asked first."""
    for task_spec in sorted(tasks.all_specs(), key=lambda task_spec: task_spec.name != own.name):
        its_tasks = [task for task in set(loaded) if task.name == task_spec.name]
        if condition := task_spec.rule_condition(rule, its_tasks):
            return condition
    assert rule.over_db is not None
    if rule.over_db > MAX_DBFS and spec.scale.full_scale_db is None:
        raise UsageError(
            f'The rule "{rule.name}" has a limit of {rule.over_db:g} dB, but "{spec.name}" is not '
            "calibrated. Run `monitor calibrate --tone`, or give the limit in dBFS, below 0."
        )
    return level_condition(rule, spec.scale if rule.over_db > MAX_DBFS else Scale())
