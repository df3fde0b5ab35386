"""The Whisper encoder, on random weights. Those that need the real ones run under `make test-whisper`."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from monitor.core.errors import MonitorError
from monitor.emotion.features import whisper as features
from monitor.learn.neural.whisper_weights import Size
from tests.servers import free_port
from tests.support import MONITOR, RATE_HZ, ROOT, mean_pad, noise, speech, write

# Against the shipped model's opinion, so that only learning can get them right.
EMOTIONS = {"forceful": "sad", "subdued": "angry", "lively": "happy"}

real_weights = pytest.mark.skipif(
    not os.environ.get("MONITOR_TEST_WHISPER"), reason="it needs Whisper's real weights; run `make test-whisper`"
)


@pytest.fixture
def whisper():
    """The module, imported only now since PyTorch takes seconds to load."""
    pytest.importorskip("torch")
    from monitor.learn.neural import whisper

    features.encoder.cache_clear()
    yield whisper
    features.encoder.cache_clear()


def random_whisper(folder, width, layers):
    """Save a transformers model with random weights, as OpenAI's is saved, and return its encoder."""
    import torch
    from transformers import WhisperConfig, WhisperForConditionalGeneration
    from transformers.utils import logging

    logging.disable_progress_bar()
    torch.manual_seed(0)
    heads = width // 64
    config = WhisperConfig(
        d_model=width,
        encoder_layers=layers,
        encoder_attention_heads=heads,
        encoder_ffn_dim=32,
        decoder_layers=0,
        decoder_attention_heads=heads,
        vocab_size=2,
        pad_token_id=0,
        bos_token_id=0,
        eos_token_id=1,
        decoder_start_token_id=0,
        begin_suppress_tokens=None,
    )
    model = WhisperForConditionalGeneration(config).eval()
    with torch.no_grad():
        for parameter in model.parameters():  # biases and norms begin as 0 and 1, which would hide a mix-up
            parameter += torch.randn_like(parameter) / width**0.5
    model.save_pretrained(folder)
    return model.model.encoder


def assert_same_states(ours, theirs):
    """Compare the log-mel input and the first three layers on 30 s, the only length that transformers takes."""
    import torch
    from transformers import WhisperFeatureExtractor

    samples = np.resize(speech(), 30 * RATE_HZ)
    inputs = WhisperFeatureExtractor()(samples, sampling_rate=RATE_HZ, return_tensors="pt").input_features
    log_mel = ours.log_mel(samples)
    log_mel = log_mel.clamp(min=log_mel.max() - 8)
    np.testing.assert_allclose((log_mel + 4) / 4, inputs[0], atol=2e-3)
    with torch.no_grad():
        expected = theirs(inputs, output_hidden_states=True).hidden_states
    states = ours.states(4 * inputs[0] - 4)
    np.testing.assert_allclose(torch.stack(states[:3]), torch.cat(expected[1:4]), atol=5e-3, rtol=1e-3)


def clip(manner):
    """One of the demo's clips, (samples,) at 16 kHz."""
    (path,) = ROOT.glob(f"monitor/demo/*{manner}.opus")
    samples, rate_hz = soundfile.read(path, dtype="float32")
    return soxr.resample(samples, rate_hz, RATE_HZ)


def corpus():
    rows = ["file,speaker,emotion"]
    for manner, emotion in EMOTIONS.items():
        samples = clip(manner)
        for speaker in range(4):
            start = speaker * RATE_HZ // 8
            path = write(f"{manner}{speaker}.wav", samples[start : start + 2 * RATE_HZ])
            rows.append(f"{path},{speaker},{emotion}")
    Path("voices.csv").write_text("\n".join(rows))
    return "voices.csv"


