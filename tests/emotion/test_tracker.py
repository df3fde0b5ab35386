import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.audio.file import read_mono
from monitor.simulate import rooms
from tests.support import ROOT, bore, detect, mean_pad, noise, speech


def clip(name):
    return read_mono(next((ROOT / "monitor" / "demo").glob(f"*{name}.opus")), 16000)


def test_records_keep_the_contract():
    records = detect("emotion", speech())
    assert len(records) > 15
    for record in records:
        probabilities = record["probabilities"]
        assert all(-1 <= record[name] <= 1 for name in ("pleasure", "arousal", "dominance"))
        assert list(probabilities) == ["angry", "happy", "neutral", "sad"]
        assert sum(probabilities.values()) == pytest.approx(1, abs=1e-3)
        assert probabilities[record["emotion"]] == max(probabilities.values())


def test_a_raised_voice_is_more_aroused_than_a_subdued_one():
    assert mean_pad(detect("emotion", clip("forceful")))[1] > mean_pad(detect("emotion", clip("subdued")))[1] + 0.2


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
        lambda: rooms.knocks(np.random.default_rng(99), 320_000),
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


def test_nothing_carries_over_a_long_silence():
    def last(first):
        samples = np.concatenate([np.pad(clip(first), (0, 240_000))[:240_000], clip("subdued")])
        return [record["arousal"] for record in detect("emotion", samples) if record["start_s"] >= 13]

    assert last("forceful") == pytest.approx(last("plain"), abs=1e-3)


@settings(max_examples=10)
@given(st.integers(50, 100_000))
def test_block_size_never_changes_a_record(block_length):
    samples = speech()[: 9 * 16000 + 5555]
    assert detect("emotion", samples, 22050, block_length=block_length) == detect("emotion", samples, 22050) != []
