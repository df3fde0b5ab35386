"""Train a model on your own recordings."""

import argparse
from pathlib import Path

from monitor.cli import common, labelled
from monitor.core.errors import UsageError
from monitor.terminal.messages import say, show_messages


def add_arguments(parser: argparse.ArgumentParser) -> None:
    labelled.add_arguments(parser, "train")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="where to save the model")


def main(options: argparse.Namespace) -> int:
    config = common.read_settings(options)
    spec = labelled.checked_spec(config.task or labelled.implied_task(options), options)
    _check_destination(options.out)
    show_messages()
    spec.train(options, config.changed("task", spec.name))
    say(f"Saved. Use it with --model {options.out}")
    return 0


def _check_destination(path: Path) -> None:
    """Refuse a bad --out before the work, and not after it. Only a model is ever replaced."""
    from monitor.learn import modelfile

    if path.is_dir() or not path.parent.is_dir():
        raise UsageError(f'--out cannot be "{path}". Give a file in a folder that exists, such as site.safetensors.')
    if path.is_file() and path.stat().st_size and not modelfile.is_model(path):
        raise UsageError(f'"{path}" exists and is not a model, so it is left alone. Give --out another name.')
