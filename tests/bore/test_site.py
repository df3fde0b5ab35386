"""Training and evaluating through the command, on a made-up site that the shipped model is deaf to."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import signal

from monitor.bore.training import paper_comparison, paper_samples
from monitor.learn.modelfile import shipped_path
from tests.support import RATE_HZ, bore, noise, write

PASSAGE_S = 110
SECONDS = 150


def scene(seed, kind):
    """(samples,). This site's bore is a bright rush with no rumble. Its nuisance is a hum that grows the same way."""
    times_s = np.arange(SECONDS * RATE_HZ) / RATE_HZ
    nearness = 1 / np.hypot(1, (times_s - PASSAGE_S) / (10 + seed % 5))
    if kind == "bore":
        band = signal.butter(2, [800, 3000], "band", fs=RATE_HZ, output="sos")
        sound = signal.sosfilt(band, noise(SECONDS, seed + 100, level=0.3))
    else:
        sound = 0.1 * signal.sawtooth(2 * np.pi * (90 + seed) * times_s)
    return (noise(SECONDS, seed, level=0.006) + nearness * sound).astype(np.float32)


def write_clips(seed, kind):
    samples = scene(seed, kind)
    starts_s = range(70, 120, 2) if kind == "bore" else range(0, 120, 4)
    for start_s in starts_s:
        write(f"site/{kind.title()}/take{seed}_{start_s:03}.wav", samples[start_s * RATE_HZ : (start_s + 2) * RATE_HZ])


def write_whole_file(seed, kind):
    write(f"site/{kind}/{seed}.wav", scene(seed, kind))


def write_with_arrivals(seed, kind):
    """The recorder starts a new file each minute. The log has one more bore than was recorded."""
    for minute, samples in enumerate(np.split(scene(seed, kind), [60 * RATE_HZ, 120 * RATE_HZ])):
        write(f"site/202703{10 + seed}_140{minute}00.wav", samples)
    rows = [f"{day}.03.2027;14:02\n" for day in (10, 12, 14, 16, 28)]
    Path("site/log.csv").write_text("date;time\n" + "".join(rows))


def write_with_audacity_labels(seed, kind):
    path = Path(write(f"site/202703{10 + seed}_140000.wav", scene(seed, kind)))
    path.with_suffix(".txt").write_text("60\t125\tbore" if kind == "bore" else "")


def write_with_raven_table(seed, kind):
    path = Path(write(f"site/202703{10 + seed}_140000.wav", scene(seed, kind)))
    table = "Selection\tBegin Time (s)\tEnd Time (s)\n"
    if kind == "bore":
        table += "1\t60\t125\n"
    path.with_suffix(".Table.1.selections.txt").write_text(table)


LAYOUTS = {
    "clips": write_clips,
    "whole files": write_whole_file,
    "arrivals": write_with_arrivals,
    "audacity": write_with_audacity_labels,
    "raven": write_with_raven_table,
}


def lay_out(layout):
    """Four bores and four other scenes in site/."""
    for seed, kind in enumerate(["bore", "other"] * 4):
        LAYOUTS[layout](seed, kind)


@pytest.mark.parametrize(
    ("layout", "preset"),
    [
        ("audacity", "default"),
        ("raven", "paper"),
        ("arrivals", "default"),
        ("whole files", "default"),
        ("clips", "default"),
        ("clips", "paper"),
    ],
)
@pytest.mark.slow
def test_a_site_model_learns_its_own_bore(cli, layout, preset):
    lay_out(layout)
    trained = cli("train", "site", "--task", "bore", "--out", "m", "--preset", preset, "--json")
    assert trained.status == 0, trained.err
    assert "too little data" in trained.err
    assert ("1 of 5 arrival times" in trained.err) == (layout == "arrivals")
    new, shipped = json.loads(trained.out).values()
    assert new["window_accuracy"] > max(0.85, shipped["window_accuracy"])
    if layout != "clips":
        assert new["bores"] == 4
        assert new["misses"] == 0
        assert shipped["misses"] == 4
    found = cli("analyze", write("yes.wav", scene(21, "bore")), write("no.wav", scene(22, "other")), "--model", "m")
    (event,) = found.records("bore")
    assert event["source"] == "yes.wav"
    assert event["alert_s"] < PASSAGE_S
    if layout == "audacity":  # and it has not forgotten the bores that it knew
        assert cli("analyze", write("known.wav", bore()), "--model", "m").records("bore")


@pytest.mark.parametrize("form", ["audacity", "raven"])
def test_evaluate_agrees_with_analyze_whose_labels_it_reads(cli, form):
    write("site/$a^{$.wav", bore())
    (event,) = cli("analyze", "site", "--task", "bore").records("bore")
    Path("site/$a^{$.txt").write_text(cli("analyze", "site", "--task", "bore", "--format", form).out)
    report = json.loads(cli("evaluate", "site", "--task", "bore", "--json").out)
    assert report["bores"] == 1
    assert report["misses"] == report["false_alarms"] == 0
    assert report["median_warning_s"] == pytest.approx(event["passage_s"] - event["alert_s"], abs=3)
    for name in ("trade-off", "timeline"):
        assert Path(f"evaluation/{name}.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_the_papers_comparisons(cli, monkeypatch):
    monkeypatch.setattr(paper_samples, "MAX_SAMPLES", 40)
    lay_out("arrivals")
    table = json.loads(cli("evaluate", "site", "--task", "bore", "--paper", "--json").out)
    assert [len(row) for row in table.values()] == [4] * 8
    for name in ("MFCC (12)", "LPCC (12)"):
        assert min(table[name]["RBF"].values()) > 0.85


@pytest.mark.slow
def test_only_the_split_by_recording_sees_through_a_leak():
    rng = np.random.default_rng(0)
    groups = np.arange(120) // 5
    features = rng.normal(size=(24, 108))[groups] + rng.normal(0, 0.01, (120, 108))  # they tell only the recording
    samples = paper_samples.Samples(features, groups % 2 == 0, list(groups))
    scores = paper_comparison.compare(samples, advance=lambda _: None)
    accuracy = scores["MFCC + Δ + ΔΔ (36)"]["RBF"]
    assert accuracy["4-fold"] > 0.95 > 0.75 > accuracy["by recording"]


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        (None, ["a.wav", "not labelled"]),
        ("", ["No bore is labelled"]),
        ("500\t600\tbore", ["a.wav", "500"]),
        ("30\t50\tbore", ["rises"]),
    ],
)
def test_unusable_data_is_explained_and_the_old_model_is_kept(cli, labels, words):
    write("site/a.wav", noise(70))
    if labels is not None:
        Path("site/a.txt").write_text(labels)
    before = shipped_path("bore").read_bytes()
    Path("m").write_bytes(before)
    result = cli("train", "site", "--task", "bore", "--out", "m")
    assert result.status == 1
    assert all(word in result.err.splitlines()[-1] for word in words)
    assert Path("m").read_bytes() == before


def test_train_replaces_nothing_but_a_model(cli):
    write("site/bore/a.wav", noise(2))
    assert cli("train", "site", "--task", "bore", "--out", "site/bore/a.wav").refused(2, "not a model")
