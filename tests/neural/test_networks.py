import json
import logging
import subprocess
import sys
import zlib
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from monitor.emotion.features import raw, teager
from monitor.learn import modelfile, neural
from monitor.learn.neural import CLASSIFIERS, REGRESSORS, Schedule
from monitor.learn.stages import Neural
from monitor.pipeline.windows import windows_of
from tests.emotion.test_training import clip, corpus
from tests.support import Result, noise, speech, write

N_CLIPS = 96
HELD_OUT = np.arange(N_CLIPS) >= 80
IS_HIGH = np.arange(N_CLIPS) % 2  # each clip's class

# PyTorch is imported inside the tests, since it would add seconds to the collection of every test run.
pytestmark = pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is absent")


def rows_of(extract, samples, hop_s=1.0):
    return np.concatenate([extract(windows) for windows in windows_of(samples, 16000, teager.FRONT, hop_s)])


def tone_rows(kind):
    """(N_CLIPS, the network's inputs): one window each of pulsing tones in noise, low or high."""
    extract = raw.waveforms if kind in CLASSIFIERS else raw.logmel
    rng = np.random.default_rng(0)
    times_s = np.arange(12_000) / 16000
    rows = []
    for seed, is_high in enumerate(IS_HIGH):
        hz = rng.uniform(1, 1.3) * (2200 if is_high else 200)
        tone = np.sin(2 * np.pi * hz * times_s) * np.sin(9 * times_s) / 3
        rows.append(rows_of(extract, tone.astype(np.float32) + noise(0.75, seed)))
    return np.concatenate(rows)


def dataset_for(kind, rows, is_high=IS_HIGH):
    """Each clip has a speaker of its own."""
    from monitor.learn.neural import datasets

    numbers = np.arange(N_CLIPS)
    if kind in CLASSIFIERS:
        return datasets.WaveformDataset(rows, is_high, numbers)
    targets = np.outer(is_high - 0.5, [1, 1])
    return datasets.LogMelDataset(rows, targets, numbers, numbers)


def fit(kind, dataset, schedule):
    from monitor.learn.neural import fitting

    return fitting.fit(kind, 2, dataset, HELD_OUT, schedule)


@pytest.mark.parametrize("kind", CLASSIFIERS + REGRESSORS)
@pytest.mark.slow
def test_each_network_learns(kind):
    rows = tone_rows(kind)
    epochs = 8 if kind == "blstm" else 5
    weights = fit(kind, dataset_for(kind, rows), Schedule(epochs))
    machine = Neural(kind, weights, np.zeros(2, np.float32))
    outputs = np.concatenate([machine.for_new_stream()(row[None]) for row in rows[HELD_OUT]])
    predicted = outputs.argmax(axis=1) if kind in CLASSIFIERS else outputs[:, 0] > 0
    assert np.mean(predicted == IS_HIGH[HELD_OUT]) > 0.9


def test_training_is_seeded_and_resumes_exactly(monkeypatch, caplog):
    from monitor.learn.neural.checkpoints import Checkpoint

    dataset = dataset_for("cnn-gru", tone_rows("cnn-gru"))
    uninterrupted = fit("cnn-gru", dataset, Schedule(4))
    assert not np.array_equal(uninterrupted, fit("cnn-gru", dataset, Schedule(4, seed=1)))
    add_epoch = Checkpoint.add_epoch

    def interrupt_after_epoch_2(self, *arguments):
        add_epoch(self, *arguments)
        if len(self.losses) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "add_epoch", interrupt_after_epoch_2)
    with pytest.raises(KeyboardInterrupt):
        fit("cnn-gru", dataset, Schedule(4, resume=False))
    with caplog.at_level(logging.INFO, "monitor"):
        resumed = fit("cnn-gru", dataset, Schedule(4))
    np.testing.assert_array_equal(resumed, uninterrupted)
    assert "resuming after epoch 2" in caplog.text


