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
    """In CI they must be there."""
    for program in programs:
        if not shutil.which(program):
            (pytest.fail if os.environ.get("MONITOR_TEST_SERVERS") else pytest.skip)(f"{program} is not installed")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def lines(path, kind=None):
    text = Path(path).read_text() if Path(path).exists() else ""
    return of_type([json.loads(line) for line in text.split("\n")[:-1]], kind)


def settings(text="", **tables):
    """Each keyword is a list of tables, such as hooks=[{...}]."""
    for name, entries in tables.items():
        for entry in entries:
            text += f"\n[[{name}]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in entry.items())
    Path("config.toml").write_text(text)


class Processes:
    def __init__(self):
        self._all = []

    def start(self, *command, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
        self._all.append(subprocess.Popen(list(map(str, command)), **options))
        return self._all[-1]

    def station(self, *arguments, prefix=(), **options):
        """`monitor run`, with its records appended to the file `out` and its messages in `err`."""
        with Path("out").open("a") as out, Path("err").open("w") as err:
            process = self.start(*prefix, *MONITOR, "run", *arguments, **{"stdout": out, "stderr": err} | options)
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


class Receiver(ThreadingHTTPServer):
    """Keeps the POSTs that it accepts, and answers with `status`."""

    def __init__(self):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(handler):
                body, status = handler.rfile.read(int(handler.headers["Content-Length"])), self.status
                (self.posts if status == 200 else self.refused).append((handler.path, handler.headers, body))
                handler.send_response(status)
                handler.send_header("Content-Length", "0")
                handler.end_headers()

            def log_message(*_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.status, self.posts, self.refused = 200, [], []
        self.address = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def alerts(self, kind=None):
        return of_type([json.loads(body) for *_, body in self.posts], kind)
