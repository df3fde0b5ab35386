"""Real servers on loopback, and the command as a process."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support import MONITOR, of_type, wait_for

# A hook that appends its alert to a file.
APPEND = [sys.executable, "-c", "import sys; open(sys.argv[1], 'a').write(sys.stdin.read())"]


def need(*programs):
    """Skip the test without these programs. In CI, fail it."""
    for program in programs:
        if shutil.which(program):
            continue
        reason = f"{program} is not installed"
        if os.environ.get("MONITOR_TEST_SERVERS"):
            pytest.fail(reason)
        pytest.skip(reason)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def lines(path, kind=None):
    """The records in a file of JSON lines, which may be missing or still being written."""
    if not Path(path).exists():
        return []
    *whole_lines, _ = Path(path).read_text().split("\n")
    return of_type([json.loads(line) for line in whole_lines], kind)


def settings(text="", **tables):
    """Write config.toml. Each keyword is a list of tables, such as hooks=[{...}]."""
    for name, entries in tables.items():
        for entry in entries:
            text += f"\n[[{name}]]\n"
            for key, value in entry.items():
                text += f"{key} = {json.dumps(value)}\n"
    Path("config.toml").write_text(text)


class Processes:
    """The processes that a test starts. `close` kills those that are left."""

    def __init__(self):
        self._all = []

    def start(self, *command, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
        process = subprocess.Popen([str(word) for word in command], **options)
        self._all.append(process)
        return process

    def station(self, *arguments, prefix=(), **options):
        """`monitor run`, with its records appended to the file `out` and its messages in `err`."""
        with Path("out").open("a") as out, Path("err").open("w") as err:
            options = {"stdout": out, "stderr": err} | options
            process = self.start(*prefix, *MONITOR, "run", *arguments, **options)
        wait_for(lambda: "Listening to" in Path("err").read_text() or process.poll() is not None)
        assert process.poll() in (None, 0), Path("err").read_text()
        return process

    def mosquitto(self, port):
        need("mosquitto")
        Path("mosquitto.conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
        process = self.start("mosquitto", "-c", "mosquitto.conf")
        wait_for(lambda: listening(port))
        return process

    def close(self):
        for process in self._all:
            process.kill()
            process.wait()
            if process.stdin:
                process.stdin.raw.close()


def stop(process):
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 0, Path("err").read_text()


class _Handler(BaseHTTPRequestHandler):
    """One request to a `Receiver`."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = self.server.status
        kept = self.server.posts if status == 200 else self.server.refused
        kept.append((self.path, self.headers, body))
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


class Receiver(ThreadingHTTPServer):
    """A webhook that serves inside a `with` block, and answers with `status`.

    It keeps each POST's path, headers and body: in `posts` if it answered 200, and otherwise in `refused`.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.status = 200
        self.posts = []
        self.refused = []
        self.address = f"127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def alerts(self, kind=None):
        return of_type([json.loads(body) for _, _, body in self.posts], kind)
