"""What other formats cost the shipped models: the table in docs/audio.md.

python -m models.recipes.degraded DATA
"""

import io
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy import signal

from models.recipes import plain_scenes, speech_windows
from models.recipes.data import outdoor_folds
from monitor import assemble
from monitor.audio.file import read_mono
from monitor.audio.source import ArraySource
from monitor.config.loading import from_table
from monitor.core.arrays import Floats
from monitor.core.records import Record
from monitor.emotion.norms import DIMENSIONS
from monitor.pipeline.pipeline import replay
from monitor.pipeline.task import Task
from monitor.simulate.loops import RATE_HZ

CLIPS, BORES = 300, 40
_TELEPHONE = signal.butter(4, (300, 3400), "bandpass", fs=RATE_HZ, output="sos")


def stored(rate_hz: int, subtype: str, *, telephone: bool = False) -> Callable[[Floats], ArraySource]:
    """With its peak 6 dB under full scale."""

    def convert(samples: Floats) -> ArraySource:
        sound = soxr.resample(signal.sosfilt(_TELEPHONE, samples) if telephone else samples, RATE_HZ, rate_hz)
        soundfile.write(file := io.BytesIO(), sound / (2 * np.abs(sound).max()), rate_hz, subtype, format="WAV")
        return ArraySource("", soundfile.read(io.BytesIO(file.getvalue()), dtype="float32")[0], rate_hz)

    return convert


FORMATS = {
    "16 kHz, 16 bit": stored(RATE_HZ, "PCM_16"),
    "48 kHz, 16 bit": stored(48_000, "PCM_16"),
    "16 kHz, 8 bit": stored(RATE_HZ, "PCM_U8"),
    "8 kHz, 16 bit": stored(8000, "PCM_16"),
    "telephone: 300 to 3,400 Hz, µ-law": stored(8000, "ULAW", telephone=True),
}


def records(source: ArraySource, detector: Task, kind: str) -> list[Record]:
    return [record for update in replay(source, detector) for record in update.records if record["type"] == kind]


def main(data: Path) -> None:
    bore, emotion = (assemble.load_task(from_table({"task": task})) for task in ("bore", "emotion"))
    rows = speech_windows.clips(data)
    clips = [read_mono(data / "speech" / row["corpus"] / row["file"], RATE_HZ) for row in rows[:: len(rows) // CLIPS]]
    scenes = [plain_scenes.scene(outdoor_folds(data)[0], [9, 0, index], "bore") for index in range(BORES)]
    clean = None
    for name, convert in FORMATS.items():
        means = np.full((len(clips), len(DIMENSIONS) + 4), np.nan)
        for mean, clip in zip(means, clips, strict=True):
            if pads := records(convert(clip), emotion, "pad"):
                mean[:] = np.mean(
                    [[*(pad[key] for key in DIMENSIONS), *pad["probabilities"].values()] for pad in pads], axis=0
                )
        clean = means if clean is None else clean
        shift, same = (
            np.nanmean(np.abs(means - clean)[:, :3]),
            means[:, 3:].argmax(axis=1) == clean[:, 3:].argmax(axis=1),
        )
        warnings_s = [
            (scene.passage_s or 0) - alerts[0]["alert_s"]
            for scene in scenes
            if (alerts := records(convert(scene.samples), bore, "bore_alert"))
        ]
        timely = [warning_s for warning_s in warnings_s if warning_s >= -10]
        heard = ~np.isnan(means[:, 0])
        speech = f"{heard.mean():.0%} | {shift:.2f} | {np.mean(same & heard):.0%}"
        print(f"| {name} | {speech} | {len(timely)} of {BORES} | {np.median(timely or [0]):.0f} s |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
