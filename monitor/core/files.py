"""Reading users' text files, writing files so that a failure damages nothing, and telling when one has changed."""

import math
import os
import re
from collections.abc import Iterable
from pathlib import Path

from monitor.core.errors import MonitorError
from monitor.core.private import create_file

# Two bytes that are a common character in GBK, outside a Latin word. Without any, a file is not in Chinese, although
# a short French one may decode as such: an accented letter and the letter after it make a rare character.
_CHINESE_BYTES = re.compile(rb"(?<![a-z])[\xb0-\xf7][\xa1-\xfe]")


def read_bytes(path: Path, max_bytes: int) -> bytes:
    """All of a file."""
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise MonitorError(f'Cannot read "{path}": {error.strerror}. Check the path.') from None
    if len(content) > max_bytes:
        raise MonitorError(f'"{path}" is over the limit of {max_bytes >> 20} MB. Check that it is the right file.')
    return content


def read_text(path: Path, max_bytes: int) -> str:
    """All of a text file, without its byte order mark."""
    return decode(path, read_bytes(path, max_bytes))


def decode(path: Path, content: bytes) -> str:
    """Text as Excel and Notepad save it: in UTF-8, UTF-16, or the code page of Chinese or Western Windows."""
    text = content.decode() if content.isascii() else _decode_likeliest(content)
    if text is None or "\0" in text:
        raise MonitorError(f'"{path}" is not text in a known encoding. Save it as UTF-8 ("CSV UTF-8" in Excel).')
    return text


def _decode_likeliest(content: bytes) -> str | None:
    from charset_normalizer import from_bytes

    encodings = ["utf_8", "utf_16", "cp1252"]
    if _CHINESE_BYTES.search(content):
        encodings.append("gb18030")
    # Tables look like a mess to a detector of prose, so there is no threshold.
    matches = from_bytes(content, cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False)
    best = next((match for match in matches if match.encoding == "utf_8"), matches.best())
    return None if best is None else str(best)


def atomic_write(path: Path, content: bytes | Iterable[bytes], *, private: bool = False) -> None:
    """Afterwards the path holds either all of the new content or what it held before.

    Only its owner can read a `private` file, from its first byte on.
    """
    partial = path.parent / f".{path.name}.{os.getpid()}.partial"
    try:
        try:
            if private:
                partial.unlink(missing_ok=True)  # a crash may have left one, of any mode
                create_file(partial)
            with partial.open("wb") as file:
                file.writelines([content] if isinstance(content, bytes) else content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise MonitorError(f'Cannot write "{path}": {error.strerror}. Choose another place.') from None


def stamp(path: Path) -> tuple[str, int, int]:
    """A file's full path, size and time of change: what a result that is cached for it depends on."""
    try:
        status = path.stat()
        return str(path.resolve()), status.st_size, status.st_mtime_ns
    except OSError:
        return str(path), 0, 0
