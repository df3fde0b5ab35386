"""Train a model on your own recordings."""

import argparse
from pathlib import Path

from monitor.cli import common, labelled
from monitor.core.errors import UsageError
from monitor.terminal.messages import say, show_messages


def add_arguments(parser: argparse.ArgumentParser) -> None:
    labelled.add_arguments(parser, "what to train", "--model")
    parser.add_argument(
        "--preset", type=str.lower, choices=("default", "paper"), help="bore: paper is the recipe of Wang et al. (2016)"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="where to save the model")


def main(options: argparse.Namespace) -> int:
    config = labelled.with_task(options, common.read_settings(options))
    labelled.check_flags(options, config.task)
    _check_destination(options.out)
    show_messages()
    if config.task == "bore":
        from monitor.bore.training import train_command

        train_command.train(options, config)
    else:
        from monitor.emotion.training import commands

        commands.train(options, config)
    say(f"Saved. Use it with --model {options.out}")
    return 0


def _check_destination(path: Path) -> None:
    """Before the work and not after it. Only a model is ever replaced."""
    from monitor.learn import modelfile

    if path.is_dir() or not path.parent.is_dir():
        raise UsageError(f'--out cannot be "{path}". Give a file in a folder that exists, such as site.safetensors.')
    if path.is_file() and path.stat().st_size and not modelfile.is_model(path):
        raise UsageError(f'"{path}" exists and is not a model, so it is left alone. Give --out another name.')
