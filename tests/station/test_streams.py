"""HTTP and RTSP streams from real servers, which are killed and frozen."""

import signal
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import pytest

from tests.audio.stream_server import Camera
from tests.servers import free_port, lines, need, settings, stop
from tests.support import speech, wait_for, write


def heard_after(moment):
    return [pad for pad in lines("out", "pad") if datetime.fromisoformat(pad["time"]) > moment]


def survive(station, server, fate, restart):
    wait_for(lambda: lines("out", "pad"))
    before = len(lines("out", "source_lost"))
    server.send_signal(fate)
    lost = wait_for(lambda: lines("out", "source_lost")[before:])
    server.kill()
    server.wait()
    restarted = datetime.now(UTC)
    restart()
    pads = wait_for(lambda: heard_after(restarted - timedelta(seconds=1)))
    stop(station)
    assert datetime.fromisoformat(pads[0]["time"]) < datetime.now(UTC)
    assert len(lines("out", "source_lost")) == len(lines("out", "source_restored")) == before + 1
    assert any(gap["start_s"] == pytest.approx(lost[0]["start_s"], abs=0.1) for gap in lines("out", "gap"))
    stored = b"".join(path.read_bytes() for path in [Path("out"), Path("err"), *Path(".data").rglob("station.db*")])
    assert b"hunter2" not in stored


def test_http_that_freezes_and_comes_back_at_another_rate(processes):
    need("ffmpeg")
    port = free_port()
    clip = write("a.wav", speech())

    def serve(rate_hz):
        sound = ["-re", "-stream_loop", "-1", "-i", clip, "-ar", rate_hz]
        return processes.start("ffmpeg", *sound, "-f", "wav", "-listen", "1", f"http://127.0.0.1:{port}/a.wav")

    station = processes.station(f"http://me:hunter2@127.0.0.1:{port}/a.wav?key=hunter2", "--task", "emotion")
    wait_for(lambda: lines("out", "source_lost"))  # it is not there yet, which is no reason to give up
    survive(station, serve(16000), signal.SIGSTOP, lambda: serve(44100))
    assert {record["source"] for record in lines("out")} == {f"http://127.0.0.1:{port}/a.wav"}


def test_rtsp_with_a_password(processes, monkeypatch):
    camera = Camera(processes)
    serve = partial(camera.start, write("a.wav", speech()), "aac")
    monkeypatch.setenv("CAMERA", camera.PASSWORD)
    address = f"rtsp://me:${{CAMERA}}@127.0.0.1:{camera.port}/bank"
    settings(sources=[{"name": "bank", "source": address, "task": "emotion"}])
    server = serve()
    survive(processes.station(), server, signal.SIGKILL, serve)
