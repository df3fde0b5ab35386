"""The shipped models on real recordings. They learnt from these, so this catches breakage and proves no accuracy.

The held-out figures come from the recipes, and are in the models' cards.
"""

import numpy as np

from models.recipes.data import read_labels
from monitor.audio.file import read_mono
from monitor.simulate.riverbank import Simulator
from tests.support import detect, mean_pad, of_type


def test_outdoor_sound_is_neither_bore_nor_speech(data):
    windows = spoken = 0
    for row in read_labels(data / "outdoor"):
        samples = read_mono(data / "outdoor" / row["file"], 16000)
        assert detect("bore", samples) == [], row["file"]
        windows, spoken = windows + len(samples) // 16000, spoken + len(detect("emotion", samples))
    assert spoken < 0.01 * windows


def test_arousal_follows_the_listeners_ratings(data):
    rows = read_labels(data / "speech" / "emodb")[::5]
    heard = [mean_pad(detect("emotion", read_mono(data / "speech" / "emodb" / row["file"], 16000)))[1] for row in rows]
    assert np.corrcoef(heard, [float(row["arousal"]) for row in rows])[0, 1] > 0.85


def test_new_simulated_bores_over_real_backgrounds(data):
    library = {}
    for row in read_labels(data / "outdoor"):
        if float(row["seconds"]) > 10:
            library.setdefault(row["class"], []).append(read_mono(data / "outdoor" / row["file"], 16000))
    bores, confusers = (
        [Simulator(library, [77, seed]).scene(kind) for seed in range(20)] for kind in ("bore", "confuser")
    )
    alerts = [of_type(detect("bore", scene.samples), "bore_alert") for scene in bores]
    assert (
        sum(
            len(found) == 1 and found[0]["alert_s"] <= scene.passage_s + 10
            for found, scene in zip(alerts, bores, strict=True)
        )
        >= 17
    )
    assert sum(bool(detect("bore", scene.samples)) for scene in confusers) <= 2
