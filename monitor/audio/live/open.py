"""From a source's kind and address to its capture."""

from urllib.parse import urlsplit

from monitor.audio.live import portaudio
from monitor.audio.live.capture import STALL_S, Capture
from monitor.audio.live.device import Device
from monitor.audio.live.pipe import Pipe, RawFormat
from monitor.audio.live.schedule import BlockSchedule
from monitor.config.secrets import reveal
from monitor.core.errors import UsageError

SCHEMES = ("http", "https", "rtsp", "rtsps")


def open_capture(
    kind: str,
    name: str,
    address: str,
    *,
    channel: int,
    pcm: RawFormat,
    schedule: BlockSchedule,
    buffer_s: float,
    timeout_s: float | None,
) -> Capture:
    """A capture that is not yet started, of the kind "device", "pipe" or "stream".

    `address` is a device's name, "-" or a named pipe's path, or a stream's address as `check_address` returns it.
    """
    if kind == "device":
        return Device(name, address.removeprefix(portaudio.PREFIX), channel, schedule, buffer_s)
    if kind == "pipe":
        return Pipe(name, pcm, schedule, buffer_s, 0 if address == "-" else address)
    from monitor.audio.live.stream import Stream  # HTTP and TLS are slow to import

    return Stream(name, address, schedule, buffer_s, timeout_s or STALL_S)


def check_address(name: str, address: str) -> str:
    """A stream's address with its secrets filled in. One that cannot work is refused, and only `name` is quoted."""
    scheme, mark, rest = reveal(address).partition("://")
    if not mark or scheme.lower() not in SCHEMES:
        raise UsageError(f'The address of "{name}" must begin with one of {", ".join(SCHEMES)}, and ://.')
    revealed = scheme.lower() + mark + rest
    try:
        url = urlsplit(revealed)
        is_whole = bool(url.hostname) and url.port != 0
    except ValueError:
        is_whole = False
    if not is_whole:
        raise UsageError(
            f'The address of "{name}" has no valid host and port. '
            f"Write it as {scheme.lower()}://USER:PASSWORD@HOST/PATH, "
            "and give a password with / ? # or [ as ${NAME}."
        )
    return revealed
