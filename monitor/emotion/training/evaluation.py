"""Evaluating an emotion model clip by clip, with the code that `monitor analyze --per file` runs."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from monitor.core.arrays import Doubles
from monitor.core.records import Record
from monitor.emotion import listening
from monitor.emotion.conversation import Conversation
from monitor.emotion.features.inputs import ExtractedWindows
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.scorer import Scorer
from monitor.emotion.speakers.naming import Cast
from monitor.emotion.summary import FileSummary
from monitor.emotion.training.corpus import Clip
from monitor.learn.metrics import agreement, mean_recall

NO_SPEECH = "no speech"
MIN_RATINGS = 3

Metrics = dict[str, Any]  # as `monitor evaluate --json` prints them


def score_clip(scorer: Scorer, windows: ExtractedWindows) -> Record | None:
    """The one `pad` record of one person's clip, or None if the gate passes none of its windows."""
    scorer = scorer.for_new_stream()
    speech = listening.speech_in(scorer, windows.times_s, scorer.gate_tables(windows.tables), profiles=False)
    if not speech:
        return None
    records = list(map(listening.draft_of, speech))
    Conversation(scorer, Cast(size=1), "clip", hop_s=1.0).finish(records)
    summary = FileSummary()
    summary.push(records)
    [record] = summary.finish("clip", windows.times_s[-1, 1])
    return record


def measure(clips: Sequence[Clip], results: Sequence[Record | None]) -> Metrics:
    """How well each clip's result agrees with its labels: for all of them, and "by" sex, language and split."""
    metrics = _measure_group(clips, results)
    by_group = {}
    for field in ("sex", "language", "split"):
        values = sorted({getattr(clip, field) for clip in clips} - {""})
        if len(values) < 2:
            continue
        for value in values:
            chosen = [index for index, clip in enumerate(clips) if getattr(clip, field) == value]
            its_clips = [clips[index] for index in chosen]
            its_results = [results[index] for index in chosen]
            by_group[f"{field} {value}"] = _measure_group(its_clips, its_results)
    if by_group:
        metrics["by"] = by_group
    return metrics


def _measure_group(clips: Sequence[Clip], results: Sequence[Record | None]) -> Metrics:
    counts = {"clips": len(clips), "no_speech": results.count(None)}
    return counts | _class_metrics(clips, results) | _pad_metrics(clips, results)


def scored_classes(clips: Sequence[Clip], results: Sequence[Record | None]) -> list[str]:
    """The classes that both the labels and the model have, or none if there is only one."""
    offered = {name for result in results if result for name in result["probabilities"]}
    classes = sorted(offered & {clip.emotion for clip in clips})
    return classes if len(classes) > 1 else []


def _class_metrics(clips: Sequence[Clip], results: Sequence[Record | None]) -> Metrics:
    """UAR, accuracy and the confusion matrix. A clip without speech counts as wrong."""
    classes = scored_classes(clips, results)
    if not classes:
        return {"uar": None, "accuracy": None}

    truths = []
    predictions = []
    for clip, result in zip(clips, results, strict=True):
        if clip.emotion in classes:
            truths.append(clip.emotion)
            predictions.append(likeliest(result, classes))

    counts = Counter(zip(truths, predictions, strict=True))
    correct = sum(counts[name, name] for name in classes)
    columns = [*classes, NO_SPEECH]
    return {
        "uar": mean_recall(truths, predictions),
        "accuracy": round(correct / len(truths), 4),
        "confusion": {truth: {predicted: counts[truth, predicted] for predicted in columns} for truth in classes},
    }


def likeliest(result: Record | None, classes: Sequence[str]) -> str:
    if result is None:
        return NO_SPEECH
    return max(classes, key=lambda name: result["probabilities"].get(name, 0))


def rated_dimensions(clips: Sequence[Clip], results: Sequence[Record | None]) -> dict[str, tuple[Doubles, Doubles]]:
    """For each rated dimension, the (clips,) ratings or NaN, and the predictions, which are 0 without speech."""
    by_name = {}
    for place, name in enumerate(DIMENSIONS):
        ratings = np.array([clip.pad[place] for clip in clips])
        if np.isfinite(ratings).sum() >= MIN_RATINGS:
            by_name[name] = (ratings, np.array([result[name] if result else 0.0 for result in results]))
    return by_name


def _pad_metrics(clips: Sequence[Clip], results: Sequence[Record | None]) -> Metrics:
    metrics = {}
    for name, (ratings, predictions) in rated_dimensions(clips, results).items():
        rated = np.isfinite(ratings)
        metrics[name] = agreement(ratings[rated], predictions[rated])
    return metrics
