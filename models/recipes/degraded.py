"""What other formats cost the shipped models: the table in docs/accuracy.md.

python -m models.recipes.degraded DATA
"""

import io
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from scipy import signal

from models.recipes import plain_scenes
from models.recipes.data import outdoor_folds
from models.recipes.emotion_targets import CLASSES
from models.recipes.speech_labels import clip_of, speech_labels
from monitor import assemble
from monitor.audio.file import read_mono
from monitor.audio.source import ArraySource
from monitor.bore.training.evaluation import LATE_S
from monitor.config.loading import from_table
from monitor.core.arrays import Doubles, Floats
from monitor.core.records import Record
from monitor.emotion.conversation import scores_of
from monitor.emotion.norms import DIMENSIONS
from monitor.pipeline.pipeline import replay
from monitor.pipeline.task import Task
from monitor.simulate.loops import RATE_HZ

CLIPS = 300
BORES = 40
_TELEPHONE = signal.butter(4, (300, 3400), "bandpass", fs=RATE_HZ, output="sos")


class WavFormat(NamedTuple):
    """A way to store audio."""

    rate_hz: int
    subtype: str  # soundfile's
    telephone: bool = False

    def round_trip(self, samples: Floats) -> ArraySource:
        """(samples,) at RATE_HZ, written with their peak 6 dB under full scale, and read back."""
        if self.telephone:
            samples = signal.sosfilt(_TELEPHONE, samples)
        resampled = soxr.resample(samples, RATE_HZ, self.rate_hz)
        file = io.BytesIO()
        soundfile.write(file, resampled / (2 * np.abs(resampled).max()), self.rate_hz, self.subtype, format="WAV")
        file.seek(0)
        stored, _ = soundfile.read(file, dtype="float32")
        return ArraySource("", stored, self.rate_hz)


FORMATS = {  # the first is what the others are compared with
    "16 kHz, 16 bit": WavFormat(RATE_HZ, "PCM_16"),
    "48 kHz, 16 bit": WavFormat(48_000, "PCM_16"),
    "16 kHz, 8 bit": WavFormat(RATE_HZ, "PCM_U8"),
    "8 kHz, 16 bit": WavFormat(8000, "PCM_16"),
    "telephone: 300 to 3,400 Hz, µ-law": WavFormat(8000, "ULAW", telephone=True),
}


def records(source: ArraySource, task: Task, kind: str) -> list[Record]:
    return [record for update in replay(source, task) for record in update.records if record["type"] == kind]


def mean_scores(source: ArraySource, task: Task) -> Doubles:
    """(3 + classes,), and NaN without speech."""
    pads = records(source, task, "pad")
    if not pads:
        return np.full(len(DIMENSIONS) + len(CLASSES), np.nan)
    return np.asarray(np.mean([scores_of(pad) for pad in pads], axis=0))


def speech_cells(scores: Doubles, reference: Doubles) -> list[str]:
    """From (clips, 3 + classes): the share with speech, the mean change in PAD, and the share that keep their class."""
    pad, probabilities = np.hsplit(scores, [len(DIMENSIONS)])
    reference_pad, reference_probabilities = np.hsplit(reference, [len(DIMENSIONS)])
    has_speech = ~np.isnan(pad[:, 0])
    change = np.nanmean(np.abs(pad - reference_pad))
    same_class = probabilities.argmax(axis=1) == reference_probabilities.argmax(axis=1)
    return [f"{has_speech.mean():.0%}", f"{change:.2f}", f"{np.mean(same_class & has_speech):.0%}"]


def bore_cells(warnings_s: list[float]) -> list[str]:
    """How many bores were alerted in time, and their median warning."""
    timely_s = [warning_s for warning_s in warnings_s if warning_s >= -LATE_S]
    return [f"{len(timely_s)} of {BORES}", f"{np.median(timely_s or [0]):.0f} s"]


def main(data: Path) -> None:
    bore = assemble.load_task(from_table({"task": "bore"}))
    emotion = assemble.load_task(from_table({"task": "emotion"}))
    rows = speech_labels(data, ("emodb", "cremad", "banglaser"))
    clips = [read_mono(clip_of(data, row).path, RATE_HZ) for row in rows[:: len(rows) // CLIPS]]
    scenes = [plain_scenes.plain(outdoor_folds(data)[0], [9, 0, index], "bore") for index in range(BORES)]
    reference = None
    for name, wav in FORMATS.items():
        scores = np.array([mean_scores(wav.round_trip(clip), emotion) for clip in clips])
        if reference is None:
            reference = scores
        warnings_s = []
        for scene in scenes:
            alerts = records(wav.round_trip(scene.samples), bore, "bore_alert")
            if alerts:
                warnings_s.append((scene.passage_s or 0) - alerts[0]["alert_s"])
        cells = [name, *speech_cells(scores, reference), *bore_cells(warnings_s)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
