"""What recorders write into their files: when a recording began, and the sound pressure of its full scale."""

import re
import struct
from collections.abc import Iterator
from datetime import datetime, time, timedelta, tzinfo
from pathlib import Path
from typing import Literal, NamedTuple

from monitor.audio.wave import Wave
from monitor.core.spelling.zones import utc_offset_in

YEARS = range(1971, 2200)  # any other is that of a clock which was never set
NEAR_TIMECODE = timedelta(minutes=10)  # a BWF time reference this near to the origination time is a time of day too
_GUANO_TIMESTAMP = re.compile(rb"^\s*timestamp[ \t]*:([^\r\n\0]*)", re.IGNORECASE | re.MULTILINE)
_WHOLE_TIMESTAMP = re.compile(r"\d{4}\D?\d\d?\D?\d\d?[T _]+\d\d?:?\d\d")
_WAMD_FIELD = struct.Struct("<HI")  # its id and its length
_WAMD_TIMESTAMP = 5
_AUDIOMOTH_TIME = re.compile(
    rb"Recorded at (\d\d:\d\d:\d\d(?:\.\d+)?) (\d\d)/(\d\d)/(\d{4}) (?:\((UTC[^)]{0,8})\)|by AudioMoth)"
)
_BWF = struct.Struct("<256s64x10s8sQ")  # the description, the origination date and time, and the time reference
_XL2_ZONE = re.compile(r"Time Zone:\s*(UTC.{0,7})")
_XL2_SCALE = re.compile(rb"0 ?dBFS ?= ?(\d{2,3}(?:\.\d+)?) ?dB ?SPL")
_XL2_SCALE_IN_NAME = re.compile(r"(?<![A-Z])FS(\d{2,3}(?:\.\d+)?)dB[(_ ]?PK", re.IGNORECASE)
_XL2_AUTOMATIC_GAIN = re.compile(r"_Audio_AGC", re.IGNORECASE)

TimeKind = Literal["metadata", "name", "timecode"]


class Statement(NamedTuple):
    """When one part of a file says that it began."""

    source: str  # as a message names it
    time: datetime  # without a zone, unless one is stated
    kind: TimeKind = "metadata"
    precision_s: float = 1.0
    may_be_unset: bool = False


class UnreadableStatement(NamedTuple):
    """A field that should hold a time, and holds something else."""

    source: str
    text: str


def stated_times(header: Wave) -> Iterator[Statement | UnreadableStatement]:
    """The most trusted first. Fields that were left blank, or come from a clock that was never set, are left out."""
    stamps = {
        "its GUANO chunk": _guano_stamp(header),
        "its wamd chunk": _wamd_stamp(header),
    }
    for source, stamp in stamps.items():
        text = stamp.decode(errors="replace").strip("\0 \t")
        started = _parse(text)
        if started and started.year in YEARS:
            yield Statement(source, started)
        elif started is None and re.search("[1-9]", text):
            yield UnreadableStatement(source, text[:40])
    for statement in (*_from_audiomoth(header), *_from_bwf(header)):
        if statement.time.year in YEARS:
            yield statement


def stated_full_scales(path: Path, header: Wave) -> list[float]:
    """The sound pressure level of a sample of 1, by an NTi XL2's description and then by its name."""
    if _XL2_AUTOMATIC_GAIN.search(path.name):
        return []
    described = _XL2_SCALE.search(header.chunks.get(b"bext") or header.comments)
    named = _XL2_SCALE_IN_NAME.search(path.name)
    return [float(match[1]) for match in (described, named) if match]


def _parse(text: str) -> datetime | None:
    """A date with its year first, a time, and perhaps an offset."""
    if not _WHOLE_TIMESTAMP.match(text):
        return None
    from dateutil import parser

    wall, named_zone, offset = re.split("(UTC|GMT|$)", text, maxsplit=1)  # to dateutil, UTC+8 is west of Greenwich
    try:
        started = parser.parse(wall, yearfirst=True, tzinfos=_known_offset)
    except (ValueError, OverflowError):
        return None
    return started.replace(tzinfo=utc_offset_in(named_zone + offset) or started.tzinfo)


def _known_offset(name: str | None, offset_s: int | None) -> int | None:
    if offset_s is not None and abs(offset_s) >= 86400:
        raise ValueError(offset_s)
    return offset_s


def _guano_stamp(header: Wave) -> bytes:
    match = _GUANO_TIMESTAMP.search(header.chunks.get(b"guan", b""))
    return match[1] if match else b""


def _wamd_stamp(header: Wave) -> bytes:
    """Wildlife Acoustics' chunk is a row of fields."""
    chunk = header.chunks.get(b"wamd", b"")
    at = 0
    while at + _WAMD_FIELD.size <= len(chunk):
        field, length = _WAMD_FIELD.unpack_from(chunk, at)
        at += _WAMD_FIELD.size
        if field == _WAMD_TIMESTAMP:
            return chunk[at : at + length]
        at += length
    return b""


def _from_audiomoth(header: Wave) -> list[Statement]:
    """The first firmware names no zone, and keeps UTC."""
    match = _AUDIOMOTH_TIME.search(header.comments)
    if match is None:
        return []
    clock, day, month, year, zone = (field.decode(errors="replace") for field in match.groups(b"UTC"))
    try:
        wall = datetime.fromisoformat(f"{year}-{month}-{day} {clock}")
    except ValueError:
        return []
    return [Statement("its AudioMoth comment", wall.replace(tzinfo=utc_offset_in(zone)))]


def _from_bwf(header: Wave) -> list[Statement]:
    """The origination time, and the time reference.

    That counts samples from midnight, and so is the finer. But a recorder may keep a timecode there that begins at
    any hour, and some write the origination time only as they close the file.
    """
    chunk = header.chunks.get(b"bext", b"")
    if len(chunk) < _BWF.size:
        return []
    description, day, clock, samples = _BWF.unpack_from(chunk)
    try:
        midnight = datetime(*_numbers(day), tzinfo=_xl2_zone(description))
    except ValueError:  # it was left blank
        return []
    origination = _origination(midnight, clock)
    rate_hz = header.format.rate_hz
    if not samples or not rate_hz or samples > 2 * 86400 * rate_hz or midnight.year not in YEARS:
        return [origination] if origination else []
    timecode = Statement("its BWF time reference", midnight + timedelta(seconds=samples / rate_hz), "timecode")
    if origination is None or origination.may_be_unset:
        return [timecode]

    lead = (origination.time - timecode.time + NEAR_TIMECODE) % timedelta(days=1) - NEAR_TIMECODE
    on_nearest_day = timecode._replace(time=origination.time - lead)
    if abs(lead.total_seconds() - header.length_s) <= 2:
        return [on_nearest_day]
    if lead <= NEAR_TIMECODE:
        return [on_nearest_day, origination]
    return [origination, timecode]


def _origination(midnight: datetime, clock: bytes) -> Statement | None:
    try:
        of_day = time(*_numbers(clock))
    except ValueError:
        return None
    started = datetime.combine(midnight, of_day, midnight.tzinfo)
    return Statement("its BWF origination time", started, may_be_unset=started == midnight)


def _numbers(field: bytes) -> tuple[int, int, int]:
    """BWF allows any mark between them."""
    first, second, third = re.findall(rb"\d+", field)
    return int(first), int(second), int(third)


def _xl2_zone(description: bytes) -> tzinfo | None:
    match = _XL2_ZONE.search(description.decode(errors="replace"))
    return utc_offset_in(match[1]) if match else None
