"""The options that tasks add to `analyze`, `train` and `evaluate`."""

import argparse

from monitor import tasks
from monitor.core.errors import UsageError
from monitor.core.options import Option
from monitor.tasks import Command, TaskSpec


def of_all_tasks(command: Command) -> list[Option]:
    """Each option once, even where several tasks take it."""
    by_name: dict[str, Option] = {}
    for spec in tasks.all_specs():
        for option in spec.options(command):
            by_name.setdefault(option.name, option)
    return list(by_name.values())


def add(parser: argparse.ArgumentParser, command: Command) -> None:
    for option in of_all_tasks(command):
        parser.add_argument(*option.names, **option.keywords)


def given(spec: TaskSpec, options: argparse.Namespace) -> list[Option]:
    """Those of the task's options that are on the command line."""
    return [option for option in spec.options(options.command) if option.is_given(options)]


def refuse_others(spec: TaskSpec, options: argparse.Namespace) -> None:
    """Another task's option would be ignored, so it is refused."""
    own = {option.name for option in spec.options(options.command)}
    for other in tasks.all_specs():
        for option in given(other, options):
            if option.name not in own:
                raise UsageError(f"{option.name} is for --task {other.name}. Leave it out.")
