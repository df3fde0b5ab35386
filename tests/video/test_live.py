"""Video from servers on loopback, from a pipe, and from a simulated camera."""

import itertools
import os
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from monitor.audio.live.capture import Capture
from monitor.audio.source import Block
from monitor.core.errors import MonitorError
from monitor.station.source_kind import kind_of
from monitor.video.live import cameras, capture, sound
from monitor.video.live.camera import Camera
from monitor.video.live.pipe import VideoPipe
from monitor.video.live.stream import VideoStream
from tests import support
from tests.audio.stream_server import StreamServer
from tests.video.videos import RATE_HZ, number_of, numbered, write

EVERY_OTHER = list(range(0, 20, 2))


@pytest.fixture
def server():
    with StreamServer() as started:
        yield started


def all_footage(connection):
    """Read once it has all come, so that the threads' order changes nothing."""
    connection.start()
    support.wait_for(lambda: connection._ended)
    found = []
    with suppress(EOFError):
        while True:
            found.append(connection.read(0))
    return found


def numbers(connection):
    return [number_of(footage.picture) for footage in all_footage(connection)]


def stream(address, with_sound=False):
    return VideoStream("door", address, 6.0, with_sound=with_sound)


@pytest.mark.parametrize("name", ["a.mp4", "a.ts", "a.mkv", "a.flv"])
def test_a_container_over_http(server, name):
    write(name, numbered(20))
    assert numbers(stream(f"{server.url}/{name}")) == EVERY_OTHER


def test_hls_takes_the_variant_that_has_video(server):
    write("a.ts", numbered(20))
    server.routes["/all.m3u8"] = (
        "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\nsound.m3u8\n#EXT-X-STREAM-INF:BANDWIDTH=2,RESOLUTION=48x32\nv.m3u8\n"
    )
    server.routes["/v.m3u8"] = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\na.ts\n#EXT-X-ENDLIST\n"
    assert numbers(stream(f"{server.url}/all.m3u8")) == EVERY_OTHER


def test_mjpeg_has_no_timestamps_and_is_timed_by_its_arrival(server, monkeypatch):
    monkeypatch.setattr(capture, "steady_clock", lambda: 0.0)
    ticks = itertools.count()
    decoder = capture.PictureDecoder
    monkeypatch.setattr(
        capture, "PictureDecoder", lambda track, is_loss, now_s: decoder(track, is_loss, now_s and tenths)
    )

    def tenths():
        return next(ticks) / 10

    body = b""
    for pixels in numbered(20):
        jpeg = Path(write("a.jpg", [pixels], codec="mjpeg")).read_bytes()
        body += b"--frame\r\nContent-Type: image/jpeg\r\n\r\n" + jpeg + b"\r\n"
    kind = "multipart/x-mixed-replace; boundary=frame"
    server.routes["/video"] = lambda handler: handler.answer(body, Content_Type=kind)
    assert numbers(stream(f"{server.url}/video")) == EVERY_OTHER


def test_a_stream_that_is_joined_between_key_frames_begins_at_the_next(server):
    content = Path(write("a.ts", numbered(20), options={"g": "10", "bf": "0", "sc_threshold": "0"})).read_bytes()
    server.routes["/late.ts"] = content[12 * 188 :]
    assert numbers(stream(f"{server.url}/late.ts")) == EVERY_OTHER[5:]


@pytest.mark.parametrize("with_sound", [False, True])
def test_a_streams_own_sound_comes_on_the_same_connection_and_only_if_wanted(server, with_sound):
    write("a.mkv", numbered(20), sound=np.full(2 * RATE_HZ, 0.5), sound_s=0.5)
    found = all_footage(stream(f"{server.url}/a.mkv", with_sound))
    sounds = [one for footage in found for one in footage.sounds]
    assert server.requests == ["/a.mkv"]
    assert len(found) == 10
    assert {one.at_s for one in sounds} == ({0.5} if with_sound else set())
    assert sum(len(one.block.samples) for one in sounds) == (1.5 * RATE_HZ if with_sound else 0)


