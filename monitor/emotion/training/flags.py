"""The emotion task's options of `train` and `evaluate`. `monitor --help` reads this, so it imports nothing heavy."""

import argparse
import re

from monitor.core.options import Option, whole_number
from monitor.learn.neural import CLASSIFIERS, REGRESSORS

METHODS = (
    "default", "lssvm", "gra-lssvm", "pca-lssvm", "gra-pca-lssvm", "svm-pad", "svm-both", "fcm", "backprop", "whisper",
    *CLASSIFIERS, *REGRESSORS,
)  # fmt: skip
_SCALE = re.compile(r"(-?\d+)\s*(?:-|–|\.\.+|…|:|,|to)\s*(\d+)")


def _method(*names: str, purpose: str) -> Option:
    return Option(
        *names,
        type=str.lower,
        choices=METHODS,
        metavar="NAME",
        help=f"emotion: {purpose}: {', '.join(METHODS)}",
        implies_task=True,
        replaces_model=True,
    )


def _scale(text: str) -> tuple[float, float]:
    """The lowest and the highest rating."""
    match = _SCALE.fullmatch(text.strip().replace("−", "-"))
    if not match or int(match[1]) >= int(match[2]):
        raise argparse.ArgumentTypeError(f'"{text}" is not a scale such as 1-9')
    return float(match[1]), float(match[2])


_SHARED = (
    Option("--scale", type=_scale, help="emotion: of the PAD ratings, as 1-5, 1-9 or --scale=-1..1"),
    Option("--folds", type=whole_number(2, 200), metavar="N", help="emotion: folds of speakers (default: 5)"),
    Option("--epochs", type=whole_number(1, 10_000), metavar="N", help="of a neural method, at most"),
    Option("--seed", type=whole_number(0, 1 << 31), metavar="N", help="of a neural method (default: 0)"),
)
_PAPER = Option(
    "--paper", action="store_true", help="rerun the papers' comparisons, in place of a model", replaces_model=True
)
TRAIN = (_method("--method", "--model", purpose="what to train"), *_SHARED)
EVALUATE = (_method("--method", purpose="cross-validate this method, in place of a model"), *_SHARED, _PAPER)
