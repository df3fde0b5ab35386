"""Checking and recalibrating a new model. The margins of each scene here rise to a peak, and fall."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

from monitor.bore.classifier import LOWEST_MARGIN, Classifier, Rule
from monitor.bore.training import predictions, scenes
from monitor.bore.training.check import Comparison, Scores
from monitor.bore.training.destination import Destination, with_fingerprints
from monitor.bore.training.evaluation import score_all
from monitor.bore.training.examples import Bore, Example, PlacedFile
from monitor.bore.training.recalibration import Recalibration
from monitor.learn import modelfile
from tests.support import bore, noise, write

RULE = Rule(smoothing_s=0, hold_s=1, margin=0.4, slope=3, offset=-1)
BORE = Bore(50, 100, 200, 240)


def scene(name, peak, is_bore, seconds=300):
    """Its `levels_db` serve as its margins."""
    times_s = np.arange(seconds)[:, None] + [0.0, 2.0]
    margins = np.interp(times_s[:, 1], [100, 101, 205, 206], [LOWEST_MARGIN, peak, peak, LOWEST_MARGIN])
    return Example(name, name, times_s, margins, margins > LOWEST_MARGIN, np.empty((0, 0)), [BORE] if is_bore else [])


def scenes_of(bore_peaks, other_peaks, condition="calm"):
    bores = [scene(f"{condition}: bore {index}", peak, True) for index, peak in enumerate(bore_peaks)]
    return bores + [scene(f"{condition}: other {index}", peak, False) for index, peak in enumerate(other_peaks)]


def margins_of(examples, shift=0.0):
    return [example.levels_db + shift * example.eligible for example in examples]


def scored(examples):
    return score_all(examples, margins_of(examples), RULE)


SCENES = scenes_of(np.linspace(0.2, 2.2, 30), np.linspace(-1.4, 0.6, 30))


def recalibrated(site, shift=0.0):
    return Recalibration(RULE, SCENES, margins_of(SCENES), margins_of(SCENES, shift)).rule(site, margins_of(site))


def test_an_unchanged_model_keeps_the_shipped_rule():
    assert recalibrated([]).model_dump() == pytest.approx(RULE.model_dump())


def test_the_rule_follows_margins_that_have_moved():
    rule = recalibrated([], shift=0.5)
    assert rule.margin == pytest.approx(RULE.margin + 0.5, abs=0.15)
    assert rule.probability(0.9) == pytest.approx(RULE.probability(0.4), abs=0.05)


def test_a_site_moves_the_threshold_only_as_far_as_its_bores_justify():
    assert recalibrated(scenes_of([-0.4], [])).margin == pytest.approx(RULE.margin, abs=0.1)
    assert recalibrated(scenes_of([-0.1] * 30, [-1] * 30)).margin < -0.1
    assert recalibrated(scenes_of([2] * 30, [0.8] * 60)).margin > 0.8


def test_a_few_hours_of_loud_bores_do_not_raise_the_threshold():
    assert recalibrated(scenes_of([2] * 30, [-1] * 30)).margin == RULE.margin


def test_a_comparison_names_what_is_lost_and_gained():
    old = scored(scenes_of([1, 1, 0], [1, 0]))
    new = scored(scenes_of([0, 0, 1], [1, 1]))
    comparison = Comparison.of(Scores(old, old), Scores(new, new), 0.5)
    lost, gained, new_false_alarms = ([one.file for one in found] for found in comparison.on_site())
    assert lost == ["calm: bore 0", "calm: bore 1"]
    assert gained == ["calm: bore 2"]
    assert new_false_alarms == ["calm: other 1"]
    assert comparison.by_condition()["calm"]["lost"] == 2


@pytest.mark.parametrize(
    ("bore_peaks", "other_peaks", "scene_shift", "is_worse"),
    [
        ([1] * 9 + [0], [0] * 4 + [1], 0, False),
        ([1] * 8 + [0] * 2, [0] * 5, 0, True),  # one false alarm less does not pay for a miss
        ([1] * 10, [0] * 3 + [1] * 2, 0, False),
        ([1] * 9 + [0], [0] * 4 + [1], -0.6, True),  # the site alone would not show it
    ],
)
def test_worse_means_a_higher_cost_on_the_site_and_the_scenes(bore_peaks, other_peaks, scene_shift, is_worse):
    old = Scores(scored(scenes_of([1] * 9 + [0], [0] * 4 + [1])), scored(SCENES))
    new = Scores(scored(scenes_of(bore_peaks, other_peaks)), score_all(SCENES, margins_of(SCENES, scene_shift), RULE))
    assert Comparison.of(old, new, 0.5).is_worse() == is_worse


def test_false_alarms_alone_make_no_model_worse():
    deaf = Scores(scored(scenes_of([], [0, 0])), [])
    hearing = Scores(scored(scenes_of([], [0, 1])), [])
    assert not Comparison.of(deaf, hearing, 0.5).is_worse()


def test_predictions_count_from_the_start_of_their_file():
    found, missed, alarmed, quiet = scored(scenes_of([1, 0], [1, 0]))
    found.example.files = [PlacedFile(0, Path("a.wav")), PlacedFile(150, Path("b.wav"))]
    rows = [row for one in (found, missed, alarmed, quiet) for row in predictions.predictions_of(one, 0.5)]
    assert [row.result for row in rows] == ["found", "missed", "false alarm", "no alert"]
    assert (rows[0].file, rows[0].passage_s, rows[0].alert_s, rows[0].warning_s) == ("b.wav", 50, -49, 99)


def test_intervals_go_by_group_and_claim_no_certainty():
    examples = scenes_of([1] * 12 + [0] * 4, [])
    by_recording = predictions.intervals(scored(examples), 0.5)
    for index, example in enumerate(examples):
        example.group = str(index // 4)
    by_day = predictions.intervals(scored(examples), 0.5)
    assert 0.25 < by_recording["miss_rate"][1] < by_day["miss_rate"][1]
    assert by_day["false_alarms_per_day"][1] > 0


@pytest.fixture
def train(cli, monkeypatch):
    """Runs `train` on one bore, with a few of the scenes, and with the new model's threshold raised as given."""
    write("site/a.wav", bore())
    Path("site/a.txt").write_text("60\t150\tbore")
    read_scenes = scenes.read
    monkeypatch.setattr(scenes, "read", lambda *arguments: read_scenes(*arguments)[::7])
    choose_rule = Recalibration.rule

    def run(raised_by, *arguments):
        def raised_rule(*evidence):
            rule = choose_rule(*evidence)
            return rule.model_copy(update={"margin": rule.margin + raised_by})

        monkeypatch.setattr(Recalibration, "rule", raised_rule)
        return cli("train", "site", "--task", "bore", "--out", "m.safetensors", *arguments)

    return run


