"""Video files as users have them: at any rate, turned, damaged, or no video at all."""

import gc
import threading
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from av.video.reformatter import ColorRange
from hypothesis import given
from hypothesis import strategies as st

from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.pipeline.pictures import PicturePipeline
from monitor.video import decoding, file
from monitor.video.arrays import ArraySampler
from monitor.video.file import VideoFile, find_videos, read_pictures
from tests import support
from tests.support import of_type
from tests.video.videos import RATE_HZ, ReportingTask, noisy, number_of, numbered, scene, write


def shown(path):
    """Each picture's second, and the number of the frame that it shows."""
    return [(picture.start_s, number_of(picture)) for picture in read_pictures(path)]


def on_grid(numbers):
    return [(slot / 5, number) for slot, number in enumerate(numbers)]


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "libx264"), ("a.ts", "libx264"), ("a.h264", "libx264"), ("a.avi", "mjpeg"), ("a.mkv", "ffv1")],
)
def test_every_container_gives_five_pictures_a_second(name, codec):
    assert shown(write(name, numbered(50), 25, codec=codec)) == on_grid(range(0, 50, 5))


@pytest.mark.parametrize(
    ("rate", "count", "numbers"),
    [(Fraction(30000, 1001), 30, [0, 6, 12, 18, 24]), (5, 4, [0, 1, 2, 3]), (Fraction(1, 2), 2, [0] * 10 + [1] * 10)],
)
def test_so_does_every_rate(rate, count, numbers):
    assert shown(write("a.mp4", numbered(count), rate)) == on_grid(numbers)


def test_an_uneven_rate_goes_by_the_timestamps_from_the_first_and_a_long_wait_is_a_gap():
    times_s = [7.0, 7.05, 7.1, 7.25, 7.3, 7.9, 10.0]
    assert shown(write("a.mkv", numbered(7), times_s=times_s)) == [*on_grid([0, 3, 4, 4, 5]), (3.0, 6)]


def test_files_that_were_joined_byte_by_byte_go_on_in_time():
    content = Path(write("a.ts", numbered(20))).read_bytes()
    Path("twice.ts").write_bytes(content + content)
    assert shown("twice.ts") == on_grid([*range(0, 20, 2)] * 2)


@given(st.lists(st.floats(0, 4.9), min_size=1, max_size=30))
def test_whatever_the_steps_each_slot_is_filled_once(steps_s):
    times_s = np.cumsum(steps_s)
    sampler = ArraySampler()
    pictures = [picture for time_s in times_s for picture in sampler.push(np.zeros((2, 2), np.uint8), time_s)]
    assert [picture.start_s for picture in pictures] == [slot / 5 for slot in range(len(pictures))]
    assert pictures[-1].start_s - 0.011 <= times_s[-1] - times_s[0] < pictures[-1].end_s


def test_skipping_frames_changes_no_picture(monkeypatch):
    frames = [np.roll(scene(), number, axis=1) for number in range(60)]
    write("a.mp4", frames, 30, options={"x264-params": "bframes=3:b-adapt=0"})
    decoded = []
    push = decoding.Sampler.push
    monkeypatch.setattr(decoding.Sampler, "push", lambda *given: decoded.append(given) or push(*given))
    quick = [picture.pixels for picture in read_pictures("a.mp4")]
    assert len(decoded) < 45
    monkeypatch.setattr(decoding, "_SKIPPING_CODECS", ())
    np.testing.assert_array_equal(quick, [picture.pixels for picture in read_pictures("a.mp4")])


@pytest.mark.parametrize("quarters", range(4))
@pytest.mark.parametrize("is_mirrored", [False, True])
def test_phone_video_is_turned_upright(quarters, is_mirrored):
    write("a.mp4", [scene()], prepare=lambda track: track.set_display_rotation(90 * quarters, hflip=is_mirrored))
    upright = np.rot90(scene(), quarters)
    if is_mirrored:
        upright = np.fliplr(upright)
    (picture,) = read_pictures("a.mp4")
    assert np.abs(picture.pixels - upright.astype(int)).mean() < 2


def test_wide_pixels_of_ten_bits_come_square_and_at_the_same_levels():
    def prepare(track):
        track.cctx.pix_fmt = "yuv420p10le"
        track.cctx.sample_aspect_ratio = Fraction(2)

    (picture,) = read_pictures(write("a.mkv", [scene()], codec="ffv1", prepare=prepare))
    assert picture.pixels.shape == (64, 160)
    assert np.abs(picture.pixels[:, ::2] - scene().astype(int)).mean() < 2


