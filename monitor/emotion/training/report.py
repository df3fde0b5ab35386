"""What `train` and `evaluate` show and write: the corpus as it was read, the figures, and each clip's prediction."""

import csv
import io
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from monitor.audio.segment import WHOLE
from monitor.core.files import atomic_write
from monitor.core.printable import printable
from monitor.core.records import Record
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.training.corpus import Clip, Corpus
from monitor.emotion.training.corpus.clip import listed
from monitor.emotion.training.corpus.rows import STRETCH_S
from monitor.emotion.training.corpus.scales import as_text
from monitor.emotion.training.corpus.words import is_emotion
from monitor.emotion.training.evaluation import Metrics, likeliest, scored_classes
from monitor.learn.bootstrap import CONFIDENCE, ENOUGH_GROUPS, MIN_GROUPS
from monitor.outputs.writers import csv_cell
from monitor.terminal.messages import say
from monitor.terminal.tables import percent, print_table

MAX_LISTED_CLASSES = 20


def describe(corpus: Corpus) -> None:
    """Say what was found, so that a misreading shows before the work begins."""
    clips = corpus.clips
    files = len({clip.path for clip in clips})
    amount = f"{len(clips)} clip(s)"
    if any(clip.is_traced for clip in clips):
        amount = f"{len(clips)} stretches of {STRETCH_S:g} s of the traces of {files} file(s)"
    elif any(clip.segment != WHOLE for clip in clips):
        amount = f"{len(clips)} segment(s) of {files} file(s)"
    say(f"Found {amount}, labelled by {corpus.origin}.")

    say(f"Classes: {_counted(clip.emotion for clip in clips) or 'none'}.")
    codes = sorted(name for name in {clip.emotion for clip in clips} if _is_code(name))
    if codes:
        say(f"Corpora differ on what {listed(codes, 4)} mean. Name them as in --rename {codes[0]}=EMOTION.")
    speakers = sorted({clip.speaker for clip in clips if clip.has_speaker})
    say(f"Speakers: {len(speakers)} ({listed(speakers)})." if speakers else "Speakers: none given.")
    say(f"Scale: {'; '.join(_rated(corpus, dimension) for dimension in corpus.scales) or 'no ratings'}.")
    if any(clip.split for clip in clips):
        say(f"Splits: {_counted(clip.split for clip in clips)}.")


def _is_code(name: str) -> bool:
    return name.isascii() and (name.isdecimal() or len(name) == 1) and not is_emotion(name)


def _counted(words: Iterable[str]) -> str:
    counts = Counter(filter(None, words))
    return listed([f"{word} ({counts[word]})" for word in sorted(counts)], MAX_LISTED_CLASSES)


def _rated(corpus: Corpus, dimension: str) -> str:
    """A dimension's scale, and the part of it that the clips use, in words."""
    low, high = corpus.scales[dimension]
    signed = np.array([clip.pad[DIMENSIONS.index(dimension)] for clip in corpus.clips])
    ratings = low + (signed[~np.isnan(signed)] + 1) / 2 * (high - low)
    used = f", from {ratings.min():.3g} to {ratings.max():.3g}" if len(ratings) else ""
    return f"{dimension} {as_text((low, high))} ({len(ratings)} rated{used})"


def print_metrics(by_title: Mapping[str, Metrics]) -> None:
    rated = [name for name in DIMENSIONS if any(name in metrics for metrics in by_title.values())]
    rows = [["", "clips", "no speech", "classes", "UAR", *(f"{name} CCC" for name in rated)]]
    for title, metrics in by_title.items():
        intervals = metrics.get("intervals", {})
        counts = (metrics["clips"], metrics["no_speech"], len(metrics.get("confusion", ())))
        row = [printable(title), *map(str, counts), percent(metrics["uar"]) + _interval(intervals.get("uar"), ".1%")]
        for name in rated:
            agreement = f"{metrics[name]['ccc']:.2f}" if name in metrics else "–"
            row.append(agreement + _interval(intervals.get(f"{name}_ccc"), ".2f"))
        rows.append(row)
    print_table(rows)

    first = next(iter(by_title.values()))
    if first["speakers"] < MIN_GROUPS:
        say(f"There are no confidence intervals, since those need {MIN_GROUPS} speakers.")
    elif first["intervals"]:
        caveat = " With so few, they are too narrow." if first["speakers"] < ENOUGH_GROUPS else ""
        say(f"In brackets are {CONFIDENCE:.0%} confidence intervals over {first['speakers']} speakers.{caveat}")


def _interval(bounds: Sequence[float] | None, style: str) -> str:
    return f" ({bounds[0]:{style}} to {bounds[1]:{style}})" if bounds else ""


def write_predictions(path: Path, clips: Sequence[Clip], results: Sequence[Record | None]) -> None:
    """A row for each clip. Ratings are from −1 to 1, and the predicted emotion is the one that UAR counts."""
    offered = list(dict.fromkeys(name for result in results if result for name in result["probabilities"]))
    classes = scored_classes(clips, results)
    header = ["file", "start", "end", "speaker", "split", "emotion", "predicted_emotion"]
    for dimension in DIMENSIONS:
        header += [dimension, f"predicted_{dimension}"]
    rows: list[Sequence[object]] = [header + [f"p_{name}" for name in offered]]

    for clip, result in zip(clips, results, strict=True):
        row: list[object] = [str(clip.path), *map(_number, clip.segment)]
        row += [clip.speaker if clip.has_speaker else "", clip.split, clip.emotion]
        row.append(likeliest(result, classes if clip.emotion in classes else offered))
        for dimension, rating in zip(DIMENSIONS, clip.pad, strict=True):
            row += [_number(rating), result[dimension] if result else ""]
        rows.append(row + [result["probabilities"].get(name, 0) if result else "" for name in offered])

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(csv_cell, row) for row in rows)
    atomic_write(path, text.getvalue().encode())


def _number(value: float) -> float | str:
    return round(value, 4) if math.isfinite(value) else ""