@pytest.mark.slow
def test_a_worse_model_replaces_nothing_and_a_replaced_one_is_kept(train):
    before = modelfile.shipped_path("bore").read_bytes()
    Path("m.safetensors").write_bytes(before)
    worse = train(3)
    assert worse.status == 1
    assert "It is worse" in worse.out
    assert Path("m.safetensors").read_bytes() == before
    assert Classifier.from_model(modelfile.load(Path("m.rejected.safetensors")))

    as_good = train(0, "--json")
    assert as_good.status == 0, as_good.err
    assert not json.loads(as_good.out)["earlier"]["comparison"]["is_worse"]
    assert Path("m.previous.safetensors").read_bytes() == before != Path("m.safetensors").read_bytes()


def test_an_earlier_model_is_tested_only_on_what_it_has_not_learnt_from():
    seen, unseen = scenes_of([1, 1], [])
    seen.files = [PlacedFile(0, Path(write("a.wav", noise(1))))]
    unseen.files = [PlacedFile(0, Path(write("b.wav", noise(1))))]
    destination = Destination(Path("m"))
    destination.save(with_fingerprints(modelfile.load(modelfile.shipped_path("bore")), [seen]))
    earlier = destination.earlier_model()
    assert not earlier.has_not_seen(seen)
    assert earlier.has_not_seen(unseen)


def test_a_file_beside_the_model_is_not_overwritten(cli):
    Path("m.previous").write_text("notes")
    assert cli("train", "site", "--task", "bore", "--out", "m").refused(2, "m.previous", "not a model")


def test_each_clip_has_a_prediction_and_a_name_stays_text(cli):
    write("=site/other/a.wav", noise(2))
    assert cli("evaluate", "=site", "--task", "bore").status == 0
    (row,) = csv.DictReader(Path("evaluation/predictions.csv").read_text().splitlines())
    assert row["file"] == "'=site/other/a.wav"
    assert row["result"] == "no alert"


def test_the_shipped_scenes_belong_to_the_shipped_model():
    shipped = Classifier.from_model(modelfile.load(modelfile.shipped_path("bore")))
    shipped_scenes = scenes.read(scenes.shipped_path(), shipped.method)
    assert 0 < sum(len(one.bores) for one in shipped_scenes) < len(shipped_scenes)
