"""Streams over HTTP, from a real server in this process."""

import base64
import hashlib
import threading
from pathlib import Path
from urllib.request import parse_http_list, parse_keqv_list

import numpy as np
import pytest

from monitor.audio.live.open import check_address
from monitor.core.errors import UsageError
from tests.audio.stream_server import StreamServer, drain, encoded, failure_of, make_certificate, stream_at
from tests.servers import free_port
from tests.support import noise, pcm, wav_header, write

pytestmark = pytest.mark.filterwarnings("error::av.UnusedOptionWarning")
SOUND = np.frombuffer(pcm(noise(3)), "<i2") / np.float32(32768)
WAV = wav_header() + pcm(SOUND)


@pytest.fixture
def server():
    with StreamServer() as server:
        server.routes["/a.wav"] = WAV
        yield server


def test_wav_is_read_past_the_length_in_its_header(server):
    server.routes["/a.wav"] = wav_header(1000) + pcm(SOUND)
    np.testing.assert_array_equal(drain(stream_at(server.url + "/a.wav")), SOUND)


@pytest.mark.parametrize(("container", "codec"), [("mp3", "mp3"), ("adts", "aac"), ("flac", "flac"), ("ogg", "flac")])
def test_shoutcasts_status_line_is_understood(server, container, codec):
    head = b"ICY 200 OK\r\nicy-name:caf\xe9\r\n\r\n"
    server.routes["/"] = lambda request: request.wfile.write(head + encoded(SOUND, container, codec))
    assert len(drain(stream_at(server.url))) == pytest.approx(len(SOUND), abs=2500)


def test_l16_is_read_by_its_content_type(server):
    body = np.frombuffer(pcm(SOUND), "<i2").astype(">i2").tobytes()
    server.routes["/"] = lambda request: request.answer(body, Content_Type="audio/L16; rate=22050; channels=2")
    capture = stream_at(server.url)
    np.testing.assert_array_equal(drain(capture), SOUND[::2])
    assert capture.rate_hz == 22050


@pytest.mark.parametrize("container", ["RAW", "AU"])
def test_audio_basic_is_read_with_or_without_a_header(server, container):
    body = Path(write("a", SOUND, 8000, format=container, subtype="ULAW")).read_bytes()
    server.routes["/"] = lambda request: request.answer(body, Content_Type="audio/basic")
    capture = stream_at(server.url)
    np.testing.assert_allclose(drain(capture), SOUND, atol=0.01)
    assert capture.rate_hz == 8000


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("/a.m3u", "a.wav"),
        ("/listen", "URL/a.wav\r\n"),
        ("/listen", "\ufeff#EXTM3U\n#EXTINF:-1,Bank\nURL/a.wav\n"),
        ("/listen", "[playlist]\nNumberOfEntries=1\nFile1=URL/a.wav\nTitle1=Bank\n"),
    ],
)
def test_a_link_is_followed(server, path, text):
    server.routes[path] = text.replace("URL", server.url)
    np.testing.assert_array_equal(drain(stream_at(server.url + path)), SOUND)


@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\nfile://PATH\n",
        "[playlist]\nFile1=file:PATH\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nfile://PATH\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\nfile://PATH\n",
        "ffconcat version 1.0\nfile local.wav\n",
    ],
)
def test_no_playlist_opens_a_local_file(server, text):
    server.routes["/"] = text.replace("PATH", str(Path(write("local.wav", SOUND)).absolute()))
    assert failure_of(server.url).startswith('Cannot read "bank"')


def knows_basic(request):
    return request.headers["Authorization"] == "Basic " + base64.b64encode(b"me:hunter2@/").decode()


def knows_digest(request):
    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    fields = parse_keqv_list(parse_http_list(request.headers.get("Authorization", "").removeprefix("Digest ")))
    return fields.get("response") == md5(md5("me", "camera", "hunter2@/"), "1", md5("GET", request.path))


@pytest.mark.parametrize(("scheme", "knows"), [("Basic", knows_basic), ("Digest", knows_digest)])
def test_a_password_is_given_when_asked_for(server, scheme, knows):
    def guarded(request):
        if knows(request):
            request.answer(WAV)
        else:
            request.answer("", 401, WWW_Authenticate=f'{scheme} realm="camera", nonce="1"')

    server.routes["/a"] = guarded
    assert len(drain(stream_at(server.url.replace("//", "//me:hunter2%40%2F@") + "/a"))) == len(SOUND)
    failure = failure_of(server.url.replace("//", "//me:hunter3@") + "/a")
    assert "password is wrong" in failure
    assert "hunter" not in failure


