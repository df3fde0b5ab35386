"""systemd's notification protocol: see sd_notify(3). Outside systemd it does nothing."""

import os
import socket
import sys
import time
from contextlib import suppress


def notify(message: str) -> None:
    if sys.platform == "linux" and (address := os.environ.get("NOTIFY_SOCKET")):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line:
            line.setblocking(False)
            line.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)


class Watchdog:
    def __init__(self) -> None:
        self._every_s, self._fed = int(os.environ.get("WATCHDOG_USEC") or 60e6) / 4e6, float("-inf")
        notify("READY=1")

    def feed(self) -> None:
        if time.monotonic() - self._fed >= self._every_s:
            self._fed = time.monotonic()
            notify("WATCHDOG=1")
