"""The arguments that `train` and `evaluate` share."""

import argparse
import re
from pathlib import Path

from monitor.cli import common
from monitor.errors import UsageError

METHODS = ("default", "lssvm", "gra-lssvm", "pca-lssvm", "gra-pca-lssvm", "svm-pad", "svm-both", "fcm", "backprop")
_OWNERS = {"arrivals": "bore", "preset": "bore", "method": "emotion", "scale": "emotion", "folds": "emotion"}


def add_arguments(parser: argparse.ArgumentParser, method_help: str) -> None:
    parser.add_argument(
        "data", type=Path, metavar="DATA", help="labelled audio: a folder, or for emotion a CSV of files"
    )
    common.add_settings(parser, "--task", "--channel", "--sensitivity", "--timezone")
    parser.add_argument("--arrivals", type=Path, metavar="CSV", help="bore: arrival times, in place of labels")
    parser.add_argument(
        "--method",
        type=str.lower,
        choices=METHODS,
        metavar="NAME",
        help=f"emotion: {method_help}: {', '.join(METHODS)}",
    )
    parser.add_argument("--scale", type=_scale, help="emotion: of the PAD ratings, as 1-5, 1-9 or --scale=-1..1")
    parser.add_argument("--folds", type=_folds, metavar="N", help="emotion: folds of speakers (default: 5)")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def check_flags(options: argparse.Namespace, task: str | None) -> None:
    """A flag of the other task would be ignored, so it is refused."""
    if task is None:
        raise UsageError("Say what the data is for: add --task bore or --task emotion.")
    for name, owner in _OWNERS.items():
        if owner != task and getattr(options, name, None):
            raise UsageError(f"--{name} is for --task {owner}. Leave it out.")


def _scale(text: str) -> tuple[float, float]:
    match = re.fullmatch(r"(-?\d+)\s*(?:-|–|\.\.+|…|:|,|to)\s*(\d+)", text.strip().replace("−", "-"))
    if not match or int(match[1]) >= int(match[2]):
        raise argparse.ArgumentTypeError(f'"{text}" is not a scale such as 1-9')
    return float(match[1]), float(match[2])


def _folds(text: str) -> int:
    if not text.isdecimal() or not 2 <= int(text) <= 200:
        raise argparse.ArgumentTypeError(f'"{text}" is not a number from 2 to 200')
    return int(text)
