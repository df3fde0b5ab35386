"""HLS that FFmpeg has cut into segments, from a real server in this process."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from monitor.audio.live import hls
from tests.audio.stream_server import StreamServer, drain, encoded, failure_of, make_certificate, stream_at
from tests.servers import need
from tests.support import noise, wait_for, write

pytestmark = pytest.mark.filterwarnings("error::av.UnusedOptionWarning")


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(hls, "POLL_S", 0.01)
    with StreamServer() as server:
        yield server


def playlist(numbers, host="", ended=False):
    lines = ["#EXTM3U", "#EXT-X-TARGETDURATION:10", f"#EXT-X-MEDIA-SEQUENCE:{numbers[0]}"]
    for number in numbers:
        lines += ["#EXTINF:10,", f"{host}/{number}.ts"]
    if ended:
        lines.append("#EXT-X-ENDLIST")
    return "\n".join(lines)


def in_turn(*answers):
    """A route that gives these answers, and then the last one for ever. None is an error."""
    remaining = list(answers)

    def route(request):
        answer = remaining.pop(0) if len(remaining) > 1 else remaining[0]
        request.answer(answer or "", 200 if answer else 500)

    return route


def write_segments(count):
    """Each is a second long, and its timestamps are an hour on from those of the last."""
    for number in range(count):
        Path(f"{number}.ts").write_bytes(encoded(noise(1), "mpegts", "aac", jump_at=-9999, jump_s=3600 * number))


def segments_fetched(server):
    return [int(path[1:-3]) for path in server.requests if path.endswith(".ts")]


@pytest.mark.parametrize(
    "options",
    ["", "-hls_segment_type fmp4", "-hls_flags single_file", "-hls_key_info_file key.txt", "-master_pl_name live.m3u8"],
)
def test_every_kind_of_segment_gives_the_sound_without_a_seam(server, options):
    need("ffmpeg")
    tone = 0.3 * np.sin(2 * np.pi * 440 * np.arange(5 * 16000) / 16000)
    Path("key").write_bytes(bytes(range(16)))
    Path("key.txt").write_text("key\nkey\n")
    name = "media.m3u8" if "master" in options else "live.m3u8"
    command = f"ffmpeg -v error -i {write('a.wav', tone)} -c:a aac -b:a 64k -f hls -hls_time 1 -hls_list_size 0"
    subprocess.run([*command.split(), *options.split(), name], check=True)
    samples = drain(stream_at(server.url + "/live.m3u8"))
    assert len(samples) == pytest.approx(len(tone), abs=2500)
    assert np.abs(np.diff(samples[4000:-4000])).max() < 0.07


def test_it_starts_at_the_live_edge_and_reads_each_segment_once(server):
    write_segments(6)
    stale = playlist([0, 1, 2])
    server.routes["/"] = in_turn(stale, stale, playlist([1, 2, 3]), stale, None, playlist([3, 4, 5], ended=True))
    capture = stream_at(server.url)
    assert len(drain(capture)) == pytest.approx(4 * 16000, rel=0.1)
    assert segments_fetched(server) == [2, 3, 4, 5]
    assert capture.pause_s == 15
    assert "has ended" in str(capture.failure)


@pytest.mark.parametrize("ended", [False, True], ids=["frozen", "ended"])
def test_a_new_connection_does_not_play_a_segment_again(server, ended):
    write_segments(3)
    server.routes["/"] = playlist([0, 1, 2], ended=ended)
    previous = None
    for _ in range(3):
        capture = stream_at(server.url)
        if previous:
            capture.continue_from(previous)
        polls = server.requests.count("/") + 3
        capture.start()
        wait_for(lambda capture=capture, polls=polls: capture.failure or server.requests.count("/") >= polls)
        capture.stop()
        previous = capture
    assert segments_fetched(server) == ([0, 1, 2] if ended else [2])


def test_segments_that_were_missed_are_not_closed_up(server):
    write_segments(9)
    server.routes["/"] = in_turn(playlist([0, 1, 2]), playlist([6, 7, 8]))
    capture = stream_at(server.url)
    drain(capture)
    assert segments_fetched(server) == [2]
    assert "skipped" in str(capture.failure)


def test_the_certificates_of_playlist_and_segments_are_both_checked(monkeypatch):
    write_segments(2)
    with StreamServer(make_certificate("own")) as own, StreamServer(make_certificate("other")) as other:
        own.routes["/own"] = playlist([0, 1], ended=True)
        own.routes["/other"] = playlist([0, 1], other.url, ended=True)
        assert "not trusted" in failure_of(own.url + "/own")
        monkeypatch.setenv("SSL_CERT_FILE", str(Path("own.pem").absolute()))
        assert len(drain(stream_at(own.url + "/own"))) == pytest.approx(2 * 16000, rel=0.1)
        assert "not trusted" in failure_of(own.url + "/other")
        assert other.requests == []
