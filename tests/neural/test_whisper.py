"""These fetch whisper-tiny and whisper-small from Hugging Face, once."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.emotion.test_training import clip, corpus
from tests.servers import free_port
from tests.support import MONITOR, Result, mean_pad, noise, speech, write

torch = pytest.importorskip("torch")

from monitor.learn.neural import whisper  # noqa: E402


def test_the_encoder_equals_that_of_transformers():
    from transformers import WhisperFeatureExtractor, WhisperModel

    samples, ours = np.resize(speech(), 30 * 16000), whisper.Encoder("tiny", 4, halved=False)
    inputs = WhisperFeatureExtractor()(samples, sampling_rate=16000, return_tensors="pt").input_features
    log_mel = ours.log_mel(samples)
    log_mel = log_mel.clamp(min=log_mel.max() - 8)
    np.testing.assert_allclose((log_mel + 4) / 4, inputs[0], atol=2e-3)
    with torch.no_grad():
        theirs = WhisperModel.from_pretrained("openai/whisper-tiny").encoder(inputs, output_hidden_states=True)
    np.testing.assert_allclose(ours.states(4 * inputs[0] - 4)[2], theirs.hidden_states[3][0], atol=5e-3, rtol=1e-3)


def test_the_shipped_model_hears_arousal_at_any_gain_and_ignores_noise(cli):
    sounds = {
        "up": clip("forceful") / 2,
        "down": clip("subdued") / 2,
        "quiet": clip("forceful") / 32,
        "noise": noise(4),
    }
    records = cli(
        "analyze", *(write(f"{name}.wav", sound) for name, sound in sounds.items()), "--model", "whisper"
    ).records()
    up, down, quiet = (
        mean_pad([r for r in records if r["source"] == f"{name}.wav"]) for name in ("up", "down", "quiet")
    )
    assert up[1] > down[1] + 0.1
    np.testing.assert_allclose(quiet, up, atol=0.08)
    assert "noise.wav" not in {record["source"] for record in records}


def test_a_head_of_ones_own(cli):
    trained = cli("train", *corpus(), "--method", "whisper", "--folds", 2, "--jobs", 1, "--out", "m", "--json")
    assert json.loads(trained.out)["new"]["uar"] > 0.8


def test_a_folder_will_do_and_offline_it_says_what_to_fetch():
    def analyze(**environment):
        command = [*MONITOR, "analyze", write("a.wav", speech()[:60_000]), "--model", "whisper"]
        offline = {"HF_HUB_CACHE": "nothing", "HF_HUB_OFFLINE": "1", "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | offline | environment)
        return Result(done.returncode, done.stdout, done.stderr)

    result = analyze()
    assert (result.status, "Traceback" in result.err) == (1, False)
    assert all(words in result.err for words in ("huggingface.co/openai/whisper-small", "MONITOR_WHISPER"))
    assert analyze(MONITOR_WHISPER=str(whisper.find_weights("small").parent)).records()
    assert analyze(MONITOR_WHISPER=str(whisper.find_weights("tiny").parent)).refused(1, "not whisper-small")
    assert analyze(MONITOR_WHISPER=str(Path.cwd())).refused(1, "model.safetensors")
