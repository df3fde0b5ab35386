"""Judging an emotion model clip by clip, as `monitor analyze --per file` would score them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from monitor.core.records import Record
from monitor.emotion.features.inputs import Tables
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.processor import Track, pad_fields
from monitor.emotion.scorer import Scorer
from monitor.emotion.training.corpus import Clip
from monitor.learn.metrics import agreement, mean_recall

NO_SPEECH = "no speech"


def clip_result(scorer: Scorer, tables: Tables, profile: Tables | None = None) -> Record | None:
    """The mean of a clip's `pad` records, from the tables of its windows a second apart. None if the gate drops all."""
    speech, track = scorer.is_speech(tables), Track()
    spoken = {name: table[speech] for name, table in tables.items()}
    steps = zip(np.flatnonzero(speech), scorer.started().score(spoken, profile), spoken["voice"], strict=True)
    rows = [track.add(float(second), values, voice) for second, values, voice in steps]
    return pad_fields(np.mean(rows, axis=0), scorer.classes) if rows else None


def summarise(clips: Sequence[Clip], results: Sequence[Record | None], *, split: bool = True) -> dict[str, Any]:
    """Classes are judged among those that both the labels and the model have. A clip that was dropped is wrong.

    PAD is judged on human ratings alone, and a dropped clip counts as the origin.
    """
    offered = {name for result in results if result for name in result["probabilities"]}
    classes = sorted(offered & {clip.emotion for clip in clips})
    pairs = [
        (clip.emotion, max(classes, key=lambda name: result["probabilities"].get(name, 0)) if result else NO_SPEECH)
        for clip, result in zip(clips, results, strict=True)
        if clip.emotion in classes and len(classes) > 1
    ]
    summary: dict[str, Any] = {"clips": len(clips), "no_speech": results.count(None), "uar": None, "accuracy": None}
    if pairs:
        counts = Counter(pairs)
        summary["uar"] = mean_recall(*zip(*pairs, strict=True))
        summary["accuracy"] = round(sum(counts[name, name] for name in classes) / len(pairs), 4)
        summary["confusion"] = {
            truth: {guess: counts[truth, guess] for guess in [*classes, NO_SPEECH]} for truth in classes
        }
    ratings = np.array([clip.pad for clip in clips])
    for name, column in zip(DIMENSIONS, ratings.T, strict=True):
        if (rated := ~np.isnan(column)).sum() > 2:
            summary[name] = agreement(
                column[rated], np.array([result[name] if result else 0.0 for result in results])[rated]
            )
    for field in ("sex", "language") if split else ():
        values = sorted({getattr(clip, field) for clip in clips} - {""})
        for value in values if len(values) > 1 else ():
            chosen = [index for index, clip in enumerate(clips) if getattr(clip, field) == value]
            part = summarise([clips[index] for index in chosen], [results[index] for index in chosen], split=False)
            summary.setdefault("by", {})[f"{field} {value}"] = part
    return summary
