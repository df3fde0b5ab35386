"""Print the voice's scale for monitor/face/fusion.py, and try voice and face together against each alone.

python -m models.recipes.fusion DATA

Run the face model's recipe first: it leaves each video's scores from a model that never saw the person.
The targets are derived: they are the word norms of the emotion that each person was asked to act.
"""

import json
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from models.recipes import fusion_voice
from models.recipes.data import HELD_OUT_FACES, read_labels
from monitor.audio.file import read_mono
from monitor.core.arrays import Doubles, Ints
from monitor.core.clock import Clock
from monitor.core.pictures import PICTURE_S
from monitor.core.records import Record
from monitor.emotion.norms import WORD_PAD
from monitor.emotion.processor import EmotionTask
from monitor.face.fusion import Fusion, VoiceScale
from monitor.face.records import MEASURES, face_record
from monitor.learn import bootstrap, modelfile
from monitor.learn.metrics import concordance
from monitor.pipeline.windows import windows_of

TRACKS = ("face", "voice", "fused")
CONTRASTS = {  # by measure: the emotions that should score high, and those that should score low
    "pleasure": (("happy",), ("angry", "disgust", "fear", "sad")),
    "arousal": (("fear", "surprise"), ("sad",)),
}

Names = NDArray[np.str_]


def fuse_clip(path: Path, faces: Sequence[Sequence[float]], voice: EmotionTask, scale: VoiceScale) -> list[Record]:
    """The `fused` records of one video, heard alone, from the rows of its face's scores."""
    rate_hz = voice.front.rate_hz
    samples = read_mono(path, rate_hz)
    fusion = Fusion(scale)
    processor = voice.start(path.name, Clock())
    for windows in windows_of(samples, rate_hz, voice.front):
        fusion.hear(processor.process(windows).readings)
    by_picture = {round(start_s / PICTURE_S): scores for start_s, *scores in faces}
    records = []
    for number in range(round(len(samples) / rate_hz / PICTURE_S)):
        times_s = (number * PICTURE_S, (number + 1) * PICTURE_S)
        face = face_record(*times_s, *by_picture[number]) if number in by_picture else None
        records += fusion.see(*times_s, face)
    return records + fusion.flush()


def clip_means(records: Sequence[Record]) -> Doubles:
    """(TRACKS, MEASURES). A track that the clip lacks is NaN."""
    means = np.full((len(TRACKS), len(MEASURES)), np.nan)
    for row, track in enumerate(TRACKS):
        present = records if track == "fused" else [record[track] for record in records if track in record]
        if present:
            means[row] = [np.mean([scores[name] for scores in present]) for name in MEASURES]
    return means


def _auc(high: Doubles, low: Doubles) -> float:
    """The chance that one of the (n,) high scores is above one of the (m,) low ones. A tie counts as a half."""
    return float((np.sign(high[:, None] - low).mean() + 1) / 2)


def figures(means: Doubles, emotions: Names, people: Ints, draws: Ints) -> dict[str, float]:
    """Of (clips, TRACKS, MEASURES) means, with each person's clips taken as often as `draws` says."""
    rows = np.repeat(np.arange(len(people)), draws[people])
    acted = emotions[rows]
    found = {}
    for column, measure in enumerate(MEASURES):
        high, low = CONTRASTS[measure]
        norms = np.array([WORD_PAD[emotion][column] for emotion in acted])
        for track, scores in zip(TRACKS, means[rows, :, column].T, strict=True):
            found[f"{measure} AUC, {track}"] = _auc(scores[np.isin(acted, high)], scores[np.isin(acted, low)])
            found[f"{measure} CCC, {track}"] = concordance(norms, scores)
        for figure in (f"{measure} AUC", f"{measure} CCC"):
            for alone in ("face", "voice"):
                found[f"{figure}, fused less {alone}"] = found[f"{figure}, fused"] - found[f"{figure}, {alone}"]
    return found


def main(data: Path) -> None:
    print("The shipped model's", fusion_voice.scale_of(data, modelfile.load(modelfile.shipped_path("emotion"))))
    model = fusion_voice.held_out_model(data)
    scale = fusion_voice.scale_of(data, model)
    voice = EmotionTask(model)
    faces = json.loads(HELD_OUT_FACES.read_text(encoding="utf-8"))
    folder = data / "faces" / "video"
    labels = read_labels(folder)
    fused = [fuse_clip(folder / row["file"], faces.get(row["file"], []), voice, scale) for row in labels]
    means = np.array([clip_means(records) for records in fused])
    names, people = np.unique([row["speaker"] for row in labels], return_inverse=True)
    lacking = dict(zip(TRACKS, np.isnan(means[:, :, 0]).sum(axis=0).tolist(), strict=True))
    print(f"{len(labels)} clips of {len(names)} people. Clips that lack a track, and count as neutral in it: {lacking}")

    measure = partial(figures, np.nan_to_num(means), np.array([row["emotion"] for row in labels]), people)
    intervals = bootstrap.intervals(measure, len(names))
    for name, value in sorted(measure(np.ones(len(names), np.int64)).items()):
        low, high = intervals[name]
        print(f"{name}: {value:.3f} ({low:.3f} to {high:.3f})")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
