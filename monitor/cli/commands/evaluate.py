"""Measure a model on labelled recordings."""

import argparse
from pathlib import Path

from monitor import tasks
from monitor.cli import common, labelled
from monitor.core.errors import UsageError
from monitor.terminal.messages import show_messages


def add_arguments(parser: argparse.ArgumentParser) -> None:
    labelled.add_arguments(parser, "evaluate")
    common.add_model(parser)
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("evaluation"),
        metavar="FOLDER",
        help="for the predictions and charts (default: evaluation)",
    )


def main(options: argparse.Namespace) -> int:
    config = common.read_settings(options)
    _check_one_subject(options)

    from monitor import assemble

    show_messages()
    task = config.task or labelled.implied_task(options)
    if options.model:
        task = assemble.load_model(config.changed("task", task), options.model).task
    spec = labelled.checked_spec(task, options)
    spec.evaluate(options, config.changed("task", spec.name))
    return 0


def _check_one_subject(options: argparse.Namespace) -> None:
    """What is measured is a model, or else one of the things that a task offers in its place."""
    for spec in tasks.all_specs():
        alternatives = [option for option in spec.options("evaluate") if option.replaces_model]
        chosen = [option.name for option in alternatives if option.is_given(options)]
        if options.model:
            chosen.append("--model")
        if len(chosen) > 1:
            names = ["--model", *sorted(option.name for option in alternatives)]
            raise UsageError(f"Give only one of {', '.join(names[:-1])} and {names[-1]}.")
