"""Capture from an input device, through a process of its own.

A frozen sound server hangs PortAudio's `close`, and a replugged device is seen only after PortAudio starts afresh,
which ends every stream in the process. A child can be killed and started again, and other sources do not notice.
"""

import json
import os
import subprocess
import sys
import threading
from typing import IO, Any

import numpy as np

from monitor.audio.live import microphone, pulse
from monitor.audio.live.capture import STALL_S, Capture, Connection
from monitor.audio.live.schedule import BlockSchedule
from monitor.audio.source import Block, check_format
from monitor.core.errors import MonitorError

COMMAND = (sys.executable, "-P", "-m", microphone.__name__)
ROUTE_CHECK_S = 3.0


def device_names() -> list[str]:
    """The names of the input devices. There are none if PortAudio is missing or does not answer."""
    try:
        listing = subprocess.run(
            COMMAND, stdin=subprocess.DEVNULL, capture_output=True, env=_environment(), timeout=STALL_S, check=False
        )
        return list(json.loads(listing.stdout).get("names", []))
    except (subprocess.TimeoutExpired, ValueError):
        return []


def _environment() -> dict[str, str]:
    return os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}


class Device(Capture):
    """A device, opened at its own rate. Behind a sound server it keeps to the microphone that it first got."""

    remedy = "Check its cable and the sound server."

    def __init__(self, name: str, device: str, channel: int, schedule: BlockSchedule, buffer_s: float) -> None:
        super().__init__(name, schedule, buffer_s)
        self._request = json.dumps([device, channel, schedule])
        self._child: subprocess.Popen[bytes] | None = None
        self._server_source = ""  # the sound server's name for the microphone
        self._route: int | None = None  # the sound server's number for it

    def continue_from(self, previous: Connection[Any]) -> None:
        if isinstance(previous, Device):
            self._server_source = previous._server_source

    def stop(self) -> None:
        super().stop()
        if self._child:
            self._child.kill()

    def _run(self) -> None:
        environment = _environment()
        if self._server_source:
            if pulse.lacks(self._server_source):
                raise self._unplugged()
            environment["PULSE_SOURCE"] = self._server_source
        with subprocess.Popen(
            [*COMMAND, self._request],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # ALSA talks there
            env=environment,
        ) as child:
            self._child = child
            try:
                if not self._stopped.is_set():
                    self._listen(child)
            finally:
                child.kill()

    def _listen(self, child: "subprocess.Popen[bytes]") -> None:
        """Read the child's first line, which gives the format or an error, and then its blocks."""
        assert child.stdout
        greeting = json.loads(child.stdout.readline() or "{}")
        if not greeting:
            return
        if "error" in greeting:
            raise MonitorError(greeting["error"])
        check_format(self.name, greeting["rate_hz"], greeting["channels"])
        self.rate_hz = greeting["rate_hz"]
        self.channels = greeting["channels"]
        if "(hw:" not in greeting["name"]:  # ALSA's mark of a card that is opened with no sound server
            threading.Thread(target=self._watch_route, args=(child,), name=f"route {self.name}", daemon=True).start()
        self._copy_blocks(child.stdout)

    def _copy_blocks(self, pipe: IO[bytes]) -> None:
        while len(header := pipe.read(microphone.HEADER.size)) == microphone.HEADER.size:
            start, size, origin_s = microphone.HEADER.unpack(header)
            content = pipe.read(size)
            if len(content) == size:
                samples = np.frombuffer(content, np.float32).reshape(-1, self.channels)
                self._deliver(Block(start, samples), origin_s, wait=False)

    def _watch_route(self, child: "subprocess.Popen[bytes]") -> None:
        """End the capture if the sound server moves it off a microphone that is gone. A move by choice is followed."""
        recording = pulse.recording_of(child.pid)
        while recording is not None and not self._ended:
            route = pulse.route_of(recording)
            if route is not None and route != self._route:
                if self._server_source and pulse.lacks(self._server_source):
                    self.failure = self._unplugged()
                    child.kill()
                    return
                self._server_source = pulse.sources().get(route, "")
                self._route = route
            if self._stopped.wait(ROUTE_CHECK_S):
                return

    def _unplugged(self) -> MonitorError:
        return MonitorError(
            f'The microphone of "{self.name}", {self._server_source}, is gone. '
            "Plug it in again, or start afresh to use another."
        )
