"""The scorer's gates, and the baseline that it learns of each speaker."""

from functools import cache

import numpy as np
import pytest

from models.recipes.data import read_labels
from monitor.audio.file import read_mono
from monitor.emotion.baseline import MEMORY_S, N_VARYING, PRIOR_S, Baseline, baseline_rows, learn_in_order
from monitor.emotion.features.inputs import PROFILED, extract_all, front_for
from monitor.emotion.scorer import Scorer, is_unsure
from monitor.learn import modelfile
from monitor.pipeline.windows import windows_of
from tests.emotion.voices import clip
from tests.support import RATE_HZ, detect, noise, of_type

WIDTH = N_VARYING + 2


@cache
def shipped():
    return Scorer.from_model(modelfile.load(modelfile.shipped_path("emotion")))


def tables_of(samples):
    return extract_all(windows_of(samples, RATE_HZ, front_for(PROFILED)), PROFILED).tables


def scores_of(samples, speaker):
    condensed = shipped().condense(tables_of(samples))
    return shipped().score_speakers(condensed, [speaker] * len(condensed["traits"]))


def rows_of(traits, baselines):
    return baseline_rows(traits, learn_in_order(baselines, traits, np.ones(len(traits), np.float32)))


def random_traits(seed, count):
    return np.random.default_rng(seed).normal(2, 3, (count, WIDTH)).astype(np.float32)


@pytest.mark.parametrize("seed", range(3))
def test_a_baseline_is_the_shrunken_mean_and_deviation_of_the_past_only(seed):
    traits = random_traits(seed, 20)
    rows = rows_of(traits, [Baseline(WIDTH)] * 20)
    assert not rows[0].any()
    for count in range(1, 20):
        trust = count / (count + PRIOR_S)
        past = traits[:count]
        louder_db = np.clip(traits[count, -1] - past[:, -1].mean(), -15, 15)
        own = [*past[:, :-1].mean(axis=0), louder_db, *past[:, -N_VARYING:].std(axis=0)]
        np.testing.assert_allclose(rows[count], [*(trust * np.array(own)), trust, 0], atol=1e-4)


def test_speakers_who_take_turns_have_baselines_of_their_own():
    traits = random_traits(0, 20)
    rows = rows_of(traits, [Baseline(WIDTH), Baseline(WIDTH)] * 10)
    np.testing.assert_array_equal(rows[1::2], rows_of(traits[1::2], [Baseline(WIDTH)] * 10))


def test_a_baseline_counts_seconds_whatever_the_hop_and_forgets_old_speech():
    baseline = Baseline(WIDTH, hop_s=0.25)
    rows_of(np.zeros((40, WIDTH), np.float32), [baseline] * 40)
    assert baseline.speech_s == 10
    count = int(4 * 4 * MEMORY_S)
    rows_of(np.zeros((count, WIDTH), np.float32), [baseline] * count)
    rows_of(np.ones((count, WIDTH), np.float32), [baseline] * count)
    assert baseline.mean[0] > 0.95


def test_a_profile_is_trusted_at_once_and_never_drifts():
    rows = rows_of(random_traits(0, 20), [Baseline(WIDTH, profile=np.ones(WIDTH, np.float32))] * 20)
    assert (rows[:, : WIDTH - 1] == 1).all()
    assert (rows[:, -2:] == 1).all()


def test_someone_angry_from_the_first_word_stays_angry():
    records = detect("emotion", np.tile(clip("forceful"), 12))
    last_emotions = [record["emotion"] for record in records[-20:]]
    assert last_emotions.count("angry") >= 15


def test_a_voice_is_measured_against_its_own_past():
    def arousal_after(speed):
        """Of one clip, after a mixture of moods in a voice that is so much higher."""
        speaker = shipped().new_speaker()
        scores_of(np.concatenate([clip(manner, speed) for manner in ("plain", "lively", "subdued") * 2]), speaker)
        _, arousal, *_ = scores_of(clip("lively"), speaker).mean(axis=0)
        return arousal

    assert arousal_after(0.8) > arousal_after(1.25) + 0.05


def test_a_plain_voice_is_neutral_and_sure():
    records = detect("emotion", clip("plain"))
    assert {(record["emotion"], record["unsure"], record["poor"]) for record in records} == {("neutral", False, False)}


def test_speech_in_loud_noise_is_heard_and_marked_as_poor():
    samples = np.tile(clip("plain"), 2)
    hiss = noise(20)[: len(samples)]
    records = detect("emotion", samples + hiss * (2 * samples.std() / hiss.std()))
    assert len(records) > 4
    assert np.mean([record["poor"] for record in records]) > 0.7


def test_unsure_means_that_no_class_has_half():
    assert is_unsure({"angry": 0.49, "happy": 0.3, "sad": 0.21})
    assert not is_unsure({"angry": 0.5, "happy": 0.3, "sad": 0.2})


def test_the_gate_extracts_nothing_twice_and_little_of_silence():
    tables = tables_of(np.pad(clip("plain"), (0, 10 * RATE_HZ)))
    count = len(tables["voice"])
    asked = []

    def look_up(name, indices):
        asked.append((name, len(indices)))
        return tables[name][indices]

    gating = shipped().gate(count, look_up, PROFILED)
    assert sorted(name for name, _ in asked) == sorted(PROFILED)
    assert len(gating.speech) <= dict(asked)["contours"] < count - 7
    np.testing.assert_array_equal(gating.tables["contours"], tables["contours"][gating.speech])


def share_of_windows(folder, rows, wanted):
    """Of the windows of these recordings, the share that the gate counts as "speech", or as "laughter"."""
    recordings = [tables_of(read_mono(folder / row["file"], RATE_HZ)) for row in rows]
    tables = {name: np.concatenate([each[name] for each in recordings]) for name in PROFILED}
    count = len(tables["voice"])
    gating = shipped().gate(count, lambda name, indices: tables[name][indices], ())
    return len(getattr(gating, wanted)) / count


# The model learnt from the recordings of the tests below, so they catch breakage and prove no accuracy.
@pytest.mark.parametrize(("name", "stride"), [("household", 20), ("emogator", 41), ("music", 8)])
def test_indoor_sounds_are_not_speech(data, name, stride):
    folder = data / "indoor" / name
    assert share_of_windows(folder, read_labels(folder)[::stride], "speech") < 0.03


def test_laughter_is_told_from_crying(data):
    folder = data / "indoor" / "household"
    laughs = [row for row in read_labels(folder) if row["class"] == "laughing"]
    cries = [row for row in read_labels(folder) if row["class"] == "crying-baby"]
    assert share_of_windows(folder, laughs[:8], "laughter") > 0.6
    assert share_of_windows(folder, cries[:8], "laughter") < 0.1


@pytest.mark.parametrize(("name", "start_s", "end_s"), [("trn01", 4, 18), ("trn02", 0, 20), ("trn07", 0, 8)])
def test_a_meetings_pauses_are_not_speech(data, name, start_s, end_s):
    samples = read_mono(data / "talk" / "ami" / f"{name}.opus", RATE_HZ)
    pause = samples[start_s * RATE_HZ : end_s * RATE_HZ]
    tables = tables_of(pause)
    assert len(shipped().gate_tables(tables).speech) < 0.15 * len(tables["voice"])


def test_a_meeting_is_neutral(data):
    records = detect("emotion", read_mono(data / "talk" / "ami" / "trn03.opus", RATE_HZ))
    emotions = [record["emotion"] for record in of_type(records, "pad")]
    assert len(emotions) > 20
    assert emotions.count("neutral") > 0.8 * len(emotions)
