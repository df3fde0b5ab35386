"""When a recording began: from its GUANO chunk, else its BWF chunk, else its name."""

import re
import struct
from datetime import datetime, timedelta, tzinfo
from functools import partial
from pathlib import Path

from monitor.audio import wave

_IN_NAME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)"  # the date
    r"[-_ T$]{0,3}(\d\d)[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d))?(?!\d)"  # the time, perhaps without seconds
    r"(Z|[ _]?UTC|\+\d{4})?",
    re.IGNORECASE,
)
_GUANO_TIMESTAMP = re.compile(r"^\s*timestamp\s*:\s*([^\r\n\0]+)", re.IGNORECASE | re.MULTILINE)
_BWF_DATE_AT = 320  # bytes into the chunk. The time of day and the time reference follow it
_RATE_AT = 4  # bytes into the format chunk


def localise(time: datetime, zone: tzinfo | None) -> datetime:
    """A time without an offset is in `zone`. None is this computer's zone."""
    if time.tzinfo is None and zone:
        return time.replace(tzinfo=zone)
    if time.tzinfo and zone is None:
        return time
    return time.astimezone(zone)


def recording_time(path: Path, zone: tzinfo | None) -> datetime | None:
    """The clock time of the file's first sample, if it states one."""
    chunks = wave.inspect(path).chunks
    for read in (partial(_from_guano, chunks), partial(_from_bwf, chunks), partial(_from_name, path)):
        try:
            time = read()
            if 1970 < time.year < 2200:
                return localise(time, zone)
        except (LookupError, ValueError, ArithmeticError, struct.error):  # it is absent, or was left blank
            continue
    return None


def _from_guano(chunks: dict[bytes, bytes]) -> datetime:
    text = chunks[b"guan"].decode(errors="replace")
    timestamp = _GUANO_TIMESTAMP.findall(text)[0]
    return datetime.fromisoformat(timestamp.strip())


def _from_bwf(chunks: dict[bytes, bytes]) -> datetime:
    """The day, and the first sample's count from midnight or, where that is unset, the time of day."""
    day, time, samples = struct.unpack_from("<10s8sQ", chunks[b"bext"], _BWF_DATE_AT)
    midnight = datetime(int(day[:4]), int(day[5:7]), int(day[8:]))
    if samples:
        (rate_hz,) = struct.unpack_from("<I", chunks[b"fmt "], _RATE_AT)
        return midnight + timedelta(seconds=samples / rate_hz)
    return midnight.replace(hour=int(time[:2]), minute=int(time[3:5]), second=int(time[6:]))


def _from_name(path: Path) -> datetime:
    year, month, day, hour, minute, second, offset = _IN_NAME.findall(path.stem)[0]
    if offset and not offset.startswith("+"):
        offset = "Z"
    return datetime.fromisoformat(f"{year}-{month}-{day}T{hour}:{minute}:{second or '00'}{offset}")
