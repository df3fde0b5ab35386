"""Measure a model on labelled recordings."""

import argparse
from pathlib import Path

from monitor.cli import common, labelled
from monitor.core.errors import UsageError
from monitor.terminal.messages import show_messages


def add_arguments(parser: argparse.ArgumentParser) -> None:
    labelled.add_arguments(parser, "cross-validate this method, in place of a model")
    common.add_model(parser)
    parser.add_argument(
        "--out", type=Path, default=Path("evaluation"), metavar="FOLDER", help="for the pictures (default: evaluation)"
    )
    parser.add_argument("--paper", action="store_true", help="rerun the papers' comparisons, in place of a model")


def main(options: argparse.Namespace) -> int:
    config = common.read_settings(options)
    if sum(map(bool, (options.model, options.method, options.paper))) > 1:
        raise UsageError("Give only one of --model, --method and --paper.")

    from monitor import assemble

    show_messages()
    config = labelled.with_task(options, config)
    model = assemble.load_model(config, options.model) if options.model or config.task == "bore" else None
    labelled.check_flags(options, model.task if model else config.task)
    if model and model.task == "bore":
        from monitor.bore.training import evaluate_command

        evaluate_command.report(options, config, model)
    else:
        from monitor.emotion.training import commands

        commands.evaluate(options, config)
    return 0
