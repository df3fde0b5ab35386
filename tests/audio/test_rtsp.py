"""Streams over RTSP, from a real server."""

import signal
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.audio.stream_server import Camera, failure_of, make_certificate, stream_at
from tests.support import wait_for

pytestmark = pytest.mark.filterwarnings("error::av.UnusedOptionWarning")
LOGIN = f"me:{quote(Camera.PASSWORD)}@"


def is_heard(address):
    capture = stream_at(address)
    capture.start()
    capture.wait(90)
    capture.stop()
    return capture.read(0) is not None


def test_a_camera_that_has_only_udp_is_heard(processes):
    camera = Camera(processes, "udp")
    camera.start()
    assert is_heard(f"rtsp://{LOGIN}127.0.0.1:{camera.port}/bank")


def test_each_refusal_names_its_cause(processes, monkeypatch):
    camera = Camera(processes, certificate=make_certificate("own"))
    camera.start()
    assert "password is wrong" in failure_of(f"rtsp://me:wrong@127.0.0.1:{camera.port}/bank")
    assert "Check the address's path" in failure_of(f"rtsp://{LOGIN}127.0.0.1:{camera.port}/other")
    assert "no such stream" in failure_of(f"rtsp://{LOGIN}127.0.0.1:{camera.port}/idle")
    secure = f"rtsps://{LOGIN}localhost:{camera.secure_port}/bank"
    assert "SSL_CERT_FILE" in failure_of(secure)
    monkeypatch.setenv("SSL_CERT_FILE", str(Path("own.pem").absolute()))
    assert is_heard(secure)


def test_a_frozen_camera_does_not_keep_the_thread_for_ever(processes):
    camera = Camera(processes)
    server = camera.start()
    capture = stream_at(f"rtsp://{LOGIN}127.0.0.1:{camera.port}/bank", timeout_s=0.1)
    capture.start()
    capture.wait(90)
    server.send_signal(signal.SIGSTOP)
    wait_for(lambda: capture.failure)
    assert "timed out" in str(capture.stalled())
