"""When a recording began: from its GUANO chunk, else its BWF chunk, else its name."""

import re
import struct
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from functools import partial
from pathlib import Path

from monitor.audio import wave

_IN_NAME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_ T$]{0,3}"
    r"(\d\d)[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d))?(?!\d)(Z|[ _]?UTC|\+\d{4})?",
    re.IGNORECASE,
)


def localise(time: datetime, zone: tzinfo | None) -> datetime:
    """A time without an offset is in `zone`. None is this computer's zone."""
    if time.tzinfo is None and zone:
        return time.replace(tzinfo=zone)
    return time if time.tzinfo and not zone else time.astimezone(zone)


def recording_time(path: Path, zone: tzinfo | None) -> datetime | None:
    chunks = wave.inspect(path).chunks
    for read in (partial(_guano, chunks), partial(_bwf, chunks), partial(_named, path)):
        with suppress(LookupError, ValueError, ArithmeticError, struct.error):  # absent, or left blank
            if 1970 < (time := read()).year < 2200:
                return localise(time, zone)
    return None


def _guano(chunks: dict[bytes, bytes]) -> datetime:
    return datetime.fromisoformat(
        re.findall(r"(?im)^\s*timestamp\s*:\s*([^\r\n\0]+)", chunks[b"guan"].decode(errors="replace"))[0].strip()
    )


def _bwf(chunks: dict[bytes, bytes]) -> datetime:
    """The day, and the first sample's count from midnight or, where that is unset, the time of day."""
    day, time, samples = struct.unpack_from("<10s8sQ", chunks[b"bext"], 320)
    midnight = datetime(int(day[:4]), int(day[5:7]), int(day[8:]))
    if samples:
        return midnight + timedelta(seconds=samples / struct.unpack_from("<I", chunks[b"fmt "], 4)[0])
    return midnight.replace(hour=int(time[:2]), minute=int(time[3:5]), second=int(time[6:]))


def _named(path: Path) -> datetime:
    year, month, day, hour, minute, second, offset = _IN_NAME.findall(path.stem)[0]
    offset = offset if offset[:1] in "+" else "Z"
    return datetime.fromisoformat(f"{year}-{month}-{day}T{hour}:{minute}:{second or '00'}{offset}")
