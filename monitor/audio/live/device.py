"""Capture from an input device, through a process of its own.

A frozen sound server hangs PortAudio's `close`, and a replugged device is seen only after PortAudio starts afresh,
which ends every stream in the process. A child can be killed and started again, and other sources do not notice.
"""

import json
import os
import subprocess
import sys

import numpy as np

from monitor.audio.live import microphone
from monitor.audio.live.capture import Capture
from monitor.audio.live.schedule import BlockSchedule
from monitor.audio.source import Block, check_format
from monitor.core.errors import MonitorError


class Device(Capture):
    """A device, opened at its own rate."""

    remedy = "Check its cable and the sound server."

    def __init__(self, name: str, device: str, channel: int, pace: BlockSchedule, buffer_s: float) -> None:
        self._request = json.dumps([device, channel, *pace])
        self._child: subprocess.Popen[bytes] | None = None
        super().__init__(name, pace, buffer_s)

    def _run(self) -> None:
        with subprocess.Popen(
            [sys.executable, "-P", "-m", microphone.__name__, self._request],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # ALSA talks there
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        ) as self._child:
            try:
                if not self._stopped:
                    self._listen(self._child)
            finally:
                self._child.kill()

    def _listen(self, child: "subprocess.Popen[bytes]") -> None:
        assert child.stdout
        greeting = json.loads(child.stdout.readline() or "{}")
        if "error" in greeting:
            raise MonitorError(greeting["error"])
        if greeting:
            self.rate_hz, self.channels = greeting["rate_hz"], greeting["channels"]
            check_format(self.name, self.rate_hz, self.channels)
        while len(header := child.stdout.read(microphone.HEADER.size)) == microphone.HEADER.size:
            start, size, origin_s = microphone.HEADER.unpack(header)
            if len(content := child.stdout.read(size)) == size:
                samples = np.frombuffer(content, np.float32).reshape(-1, self.channels)
                self._deliver(Block(start, samples), origin_s, wait=False)

    def stop(self) -> None:
        super().stop()
        if self._child:
            self._child.kill()
