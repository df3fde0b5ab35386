"""A live station's latency, load and memory, fed at 48 kHz through a pipe and over HTTP on loopback. Linux only."""

import itertools
import json
import os
import pty
import socket
import struct
import subprocess
import sys
import termios
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import sounds
from benchmarks.support import MONITOR, RATE_HZ, cpu_s, memory_mb, scratch, sized, table
from monitor.station import memory

PACKET = RATE_HZ // 50  # samples, 20 ms
RAW = ["-", "--rate", str(RATE_HZ)]
WAV_FORMAT = struct.pack("<HHIIHH", 1, 1, RATE_HZ, 2 * RATE_HZ, 2, 16)  # 16-bit mono
WAV_HEADER = b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0" + WAV_FORMAT + b"data\0\0\0\0"
HTTP_HEADER = b"HTTP/1.0 200 OK\r\nContent-Type: audio/wav\r\n\r\n"

Process = subprocess.Popen[bytes]
_RUNS = itertools.count()


@contextmanager
def station(*arguments: object, **options: Any) -> Iterator[Process]:
    """`monitor run`, once it is listening. Each has a new store, so that none resumes from another's checkpoint."""
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    environment = os.environ | {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24"}
    environment["XDG_DATA_HOME"] = str(Path(f"data-{next(_RUNS)}").absolute())
    command = [*MONITOR, "run", *map(str, arguments)]
    with subprocess.Popen(command, bufsize=0, env=environment, **pipes | options) as process:
        try:
            if process.stderr:
                assert any(b"Listening" in line for line in process.stderr), "the station did not start"
            yield process
        finally:
            process.kill()


def packets(sound: sounds.Pcm, seconds: float) -> Iterator[tuple[int, bytes]]:
    """Each packet when it is due, with the sample at which it ends."""
    began = time.monotonic()
    for end in range(PACKET, round(seconds * RATE_HZ) + 1, PACKET):
        time.sleep(max(began + end / RATE_HZ - time.monotonic(), 0))
        yield end, sound.take(range(end - PACKET, end), mode="wrap").tobytes()


def latency() -> str:
    """From writing a window's last sample to reading its record. Only speech gives a record for every window."""
    sent: dict[int, float] = {}  # when each packet was, by its last sample
    delays_ms: list[float] = []
    with station(*RAW, "--task", "emotion", "--hop", 0.1) as process:
        assert process.stdin

        def read() -> None:
            assert process.stdout
            with open(process.stdout.fileno(), "rb", closefd=False) as buffered:
                for line in buffered:
                    now = time.perf_counter()
                    end = round(json.loads(line)["end_s"] * RATE_HZ)
                    delays_ms.append(1e3 * (now - sent[end]))

        reader = threading.Thread(target=read)
        reader.start()
        for end, content in packets(sounds.conversation().pcm, 10 + sized(20)):
            sent[end] = time.perf_counter()
            process.stdin.write(content)
        process.kill()
        reader.join()
    return "median {:.1f} ms, 99th percentile {:.1f} ms".format(*np.percentile(delays_ms, [50, 99]))


def load(process: Process) -> str:
    seconds = sized(15)
    time.sleep(4)
    before = cpu_s(process.pid)
    time.sleep(seconds)
    return f"{(cpu_s(process.pid) - before) / seconds:.1%} of a core, {memory_mb(process.pid):.0f} MB"


def with_dashboard(path: Path) -> str:
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))

    def discard() -> None:
        with suppress(OSError):
            while os.read(ours, 1 << 16):
                pass

    threading.Thread(target=discard, daemon=True).start()
    with station(path, "--task", "bore", stdin=theirs, stdout=theirs, stderr=theirs) as process:
        return load(process)


def many_streams(count: int, seconds: int) -> str:
    """The server never waits, so a station that falls behind loses its connection."""
    sound = sounds.bore().pcm[70 * RATE_HZ :]
    clients: list[socket.socket] = []
    with socket.create_server(("127.0.0.1", 0), backlog=count) as server:

        def accept() -> None:
            for _ in range(count):
                client, _ = server.accept()
                client.recv(4096)
                client.sendall(HTTP_HEADER + WAV_HEADER)
                client.setblocking(False)
                clients.append(client)

        acceptor = threading.Thread(target=accept)
        acceptor.start()
        urls = [f"http://127.0.0.1:{server.getsockname()[1]}/{number}.wav" for number in range(count)]
        with Path("many").open("wb") as out, station(*urls, "--task", "bore", "--levels", stdout=out) as process:
            acceptor.join()
            before = cpu_s(process.pid)
            for _, content in packets(sound, seconds):
                for client in clients:
                    assert client.send(content) == len(content), "the station fell behind"
            usage = f"{(cpu_s(process.pid) - before) / seconds:.0%} of a core, {memory_mb(process.pid):.0f} MB"
            time.sleep(0.5)
            process.terminate()
            process.wait()
        for client in clients:
            client.close()
    records = [json.loads(line) for line in Path("many").read_text().splitlines()]
    gaps = [record for record in records if record["type"] in ("gap", "source_lost")]
    heard = sum(record.get("heard_s", 0) for record in records) / (count * seconds)
    return f"{usage}, {len(gaps)} gaps, {heard:.0%} heard"


def a_day(hours: int) -> str:
    """At full speed through the whole station. Every hour has the outdoor scenes, quiet, and a bore with its clip."""
    bore = sounds.bore().pcm
    scenes = sounds.outdoors().pcm if sounds.has_data() else bore[:0]
    quiet = np.resize(bore[: 10 * RATE_HZ], 3600 * RATE_HZ - len(scenes) - len(bore))
    hour = np.concatenate([scenes, quiet, bore])
    sizes = []
    Path("day.toml").write_text('[store]\nfolder = "day"\n[[hooks]]\ncommand = ["true"]\n')
    with (
        Path("day.jsonl").open("wb") as out,
        station(*RAW, "--task", "bore", "--config", "day.toml", stdout=out) as process,
    ):
        assert process.stdin
        for done in range(1, hours + 1):
            process.stdin.write(hour.data)
            if done in (hours // 4, hours // 2, hours):
                time.sleep(memory.Housekeeper.tick_s + 2)  # at this speed, hours pass between two tidyings
                sizes.append(f"{memory_mb(process.pid):.0f} MB after {done} hours")
        process.stdin.close()
        process.wait()
    bores = Path("day.jsonl").read_text().count('"bore"')
    clips = len(list(Path("day/clips").glob("*.flac")))
    return f"{', '.join(sizes)}; {bores} bores, {clips} clips"


def main() -> None:
    if sys.platform != "linux":
        return
    with scratch() as folder:
        path = sounds.outdoors().write(folder / "scenes.wav", 60)
        with station(path, "--task", "bore") as process:
            rows = {"one bore source, headless": load(process)}
        rows["the same with the dashboard, 80x24"] = with_dashboard(path)
        rows["last sample of a window to its record"] = latency()
        rows["100 bore streams, each hearing a simulated bore"] = many_streams(sized(100), sized(45))
        rows["24 hours replayed"] = a_day(sized(24))
    table(f"live, on {sounds.outdoors().name} and {sounds.conversation().name} | measured", rows)


if __name__ == "__main__":
    main()
