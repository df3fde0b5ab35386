"""How often the tracker finds a face, under simulated conditions and with strong expressions. It needs the data folder.

The search was tuned on every fifth London still and on the first sheet of FER2013, which are left out here.
"""

import csv
import io
from collections.abc import Callable, Sequence
from functools import cache

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from benchmarks.sounds import DATA
from benchmarks.support import sized, table
from monitor.core.pictures import PICTURE_HZ, Pixels
from monitor.face.tracking import FaceTracker
from monitor.learn.neural import CROP_PX
from monitor.video.grey import GreyConverter

FACES = DATA / "faces"
TUNED_EVERY = 5
SHEET_TILES = 64  # a side
STILLS_PER_EMOTION = 100
MIN_VOTES = 6  # of ten raters, for a clear expression
EMOTIONS = ("neutral", "happiness", "surprise", "sadness", "anger")
NOISE_LEVELS = 2.0
QUALITY = "28"  # H.264's rate factor

Levels = NDArray[np.float32]  # (height, width), grey from 0 to 255


def _warped(still: Levels, matrix: cv2.typing.MatLike, width: int, height: int) -> Levels:
    warped = cv2.warpAffine(still, matrix, (width, height), flags=cv2.INTER_AREA, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(warped, np.float32)


def _tilted(still: Levels, degrees: float) -> Levels:
    height, width = still.shape
    return _warped(still, cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1), width, height)


def _side_lit(still: Levels) -> Levels:
    """The light falls to a fifth across the face."""
    across = np.linspace(0, 1, still.shape[1])
    return np.asarray(still * np.interp(across, (0.35, 0.65), (1, 0.2)), np.float32)


def _far(still: Levels) -> Levels:
    small = cv2.resize(still, None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA)
    return _warped(np.asarray(small, np.float32), np.array([[1.0, 0, 430], [0, 1, 70]]), 640, 360)


CONDITIONS: dict[str, Callable[[Levels], Levels]] = {
    "as photographed": lambda still: still,
    "lit from one side": _side_lit,
    "overexposed by 60%": lambda still: still * 1.6,
    "a seventh of the light": lambda still: still / 7,
    "tilted 33°": lambda still: _tilted(still, 33),
    "tilted 12°, with a third of the light": lambda still: _tilted(still, -12) / 3,
    "blurred by moving an eighth of its width": lambda still: np.asarray(cv2.blur(still, (11, 1)), np.float32),
    "36 px wide in 640 × 360": _far,
}


def filmed(scene: Levels, seed: int) -> list[Pixels]:
    """A second of pictures, from a noisy camera and through H.264."""
    random = np.random.default_rng(seed)
    content = io.BytesIO()
    with av.open(content, "w", "matroska") as container:
        stream = container.add_stream("libx264", rate=PICTURE_HZ, options={"preset": "veryfast", "crf": QUALITY})
        stream.cctx.height = scene.shape[0]
        stream.cctx.width = scene.shape[1]
        stream.cctx.pix_fmt = "yuv420p"
        stream.cctx.thread_count = 1
        for _ in range(PICTURE_HZ):
            pixels = random.normal(scene, NOISE_LEVELS).round().clip(0, 255).astype(np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="gray")))
        container.mux(stream.encode())
    content.seek(0)
    with av.open(content, "r") as container:
        return list(map(GreyConverter().convert, container.decode(video=0)))


def recall(scenes: Sequence[Levels]) -> str:
    """The cells of a row: how many faces there are, and the shares that are found at once and within a second."""
    found = []
    for seed, scene in enumerate(scenes):
        tracker = FaceTracker(CROP_PX)
        found.append([tracker.follow(picture) is not None for picture in filmed(scene, seed)])
    in_first = np.mean([pictures[0] for pictures in found])
    in_any = np.mean([any(pictures) for pictures in found])
    return f"{len(scenes)} | {in_first:.0%} | {in_any:.0%}"


def london() -> list[Levels]:
    """One still of each person who is in none of the tuning's. Every other one smiles."""
    paths = sorted((FACES / "london").glob("*.jpg"))
    tuned = {path.stem.split("_")[0] for path in paths[::TUNED_EVERY]}
    people = sorted({path.stem.split("_")[0] for path in paths} - tuned)
    stills = []
    for number, person in enumerate(people[: sized(len(people))]):
        expression = "happiness" if number % 2 else "neutral"
        stills.append(_read(f"london/{person}_{expression}.jpg"))
    return stills


def expressive(emotion: str) -> list[Levels]:
    """FER2013's stills with a clear expression, at twice their size and with a margin."""
    with (FACES / "fer" / "labels.csv").open(newline="") as file:
        votes = [int(row[f"votes_{emotion}"] or 0) for row in csv.DictReader(file)]
    clear = np.flatnonzero(np.array(votes) >= MIN_VOTES)
    untuned = clear[clear >= SHEET_TILES**2]
    numbers = np.random.default_rng(0).choice(untuned, sized(STILLS_PER_EMOTION), replace=False)
    placing = np.array([[2.0, 0, 32], [0, 2, 32]])
    return [_warped(_fer_still(number), placing, 160, 160) for number in numbers.tolist()]


def _fer_still(number: int) -> Levels:
    sheet, tile = divmod(number, SHEET_TILES**2)
    row, column = divmod(tile, SHEET_TILES)
    tiles = _read(f"fer/{sheet}.webp").reshape(SHEET_TILES, CROP_PX, SHEET_TILES, CROP_PX)
    return tiles[row, :, column]


@cache
def _read(name: str) -> Levels:
    return np.asarray(cv2.imread(str(FACES / name), cv2.IMREAD_GRAYSCALE), np.float32)


def main() -> None:
    if not FACES.is_dir():
        print("Finding faces is not measured, since MONITOR_DATA has no faces.\n")
        return
    columns = "faces | found in the first picture | within a second"
    stills = london()
    rows = {name: recall([change(still) for still in stills]) for name, change in CONDITIONS.items()}
    table(f"London portraits, simulated | {columns}", rows)
    table(f"FER2013 photographs | {columns}", {emotion: recall(expressive(emotion)) for emotion in EMOTIONS})


if __name__ == "__main__":
    main()
