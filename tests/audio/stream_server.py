"""Servers of HTTP and RTSP on loopback, and audio for them to send."""

import io
import json
import shutil
import ssl
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import av
import numpy as np
import pytest

from monitor.audio.live.open import open_capture
from monitor.audio.live.schedule import BlockSchedule
from tests.servers import free_port, listening, need
from tests.support import noise, wait_for, write


class _Handler(BaseHTTPRequestHandler):
    """Answers from the server's `routes`, and otherwise with the files of the current folder."""

    def do_GET(self):
        self.server.requests.append(self.path)
        route = self.server.routes.get(self.path)
        file = Path(self.path.lstrip("/"))
        with suppress(OSError):
            if callable(route):
                route(self)
            elif route is not None:
                self.answer(route)
            elif file.is_file():
                self.answer(file.read_bytes())
            else:
                self.answer(b"", 404)

    def answer(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body.encode() if isinstance(body, str) else body)

    def log_message(self, *_):
        pass


class StreamServer(ThreadingHTTPServer):
    """Speaks HTTPS if it is given a certificate's name."""

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.routes = {}
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(f"{certificate}.pem", f"{certificate}.key")
            self.socket = context.wrap_socket(self.socket, server_side=True)
            self.url = f"https://localhost:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Camera:
    """MediaMTX, with FFmpeg sending to its path `bank`. The user `me` may listen, with PASSWORD."""

    PASSWORD = "hunter2@#x"

    def __init__(self, processes, transport="tcp", certificate=None):
        need("ffmpeg")
        if not shutil.which("mediamtx"):
            pytest.skip("mediamtx is not installed")
        self.port = free_port()
        self.secure_port = free_port()
        self._processes = processes
        self._transport = transport
        settings = {"rtspAddress": f"127.0.0.1:{self.port}", "rtspTransports": [transport]}
        settings["paths"] = {"bank": {}, "idle": {}}
        settings |= dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False)
        settings["authInternalUsers"] = [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": "me", "pass": self.PASSWORD, "permissions": [{"action": "read"}]},
        ]
        if transport == "udp":
            even_port = free_port() // 2 * 2
            settings["rtpAddress"] = f"127.0.0.1:{even_port}"
            settings["rtcpAddress"] = f"127.0.0.1:{even_port + 1}"
        if certificate:
            settings["rtspEncryption"] = "optional"
            settings["rtspsAddress"] = f"127.0.0.1:{self.secure_port}"
            settings["rtspServerCert"] = f"{certificate}.pem"
            settings["rtspServerKey"] = f"{certificate}.key"
        Path("mediamtx.yml").write_text(json.dumps(settings))

    def start(self, clip=None, codec="pcm_mulaw", options=()):
        """Returns the server's process, once the stream is there."""
        with Path("mediamtx.log").open("w") as log:
            server = self._processes.start("mediamtx", "mediamtx.yml", stdout=log)
        wait_for(lambda: listening(self.port))
        sound = ["-re", "-stream_loop", "-1", "-i", clip or write("camera.wav", noise(5)), "-c:a", codec]
        target = ["-f", "rtsp", "-rtsp_transport", self._transport, f"rtsp://127.0.0.1:{self.port}/bank"]
        self._processes.start("ffmpeg", *sound, *options, *target)
        wait_for(lambda: "is publishing" in Path("mediamtx.log").read_text())
        return server


def make_certificate(name):
    """A self-signed one for localhost, in NAME.pem and NAME.key."""
    need("openssl")
    command = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key -out {name}.pem"
    subject = f"-subj /CN={name} -addext subjectAltName=DNS:localhost"
    subprocess.run([*command.split(), *subject.split()], check=True, capture_output=True)
    return name


def encoded(samples, container, codec, jump_at=None, jump_s=0):
    """16 kHz mono (n,) samples as bytes. The timestamps jump forward at sample `jump_at`, with no audio left out."""
    content = io.BytesIO()
    with av.open(content, "w", container) as file:
        stream = file.add_stream(codec, 16000, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate = 16000
        frame.pts = 0
        for packet in stream.encode(frame) + stream.encode(None):
            if jump_at is not None and packet.pts >= jump_at:
                packet.pts += round(jump_s * 16000)
                packet.dts = packet.pts
            file.mux(packet)
    return content.getvalue()


def stream_at(address, timeout_s=60):
    return open_capture(
        "stream", "bank", address, channel=0, pcm=None, schedule=BlockSchedule(), buffer_s=120, timeout_s=timeout_s
    )


def drain(capture):
    """Read it to its end. Returns its first channel as (n,) samples, after checking that they have no gap."""
    capture.start()
    parts = [np.empty(0, np.float32)]
    position = 0
    with suppress(EOFError):
        while True:
            if block := capture.read(1):
                assert block.start == position
                position += len(block.samples)
                parts.append(block.samples[:, 0])
    return np.concatenate(parts)


def failure_of(address):
    """Why this stream gives no audio."""
    capture = stream_at(address)
    assert not len(drain(capture))
    return str(capture.failure)
