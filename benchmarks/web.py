"""What the web console costs: its delay, its load with many viewers, and listing years of events. Linux only."""

import asyncio
import json
import socket
import threading
import time
import urllib.request
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks import sounds
from benchmarks.live import RAW, Process, packets, station
from benchmarks.support import RATE_HZ, cpu_s, memory_mb, scratch, sized, table
from monitor.core.records import Record
from monitor.store import clipfiles, database, events
from monitor.web.streams import MAX_VIEWERS

VIEWERS = 50
SECONDS = 8 + sized(7)
YEAR_S = 365 * 86400
STORED = {"bore": 3 * 706, "gap": 50_000, "source_lost": 5000, "pad": 300_000}  # rows a year, from 3 sources
QUERIES = ("", "limit=500", "type=bore&limit=500", "verdict=wrong", "type=pad", "source=b&until=300d")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Audience:
    """Clients of one stream, who note how long after its window's last sample each score reaches them."""

    def __init__(self, port: int, route: str) -> None:
        self.sent: dict[int, float] = {}  # when each packet was, by its last sample
        self.delays_ms: list[float] = []
        self._port = port
        self._request = f"GET {route} HTTP/1.0\r\nHost: localhost\r\n\r\n".encode()

    def start(self, count: int) -> socket.socket:
        """Returns one more, which never reads."""
        threading.Thread(target=asyncio.run, args=(self._listen_all(count),), daemon=True).start()
        stalled = socket.socket()
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stalled.connect(("127.0.0.1", self._port))
        stalled.sendall(self._request)
        return stalled

    async def _listen_all(self, count: int) -> None:
        await asyncio.gather(*(self._listen() for _ in range(count)), return_exceptions=True)

    async def _listen(self) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", self._port, limit=1 << 22)
        writer.write(self._request)
        async for line in reader:
            now = time.perf_counter()
            if line.startswith(b"data:"):
                self.delays_ms += [1e3 * (now - self.sent[end]) for end in _window_ends(json.loads(line[5:]))]


def _window_ends(data: Record) -> list[int]:
    """In samples, of a `pad` record or of a frame's readings."""
    windows = [data] if data.get("type") == "pad" else data.get("readings", [])
    return [round(window["end_s"] * RATE_HZ) for window in windows]


def viewed(route: str | None, count: int) -> str:
    """The whole station's load while it listens to speech. Without a route it has no console."""
    port = free_port()
    audience = Audience(port, route or "")
    flags = ["--web", port] if route else []
    with station(*RAW, "--task", "emotion", *flags) as process:
        stalled = audience.start(count) if count else None
        share = _feed(process, audience.sent)
        load = f"{share:.1%} | {memory_mb(process.pid):.0f} MB"
    if stalled is None:
        return f"{load} | "
    stalled.close()
    return f"{load} | {np.median(audience.delays_ms):.0f} ms, {max(audience.delays_ms):.0f} ms"


def _feed(process: Process, sent: dict[int, float]) -> float:
    """Returns the share of a core that it took."""
    assert process.stdin
    before = cpu_s(process.pid)
    for end, content in packets(sounds.conversation().pcm, SECONDS):
        sent[end] = time.perf_counter()
        process.stdin.write(content)
    return (cpu_s(process.pid) - before) / SECONDS


def _statements(years: int) -> Iterator[tuple[str, Sequence[object]]]:
    span_s = years * YEAR_S
    began = time.time() - span_s
    fields = {"start_s": 0, "alert_s": 9, "passage_s": 60, "end_s": 99, "score": 0.9, "reason": "Check the cable."}
    for kind, (record_type, yearly) in enumerate(STORED.items()):
        count = years * sized(yearly)
        for number in range(count):
            record = {"type": record_type, "source": "abc"[number % 3], **fields}
            verdict = "wrong" if record_type == "bore" and number % 100 == 0 else None
            yield events.statement(f"{kind}{number:011x}", began + span_s * number / count, record, verdict)


def listings(years: int) -> dict[str, str]:
    """The median of five requests each."""
    store = Path(f"store-{years}")
    with database.opened(store, create=True) as connection:
        for statement in _statements(years):
            connection.execute(*statement)
    (store / "clips").mkdir()
    for number in range(years * sized(STORED["bore"])):
        clipfiles.path_for(store, time.time() - number, f"0{number:011x}").touch()
    Path("years.toml").write_text(f'[store]\nfolder = "{store}"\nemotion_scores = true\n')
    port = free_port()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    rows = {}
    with station(*RAW, "--task", "bore", "--config", "years.toml", "--web", port):
        for query in QUERIES:
            times_ms = []
            for _ in range(5):
                began = time.perf_counter()
                with opener.open(f"http://127.0.0.1:{port}/api/events?{query}") as response:
                    assert json.load(response)["events"]
                times_ms.append(1e3 * (time.perf_counter() - began))
            rows[f"`/api/events?{query}`"] = f"{np.median(times_ms):.0f} ms"
    return rows


def main() -> None:
    with scratch():
        loads = {
            "no console": viewed(None, 0),
            "a console with no viewer": viewed("/api/view", 0),
            f"{VIEWERS} on `/api/view`": viewed("/api/view", VIEWERS),
            f"{VIEWERS} on `/api/live`": viewed("/api/live", VIEWERS),
            f"the limit of {MAX_VIEWERS} on `/api/live`": viewed("/api/live", MAX_VIEWERS - 1),
        }
        heading = f"a station that hears {sounds.conversation().name}, with"
        table(f"{heading} | share of a core | memory | from sound to viewer: median, worst", loads)
        year = listings(1)
        decade = listings(10)
        table("request | a year's store | ten years'", {name: f"{year[name]} | {decade[name]}" for name in year})


if __name__ == "__main__":
    main()