def test_training_stops_early(caplog):
    mislabelled = np.where(HELD_OUT, 1 - IS_HIGH, IS_HIGH)  # so that learning makes the held-out loss worse
    dataset = dataset_for("cnn-gru", tone_rows("cnn-gru"), mislabelled)
    with caplog.at_level(logging.INFO, "monitor"):
        fit("cnn-gru", dataset, Schedule(12))
    assert "stopping early" in caplog.text


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_padding_changes_nothing(kind):
    import torch

    from monitor.learn.neural import nets

    net = nets.build(kind, 4).eval()
    rows = torch.tensor(rows_of(raw.waveforms, speech()[20_000:62_000]))
    assert rows[1, 0] < rows[0, 0]
    spoilt = rows.clone()
    spoilt[1, 1 + int(rows[1, 0]) * neural.HOP :] = 9
    with torch.no_grad():
        np.testing.assert_allclose(net(spoilt)[1], net(rows[1:])[0], atol=1e-5)


def test_the_crnn_joins_every_layer_and_direction():
    from monitor.learn.neural import nets

    assert nets.build("crnn", 4).dense[0].in_features == 512
    assert nets.build("crnn-plain", 4).dense[0].in_features == 256


@pytest.mark.parametrize(
    ("kind", "checksum"),
    [
        ("crnn", 2713125510),
        ("crnn-plain", 2439245809),
        ("cnn", 2824722379),
        ("blstm", 1476720247),
        ("convlstm", 2417819629),
        ("cnn-lstm", 3094062027),
        ("cnn-gru", 4039678668),
    ],
)
def test_weights_keep_the_order_that_saved_models_have(kind, checksum):
    """If this fails, a layer was renamed or resized, and saved models would load wrongly or not at all."""
    from monitor.learn.neural import nets

    tensors = sorted(nets.build(kind, 3).state_dict().items())
    layout = [(name, tuple(tensor.shape)) for name, tensor in tensors]
    assert zlib.crc32(repr(layout).encode()) == checksum


@pytest.mark.parametrize(("hop_s", "tolerance"), [(0.1, 1), (1.0, 1), (2.0, 5)])
def test_the_convlstm_sees_five_patches_a_second(hop_s, tolerance):
    import torch

    from monitor.learn.neural.logmel import PatchCutter

    cutter = PatchCutter()
    count = 0
    for row in rows_of(raw.logmel, speech()[: 10 * 16000], hop_s):
        patches, _ = cutter.cut(torch.tensor(row))
        count += len(patches)
    assert count == pytest.approx(49, abs=tolerance)


def test_the_convlstm_carries_its_state_until_a_break():
    import torch

    from monitor.learn.neural import nets

    torch.manual_seed(0)
    machine = Neural("convlstm", nets.flatten(nets.build("convlstm", 3)), np.zeros(3, np.float32))
    rows = rows_of(raw.logmel, speech()[: 10 * 16000])
    all_at_once = machine.for_new_stream()(rows)
    one_by_one = np.concatenate([machine(row[None]) for row in rows])
    np.testing.assert_array_equal(one_by_one, all_at_once)

    started_later = machine.for_new_stream()(rows[1:])
    assert np.abs(started_later[1] - all_at_once[2]).max() > 1e-7

    after_a_break = machine.for_new_stream()(rows[[0, 6]])
    alone = machine.for_new_stream()(rows[6:7])
    np.testing.assert_array_equal(after_a_break[1], alone[0])


@pytest.mark.parametrize("method", ["crnn", "convlstm"])
@pytest.mark.slow
def test_a_network_through_every_command(cli, method):
    trained = cli("train", *corpus(), "--model", method, "--epochs", 2, "--out", "m", "--json")
    assert trained.status == 0, trained.err
    assert "epoch 2 of 2" in trained.err
    network = modelfile.load(Path("m")).network
    assert method in [stage.machine.stored_kind() for stage in network.values()]

    names = [write(name, clip("subdued")[:52_000]) for name in ("a.wav", "b.wav")]
    analysed = cli("analyze", *names, "--model", "m").records()
    live = cli("run", "b.wav", "--model", "m").records()
    assert live
    assert live == [record for record in analysed if record["source"] == "b.wav"]

    evaluated = cli("evaluate", *corpus(), "--model", "m", "--json")
    assert json.loads(evaluated.out)["clips"] == 36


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