def test_a_redirect_is_followed_without_the_password(server):
    given = []

    def ask(request):
        given.append(request.headers["Authorization"])
        request.answer("", 401, WWW_Authenticate='Basic realm="other"')

    with StreamServer() as other:
        other.routes["/"] = ask
        server.routes["/"] = lambda request: request.answer("", 302, Location=other.url)
        failure_of(server.url.replace("//", "//me:hunter2@"))
    assert given == [None]


@pytest.mark.parametrize(
    ("route", "words"),
    [
        (None, "no such stream (404)"),
        (lambda request: request.answer("", 503), "status 503"),
        (lambda request: request.answer("<html>Log in</html>" * 9, Content_Type="text/html"), "a web page"),
        (lambda request: request.answer(bytes(99), Content_Type="audio/L16"), "no stated rate"),
        (lambda request: request.answer("", 302, Location="/a"), "redirects never end"),
        (lambda request: request.wfile.write(b"hello\r\n"), "not understood"),
        ("#EXTM3U\n", "playlist is empty"),
        ("#EXTM3U\n/a\n", "lead to one another"),
    ],
)
def test_a_failure_names_its_cause(server, route, words):
    server.routes["/a"] = route
    assert words in failure_of(server.url + "/a")


@pytest.mark.parametrize("scheme", ["http", "rtsp"])
def test_a_server_that_is_not_there_is_named(scheme):
    assert "Connection refused" in failure_of(f"{scheme}://127.0.0.1:{free_port()}/a")


def test_https_needs_a_certificate_that_is_trusted_and_has_the_hosts_name(monkeypatch):
    with StreamServer(make_certificate("own")) as server:
        server.routes["/"] = WAV
        assert "SSL_CERT_FILE" in failure_of(server.url)
        monkeypatch.setenv("SSL_CERT_FILE", str(Path("own.pem").absolute()))
        assert len(drain(stream_at(server.url))) == len(SOUND)
        assert "mismatch" in failure_of(server.url.replace("localhost", "127.0.0.1"))


@pytest.mark.parametrize("jump_s", [-1, 5, 3600])
def test_a_timestamp_that_jumps_with_no_time_passing_is_no_gap(server, monkeypatch, jump_s):
    monkeypatch.setattr("monitor.audio.live.capture.steady_clock", lambda: 0.0)
    if jump_s < 0:
        server.routes["/"] = 2 * encoded(SOUND[:24000], "mpegts", "aac")
    else:
        server.routes["/"] = encoded(SOUND, "matroska", "flac", jump_at=24000, jump_s=jump_s)
    assert len(drain(stream_at(server.url))) == pytest.approx(len(SOUND), abs=4000)


def test_a_timestamp_that_jumps_with_the_clock_is_a_gap(server, monkeypatch):
    body = encoded(noise(20), "matroska", "flac", jump_at=15 * 16000, jump_s=5)
    now_s = [0.0]
    monkeypatch.setattr("monitor.audio.live.capture.steady_clock", lambda: now_s[0])
    go_on = threading.Event()

    def pausing(request):
        request.answer(body[: len(body) // 2])
        go_on.wait(60)
        request.wfile.write(body[len(body) // 2 :])

    server.routes["/"] = pausing
    capture = stream_at(server.url)
    capture.start()
    capture.wait(60)
    now_s[0] = 25.0
    go_on.set()
    while (block := capture.read(60)).start < 16 * 16000:
        pass
    capture.stop()
    assert block.start == pytest.approx(20 * 16000, abs=2000)


@pytest.mark.parametrize("address", ["ftp://me:hunter2@host/a", "rtsp://me:hunter2/x@host/a", "rtsp://me:hunter2@/a"])
def test_an_address_that_cannot_work_is_refused_unquoted(address):
    with pytest.raises(UsageError, match='"bank"') as refusal:
        check_address("bank", address)
    assert "hunter2" not in str(refusal.value)
