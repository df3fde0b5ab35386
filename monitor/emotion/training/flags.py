"""The emotion task's options of `train` and `evaluate`. `monitor --help` reads this, so it imports nothing heavy."""

import argparse
import math
import re
from pathlib import Path

from monitor.core.errors import suggest
from monitor.core.options import Option, whole_number
from monitor.emotion.norms import DIMENSIONS
from monitor.learn.neural import CLASSIFIERS, REGRESSORS

METHODS = (
    "default", "lssvm", "gra-lssvm", "pca-lssvm", "gra-pca-lssvm", "svm-pad", "svm-both", "fcm", "backprop", "whisper",
    *CLASSIFIERS, *REGRESSORS,
)  # fmt: skip
ROLES = (
    "file", "emotion", "speaker", "sex", "language", "split", *DIMENSIONS, "start", "end", "duration", "time", "rater",
)  # fmt: skip
TIME_UNITS = ("s", "ms", "min", "samples")
MAX_DELAY_S = 20
_OTHER_NAMES = {"valence": "pleasure", "activation": "arousal", "gender": "sex", "label": "emotion"}  # of roles
_SCALE = re.compile(r"(-?\d+(?:\.\d+)?)\s*(?:-|–|\.\.+|…|:|,|to)\s*\+?(\d+(?:\.\d+)?)")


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


def _role(text: str, roles: tuple[str, ...]) -> str:
    word = text.strip().lower()
    role = _OTHER_NAMES.get(word, word)
    if role not in roles:
        raise argparse.ArgumentTypeError(f'"{text}" cannot stand before "=". {suggest(text, roles).rstrip(".")}')
    return role


def _pair(text: str) -> tuple[str, str]:
    """What stands before the first "=", and after it."""
    before, mark, after = text.partition("=")
    if not mark or not before.strip():
        raise argparse.ArgumentTypeError(f'"{text}" needs a name, "=" and a value')
    return before.strip(), after.strip()


def _column(text: str) -> tuple[str, str]:
    """A role, and its column's heading."""
    role, heading = _pair(text)
    return _role(role, ROLES), heading


def _scale(text: str) -> tuple[str, tuple[float, float]]:
    """A dimension, or "" for all of them, and the lowest and the highest rating."""
    dimension, _, bounds = text.rpartition("=")
    match = _SCALE.fullmatch(bounds.strip().replace("−", "-"))
    if not match or float(match[1]) >= float(match[2]):
        raise argparse.ArgumentTypeError(f'"{text}" is not a scale such as 1-9')
    return dimension and _role(dimension, DIMENSIONS), (float(match[1]), float(match[2]))


def _seconds(text: str) -> float:
    """The number in the text, or NaN if there is none."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def _time_unit(text: str) -> str:
    if text.lower() in TIME_UNITS:
        return text.lower()
    if not 0 < _seconds(text) < math.inf:
        raise argparse.ArgumentTypeError(f'"{text}" is not {", ".join(TIME_UNITS)} or the seconds of a frame')
    return str(_seconds(text))


def _delay(text: str) -> float:
    if not 0 <= _seconds(text) <= MAX_DELAY_S:
        raise argparse.ArgumentTypeError(f'"{text}" is not from 0 to {MAX_DELAY_S} seconds')
    return _seconds(text)


_SHARED = (
    Option(
        "--scale",
        type=_scale,
        action="append",
        help="emotion, face: of the PAD ratings, as 1-5, 1-9 or --scale=-1..1, or of one, as arousal=1-9",
    ),
    Option(
        "--column",
        type=_column,
        action="append",
        metavar="ROLE=HEADING",
        help=f"emotion, face: the column that has a role, or with no heading, none. The roles are {', '.join(ROLES)}",
    ),
    Option(
        "--layout",
        type=str.lower,
        help="emotion, face: what the paths say, as speaker/emotion, or emodb, cremad, savee, ravdess or banglaser",
    ),
    Option(
        "--rename",
        type=_pair,
        action="append",
        metavar="OLD=NEW",
        help="emotion, face: rename or merge a class, or with no new name, leave it out",
    ),
    Option("--audio", type=Path, metavar="FOLDER", help="emotion: where a table's files are, if not beside it"),
    Option(
        "--time-unit",
        type=_time_unit,
        metavar="UNIT",
        help=f"emotion, face: of a table's times: {', '.join(TIME_UNITS)}, or a frame's seconds (default: s)",
    ),
    Option("--delay", type=_delay, metavar="SECONDS", help="emotion, face: by which a trace's ratings lag the sound"),
    Option(
        "--split",
        type=str.lower,
        metavar="NAME",
        help="emotion, face: the part of a given split to test on (default: test), or none to ignore the split",
    ),
    Option("--folds", type=whole_number(2, 200), metavar="N", help="emotion, face: folds of speakers (default: 5)"),
    Option("--epochs", type=whole_number(1, 10_000), metavar="N", help="of a neural method, at most"),
    Option("--seed", type=whole_number(0, 1 << 31), metavar="N", help="of a neural method (default: 0)"),
)
_PAPER = Option(
    "--paper", action="store_true", help="rerun the papers' comparisons, in place of a model", replaces_model=True
)
TRAIN = (_method("--method", "--model", purpose="what to train"), *_SHARED)
EVALUATE = (_method("--method", purpose="cross-validate this method, in place of a model"), *_SHARED, _PAPER)