@pytest.mark.parametrize("color_range", [ColorRange.UNSPECIFIED, ColorRange.MPEG, ColorRange.JPEG])
def test_levels_below_the_black_of_video_are_kept(color_range):
    def prepare(track):
        track.cctx.color_range = color_range

    dark = scene() // 16
    (picture,) = read_pictures(write("a.mkv", [dark], codec="ffv1", prepare=prepare))
    np.testing.assert_array_equal(picture.pixels, dark)


def test_a_large_still_is_one_smaller_picture():
    (picture,) = read_pictures(write("a.jpg", [scene(1000, 2560)], codec="mjpeg"))
    assert picture.pixels.shape == (500, 1280)


def test_a_truncated_file_is_read_as_far_as_it_goes(caplog):
    content = Path(write("a.mkv", noisy(scene(), 60), codec="mjpeg")).read_bytes()
    Path("a.mkv").write_bytes(content[: len(content) // 2])
    assert 10 < len(shown("a.mkv")) < 20
    assert "truncated" in caplog.text


def test_damage_in_the_middle_keeps_the_later_times():
    content = bytearray(Path(write("a.ts", noisy(scene(), 60, level=8), options={"g": "10"})).read_bytes())
    middle = len(content) // 2
    content[middle : middle + 3000] = bytes(3000)
    Path("a.ts").write_bytes(content)
    assert shown("a.ts")[-1][0] == 5.8


def test_reading_ahead_changes_no_picture_and_no_warning_of_a_truncated_file(caplog):
    content = Path(write("a.mkv", noisy(scene(), 100), options={"g": "10"})).read_bytes()
    Path("a.mkv").write_bytes(content[: len(content) * 2 // 3])
    plain = list(read_pictures("a.mkv"))
    np.testing.assert_equal(list(VideoFile("a.mkv", reads_ahead=True).pictures()), plain)
    assert len(plain) > 2 * file.PICTURES_AHEAD
    first, second = caplog.messages
    assert first == second


def test_a_reader_that_stops_early_leaves_no_thread():
    before = set(threading.enumerate())
    pictures = VideoFile(write("a.mp4", numbered(60)), reads_ahead=True).pictures()
    next(pictures)
    next(pictures)
    (thread,) = set(threading.enumerate()) - before
    del pictures
    gc.collect()
    assert not thread.is_alive()


def write_album_track():
    def make_cover(track):
        track.disposition = av.stream.Disposition.attached_pic

    return write("song.flac", [scene()], codec="mjpeg", prepare=make_cover, sound=np.zeros(RATE_HZ))


def write_text(name, text):
    Path(name).write_text(text)
    return name


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: support.write("a.wav", support.noise(1)), "holds no video"),
        (write_album_track, "holds no video"),
        (lambda: write_text("notes.txt", "Some notes.\n" * 500), "no video|not video"),
        (lambda: write_text("empty.mp4", ""), "damaged or not video"),
        (lambda: "missing.mp4", "No such file"),
    ],
)
def test_what_is_no_video_is_refused(make, words):
    with pytest.raises(MonitorError, match=words):
        read_pictures(make())


def test_a_folder_gives_its_videos_in_natural_order():
    for name in ("10.AVI", "2.mp4", "3.wav", "4.jpg", ".5.mp4"):
        Path(name).touch()
    assert find_videos(Path()) == [Path("2.mp4"), Path("10.AVI")]


def records_with_sound(path, channel=0):
    pipeline = PicturePipeline("a", ReportingTask(hears=True), Clock(), channel=channel)
    updates = pipeline.run(VideoFile(path).footage(with_sound=True))
    return [record for update in updates for record in update.records]


@pytest.mark.parametrize("sound_s", [0.0, 1.0, 1.5])
def test_sound_lies_where_its_timestamps_say_and_comes_in_order_with_the_pictures(sound_s):
    sound = np.zeros(4 * RATE_HZ)
    sound[round((2.7 - sound_s) * RATE_HZ)] = 0.9
    times_s = [1 + number / 10 for number in range(30)]
    records = records_with_sound(write("a.mkv", numbered(30), times_s=times_s, sound=sound, sound_s=sound_s))
    (window,) = [heard for heard in of_type(records, "heard") if heard["start_s"] <= 1.7 < heard["end_s"]]
    assert window["peak_s"] == pytest.approx(1.7, abs=0.005)
    ends_s = [record["end_s"] for record in records]
    assert ends_s == sorted(ends_s)
    assert len(of_type(records, "seen")) == 15


@pytest.mark.parametrize(("sound", "words"), [(None, "has no sound track"), (np.zeros(RATE_HZ), "has no channel 2")])
def test_without_the_sound_that_is_wanted_the_pictures_go_on_and_that_is_said_once(sound, words):
    records = records_with_sound(write("a.mkv", numbered(10), sound=sound), channel=2)
    (lost,) = of_type(records, "channel_lost")
    assert words in lost["reason"]
    assert len(of_type(records, "seen")) == 5
