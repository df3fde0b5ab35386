"""Capture from an input device."""

import atexit
import sys
import threading
import time
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from typing import Any

from monitor.arrays import Floats
from monitor.audio import portaudio
from monitor.audio.losses import LossCounter
from monitor.audio.ring import RingBuffer
from monitor.audio.source import Block, check_format
from monitor.errors import MonitorError

BLOCK_S = 0.05
HOST_BUFFER_S = 0.4  # rides out a garbage collection or an import that keeps the callback from the GIL
STALL_S = 5.0  # a frozen sound server still claims to be active: only the lack of samples shows it
CLOSE_S = 1.0


def _steady_clock() -> float:
    """Linux's monotonic clock stands still while the computer sleeps, which would hide the gap."""
    return time.clock_gettime(time.CLOCK_BOOTTIME) if sys.platform == "linux" else time.monotonic()


class DeviceSource:
    """A device, opened at its own rate. It captures from the moment it is made."""

    def __init__(self, name: str, *, channel: int = 0, buffer_s: float = 60, zone: tzinfo | None = None) -> None:
        self._sounddevice = portaudio.load()
        device = portaudio.choose(portaudio.input_devices(), name)
        self.name, self.rate_hz = device.name, device.rate_hz
        self.channels = min(device.channels, max(channel, 2))  # a sound server offers 32, all copies
        check_format(self.name, self.rate_hz, self.channels)
        self._ring = RingBuffer(round(buffer_s * self.rate_hz), self.channels)
        self._stopped = False
        self._origin, self._losses = 0.0, LossCounter(self.rate_hz)
        try:
            with portaudio.alsa_muted():
                self._stream = self._sounddevice.InputStream(
                    device=device.number,
                    samplerate=self.rate_hz,
                    channels=self.channels,
                    dtype="float32",
                    blocksize=round(BLOCK_S * self.rate_hz),
                    latency=HOST_BUFFER_S,
                    callback=self._capture,
                    finished_callback=self._ring.close,
                )
                self._stream.start()
        except self._sounddevice.PortAudioError as error:
            raise MonitorError(
                f'Cannot open "{self.name}": {error.args[0]}. '
                "Close the program that is using it, or choose another from `monitor devices`."
            ) from None
        # An input that was asleep can take a moment to wake, and sample 0 is only then.
        self._first = self._ring.read(self.rate_hz, STALL_S)
        self.started: datetime | None = datetime.fromtimestamp(self._origin or time.time(), UTC).astimezone(zone)

    def _capture(self, samples: Floats, count: int, _times: Any, status: Any) -> None:
        """Runs on PortAudio's thread: it only copies and counts."""
        self._origin = self._origin or time.time() - count / self.rate_hz
        self._ring.write(samples, self._losses.missing_before(count, _steady_clock(), status.input_overflow))

    def blocks(self) -> Iterator[Block]:
        # Counting waits rather than seconds keeps a suspended process from mistaking its own sleep for a stall.
        try:
            waits = 0
            if self._first is not None:
                yield self._first
            while self._first is not None and waits < 10:
                block = self._ring.read(self.rate_hz, STALL_S / 10)
                waits = waits + 1 if block is None else 0
                if block is not None:
                    yield block
        finally:
            self._close()
        if not self._stopped:
            raise MonitorError(
                f'"{self.name}" stopped delivering audio. Check its cable and the sound server, then start again.'
            )

    def stop(self) -> None:
        self._stopped = True
        self._ring.close()

    def _close(self) -> None:
        """Closing hangs while the sound server is frozen, and so does sounddevice's exit handler."""
        closer = threading.Thread(target=self._stream.close, daemon=True)
        closer.start()
        closer.join(CLOSE_S)
        if closer.is_alive():
            atexit.unregister(self._sounddevice._exit_handler)
