"""The face task on one core: files against the obvious script, ten times the input, and a live station's load.

The faces are the real ones of the data folder where that is present, and else a drawn one. Linux only.
"""

import importlib
import itertools
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
import torch
from numpy.typing import NDArray

import monitor
from benchmarks import live
from benchmarks.sounds import DATA
from benchmarks.support import best_times, command, scratch, sized, table
from monitor.core.pictures import PICTURE_HZ
from monitor.face.finding import cascade_folder
from monitor.face.scorer import FaceModel
from monitor.learn import modelfile

RATE_HZ = 30  # frames a second
FILE_S = 10
LIVE_S = 30  # longer than `live.load` watches
BITS_PER_PIXEL = 0.07  # 4.4 Mbit/s at 1080p, as a camera sends
VIDEOS = DATA / "faces" / "video" / "uncropped"

Frame = NDArray[np.uint8]  # (height, width), grey


class Scene(NamedTuple):
    """A video to time."""

    width: int
    height: int
    has_face: bool

    @property
    def name(self) -> str:
        return f"{self.width} × {self.height}, {'a face' if self.has_face else 'no face'}"


SCENES = [Scene(*size, has_face) for size in ((360, 270), (1280, 720), (1920, 1080)) for has_face in (True, False)]


def talking() -> Iterator[Frame]:
    """People who talk, one after the other, for ever."""
    paths = sorted(VIDEOS.glob("*.mp4"))
    if not paths:
        drawn = importlib.import_module("tests.face.drawn")
        yield from itertools.cycle(drawn.talking(RATE_HZ * 2))
    for path in itertools.cycle(paths):
        with av.open(path) as container:
            for frame in container.decode(video=0):
                yield np.asarray(frame.to_ndarray(format="gray"), np.uint8)


def panning() -> Iterator[Frame]:
    """A photograph of a temple that never stands still, so that the search never rests."""
    from sklearn.datasets import load_sample_image

    photograph = cv2.cvtColor(load_sample_image("china.jpg"), cv2.COLOR_RGB2GRAY)
    for left in itertools.cycle([*range(160), *range(160, 0, -1)]):
        yield np.asarray(photograph[30:390, left : left + 480], np.uint8)


@cache
def video_of(scene: Scene, seconds: int) -> Path:
    """H.264, as cameras and phones save it. The 4:3 frames are scaled up, and padded to the scene's width."""
    path = Path(f"{scene.height}-{scene.has_face}-{seconds}.mp4").absolute()
    inner_width = scene.height * 4 // 3
    margin = (scene.width - inner_width) // 2
    frames = talking() if scene.has_face else panning()
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=RATE_HZ, options={"preset": "superfast", "g": str(2 * RATE_HZ)})
        stream.cctx.width = scene.width
        stream.cctx.height = scene.height
        stream.cctx.pix_fmt = "yuv420p"
        stream.cctx.bit_rate = round(BITS_PER_PIXEL * scene.width * scene.height * RATE_HZ)
        for frame in itertools.islice(frames, seconds * RATE_HZ):
            scaled = np.asarray(cv2.resize(frame, (inner_width, scene.height)), np.uint8)
            padded = np.pad(scaled, ((0, 0), (margin, margin)), mode="edge")
            container.mux(stream.encode(av.VideoFrame.from_ndarray(padded, format="gray")))
        container.mux(stream.encode())
    return path


def script(path: Path, model: FaceModel) -> int:
    """What one would write instead: OpenCV's reader and cascade, and the same network. Returns the faces scored."""
    cascade = cv2.CascadeClassifier(str(cascade_folder() / "haarcascade_frontalface_default.xml"))
    capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    scorer = model.start()
    scored = 0
    for number in itertools.count():
        is_read, frame = capture.read()
        if not is_read:
            break
        if number % (RATE_HZ // PICTURE_HZ):
            continue
        grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        boxes = cascade.detectMultiScale(grey, 1.1, 5)
        if len(boxes):
            x, y, width, height = max(boxes, key=lambda box: box[2])
            crop = cv2.resize(grey[y : y + height, x : x + width], (model.crop_px, model.crop_px))
            scorer.score(np.asarray(crop, np.uint8))
            scored += 1
    return scored


def analyze(path: Path) -> int:
    """Returns the faces scored."""
    return sum(record["type"] == "face" for record in monitor.analyze(path, task="face", jobs=1))


def against_script(scene: Scene, model: FaceModel) -> str:
    """The cells of a row. The script is too slow to run more than once."""
    seconds = sized(FILE_S)
    path = video_of(scene, seconds)
    faces = analyze(path)
    took_s = best_times({"monitor": lambda: analyze(path)}, rounds=2)["monitor"]
    began_s = time.process_time()
    script_faces = script(path, model)
    script_s = time.process_time() - began_s
    return f"{seconds / took_s:.1f}x | {script_s / took_s:.1f}x | {faces} | {script_faces}"


def files() -> None:
    model = FaceModel(modelfile.load(modelfile.shipped_path("face")))
    rows = {scene.name: against_script(scene, model) for scene in SCENES}
    table(f"{sized(FILE_S)} s of H.264 | real time | against the script | faces scored | by the script", rows)


def ten_times() -> None:
    rows = {}
    for seconds in (sized(30), 10 * sized(30)):
        cost = command("analyze", video_of(SCENES[0], seconds), "--task", "face", "--jobs", 1)
        rows[f"{seconds} s"] = f"{cost.cpu_s:.1f} s | {cost.peak_mb:.0f} MB"
    table(f"`analyze`, {SCENES[0].name} | processor time | memory", rows)


def stations() -> None:
    rows = {}
    for scene in SCENES:
        with live.station(video_of(scene, 6 + sized(LIVE_S)), "--task", "face") as process:
            rows[scene.name] = live.load(process)
    table("`run`, a file played in real time | load", rows)


def main() -> None:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    print(f"The faces are {'real' if VIDEOS.is_dir() else 'drawn'}, at {RATE_HZ} frames a second.\n")
    with scratch():
        files()
        ten_times()
        stations()


if __name__ == "__main__":
    main()
