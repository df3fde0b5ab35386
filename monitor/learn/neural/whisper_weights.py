"""Finding Whisper's weights, and fetching only the part of OpenAI's file that the encoder reads.

A safetensors file is the length of its header, that header in JSON, and then the bytes of each tensor. The header
says where each one lies, so HTTP ranges can fetch some of them. They are kept as a smaller file of the same kind.
"""

import hashlib
import json
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import huggingface_hub
import requests
from huggingface_hub import constants
from huggingface_hub.utils import build_hf_headers

from monitor.core.errors import MonitorError
from monitor.core.files import atomic_write

FOLDER_VARIABLE = "MONITOR_WHISPER"
WEIGHTS = "model.safetensors"
ATTEMPTS = 3  # in a row that bring no byte, after which a download is given up
TIMEOUT_S = 30
CHUNK_BYTES = 1 << 20
MAX_HEADER_BYTES = 1 << 20

_LENGTH_BYTES = 8  # of the header's length. The header is padded to a multiple of this too
_ENCODER_TENSOR = re.compile(r"model\.encoder\.(?:conv|embed_positions|layers\.(\d+)\.)")

log = logging.getLogger(__name__)


class Size(NamedTuple):
    """One of OpenAI's published models, and the part of it that is fetched."""

    width: int
    layers: int  # of the encoder, in the part
    megabytes: int  # of the part
    revision: str  # its commit on Hugging Face. A trained model is right only for the weights that it learnt from
    sha256: str  # of the part, as it is kept


SIZES = {
    "tiny": Size(
        width=384,
        layers=4,
        megabytes=33,
        revision="169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
        sha256="e424f5b7a93c43fee7eeb80f420c0efde2cfce1243350d9f7d27e77d0cd0f038",
    ),
    "small": Size(
        width=768,
        layers=8,
        megabytes=239,
        revision="973afd24965f72e36ca33b3055d56a652f456b4d",
        sha256="e267851266f2fa2cf628c013561f6f75bc6001f12e6d1f1da030494e8a55c6c8",
    ),
}


class _NoRangesError(Exception):
    """The server sends only whole files."""


class _FetchError(Exception):
    """The server did not give the weights. The text says why."""


def local_weights(size: str) -> Path | None:
    """The weights in the folder that the environment names, or else the part or the whole that was fetched earlier."""
    if folder := os.environ.get(FOLDER_VARIABLE):
        path = Path(folder, WEIGHTS).expanduser()
        if not path.is_file():
            raise MonitorError(f'There is no "{path}". {_remedy(size)}')
        return path
    if os.path.isfile(_part_path(size)):  # noqa: PTH113 (a Path raises where a folder may not be read)
        return _part_path(size)
    whole = huggingface_hub.try_to_load_from_cache(_repository(size), WEIGHTS, revision=SIZES[size].revision)
    return Path(whole) if isinstance(whole, str) else None


def find_weights(size: str) -> Path:
    """The local weights, which are fetched into Hugging Face's cache if there are none."""
    if path := local_weights(size):
        return path
    name = _repository(size)
    try:
        if constants.HF_HUB_OFFLINE:
            raise _FetchError("HF_HUB_OFFLINE is set")
        try:
            return _fetch_part(size)
        except _NoRangesError:
            return _fetch_whole(size)
    except _FetchError as error:
        raise MonitorError(f"Cannot fetch {name} ({error}). {_remedy(size)}") from None
    except OSError as error:
        raise MonitorError(
            f'Cannot keep {name} in "{error.filename}": {error.strerror}. Set HF_HOME to a writable folder.'
        ) from None


def _repository(size: str) -> str:
    return f"openai/whisper-{size}"


def _remedy(size: str) -> str:
    address = f"https://huggingface.co/{_repository(size)}/resolve/{SIZES[size].revision}/{WEIGHTS}"
    return f"Fetch {address} on any computer, and set {FOLDER_VARIABLE} to its folder."


def _part_path(size: str) -> Path:
    folder = f"whisper-{size}-{SIZES[size].sha256[:12]}"
    return Path(constants.HF_ASSETS_CACHE, "monitor", folder, WEIGHTS).expanduser()


