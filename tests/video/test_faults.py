"""A black or frozen picture is a fault once it lasts, and nothing that a working camera gives is one."""

import json

import numpy as np
import pytest

from monitor.audio.live.source import Footage, Sound
from monitor.audio.source import Block
from monitor.core.clock import Clock
from monitor.core.pictures import Picture
from monitor.pipeline.deafness.detector import DeafnessDetector
from monitor.pipeline.picture_faults import PictureFault, PictureWatch
from monitor.pipeline.pictures import PicturePipeline
from monitor.station.health import CameraHealth
from monitor.video.file import read_pictures
from tests.support import of_type
from tests.video.videos import RATE_HZ, Reporter, ReportingTask, noisy, scene, write

BLACK = np.zeros_like(scene())


def live(seconds, pixels=None, level=2.0):
    return noisy(scene() if pixels is None else pixels, round(5 * seconds), level)


def held(seconds, pixels):
    return [pixels.copy() for _ in range(round(5 * seconds))]


def footage_of(frames):
    return [Footage(Picture(number / 5, pixels)) for number, pixels in enumerate(frames)]


def records_of(frames):
    pipeline = PicturePipeline("a", ReportingTask(), Clock())
    return [record for update in pipeline.run(footage_of(frames)) for record in update.records]


def changes(frames):
    return [(record["type"], record["start_s"]) for record in records_of(frames) if record["type"] != "seen"]


def with_clock(frames):
    """As a camera draws the time on its picture, to the second."""
    for number, pixels in enumerate(frames):
        pixels[2:6, :16] = np.random.default_rng(number // 5).choice([0, 255], (4, 16))
    return frames


@pytest.mark.parametrize(
    "black",
    [held(12, BLACK), live(12, BLACK + 15, level=4), with_clock(held(12, BLACK))],
    ids=["digital", "covered lens", "with a clock"],
)
def test_a_black_picture_is_told_of_and_so_is_its_end(black):
    assert changes(live(1) + black + live(2)) == [("source_lost", 11.0), ("source_restored", 14.0)]


def test_a_frozen_picture_gives_no_records_once_it_is_known():
    records = records_of(held(30, scene()) + live(3))
    (lost,) = of_type(records, "source_lost")
    (restored,) = of_type(records, "source_restored")
    assert (lost["start_s"], lost["state"], lost["reason"]) == (20.0, "deaf", PictureFault.FROZEN.value)
    assert restored["start_s"] == 31.4
    assert [seen for seen in of_type(records, "seen") if 20 <= seen["start_s"] < 31.4] == []
    assert of_type(records, "seen")[-1]["end_s"] == 33.0


@pytest.mark.parametrize(("every_s", "expected"), [(1.0, [("source_lost", 20.0)]), (0.2, [])])
def test_the_faintest_flicker_is_life_only_if_it_never_rests(every_s, expected):
    flickers = np.random.default_rng(0).random((round(22 / every_s), *BLACK.shape)) < 0.1
    assert changes([pixels for flicker in flickers for pixels in held(every_s, scene() + flicker)]) == expected


def test_a_running_clock_neither_hides_a_freeze_nor_ends_it():
    assert changes(with_clock(held(80, scene()) + live(3))) == [("source_lost", 60.0), ("source_restored", 81.4)]


def test_a_speaker_in_the_corner_of_a_still_slide_is_no_clock():
    frames = held(65, scene())
    for pixels, corner in zip(frames, live(65, scene(8, 12)), strict=True):
        pixels[:8, -12:] = corner
    assert changes(frames) == []


def test_a_clock_between_key_frames_that_are_half_a_minute_apart_is_no_fault():
    frames = [pixels for key_frame in noisy(scene(), 3) for pixels in held(30, key_frame)]
    assert changes(with_clock(frames)) == []


@pytest.mark.parametrize(
    "frames",
    [held(3, BLACK) + live(10), live(25, scene() // 16, level=1), live(25, level=0.5), held(20, scene())],
    ids=["opens black", "dim room", "nothing moves", "short still"],
)
def test_these_are_no_faults(frames):
    assert changes(frames) == []


def test_a_picture_in_which_the_task_finds_something_is_not_black(monkeypatch):
    monkeypatch.setattr(Reporter, "has_sight", True)
    assert changes(live(12, BLACK + 5)) == []


@pytest.mark.parametrize("options", [{"preset": "ultrafast", "g": "5"}, {"preset": "veryfast", "g": "10", "crf": "30"}])
@pytest.mark.parametrize(("level", "fault"), [(0, PictureFault.FROZEN), (2, None)])
def test_an_encoder_neither_hides_a_freeze_nor_makes_one(options, level, fault):
    watch = PictureWatch()
    for picture in read_pictures(write("a.mp4", live(26, level=level), 5, options=options)):
        watch.push(picture)
    assert watch.fault is fault


class Watched:
    """A pipeline with the health that a station gives it."""

    def __init__(self, hears=False):
        watch = PictureWatch()
        self.pipeline = PicturePipeline("a", ReportingTask(hears), Clock(0.0), metered=True, watch=watch)
        self.health = CameraHealth(DeafnessDetector(silence_is_fault=True, deaf_after_s=3), watch)

    def take(self, all_footage):
        updates = map(self.pipeline.take, all_footage)
        return [record for update in updates for record in self.health.hear(update, lagging=False)]


def test_a_fault_outlasts_a_restart_without_a_false_recovery():
    first = Watched()
    first.take(footage_of(held(21, scene())))
    second = Watched()
    second.health.restore(json.loads(json.dumps(first.health.snapshot())))
    second.health.lost_at = first.health.lost_at
    records = second.take(footage_of(held(5, scene()) + live(2)))
    assert [record["type"] for record in records] == ["source_lost", "source_restored"]
    assert records[1]["start_s"] > 5


def test_a_dead_microphone_is_told_of_and_does_not_make_the_camera_lost():
    silence = np.zeros((RATE_HZ // 5, 1), np.float32)
    all_footage = []
    for number, footage in enumerate(footage_of(live(10))):
        all_footage.append(footage._replace(sounds=[Sound(RATE_HZ, 0.0, Block(number * len(silence), silence))]))
    watched = Watched(hears=True)
    assert [record["type"] for record in watched.take(all_footage)] == ["channel_lost"]
    assert watched.health.health.state == "listening"
