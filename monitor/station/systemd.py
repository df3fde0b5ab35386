"""systemd's notification protocol: see sd_notify(3). Outside systemd it does nothing."""

import math
import os
import socket
import sys
import time
from contextlib import suppress


def notify(message: str) -> None:
    address = os.environ.get("NOTIFY_SOCKET")
    if sys.platform != "linux" or not address:
        return
    if address.startswith("@"):  # an abstract socket
        address = "\0" + address[1:]
    with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as connection:
        connection.setblocking(False)
        connection.sendto(message.encode(), address)


class Watchdog:
    """Says that the station is ready, and then that it is alive, four times in each of systemd's timeouts."""

    def __init__(self) -> None:
        timeout_s = int(os.environ.get("WATCHDOG_USEC") or 60e6) / 1e6
        self._every_s = timeout_s / 4
        self._fed = -math.inf
        notify("READY=1")

    def feed(self) -> None:
        if time.monotonic() - self._fed >= self._every_s:
            self._fed = time.monotonic()
            notify("WATCHDOG=1")
