import subprocess
import sys

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba.extending import is_jitted

from monitor import assemble
from monitor.config.loading import from_table
from monitor.emotion.features import contours, gestures, voice
from monitor.emotion.speakers import features, hypotheses, voices
from monitor.simulate import indoor
from tests.emotion.voices import clip
from tests.support import bore, detect, mean_pad, noise, speech


def test_records_keep_the_contract():
    records = detect("emotion", speech())
    assert len(records) > 15
    for record in records:
        probabilities = record["probabilities"]
        assert all(-1 <= record[name] <= 1 for name in ("pleasure", "arousal", "dominance"))
        assert list(probabilities) == ["angry", "happy", "neutral", "sad"]
        assert sum(probabilities.values()) == pytest.approx(1, abs=1e-3)
        assert probabilities[record["emotion"]] == max(probabilities.values())


def test_warming_up_reaches_every_kernel_that_speech_does(monkeypatch):
    reached = set()

    def noting(name, kernel):
        def call(*arguments):
            reached.add((name, *map(numba.typeof, arguments)))
            return kernel(*arguments)

        return call

    task = assemble.load_task(from_table({"task": "emotion"}))
    for module in (contours, features, gestures, hypotheses, voice, voices):
        for name, value in vars(module).items():
            if is_jitted(value) and value.__module__ == module.__name__:
                monkeypatch.setattr(module, name, noting(name, value))
    assemble.warm_up(task)
    warmed = set(reached)
    reached.clear()
    assert detect("emotion", clip("lively"))
    assert len(reached) > 20
    assert reached <= warmed


def test_a_raised_voice_is_more_aroused_than_a_subdued_one():
    _, raised, _ = mean_pad(detect("emotion", clip("forceful")))
    _, subdued, _ = mean_pad(detect("emotion", clip("subdued")))
    assert raised > subdued + 0.2


def test_a_clip_shorter_than_a_window_is_scored():
    (record,) = detect("emotion", clip("plain")[:16000])
    assert (record["start_s"], record["end_s"]) == (0, 1)


def test_speaks_only_around_the_speech():
    samples = np.pad(clip("plain")[:16000], 5 * 16000) + noise(11, level=0.002)
    assert [record["start_s"] for record in detect("emotion", samples)] == [4, 5]


@pytest.mark.parametrize(
    "make",
    [
        lambda: np.zeros(160_000, np.float32),
        lambda: np.full(160_000, 0.3, np.float32),
        lambda: noise(20),
        lambda: np.sin(np.arange(160_000) * 0.1).astype(np.float32),
        lambda: indoor.knocks(np.random.default_rng(99), 320_000),
        bore,
    ],
    ids=["silence", "stuck", "noise", "tone", "knocks", "bore"],
)
def test_other_sounds_get_no_score(make):
    assert detect("emotion", make()) == []


@pytest.mark.parametrize(("gain", "offset"), [(0.05, 0), (1, 0.2)])
def test_gain_and_offset_do_not_move_the_result(gain, offset):
    changed = detect("emotion", speech() * np.float32(gain) + np.float32(offset))
    np.testing.assert_allclose(mean_pad(changed), mean_pad(detect("emotion", speech())), atol=0.005)


def test_only_the_baseline_carries_over_a_long_silence(monkeypatch):
    monkeypatch.setattr("monitor.emotion.baseline.Baseline.learn", lambda *_: None)

    def arousal_after(manner):
        first_15_s = np.pad(clip(manner), (0, 240_000))[:240_000]
        samples = np.concatenate([first_15_s, clip("subdued")])
        return [record["arousal"] for record in detect("emotion", samples) if record["start_s"] >= 13]

    assert arousal_after("forceful") == pytest.approx(arousal_after("plain"), abs=1e-3)


@settings(max_examples=10)
@given(st.integers(50, 100_000))
def test_block_size_never_changes_a_record(block_length):
    samples = speech()[: 9 * 16000 + 5555]
    whole = detect("emotion", samples, 22050)
    assert whole
    assert detect("emotion", samples, 22050, block_length=block_length) == whole


def test_the_track_follows_a_change_within_three_seconds():
    subdued_9_s = np.tile(clip("subdued"), 2)[:144_000]
    records = detect("emotion", np.concatenate([subdued_9_s, np.tile(clip("forceful"), 2)]))

    def mean_arousal(first_end_s, last_end_s):
        return np.mean([record["arousal"] for record in records if first_end_s <= record["end_s"] <= last_end_s])

    before = mean_arousal(4, 9)
    after = mean_arousal(13, 16)
    assert after > before + 0.2
    assert mean_arousal(12, 12) - before > 0.7 * (after - before)


def test_what_runs_does_not_import_what_trains():
    script = """
import sys
import numpy as np
import monitor
import monitor.emotion.profile, monitor.emotion.summary
monitor.analyze(np.zeros(48_000, np.float32), task="emotion", rate_hz=16_000)
print(*sys.modules)
"""
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "monitor.emotion.processor" in loaded
    assert [name for name in loaded if name.startswith(("monitor.emotion.training", "sklearn", "torch"))] == []