@pytest.mark.parametrize(
    ("path", "words"),
    [("a.wav", "carries no video"), ("page", "a web page"), ("still", "one still picture"), ("none", "404")],
)
def test_a_wrong_address_is_explained_without_its_password(server, path, words):
    support.write("a.wav", support.noise(1))
    jpeg = Path(write("a.jpg", numbered(1), codec="mjpeg")).read_bytes()
    server.routes["/page"] = lambda handler: handler.answer("<html>Log in</html>", Content_Type="text/html")
    server.routes["/still"] = lambda handler: handler.answer(jpeg, Content_Type="image/jpeg", Content_Length=len(jpeg))
    connection = stream(server.url.replace("//", "//me:hunter2@") + f"/{path}")
    assert all_footage(connection) == []
    assert words in str(connection.failure)
    assert "hunter2" not in str(connection.failure)


def piped(content):
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_bytes, args=(content,), daemon=True).start()
    return VideoPipe("pipe", "pipe", with_sound=False)


def test_a_pipe():
    assert numbers(piped(Path(write("a.mkv", numbered(20))).read_bytes())) == EVERY_OTHER


def test_a_pipe_of_something_else_says_what_to_send():
    connection = piped(b"no video" * 100)
    assert all_footage(connection) == []
    assert "Send MPEG-TS or Matroska" in str(connection.failure)


@pytest.fixture
def two_cameras(monkeypatch):
    """Files of a webcam's raw frames stand in for the driver, which refuses its first options."""
    found = [cameras.CameraInfo("black", "Built-in Camera"), cameras.CameraInfo("white", "USB Camera")]
    Path("black").write_bytes(bytes([16, 128]) * 32 * 24)
    Path("white").write_bytes(bytes([235, 128]) * 32 * 24)
    options = ({"video_size": "wrong"}, {"video_size": "32x24", "pixel_format": "yuyv422"})
    monkeypatch.setattr(cameras, "list_cameras", lambda: found)
    monkeypatch.setattr(cameras, "DRIVER", cameras.Driver("rawvideo", "{}", options))


@pytest.mark.usefixtures("two_cameras")
@pytest.mark.parametrize(("source", "grey"), [("camera", 16), ("default", 16), ("camera:1", 235), ("Camera:usb", 235)])
def test_a_camera_is_chosen_by_number_or_name(source, grey):
    (footage,) = all_footage(Camera("door", source, None, 0))
    assert footage.picture.pixels.mean() == pytest.approx(grey, abs=1)


@pytest.mark.usefixtures("two_cameras")
@pytest.mark.parametrize(("source", "words"), [("camera:cam", "Several"), ("camera:2", "There is no camera")])
def test_a_doubtful_camera_is_refused(source, words):
    with pytest.raises(MonitorError, match=words):
        cameras.choose(source)


def test_which_words_are_cameras_and_which_are_files():
    words = ("camera", "camera:USB", "/dev/video2", "a.avi", "b.TS")
    assert [kind_of(word) for word in words] == ["device", "camera", "camera", "file", "file"]


class Microphone(Capture):
    """Gives a second of sound that began at `origin_s`, and then fails."""

    def __init__(self, origin_s):
        super().__init__("microphone", sound.SCHEDULE, 5.0)
        self._began_s = origin_s

    def start(self):
        self._work()

    def _run(self):
        self.rate_hz = RATE_HZ
        self.channels = 1
        self._deliver(Block(0, np.ones((RATE_HZ, 1), np.float32)), self._began_s, wait=False)
        raise MonitorError("It is unplugged.")


def test_a_microphone_is_placed_by_the_clock_and_reopened_when_it_fails():
    microphones = iter([Microphone(100.5), Microphone(112.0)])
    separate = sound.SeparateSound(microphones.__next__)
    separate.start()
    sounds = []
    faults = set()
    for slot in range(1, 70):
        sounds += separate.until(slot / 5, origin_s=100.0)
        faults.add(separate.fault)
    assert sorted({one.at_s for one in sounds}) == [0.5, 12.0]
    assert sum(len(one.block.samples) for one in sounds) == 2 * RATE_HZ
    assert faults == {"", "It is unplugged."}
