"""Asking PulseAudio or PipeWire, through `pactl`, which microphone a recording is connected to.

When a microphone is unplugged, both move its recordings to another and say nothing, and PortAudio cannot forbid it.
Without `pactl`, or without an answer, nothing is known.
"""

import os
import re
import subprocess

TIMEOUT_S = 5.0


def recording_of(process_id: int) -> int | None:
    """The server's number for this process's recording."""
    for description in _list("source-outputs").split("Source Output #")[1:]:
        if f'application.process.id = "{process_id}"' in description:
            return int(description.split()[0])
    return None


def route_of(recording: int) -> int | None:
    """The number of the source that a recording is connected to."""
    route = re.search(rf"(?m)^{recording}\t(\d+)\t", _list("short", "source-outputs"))
    return int(route[1]) if route else None


def sources() -> dict[int, str]:
    """The names of the server's sources, by their numbers."""
    return {int(number): name for number, name in re.findall(r"(?m)^(\d+)\t([^\t]+)", _list("short", "sources"))}


def lacks(source: str) -> bool:
    """Whether the server answers, and has no source of this name."""
    names = sources().values()
    return bool(names) and source not in names


def _list(*what: str) -> str:
    try:
        listing = subprocess.run(
            ["pactl", "list", *what],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | {"LC_ALL": "C"},
            timeout=TIMEOUT_S,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return listing.stdout.decode(errors="replace")
