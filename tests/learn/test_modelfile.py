import json
import pickle
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from monitor.bore import methods
from monitor.emotion.features import inputs
from monitor.learn import modelfile
from monitor.pipeline.windows import windows_of
from tests.support import has_whisper, noise, write

SHIPPED = modelfile.shipped_path("bore")


def edited(edit):
    """The shipped model's bytes, after `edit` has changed its header."""
    with safetensors.safe_open(SHIPPED, "numpy") as file:
        header = json.loads(file.metadata()["monitor"])
    edit(header)
    return safetensors.numpy.save(safetensors.numpy.load_file(SHIPPED), {"monitor": json.dumps(header)})


def test_saving_and_loading_changes_nothing():
    modelfile.save(modelfile.load(SHIPPED), Path("copy"))
    assert Path("copy").read_bytes() == SHIPPED.read_bytes()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: b"", "not a monitor model"),
        (lambda: pickle.dumps({"a": 1}), "not a monitor model"),
        (lambda: b"\xff" * 8 + b"{}", "not a monitor model"),
        (lambda: safetensors.numpy.save({"a": np.zeros(1)}), "not a monitor model"),
        (lambda: SHIPPED.read_bytes()[:-9], "damaged"),
        (lambda: SHIPPED.read_bytes()[:-4] + bytes(4), "damaged"),
        (lambda: edited(lambda header: header.update(version=2)), "Upgrade"),
        (lambda: edited(lambda header: header["settings"].pop("slope")), "damaged"),
        (lambda: edited(lambda header: header["features"][0].update(revision=2)), "learnt on features"),
        (lambda: edited(lambda header: header["features"][0]["front_end"].update(n_fft=512)), "learnt on features"),
        (lambda: edited(lambda header: header["features"][0]["names"].reverse()), "learnt on features"),
        (lambda: edited(lambda header: header["stages"][0].update(inputs=["bore"])), "damaged"),
        (lambda: edited(lambda header: header["stages"][0].update(kind="forest")), 'unknown kind "forest"'),
        (lambda: modelfile.shipped_path("emotion").read_bytes(), "for emotion, not bore"),
    ],
)
def test_a_wrong_model_gets_one_line(cli, make, words):
    Path("m.bin").write_bytes(make())
    assert cli("analyze", write("a.wav", noise(1)), "--task", "bore", "--model", "m.bin").refused(1, "m.bin", words)


def test_a_huge_file_is_refused_unread(cli):
    with Path("m.bin").open("wb") as file:
        file.truncate(modelfile.MAX_BYTES + 1)
    assert cli("analyze", "a.wav", "--model", "m.bin").refused(1, "256 MB")


def test_a_failed_save_leaves_the_old_model(monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    Path("m").write_text("old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(modelfile.MonitorError, match="No space"):
        modelfile.save(replace(modelfile.load(SHIPPED), about="new"), Path("m"))
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("m", "old")]


@cache
def probe_signal():
    """Two minutes at 16 kHz of a fixed signal that grows, glides and pulses."""
    times_s = np.arange(120 * 16000) / 16000
    buzz = np.tanh(4 * np.sin(2 * np.pi * 150 * times_s + 9 * np.sin(7 * times_s))) * np.sin(9 * times_s) ** 2
    hiss = np.random.RandomState(0).normal(size=len(times_s))  # this generator's stream never changes
    return (0.01 * hiss + 0.2 * buzz * (times_s / 120) ** 3).astype(np.float32)


def assert_as_recorded(features, row):
    """If this fails, stored models would be fed other features: add a revision, and leave this one as it was."""
    recorded = json.loads(Path(__file__).with_name("feature_values.json").read_text())
    np.testing.assert_allclose(row, recorded[f"{features.name} {features.revision}"], atol=0.03, rtol=0.01)


@pytest.mark.parametrize("name", inputs.INPUTS)
def test_emotion_features_still_have_the_values_that_saved_models_learnt_on(name):
    if name == "whisper-small" and not has_whisper():
        pytest.skip("Whisper's weights are absent")
    model_input = inputs.INPUTS[name]
    windows = next(windows_of(probe_signal()[-32000:], 16000, inputs.front_for(inputs.INPUTS)))
    row = model_input.table(windows)[0]
    if isinstance(model_input.features.names, range):
        row = row[::101]  # too many to record
    assert_as_recorded(model_input.features, row)


@pytest.mark.parametrize("name", methods.METHODS)
def test_bore_features_still_have_the_values_that_saved_models_learnt_on(name):
    method = methods.METHODS[name]
    batches = windows_of(probe_signal(), 16000, method.features.front)
    extracted = np.concatenate([method.extract(windows) for windows in batches])
    follow = method.follower(1.0)
    followed = follow(extracted, np.arange(len(extracted)))
    assert_as_recorded(method.features, followed.features[-1])
