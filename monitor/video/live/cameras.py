"""Which cameras this computer has, and what each system calls them."""

import re
import sys
from typing import NamedTuple

from monitor.core.errors import MonitorError, UsageError, suggest

DEFAULT = "camera"  # the source that is the first camera
PREFIX = "camera:"  # before a camera's name or number
_PATH = re.compile(r"/dev/(video\d+|v4l/.+)")
_VGA = {"video_size": "640x480"}


class Driver(NamedTuple):
    """How FFmpeg opens cameras on one system."""

    format: str
    address: str  # of a camera, with {} for its name
    options: tuple[dict[str, str], ...]  # to be tried in turn. A small picture is enough, and costs less


_DRIVERS = {
    "linux": Driver("v4l2", "{}", (_VGA, {})),
    "darwin": Driver("avfoundation", "{}:none", (_VGA | {"framerate": "30"}, {"framerate": "30"}, {"framerate": "15"})),
    "win32": Driver("dshow", "video={}", (_VGA, {})),
}
DRIVER = _DRIVERS.get(sys.platform, _DRIVERS["linux"])


class CameraInfo(NamedTuple):
    """One camera, as the system lists it."""

    name: str  # for FFmpeg
    description: str  # for people


def is_camera_word(source: str) -> bool:
    """Whether a source is spelt as a camera, whatever the task. DEFAULT is not: it may be in a microphone's name."""
    return source.lower().startswith(PREFIX) or bool(_PATH.fullmatch(source))


def list_cameras() -> list[CameraInfo]:
    """In the system's order. macOS lists its screens too, and Windows its microphones, which are left out."""
    import av

    try:
        devices = av.enumerate_input_devices(DRIVER.format)
    except (av.FFmpegError, ValueError):
        return []
    cameras = []
    for device in devices:
        has_video = not device.media_types or "video" in device.media_types
        if has_video and not device.description.startswith("Capture screen"):
            cameras.append(CameraInfo(device.name, device.description))
    if DRIVER.format == "v4l2":  # it lists them as the folder does, in no order
        cameras.sort(key=lambda camera: (len(camera.name), camera.name))
    return cameras


def choose(source: str) -> CameraInfo:
    """The camera that a source names: by its path, by its number in the list from 0, or by a part of its name."""
    wanted = source[len(PREFIX) :] if source.lower().startswith(PREFIX) else source
    if _PATH.fullmatch(wanted):
        return CameraInfo(wanted, wanted)
    cameras = list_cameras()
    if not cameras:
        raise MonitorError("There is no camera. Plug one in and let this user open it, or give a video or a stream.")
    if wanted.lower() in (DEFAULT, "default", ""):
        return cameras[0]
    if wanted.isdecimal() and int(wanted) < len(cameras):
        return cameras[int(wanted)]
    matches = [camera for camera in cameras if wanted.casefold() in camera.description.casefold()]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise UsageError(f'Several cameras are called "{wanted}". Give one as `monitor devices` spells it.')
    descriptions = [camera.description for camera in cameras]
    raise MonitorError(f'There is no camera "{wanted}". {suggest(wanted, descriptions)}')
