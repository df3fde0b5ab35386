"""Voice and face together, from scores that are written out."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.emotion.listening import Reading
from monitor.face.fusion import MAX_WAIT_S, Fusion, VoiceScale
from monitor.face.records import face_record

PLAIN = VoiceScale({"pleasure": 0.0, "arousal": 0.0}, {"pleasure": 1.0, "arousal": 1.0})


def window(end_s, *, speaks=True, **fields):
    scores = {"pleasure": -0.4, "arousal": 0.8, "dominance": 0.3, "poor": False}
    pad = scores | {"speech_start_s": end_s - 2, "speech_end_s": end_s} | fields
    return Reading(end_s, [pad] if speaks else [])


def see(fusion, number, *, has_face=True):
    times_s = (number / 5, (number + 1) / 5)
    return fusion.see(*times_s, face_record(*times_s, 0.8, 0.0) if has_face else None)


def fuse(windows, faces, scale=PLAIN):
    """With all the sound heard first. `faces` says of each picture whether it shows one."""
    fusion = Fusion(scale)
    fusion.hear(windows)
    records = []
    for number, has_face in enumerate(faces):
        records += see(fusion, number, has_face=has_face)
    return records + fusion.flush()


def test_pleasure_is_mostly_the_faces_and_arousal_mostly_the_voices():
    [record] = fuse([window(2)], [True])
    assert record == {
        "type": "fused",
        "start_s": 0.0,
        "end_s": 0.2,
        "pleasure": 0.5,
        "arousal": 0.6,
        "dominance": 0.3,
        "made_from": "both",
        "face": {"pleasure": 0.8, "arousal": 0.0},
        "voice": {"pleasure": -0.4, "arousal": 0.8},
    }


@pytest.mark.parametrize(
    "windows", [[], [window(2, speaks=False)], [window(2, poor=True)], [window(2, speech_start_s=1)]]
)
def test_a_face_without_a_usable_voice_keeps_its_own_scores(windows):
    [record] = fuse(windows, [True])
    assert [record[name] for name in ("made_from", "pleasure", "arousal", "dominance")] == ["face", 0.8, 0.0, None]


def test_a_voice_off_camera_is_put_on_the_faces_scale_and_stays_in_range():
    scale = VoiceScale({"pleasure": -0.2, "arousal": 0.0}, {"pleasure": 2.0, "arousal": 2.0})
    [record] = fuse([window(2)], [False], scale)
    assert [record[name] for name in ("made_from", "pleasure", "arousal", "dominance")] == ["voice", -0.4, 1.0, 0.3]


def test_neither_gives_no_record():
    assert fuse([window(2, speaks=False)], [False] * 10) == []


def test_each_picture_gets_the_window_that_holds_it():
    records = fuse([window(2, dominance=0.1), window(3, dominance=0.2)], [True] * 20)
    assert [record["dominance"] for record in records] == [0.1] * 10 + [0.2] * 7 + [None] * 3


def test_pictures_stop_waiting_for_sound_that_is_lost():
    fusion = Fusion()
    counts = [len(see(fusion, number)) for number in range(30)]
    waiting = round(5 * MAX_WAIT_S)
    assert counts == [0] * waiting + [waiting + 1] + [1] * (29 - waiting)


@given(st.lists(st.sampled_from(["speech", "silence", "lost", "lost"]), max_size=20), st.randoms())
def test_live_records_equal_those_of_sound_that_is_heard_early(seconds, random):
    kept = [(end_s, kind) for end_s, kind in enumerate(seconds, 2) if kind != "lost"]
    windows = [window(end_s, speaks=kind == "speech", arousal=random.random()) for end_s, kind in kept]
    faces = [random.random() < 0.7 for _ in range(5 * len(seconds) + 5)]
    fusion = Fusion(PLAIN)
    live = []
    for number, has_face in enumerate(faces):
        fusion.hear(each for each in windows if round(5 * each.end_s) == number + 1)
        live += see(fusion, number, has_face=has_face)
    live += fusion.flush()
    assert live == fuse(windows, faces)
    assert sum("face" in record for record in live) == sum(faces)
