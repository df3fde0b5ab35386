"""What the dashboard remembers of one source. All of it is bounded."""

import time
from collections import deque
from typing import Any

import numpy as np

from monitor.core.arrays import Floats
from monitor.dsp.frames import DB
from monitor.dsp.mono import CLIPPED, SILENT_DB, level_db
from monitor.outputs.text import duration
from monitor.pipeline.pipeline import Pipeline, Update
from monitor.pipeline.windows import AudioChunk

COLUMNS = 512  # of history: wider than a terminal
HOLD_S = 2.0  # how long a peak or a clipping warning stays
STALE_S = 3.0
GAP_WARNING_S = 60.0


class SourceView:
    def __init__(self, pipeline: Pipeline, column_s: float) -> None:
        self.pipeline, self.column_s = pipeline, column_s
        self.position_s = 0.0
        self.level_db = self.peak_db = -np.inf
        self.spectrogram: deque[Floats] = deque(maxlen=COLUMNS)  # band levels in dB
        self.readings: deque[Any] = deque(maxlen=10 * COLUMNS)
        self.ended = False
        self.trouble: str | None = None
        self._frames = np.empty((0, pipeline.task.front.n_mels), np.float32)  # short of a column
        self._gaps = 0
        self._gap_s = self._clipped_s = self._peak_s = -np.inf
        self._sound_s = 0.0
        self._updated = time.monotonic()

    def take(self, update: Update) -> None:
        self.position_s, self.ended, self.trouble = update.position_s, update.last, update.trouble
        self.readings += update.readings
        self._updated = time.monotonic() if update.waiting else self._updated
        for heard in update.heard:
            self._hear(heard)
        for record in update.records:
            self.trouble = record["state"] if record["type"] == "source_lost" else self.trouble
            if record["type"] == "gap":
                self._gaps, self._gap_s = self._gaps + 1, self.position_s

    @property
    def clipping(self) -> bool:
        return bool(self.position_s - self._clipped_s < HOLD_S)

    @property
    def deafness(self) -> str | None:
        """Why nothing can be detected just now, if so."""
        if self.trouble or self.ended:
            return {"deaf": "deaf", "disconnected": "source lost"}.get(self.trouble or "", "ended")
        if time.monotonic() - self._updated > STALE_S:
            return "no audio"
        return self._silence() if self.pipeline.detector.name == "bore" else None  # speech may come through a gate

    def _silence(self) -> str | None:
        silent_s = self.position_s - self._sound_s
        return f"silent {duration(silent_s)}" if silent_s > 5 else None

    def health(self) -> tuple[str, str]:
        """Words and their colour."""
        gaps = f", {self._gaps} gap{'s' * (self._gaps > 1)}" if self._gaps else ""
        if self.deafness:
            return self.deafness + gaps, "bright_red"
        if doubt := self._silence() or (self.clipping and "clipping"):
            return doubt + gaps, "bright_yellow"
        return ("listening" + gaps, "bright_yellow" if self.position_s - self._gap_s < GAP_WARNING_S else "green")

    def _hear(self, heard: AudioChunk) -> None:
        self._updated = time.monotonic()
        level = level_db(heard.mono.samples)
        self.level_db = max(level, self.level_db - 1.5)  # the needle falls gently
        if level > SILENT_DB:
            self._sound_s = self.position_s
        peak = float(heard.mono.peaks.max())
        if peak >= CLIPPED:
            self._clipped_s = self.position_s
        peak_db = 20 * np.log10(peak + 1e-10)
        if peak_db >= self.peak_db or self.position_s - self._peak_s > HOLD_S:
            self.peak_db, self._peak_s = peak_db, self.position_s
        front = self.pipeline.task.front
        frames = np.concatenate([self._frames, heard.frames[:, front.bands]])
        step = max(1, round(self.column_s * front.rate_hz / front.hop_length))
        whole = len(frames) - len(frames) % step
        self.spectrogram += list(
            DB * frames[:whole].reshape(-1, step, front.n_mels).mean(axis=1) - front.band_emphasis_db
        )
        self._frames = frames[whole:]
