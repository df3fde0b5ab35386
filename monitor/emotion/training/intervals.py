"""Confidence intervals of an emotion model's figures, from resampling the speakers."""

from collections.abc import Sequence

import numpy as np

from monitor.core.arrays import Doubles, Flags, Ints
from monitor.core.records import Record
from monitor.emotion.training.corpus import Clip
from monitor.emotion.training.evaluation import Metrics, likeliest, rated_dimensions, scored_classes
from monitor.learn import bootstrap
from monitor.learn.metrics import concordance_of_means


def by_speaker(clips: Sequence[Clip], results: Sequence[Record | None]) -> Metrics:
    """The number of "speakers", and "intervals" of "uar", "accuracy" and each dimension's, as in "arousal_ccc"."""
    totals = _Totals(clips, results)
    return {"speakers": totals.speakers, "intervals": bootstrap.intervals(totals.figures, totals.speakers)}


class _Totals:
    """Each speaker's sums, from which the figures of any choice of speakers follow without a pass over the clips."""

    def __init__(self, clips: Sequence[Clip], results: Sequence[Record | None]) -> None:
        names, self._speaker_of_clip = np.unique([clip.speaker for clip in clips], return_inverse=True)
        self.speakers = len(names)

        classes = scored_classes(clips, results)
        is_of_class = np.array([clip.emotion for clip in clips])[:, None] == np.array(classes, str)
        predictions = np.array([likeliest(result, classes) if classes else "" for result in results])
        self._clips = self._summed(is_of_class)  # (speakers, classes)
        self._correct = self._summed(is_of_class & (predictions[:, None] == np.array(classes, str)))

        self._moments = {}  # by dimension: (speakers, 6)
        for name, (ratings, predicted) in rated_dimensions(clips, results).items():
            terms = [np.ones(len(clips)), ratings, predicted, ratings**2, predicted**2, ratings * predicted]
            self._moments[name] = self._summed(np.where(np.isnan(ratings), 0, terms).T)

    def _summed(self, table: Doubles | Flags) -> Doubles:
        """From (clips, columns) to (speakers, columns)."""
        totals = np.zeros((self.speakers, table.shape[1]))
        np.add.at(totals, self._speaker_of_clip, table)
        return totals

    def figures(self, draws: Ints) -> dict[str, float]:
        """`draws` is (speakers,): how often each counts."""
        figures = {}
        clips = draws @ self._clips
        correct = draws @ self._correct
        if clips.any():
            figures["uar"] = float((correct[clips > 0] / clips[clips > 0]).mean())
            figures["accuracy"] = float(correct.sum() / clips.sum())
        for name, moments in self._moments.items():
            count, *sums = (draws @ moments).tolist()
            if count:
                figures[f"{name}_ccc"] = concordance_of_means(*(total / count for total in sums))
        return figures
