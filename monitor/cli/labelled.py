"""What `train` and `evaluate` share: their arguments, and finding the task that labelled data is for."""

import argparse
from pathlib import Path

from monitor import tasks
from monitor.cli import common, task_options
from monitor.core.errors import UsageError
from monitor.tasks import Command, TaskSpec


def add_arguments(parser: argparse.ArgumentParser, command: Command) -> None:
    trainable = _trainable_specs()
    data_help = "; ".join(f"{spec.name}: {spec.data_help}" for spec in trainable)
    parser.add_argument("data", nargs="?", type=Path, metavar="DATA", help=data_help)
    task_flags = [f"--{name.replace('_', '-')}" for spec in trainable for name in spec.training_flags]
    common.add_settings(parser, "--task", "--channel", *task_flags, *common.TIMES)
    task_options.add(parser, command)
    common.add_workers(parser)
    parser.add_argument(
        "--resume",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="reuse the features and checkpoints of an earlier run, as is the default",
    )
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def implied_task(options: argparse.Namespace) -> str | None:
    """Some options leave no doubt about it."""
    for spec in _trainable_specs():
        if any(option.implies_task for option in task_options.given(spec, options)):
            return spec.name
    return None


def checked_spec(task: str | None, options: argparse.Namespace) -> TaskSpec:
    """The task's spec, once it is clear that the task can be trained and that the command line suits it."""
    choice = tasks.as_flags(spec.name for spec in _trainable_specs())
    if task is None:
        raise UsageError(f"Say what the data is for: add {choice}.")
    spec = tasks.get(task)
    if spec.data_help is None:
        raise UsageError(f"The {task} task has nothing to {options.command}. Use {choice}.")
    task_options.refuse_others(spec, options)
    if not options.data and not any(option.replaces_data for option in task_options.given(spec, options)):
        raise UsageError(f"Give DATA, {spec.data_help}.")
    spec.require()
    return spec


def _trainable_specs() -> list[TaskSpec]:
    return [spec for spec in tasks.all_specs() if spec.data_help]
