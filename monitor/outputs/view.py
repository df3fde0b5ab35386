"""What the dashboard and the web console remember of one source. All of it is bounded."""

import math
from collections import deque
from typing import Any

import numpy as np

from monitor.core.arrays import Floats
from monitor.core.clock import Clock
from monitor.core.records import health_word
from monitor.dsp.frames import DB, FrontEnd
from monitor.dsp.mono import CLIPPED, level_db
from monitor.pipeline.update import Health, SourceInfo, Update
from monitor.pipeline.windows import AudioChunk

COLUMNS = 512  # of history: wider than a terminal
HOLD_S = 2.0  # how long a peak or a clipping warning stays
FALL_DB = 1.5  # of the meter's needle, in one block
GAP_WARNING_S = 60.0


class SourceView:
    """One source's latest levels, spectrogram and readings. Its health is the station's, and is not judged again."""

    def __init__(self, source: SourceInfo, column_s: float) -> None:
        self.source = source
        self.health = Health()
        self.clock = Clock()
        self.remark = ""
        self.position_s = 0.0
        self.level_db = -math.inf
        self.peak_db = -math.inf
        self.spectrogram: deque[Floats] = deque(maxlen=COLUMNS)  # each column is (bands,) of dB
        self.readings: deque[Any] = deque(maxlen=10 * COLUMNS)
        self.column_s = column_s
        self.columns_made = 0
        self._leftover: list[Floats] = []  # (frames, bands), too few for a column
        self._gaps = 0
        self._gap_s = -math.inf
        self._clipped_s = -math.inf
        self._peak_s = -math.inf

    def take(self, update: Update) -> None:
        self.health = update.health or self.health
        self.clock = update.clock
        self.remark = update.remark
        self.position_s = update.position_s
        self.readings += update.readings
        for chunk in update.audio:
            self._meter(chunk)
            if self.source.front:
                self._add_columns(chunk, self.source.front)
        for record in update.records:
            if record["type"] == "gap":
                self._gaps += 1
                self._gap_s = self.position_s

    @property
    def clipping(self) -> bool:
        return self.position_s - self._clipped_s < HOLD_S

    def health_words(self) -> tuple[str, str]:
        """The health with any doubts about it, and their colour."""
        notes = []
        if self.clipping and not self.health.is_lost:
            notes.append("clipping")
        elif self.health.doubt:
            notes.append("no picture?" if self.source.has_pictures else "no sound?")
        is_doubtful = bool(notes) or self.position_s - self._gap_s < GAP_WARNING_S or self.health.state != "listening"
        if self._gaps:
            notes.append("1 gap" if self._gaps == 1 else f"{self._gaps} gaps")
        state = health_word(self.health.state, has_pictures=self.source.has_pictures)
        words = ", ".join([state, *notes])
        if self.health.is_lost:
            return words, "bright_red"
        return words, "bright_yellow" if is_doubtful else "green"

    def _meter(self, chunk: AudioChunk) -> None:
        self.level_db = max(level_db(chunk.mono.samples), self.level_db - FALL_DB)
        peak = float(chunk.mono.peaks.max())
        if peak >= CLIPPED:
            self._clipped_s = self.position_s
        peak_db = 20 * math.log10(peak + 1e-10)
        if peak_db >= self.peak_db or self.position_s - self._peak_s > HOLD_S:
            self.peak_db = peak_db
            self._peak_s = self.position_s

    def _add_columns(self, chunk: AudioChunk, front: FrontEnd) -> None:
        frames = np.concatenate([*self._leftover, chunk.frames[:, front.bands]])
        per_column = max(1, round(self.column_s * front.rate_hz / front.hop_length))
        used = len(frames) - len(frames) % per_column
        columns = frames[:used].reshape(-1, per_column, front.n_mels).mean(axis=1)
        self.spectrogram += list(DB * columns - front.band_emphasis_db)
        self.columns_made += len(columns)
        self._leftover = [frames[used:]]
