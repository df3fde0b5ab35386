"""A live station's latency, load and memory, fed at 48 kHz through a pipe and over HTTP on loopback. Linux only."""

import json
import os
import pty
import socket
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

from benchmarks.support import MONITOR, RATE_HZ, as_pcm, cpu_s, memory_mb, scratch, table, write_looped
from monitor.demo import sounds
from monitor.station import memory

PACKET = RATE_HZ // 50
RAW = ["-", "--rate", str(RATE_HZ)]
HEADER = b"HTTP/1.0 200 OK\r\nContent-Type: audio/wav\r\n\r\nRIFF\0\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0" + (
    RATE_HZ.to_bytes(4, "little") + (2 * RATE_HZ).to_bytes(4, "little") + b"\x02\0\x10\0data\0\0\0\0"
)


@contextmanager
def station(*arguments: object, **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0} | options
    with subprocess.Popen([*MONITOR, "run", *map(str, arguments)], **options) as process:
        try:
            while process.stderr and b"Listening" not in (line := process.stderr.readline()):
                assert line, "the station did not start"
            yield process
        finally:
            process.kill()


def packets(sound: Any, seconds: float) -> Iterator[tuple[int, bytes]]:
    """20 ms each, when it is due, with the sample at which it ends."""
    began = time.monotonic()
    for end in range(PACKET, round(seconds * RATE_HZ) + 1, PACKET):
        time.sleep(max(began + end / RATE_HZ - time.monotonic(), 0))
        yield end, sound.take(range(end - PACKET, end), mode="wrap").tobytes()


def latency() -> str:
    """From writing a window's last sample to reading its record. Only speech gives a record for every window."""
    sent, delays_ms = dict[int, float](), list[float]()
    with station(*RAW, "--task", "emotion", "--hop", 0.1) as process:
        assert process.stdin

        def read() -> None:
            for line in open(process.stdout.fileno(), "rb", closefd=False) if process.stdout else ():  # noqa: SIM115
                now = time.perf_counter()
                delays_ms.append(1e3 * (now - sent[round(json.loads(line)["end_s"] * RATE_HZ)]))

        (reader := threading.Thread(target=read)).start()
        for end, content in packets(as_pcm(sounds.speech()), 40):
            sent[end] = time.perf_counter()
            process.stdin.write(content)
        process.kill()
        reader.join()
    return "median {:.1f} ms, 99th percentile {:.1f} ms".format(*np.percentile(delays_ms, [50, 99]))


def load(process: "subprocess.Popen[bytes]", seconds: int = 20) -> str:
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
    environment = os.environ | {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24"}
    with station(path, "--task", "bore", stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as process:
        return load(process)


def many_streams(count: int, seconds: int = 45) -> str:
    """The server never waits, so a station that falls behind loses its connection."""
    sound, clients = as_pcm(sounds.bore())[70 * RATE_HZ :], list[socket.socket]()
    with socket.create_server(("127.0.0.1", 0), backlog=count) as server:

        def accept() -> None:
            for _ in range(count):
                client, _ = server.accept()
                client.recv(4096)
                client.sendall(HEADER)
                client.setblocking(False)
                clients.append(client)

        (acceptor := threading.Thread(target=accept)).start()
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
    heard = sum(record.get("heard_s", 0) for record in records) / (count * seconds)
    return f"{usage}, {sum(record['type'] in ('gap', 'source_lost') for record in records)} gaps, {heard:.0%} heard"


def a_day(hours: int = 24) -> str:
    """At full speed through the whole station, with a bore, its clip and its alert in every hour."""
    bore = as_pcm(sounds.bore())
    hour, sizes = np.concatenate([np.resize(bore[: 10 * RATE_HZ], 3600 * RATE_HZ - len(bore)), bore]), []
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
    bores, clips = Path("day.jsonl").read_text().count('"bore"'), len(list(Path("day/clips").glob("*.flac")))
    return f"{', '.join(sizes)}; {bores} bores, {clips} clips"


def main() -> None:
    if sys.platform != "linux":
        return
    with scratch() as folder:
        path = write_looped(folder / "bore.wav", sounds.bore(), 60)
        with station(path, "--task", "bore") as process:
            rows = {"one bore source, headless": load(process)}
        rows["the same with the dashboard, 80x24"] = with_dashboard(path)
        rows["last sample of a window to its record"] = latency()
        rows["100 bore streams, each hearing a bore"] = many_streams(100)
        rows["24 hours replayed"] = a_day()
    table("live | measured", rows)


if __name__ == "__main__":
    main()
