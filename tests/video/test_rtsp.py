"""The face task on a real RTSP server, which is frozen and then started again."""

import signal
from functools import partial
from pathlib import Path

import pytest

from tests.audio.stream_server import Camera
from tests.face.drawn import talking
from tests.servers import lines, settings, stop
from tests.support import wait_for
from tests.video.videos import write


@pytest.mark.slow
def test_a_camera_that_freezes_is_lost_and_then_restored(processes, monkeypatch):
    camera = Camera(processes)
    clip = write("a.mp4", talking(20), 10, options={"g": "10", "bf": "0"})
    serve = partial(camera.start, clip, options=("-c:v", "copy"))
    monkeypatch.setenv("CAMERA", camera.PASSWORD)
    address = f"rtsp://me:${{CAMERA}}@127.0.0.1:{camera.port}/bank"
    settings(sources=[{"name": "door", "source": address, "task": "face", "timeout_s": 3}])
    server = serve()
    station = processes.station()
    wait_for(lambda: lines("out", "face"))
    before = len(lines("out", "source_lost"))
    server.send_signal(signal.SIGSTOP)
    wait_for(lambda: lines("out", "source_lost")[before:])
    server.kill()
    server.wait()
    serve()
    gaps = wait_for(lambda: lines("out", "gap"))
    wait_for(lambda: lines("out", "face")[-1]["start_s"] >= gaps[-1]["end_s"])
    stop(station)
    assert len(lines("out", "source_restored")) == len(lines("out", "source_lost")) > before
    assert all(lost["camera"] for lost in lines("out", "source_lost"))
    assert "hunter2" not in Path("out").read_text() + Path("err").read_text()