def _fetch_whole(size: str) -> Path:
    log.warning("The server cannot send a part of %s, so all of it is fetched.", _repository(size))
    try:
        return Path(huggingface_hub.hf_hub_download(_repository(size), WEIGHTS, revision=SIZES[size].revision))
    except Exception as error:  # its HTTP library's errors have no base class in common with its own
        if isinstance(error, OSError) and error.filename:
            raise
        raise _FetchError(type(error).__name__) from None


def _fetch_part(size: str) -> Path:
    """Fetch only the encoder's first layers. The file appears once all of it has come with the right checksum."""
    path = _part_path(size)
    path.parent.mkdir(parents=True, exist_ok=True)
    url = huggingface_hub.hf_hub_url(_repository(size), WEIGHTS, revision=SIZES[size].revision)
    header, spans = _plan(url, SIZES[size])
    log.warning(
        "Fetching %d MB of %s from Hugging Face. This happens only once.", SIZES[size].megabytes, _repository(size)
    )

    def content() -> Iterator[bytes]:
        digest = hashlib.sha256(header)
        yield header
        for start, stop in spans:
            for chunk in _read(url, start, stop):
                digest.update(chunk)
                yield chunk
        if digest.hexdigest() != SIZES[size].sha256:
            raise _FetchError("what came has the wrong checksum")

    atomic_write(path, content())
    return path


def _plan(url: str, size: Size) -> tuple[bytes, list[list[int]]]:
    """The part's header with its length, and the [start, stop) bytes of the whole file that follow it."""
    length = int.from_bytes(b"".join(_read(url, 0, _LENGTH_BYTES)), "little")
    if length > MAX_HEADER_BYTES:
        raise _FetchError("what came is not a safetensors file")
    data_start = _LENGTH_BYTES + length
    text = b"".join(_read(url, _LENGTH_BYTES, data_start))

    entries = {}
    spans: list[list[int]] = []
    position = 0
    try:
        for name, entry in _used_entries(json.loads(text), size.layers):
            start, stop = (data_start + int(offset) for offset in entry["data_offsets"])
            offsets = [position, position + stop - start]
            entries[name] = {"dtype": entry["dtype"], "shape": entry["shape"], "data_offsets": offsets}
            position += stop - start
            if spans and spans[-1][1] == start:
                spans[-1][1] = stop
            else:
                spans.append([start, stop])
    except (AttributeError, LookupError, TypeError, ValueError):
        raise _FetchError("what came is not a safetensors file") from None
    header = json.dumps(entries).encode()
    header += b" " * (-len(header) % _LENGTH_BYTES)
    return len(header).to_bytes(_LENGTH_BYTES, "little") + header, spans


def _used_entries(entries: dict[str, Any], layers: int) -> list[tuple[str, Any]]:
    """The header's entries for the encoder's input and its first layers, in the order of the file."""
    used = []
    for name, entry in entries.items():
        found = _ENCODER_TENSOR.match(name)
        if found and int(found[1] or 0) < layers:
            used.append((name, entry))
    return sorted(used, key=lambda pair: pair[1]["data_offsets"])


def _read(url: str, start: int, stop: int) -> Iterator[bytes]:
    """These bytes of the file. A connection that breaks is taken up again where it broke."""
    failures = 0
    while start < stop:
        headers = build_hf_headers() | {"Range": f"bytes={start}-{stop - 1}", "Accept-Encoding": "identity"}
        reason = "the answer was cut short"
        try:
            with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_S) as response:
                response.raise_for_status()
                if response.status_code != requests.codes.partial_content:
                    raise _NoRangesError
                for chunk in response.iter_content(CHUNK_BYTES):
                    yield chunk[: stop - start]
                    start += len(chunk)
                    failures = 0
                    if start >= stop:
                        return
        except requests.HTTPError:
            reason = f"HTTP {response.status_code}"
        except requests.RequestException as error:
            reason = type(error).__name__
        failures += 1
        if failures == ATTEMPTS:
            raise _FetchError(reason)