def test_the_encoder_equals_that_of_transformers(whisper, monkeypatch):
    theirs = random_whisper("toy", width=128, layers=4)
    monkeypatch.setitem(whisper.SIZES, "toy", Size(128, 4, 1, "none", "none"))
    monkeypatch.setenv("MONITOR_WHISPER", "toy")
    ours = whisper.Encoder("toy", in_integers=False)
    assert_same_states(ours, theirs)

    window = clip("lively")[: 2 * RATE_HZ]
    pooled = ours.pooled(window)
    np.testing.assert_allclose(ours.pooled(window / 4), pooled, atol=1e-3)
    np.testing.assert_allclose(whisper.Encoder("toy").pooled(window), pooled, atol=0.1)
    with pytest.raises(MonitorError, match="not whisper-tiny"):
        whisper.Encoder("tiny")


def test_weights_in_a_folder_serve_the_shipped_model_and_training(whisper, cli, monkeypatch):
    random_whisper("weights", width=768, layers=whisper.SIZES[features.SIZE].layers)
    monkeypatch.setenv("MONITOR_WHISPER", "weights")
    assert cli("analyze", write("a.wav", clip("lively")), "--model", "whisper").records("pad")
    options = ["--task", "emotion", "--method", "whisper", "--folds", 2, "--jobs", 1, "--out", "m", "--json"]
    trained = cli("train", corpus(), *options)
    assert trained.status == 0, trained.err
    assert json.loads(trained.out)["new"]["uar"] > 0.8


def test_a_folder_without_the_weights_is_explained(whisper, cli, monkeypatch):
    monkeypatch.setenv("MONITOR_WHISPER", str(Path.cwd()))
    command = ["analyze", write("a.wav", clip("lively")), "--model", "whisper"]
    assert cli(*command).refused(1, "There is no", "model.safetensors")
    Path("model.safetensors").write_bytes(b"rubbish" * 99)
    assert cli(*command).refused(1, "not whisper-small")


def test_a_layer_in_integers_bears_outliers_and_treats_each_row_alone(whisper):
    import torch

    if not whisper.quantised.is_supported():
        pytest.skip("this processor has no VNNI")
    torch.manual_seed(0)
    weight = torch.randn(40, 300)
    bias = torch.randn(40)
    rows = torch.randn(9, 300)
    rows[:, 7] = 30
    rows[8] = 0
    layer = whisper.quantised.QuantisedLinear(weight, bias)
    expected = rows @ weight.T + bias
    assert (layer(rows) - expected).std() < 0.015 * expected.std()
    assert torch.equal(layer(rows[3:4]), layer(rows)[3:4])
    assert torch.equal(layer(rows)[8], bias)


def test_offline_it_says_what_to_fetch(whisper):
    offline = {
        "HF_HUB_CACHE": "nothing",
        "HF_ASSETS_CACHE": "nothing",
        "HF_HUB_OFFLINE": "1",
        "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}",
        "MONITOR_WHISPER": "",
    }
    command = [*MONITOR, "analyze", write("a.wav", clip("lively")), "--model", "whisper"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | offline)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert "huggingface.co/openai/whisper-small" in done.stderr
    assert "MONITOR_WHISPER" in done.stderr


@real_weights
def test_the_real_encoder_equals_that_of_transformers(whisper):
    from transformers import WhisperModel

    theirs = WhisperModel.from_pretrained("openai/whisper-tiny", revision=whisper.SIZES["tiny"].revision)
    assert_same_states(whisper.Encoder("tiny", in_integers=False), theirs.encoder)


@real_weights
def test_the_shipped_model_hears_arousal_at_any_gain_and_ignores_noise(whisper, cli):
    def analyze(samples):
        result = cli("analyze", write("a.wav", samples), "--model", "whisper")
        assert result.status == 0, result.err
        return result.records()

    forceful = mean_pad(analyze(clip("forceful") / 2))
    subdued = mean_pad(analyze(clip("subdued") / 2))
    quiet = mean_pad(analyze(clip("forceful") / 32))
    assert forceful[1] > subdued[1] + 0.1
    np.testing.assert_allclose(quiet, forceful, atol=0.08)
    assert analyze(noise(4)) == []
