"""The arguments that `train` and `evaluate` share."""

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING

from monitor.cli import common
from monitor.core.errors import UsageError
from monitor.learn.neural import CLASSIFIERS, TRACKERS

if TYPE_CHECKING:
    from monitor.config.schema import Config

METHODS = (
    "default",
    "lssvm",
    "gra-lssvm",
    "pca-lssvm",
    "gra-pca-lssvm",
    "svm-pad",
    "svm-both",
    "fcm",
    "backprop",
    "whisper",
    *CLASSIFIERS,
    *TRACKERS,
)
_OWNERS = {
    "reviewed": "bore",
    "epochs": "emotion",
    "seed": "emotion",
    "arrivals": "bore",
    "preset": "bore",
    "method": "emotion",
    "scale": "emotion",
    "folds": "emotion",
}


def add_arguments(parser: argparse.ArgumentParser, method_help: str, *method_aliases: str) -> None:
    parser.add_argument(
        "data", nargs="?", type=Path, metavar="DATA", help="labelled audio: a folder, or for emotion a CSV of files"
    )
    parser.add_argument("--reviewed", action="store_true", help="bore: the clips marked in `monitor review`")
    common.add_settings(parser, "--task", "--channel", "--sensitivity", "--timezone")
    parser.add_argument("--arrivals", type=Path, metavar="CSV", help="bore: arrival times, in place of labels")
    parser.add_argument(
        "--method",
        *method_aliases,
        type=str.lower,
        choices=METHODS,
        metavar="NAME",
        help=f"emotion: {method_help}: {', '.join(METHODS)}",
    )
    parser.add_argument("--scale", type=_scale, help="emotion: of the PAD ratings, as 1-5, 1-9 or --scale=-1..1")
    parser.add_argument(
        "--folds", type=common.whole(2, 200), metavar="N", help="emotion: folds of speakers (default: 5)"
    )
    parser.add_argument("--epochs", type=common.whole(1, 10_000), metavar="N", help="of a neural method, at most")
    parser.add_argument("--seed", type=common.whole(0, 1 << 31), metavar="N", help="of a neural method (default: 0)")
    common.add_workers(parser)
    parser.add_argument(
        "--resume",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="reuse the features and checkpoints of an earlier run, as is the default",
    )
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def with_task(options: argparse.Namespace, config: "Config") -> "Config":
    """Some flags leave no doubt about it."""
    return config.changed("task", config.task or ("bore" if options.reviewed else options.method and "emotion"))


def check_flags(options: argparse.Namespace, task: str | None) -> None:
    """A flag of the other task would be ignored, so it is refused."""
    if task is None:
        raise UsageError("Say what the data is for: add --task bore or --task emotion.")
    if not options.data and not options.reviewed:
        raise UsageError("Give DATA, a folder of labelled recordings, or --reviewed for a station's marked bores.")
    for name, owner in _OWNERS.items():
        if owner != task and getattr(options, name, None):
            raise UsageError(f"--{name} is for --task {owner}. Leave it out.")


def _scale(text: str) -> tuple[float, float]:
    match = re.fullmatch(r"(-?\d+)\s*(?:-|–|\.\.+|…|:|,|to)\s*(\d+)", text.strip().replace("−", "-"))
    if not match or int(match[1]) >= int(match[2]):
        raise argparse.ArgumentTypeError(f'"{text}" is not a scale such as 1-9')
    return float(match[1]), float(match[2])
