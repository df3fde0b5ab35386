"""Videos and stills, as the files that a corpus's labels are about."""

import os
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from monitor.audio.finding import is_searched_folder, natural
from monitor.core.arrays import Doubles
from monitor.core.errors import MonitorError
from monitor.emotion.training.corpus.media import Media
from monitor.video import file as video_file
from monitor.video.decoding import USUAL_RATE_HZ, video_track
from monitor.video.formats import SUFFIXES

STILL_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"})


def files_below(folder: Path) -> Iterator[Path]:
    """At any depth, without hidden ones, in no order."""
    for parent, folders, names in os.walk(folder):
        folders[:] = filter(is_searched_folder, folders)
        yield from (Path(parent, name) for name in names if not name.startswith("."))


def is_video(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def frame_times_s(path: Path) -> Doubles:
    """(frames,): when each frame of a video is shown, from the first one. The file is read, but hardly decoded."""
    video_file.VideoFile(path)  # a file that is no video is refused as it is everywhere
    stamps = []
    with av.open(f"file:{path}", container_options=video_file.OPTIONS) as container:
        track = video_track(container)
        assert track
        tick_s = float(track.time_base or 0)
        rate_hz = float(track.guessed_rate or track.average_rate or USUAL_RATE_HZ)
        try:
            for packet in container.demux(track):
                if packet.size and not packet.is_discard:
                    stamps.append(packet.pts)
        except av.FFmpegError:
            raise MonitorError(f'"{path}" is damaged after {len(stamps)} frames. Copy it again.') from None
    if None in stamps or not tick_s:
        return np.arange(len(stamps)) / rate_hz
    times_s = np.sort(np.array(stamps, np.float64)) * tick_s
    return np.asarray(times_s - times_s[0], np.float64)


def _is_name(name: str) -> bool:
    path = Path(name)
    return not name.startswith(".") and (is_video(path) or path.suffix.lower() in STILL_SUFFIXES)


def _below(folder: Path) -> Iterator[str]:
    return (str(path) for path in files_below(folder) if _is_name(path.name))


def _find(folder: Path) -> list[Path]:
    """Without the stills, if there are videos: they are then thumbnails or charts."""
    files = [Path(name) for name in sorted(_below(folder), key=natural)]
    if not files:
        raise MonitorError(f'There is no video or still in "{folder}". Give a folder of MP4, AVI, JPEG or PNG files.')
    videos = list(filter(is_video, files))
    return videos or files


def _length_up_to_s(path: Path, most_s: float) -> float:
    times_s = frame_times_s(path)
    last_step_s = np.diff(times_s[-2:]).sum()
    return min(float(times_s[-1] + last_step_s), most_s)


PICTURES = Media("video", "--videos", _is_name, _below, _find, _length_up_to_s)
