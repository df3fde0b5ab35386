"""The face task's options of `train` and `evaluate`. `monitor --help` reads this, so it imports nothing heavy."""

from pathlib import Path

from monitor.core.options import Option
from monitor.emotion.training import flags as emotion_flags
from monitor.learn.neural import HEADS, TRUNKS

ALL_HEADS = "all"

_AS_FOR_VOICES = (
    "--scale", "--column", "--layout", "--rename", "--time-unit", "--delay", "--split", "--folds", "--epochs", "--seed",
)  # fmt: skip


def _head(purpose: str) -> Option:
    return Option(
        "--head",
        type=str.lower,
        choices=(*HEADS, ALL_HEADS),
        metavar="NAME",
        help=f"face: {purpose}: {', '.join(HEADS)}, or {ALL_HEADS} to compare them",
        implies_task=True,
        replaces_model=True,
    )


_SHARED = (
    Option(
        "--trunk",
        type=str.lower,
        choices=TRUNKS,
        help="face: resnet18 starts from the shipped model, as is the default, and vgg19, the paper's, from ImageNet",
        implies_task=True,
    ),
    Option("--weights", type=Path, metavar="FOLDER", help="face: where VGG19's weights are, so that none is fetched"),
    Option("--head-only", action="store_true", help="face: leave the trunk as it is, which is much quicker"),
    Option("--videos", type=Path, metavar="FOLDER", help="face: where the labels' files are, if not beside them"),
    *(option for option in emotion_flags.TRAIN if option.name in _AS_FOR_VOICES),
)
TRAIN = (_head("the layers to train on the trunk"), *_SHARED)
EVALUATE = (_head("train and validate these layers, in place of a model"), *_SHARED)
