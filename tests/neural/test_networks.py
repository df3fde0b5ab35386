import json
import logging
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from monitor.emotion.features import raw, teager
from monitor.learn import modelfile, neural
from monitor.learn.neural import CLASSIFIERS, TRACKERS, Schedule
from monitor.learn.stages import Neural
from monitor.pipeline.windows import windows_of
from tests.emotion.test_training import clip, corpus
from tests.support import Result, noise, speech, write

torch = pytest.importorskip("torch")

from monitor.learn.neural import checkpoints, datasets, fitting, nets  # noqa: E402


def rows_of(extract, samples, hop_s=1.0):
    return np.concatenate([extract(found) for found in windows_of(samples, 16000, teager.FRONT, hop_s)])


def course_for(kind, count=96):
    """Pulsing tones in noise, low or high."""
    rng, high, times_s = np.random.default_rng(0), np.arange(count) % 2, np.arange(12_000) / 16000
    sounds = [
        (np.sin(2 * np.pi * rng.uniform(1, 1.3) * (200 + 2000 * up) * times_s) * np.sin(9 * times_s) / 3).astype("f")
        + noise(0.75, seed)
        for seed, up in enumerate(high)
    ]
    rows = np.concatenate([rows_of(raw.waveforms if kind in CLASSIFIERS else raw.pictures, one) for one in sounds])
    if kind in CLASSIFIERS:
        return datasets.Classes(rows, high, np.arange(count)), rows, high
    return datasets.Tracks(rows, np.outer(high - 0.5, [1, 1]), np.arange(count), np.arange(count)), rows, high


HELD = np.arange(96) >= 80


@pytest.mark.parametrize("kind", CLASSIFIERS + TRACKERS)
def test_each_network_learns(kind):
    course, rows, high = course_for(kind)
    machine = Neural(kind, fitting.fit(kind, 2, course, HELD, Schedule(8 if kind == "blstm" else 5)), np.zeros(2, "f"))
    outputs = np.concatenate([replace(machine)(row[None]) for row in rows[HELD]])
    guesses = outputs.argmax(axis=1) if kind in CLASSIFIERS else outputs[:, 0] > 0
    assert np.mean(guesses == high[HELD]) > 0.9


def test_training_is_seeded_resumes_exactly_and_stops_early(monkeypatch, caplog):
    course, *_ = course_for("cnn-gru")
    whole = fitting.fit("cnn-gru", 2, course, HELD, Schedule(4))
    assert not np.array_equal(whole, fitting.fit("cnn-gru", 2, course, HELD, Schedule(4, seed=1)))
    add_epoch = checkpoints.Checkpoint.add_epoch

    def interrupted(self, *arguments):
        add_epoch(self, *arguments)
        if len(self.losses) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoints.Checkpoint, "add_epoch", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fitting.fit("cnn-gru", 2, course, HELD, Schedule(4, resume=False))
    with caplog.at_level(logging.INFO, "monitor"):
        np.testing.assert_array_equal(fitting.fit("cnn-gru", 2, course, HELD, Schedule(4)), whole)
        assert "resuming after epoch 2" in caplog.text
        monkeypatch.undo()
        course._pad[HELD] *= -1  # so that learning makes the held-out speakers worse
        fitting.fit("cnn-gru", 2, course, HELD, Schedule(12, resume=False))
    assert "stopping early" in caplog.text


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_padding_changes_nothing(kind):
    net, rows = nets.build(kind, 4).eval(), torch.tensor(rows_of(raw.waveforms, speech()[20_000:62_000]))
    assert rows[1, 0] < rows[0, 0]
    spoilt = rows.clone()
    spoilt[1, 1 + int(rows[1, 0]) * neural.HOP :] = 9
    with torch.no_grad():
        np.testing.assert_allclose(net(spoilt)[1], net(rows[1:])[0], atol=1e-5)


def test_the_crnn_joins_every_layer_and_direction():
    assert [nets.build(kind, 4).dense[0].in_features for kind in ("crnn", "crnn-plain")] == [512, 256]


@pytest.mark.parametrize("hop_s", [0.1, 1.0, 2.0])
def test_the_convlstm_sees_five_patches_a_second_and_carries_its_state(hop_s):
    rows, cutter = rows_of(raw.pictures, speech()[: 10 * 16000], hop_s), nets.Cutter()
    assert sum(len(cutter.cut(torch.tensor(row))[0]) for row in rows) == pytest.approx(49, abs=1 + 4 * (hop_s == 2))
    if hop_s == 1:
        torch.manual_seed(0)
        machine = Neural("convlstm", nets.flatten(nets.build("convlstm", 3)), np.zeros(3, "f"))
        carried = replace(machine)(rows)
        np.testing.assert_array_equal(np.concatenate([machine(row[None]) for row in rows]), carried)
        assert np.abs(replace(machine)(rows[1:])[1] - carried[2]).max() > 1e-7
        np.testing.assert_array_equal(replace(machine)(rows[[0, 6]])[1], replace(machine)(rows[6:7])[0])


@pytest.mark.parametrize("method", ["crnn", "convlstm"])
def test_a_network_through_every_command(cli, method):
    trained = cli("train", *corpus(), "--model", method, "--epochs", 2, "--out", "m", "--json")
    assert (trained.status, "epoch 2 of 2" in trained.err) == (0, True), trained.err
    assert method in [
        stage.machine.kind for stage in modelfile.load(Path("m")).network.values() if isinstance(stage.machine, Neural)
    ]
    names = [write(name, clip("subdued")[:52_000]) for name in ("a.wav", "b.wav")]
    both = cli("analyze", *names, "--model", "m").records()
    assert cli("run", "b.wav", "--model", "m").records() == [one for one in both if one["source"] == "b.wav"] != []
    assert json.loads(cli("evaluate", *corpus(), "--model", "m", "--json").out)["clips"] == 36


def test_the_core_never_imports_torch_and_says_how_to_get_it():
    program = """
import sys
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name == "torch" else find(name, *rest)
from monitor.cli import main
sys.exit(main())"""

    def without_torch(*arguments):
        done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
        return Result(done.returncode, done.stdout, done.stderr)

    name = write("a.wav", speech()[:80_000])
    assert without_torch("analyze", name, "--task", "emotion").records()
    assert without_torch("analyze", name, "--model", "whisper").refused(1, "pip install", "neural")
    assert without_torch("train", *corpus(), "--method", "crnn", "--out", "m").refused(1, "pip install")
