"""Ending a connection that another thread is waiting on."""

import socket
import struct
import sys
from contextlib import suppress

_NO_LINGER = struct.pack("hh" if sys.platform == "win32" else "ii", 1, 0)


def abort(connection: object) -> None:
    """Wake the thread that reads from the socket. When it closes it, whatever has not been sent is thrown away."""
    if not isinstance(connection, socket.socket):
        return
    with suppress(OSError):
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _NO_LINGER)
        # A TLS socket's own method would also drop its encryption, under the thread that uses it.
        socket.socket.shutdown(connection, socket.SHUT_RDWR)
