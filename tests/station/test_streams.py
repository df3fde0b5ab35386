"""HTTP and RTSP streams from real servers, which are killed and frozen."""

import shutil
import signal
import ssl
import threading
from datetime import UTC, datetime, timedelta
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.servers import free_port, lines, listening, need, settings, stop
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


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_http(processes, fate):
    need("ffmpeg")
    port, clip = free_port(), write("a.wav", speech())

    def serve(rate_hz):
        sound = ["-re", "-stream_loop", "-1", "-i", clip, "-ar", rate_hz]
        return processes.start("ffmpeg", *sound, "-f", "wav", "-listen", "1", f"http://127.0.0.1:{port}/a.wav")

    station = processes.station(f"http://me:hunter2@127.0.0.1:{port}/a.wav?key=hunter2", "--task", "emotion")
    wait_for(lambda: lines("out", "source_lost"))  # it is not there yet, which is no reason to give up
    survive(station, serve(16000), fate, lambda: serve(44100))
    assert {record["source"] for record in lines("out")} == {f"http://127.0.0.1:{port}/a.wav"}


@pytest.mark.skipif(not shutil.which("mediamtx"), reason="mediamtx is not installed")
@pytest.mark.parametrize(("fate", "codec"), [(signal.SIGKILL, "aac"), (signal.SIGSTOP, "pcm_mulaw")])
def test_rtsp_with_a_password(processes, monkeypatch, fate, codec):
    port, clip = free_port(), write("a.wav", speech())
    Path("mediamtx.yml").write_text(f"""
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: no
hls: no
webrtc: no
srt: no
authInternalUsers:
- {{user: any, permissions: [{{action: publish}}]}}
- {{user: me, pass: "hunter2@#x", permissions: [{{action: read}}]}}
paths: {{bank: {{}}}}
""")

    def serve():
        server = processes.start("mediamtx", "mediamtx.yml")
        wait_for(lambda: listening(port))
        sound = ["-re", "-stream_loop", "-1", "-i", clip, "-c:a", codec]
        processes.start("ffmpeg", *sound, "-f", "rtsp", "-rtsp_transport", "tcp", f"rtsp://127.0.0.1:{port}/bank")
        return server

    monkeypatch.setenv("CAMERA", "hunter2@#x")
    settings(sources=[{"name": "bank", "source": f"rtsp://me:${{CAMERA}}@127.0.0.1:{port}/bank", "task": "emotion"}])
    server = serve()
    survive(processes.station(), server, fate, serve)


def test_https_needs_a_certificate_that_is_trusted(processes, monkeypatch):
    need("openssl")
    subject = "-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"
    processes.start(
        "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key", "-out", "cert", *subject
    ).wait()
    write("a.wav", speech())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert", "key")
    with ThreadingHTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for trusted in (False, True):
            if trusted:
                monkeypatch.setenv("SSL_CERT_FILE", "cert")
            Path("out").write_text("")
            station = processes.station(f"https://localhost:{server.server_port}/a.wav", "--task", "emotion")
            wait_for(lambda: lines("out", "source_lost"))
            stop(station)
            assert bool(lines("out", "pad")) == trusted
        server.shutdown()
