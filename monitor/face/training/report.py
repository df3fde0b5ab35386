"""What `train` and `evaluate` show and write for faces: the figures, and each prediction."""

import csv
import io
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from monitor.core.files import atomic_write
from monitor.core.pictures import PICTURE_S
from monitor.core.printable import printable
from monitor.face.records import MEASURES
from monitor.face.training.evaluation import Metrics, Scored
from monitor.learn.bootstrap import CONFIDENCE, ENOUGH_GROUPS, MIN_GROUPS
from monitor.outputs.writers import csv_cell
from monitor.terminal.messages import say
from monitor.terminal.tables import print_table

_TITLES = {"pleasure": "valence", "arousal": "arousal"}  # as the literature on faces calls them
_COUNTS = {"clips": "clips", "pictures": "pictures", "no_face": "no face"}


def print_metrics(by_title: Mapping[str, Metrics]) -> None:
    """A row for each model. All were measured on the same examples."""
    first = next(iter(by_title.values()))
    measured = [name for name in MEASURES if name in first]
    header = ["", *_COUNTS.values()]
    for name in measured:
        header += [f"{_TITLES[name]} CCC", f"{_TITLES[name]} MSE"]
    rows = [header]
    for title, metrics in by_title.items():
        row = [title, *(str(metrics[count]) for count in _COUNTS)]
        for name in measured:
            bounds = metrics["intervals"].get(f"{name}_ccc")
            interval = f" ({bounds[0]:.2f} to {bounds[1]:.2f})" if bounds else ""
            row += [f"{metrics[name]['ccc']:.3f}{interval}", f"{metrics[name]['mse']:.3f}"]
        rows.append(row)
    print_table(rows)
    _explain(first, measured)


def print_emotions(metrics: Metrics) -> None:
    """The mean scores of each emotion's clips, if they have emotions."""
    rows = []
    for emotion, means in metrics["emotions"].items():
        rows.append([printable(emotion), str(means["clips"]), *(f"{means[name]:+.2f}" for name in MEASURES)])
    if rows:
        print()
        print_table([["mean score", "clips", *_TITLES.values()], *rows])


def _explain(metrics: Metrics, measured: Sequence[str]) -> None:
    compared = "Each picture's score" if metrics["per"] == "picture" else "Each clip's mean score"
    say(f"{compared} is compared with its label. Pictures with no face do not count.")
    derived = [_TITLES[name] for name in measured if metrics[name]["derived"]]
    if derived:
        say(f"Nobody rated {' or '.join(derived)}, so those labels are derived from the emotions' word norms.")
    if metrics["speakers"] < MIN_GROUPS:
        say(f"There are no confidence intervals, since those need {MIN_GROUPS} people.")
    elif metrics["intervals"]:
        caveat = " With so few, they are too narrow." if metrics["speakers"] < ENOUGH_GROUPS else ""
        say(f"In brackets are {CONFIDENCE:.0%} confidence intervals over {metrics['speakers']} people.{caveat}")


def write_predictions(path: Path, scored: Sequence[Scored]) -> None:
    """A row for each rated picture, or for each clip. The predictions are empty where no face was found."""
    header = ["file", "side", "start", "end", "speaker", "split", "emotion"]
    for name in MEASURES:
        header += [name, f"predicted_{name}"]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    for one in scored:
        writer.writerows(map(csv_cell, row) for row in _rows(one))
    atomic_write(path, text.getvalue().encode())


def _rows(one: Scored) -> Iterator[list[object]]:
    clip = one.example.clip
    if one.example.ratings:
        spans_s = np.column_stack([one.times_s, one.times_s + PICTURE_S])
        targets = one.targets
        predicted = one.predicted
    else:
        spans_s = np.array([clip.segment])
        targets = np.array([one.example.target])
        _, predicted = one.compared()
        if not len(predicted):
            predicted = np.full_like(targets, np.nan)
    for span_s, target, prediction in zip(spans_s.tolist(), targets.tolist(), predicted.tolist(), strict=True):
        row: list[object] = [str(clip.path), one.example.side, *map(_number, span_s)]
        row += [clip.speaker if clip.has_speaker else "", clip.split, clip.emotion]
        for pair in zip(target, prediction, strict=True):
            row += map(_number, pair)
        yield row


def _number(value: float) -> float | str:
    return round(value, 4) if math.isfinite(value) else ""
