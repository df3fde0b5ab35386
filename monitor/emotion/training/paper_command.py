"""`evaluate --paper` for the emotion task: it runs the papers' comparisons, and prints their tables."""

import argparse
import json
from collections.abc import Mapping

import numpy as np

from monitor.audio.segment import read_segment
from monitor.config.schema import Config
from monitor.core.arrays import Floats
from monitor.core.errors import MonitorError
from monitor.emotion.features import fpfmn
from monitor.emotion.training import comparison
from monitor.emotion.training.corpus import Clip
from monitor.emotion.training.estimators import ClipFeatures
from monitor.terminal.messages import say
from monitor.terminal.progress import progress
from monitor.terminal.tables import percent, print_table


def compare_papers(clips: list[Clip], options: argparse.Namespace, config: Config) -> None:
    if any(clip.split for clip in clips):
        say("The comparisons make their own splits, so the given one is not used.")
    features = _whole_clip_features(clips, config.audio.channel)
    fpfmn_table, teager_table = np.hsplit(features, [len(fpfmn.NAMES)])
    with progress("Comparing", comparison.STEPS) as advance:
        study = comparison.Comparison(clips, fpfmn_table, teager_table, advance)
        regression = study.regression()
        classification = study.classification()
    if not regression and not classification:
        raise MonitorError(
            f"The comparisons need {comparison.MIN_CLIPS} clips with ratings, or of angry, happy, and sad or neutral."
        )
    if options.json:
        print(json.dumps({"regression": regression, "classification": classification}))
        return
    if regression:
        rows = [[title, *map(_agreement_cell, by_split.values())] for title, by_split in regression.items()]
        print_table([["CCC · r · R² · MAE", *comparison.SPLITS], *rows])
        print()
    if classification:
        rows = [[title, *map(percent, by_split.values())] for title, by_split in classification.items()]
        print_table([["accuracy", *comparison.SPLITS], *rows])


def _whole_clip_features(clips: list[Clip], channel: int) -> Floats:
    """(clips, 121 + 24): FPFMN, and then the Teager spectrum."""
    extractor = ClipFeatures(("fpfmn", "teager"))
    rows = []
    with progress("Reading", len(clips)) as advance:
        for clip in clips:
            samples = read_segment(clip.path, clip.segment, extractor.rate_hz, channel)
            try:
                rows.append(extractor.transform([samples]))
            except ValueError:
                raise MonitorError(f'"{clip.path}" is too short. Remove it from the data.') from None
            advance(1)
    return np.concatenate(rows)


def _agreement_cell(agreement: Mapping[str, float]) -> str:
    return " · ".join(f"{value:.2f}" for value in agreement.values())
