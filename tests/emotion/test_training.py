"""Training, evaluating and calibrating through the command, on cuts of the demo's voice at six speeds."""

import json
from pathlib import Path

import numpy as np
import pytest

from monitor.audio.file import read_mono
from monitor.cli.labelled import METHODS
from monitor.emotion.training import fitting, methods
from monitor.simulate.loops import at_speed
from tests.support import ROOT, detect, mean_pad, noise, write

# Against the shipped model's opinion, so that only learning can get them right.
LABELS = {"forceful": ("sad", 2), "subdued": ("angry", 8), "lively": ("happy", 5)}


def clip(manner, speed=1.0):
    return at_speed(read_mono(next((ROOT / "monitor" / "demo").glob(f"*{manner}.opus")), 16000), speed)


def corpus(columns=("emotion", "arousal")):
    lines = [",".join(["file", "speaker", "sex", *columns])]
    for speaker, speed in enumerate(np.linspace(0.95, 1.05, 6)):
        for manner, (emotion, arousal) in LABELS.items():
            for part in range(2):
                name = write(f"d/{speaker}{manner}{part}.wav", clip(manner, speed)[part * 24000 :][:32000])
                cells = {"emotion": emotion, "arousal": str(arousal)}
                lines.append(",".join([name, str(speaker), "fm"[speaker % 2], *map(cells.get, columns)]))
    Path("a.csv").write_text("\n".join(lines))
    return "a.csv", "--task", "emotion", "--scale", "1-9"


def test_the_command_offers_every_method():
    assert tuple(methods.METHODS) == METHODS


@pytest.mark.parametrize("method", METHODS[: METHODS.index("whisper")])
def test_each_method_trains_saves_and_runs(cli, method):
    trained = cli("train", *corpus(), "--method", method, "--folds", 2, "--out", "m", "--json")
    assert trained.status == 0, trained.err
    new, shipped = json.loads(trained.out).values()
    assert new["uar"] > 0.8 > shipped["uar"]
    assert new["arousal"]["ccc"] > 0.7 > shipped["arousal"]["ccc"]
    assert "pleasure" not in new  # derived targets are not scored
    assert Path("m.confusion.png").read_bytes().startswith(b"\x89PNG")
    (record,) = cli(
        "analyze", write("new.wav", clip("subdued", 1.02)[:56000]), "--model", "m", "--per", "file"
    ).records()
    assert (record["emotion"], list(record["probabilities"])) == ("angry", ["angry", "happy", "sad"])
    assert record["arousal"] > 0.3


@pytest.mark.parametrize(("columns", "classes"), [(["arousal"], 4), (["emotion"], 3)])
def test_what_the_labels_lack_is_filled_in(cli, columns, classes):
    assert cli("train", *corpus(columns), "--folds", 2, "--out", "m").status == 0
    records = cli("analyze", write("new.wav", clip("subdued")), "--model", "m").records()
    assert len(records[0]["probabilities"]) == classes
    assert mean_pad(records)[1] > 0.25


def test_evaluate_agrees_with_analyze_and_caches_features(cli, monkeypatch):
    arguments = corpus()
    write("d/0lively0.wav", noise(2))
    report = json.loads(cli("evaluate", *arguments, "--json").out)
    records = cli("analyze", "d", "--task", "emotion", "--per", "file").records()
    errors = [abs(record.get("arousal", 0) - (LABELS[record["source"][3:-5]][1] - 5) / 4) for record in records]
    assert report["arousal"]["mae"] == pytest.approx(np.mean(errors), abs=1e-3)
    assert (report["clips"], report["no_speech"], report["confusion"]["happy"]["no speech"]) == (36, 1, 1)
    assert list(report["by"]) == ["sex f", "sex m"]
    assert Path("evaluation/confusion.png").is_file()
    monkeypatch.setattr(fitting, "read_mono", None)
    assert json.loads(cli("evaluate", *arguments, "--json").out) == report


def test_the_papers_comparisons(cli, monkeypatch):
    monkeypatch.setattr("monitor.learn.grey.COUNTS", 2)
    tables = json.loads(cli("evaluate", *corpus(), "--paper", "--json").out)
    assert [name.split(",")[1] for name in tables["regression"]] == [" arousal"] * 4
    assert all(cell["r"] > 0.8 for row in tables["regression"].values() for cell in row.values())
    assert [row["by speaker"] > 0.8 for row in tables["classification"].values()] == [True] * 3


def test_a_profile_makes_its_voice_neutral_and_hears_loudness(cli):
    usual = np.concatenate([clip("lively", speed) for speed in (0.97, 1.03, 0.99, 1.01, 0.95)])
    assert cli("calibrate", "Anna", write("usual.wav", usual)).status == 0

    def arousal(gain, *flags):
        return mean_pad(cli("analyze", write("a.wav", gain * clip("lively")), "--task", "emotion", *flags).records())[1]

    assert abs(arousal(1, "--profile", "anna")) < arousal(1) - 0.25
    assert arousal(3, "--profile", "anna") > arousal(0.3, "--profile", "anna") + 0.03
    assert cli("analyze", "a.wav", "--task", "emotion", "--profile", "ana").refused(1, '"anna"')
    assert cli("calibrate", "anna", write("none.wav", noise(30))).refused(1, "0 s of speech")
    assert cli("calibrate", "a/../b", "usual.wav").refused(2, "cannot be called")
    next(Path(".data").rglob("anna.json")).write_text("{}")
    assert cli("analyze", "a.wav", "--task", "emotion", "--profile", "anna").refused(1, "damaged")


def test_one_record_per_utterance_or_file_and_a_timeline(cli):
    samples = np.concatenate([np.pad(clip(manner), 40_000) for manner in ("subdued", "forceful")])
    names = write("a.wav", samples), write("b.wav", noise(3))
    first, second = cli("analyze", *names, "--task", "emotion", "--per", "utterance", "--plot", "t.png").records()
    assert first["end_s"] < second["start_s"]
    assert first["arousal"] < second["arousal"]
    assert Path("t.png").read_bytes().startswith(b"\x89PNG")
    whole, silent = cli("analyze", *names, "--task", "emotion", "--per", "file").records()
    assert (whole["windows"], silent["type"]) == (first["windows"] + second["windows"], "no_speech")
    assert mean_pad([whole]) == pytest.approx(mean_pad(detect("emotion", samples)), abs=0.005)


def test_the_track_follows_a_change_within_three_seconds():
    records = detect("emotion", np.concatenate([np.tile(clip("subdued"), 2)[:144_000], np.tile(clip("forceful"), 2)]))
    before, after = (
        np.mean([r["arousal"] for r in records if low <= r["end_s"] <= high]) for low, high in ((4, 9), (13, 16))
    )
    (then,) = (record["arousal"] for record in records if record["end_s"] == 12)
    assert after > before + 0.2
    assert then - before > 0.7 * (after - before)
