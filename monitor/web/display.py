"""One source as a display gets it: its meter, its readings and its spectrogram."""

import base64
from collections import deque
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from monitor import tasks
from monitor.core.arrays import Floats
from monitor.core.records import Record
from monitor.outputs.dashboard.panels import Panels
from monitor.outputs.status import SourceStatus
from monitor.outputs.view import SourceView
from monitor.pipeline.update import SourceInfo, Update
from monitor.web.encoding import named_event, plain

MIN_COLUMN_S = 0.25  # a column spans a syllable or more, so that words cannot be rebuilt from the picture
FLOOR_DB = -120.0
STEPS_PER_DB = 2
MAX_READINGS = 900  # that a new display gets
DIGITS = 3


class SourceDisplay:
    """The dashboard's view of a source, and what the displays have not yet had of it. It has no lock of its own."""

    def __init__(self, source: SourceInfo, *, keeps_readings: bool, keeps_sound: bool) -> None:
        panels = tasks.get(source.task).panels() or Panels()
        self._view = SourceView(source, max(panels.column_s, MIN_COLUMN_S))
        self._keeps_readings = keeps_readings
        self._keeps_sound = keeps_sound
        self._readings: deque[Any] = deque(maxlen=MAX_READINGS)  # as JSON values
        self._new_readings = 0
        self._sent_columns = 0
        self._has_news = False
        self._history = b""  # kept until the next frame, since every viewer asks at once after an outage

    @property
    def reading(self) -> Any:
        """The latest reading, or None while the source is lost."""
        if self._view.health.is_lost or not self._readings:
            return None
        return self._readings[-1]

    def take(self, update: Update) -> None:
        self._view.take(update)
        self._readings.extend(plain(reading, DIGITS) for reading in update.readings)
        self._new_readings += len(update.readings)
        if update.audio or update.readings:
            self._has_news = True
            self._history = b""

    def status(self, status: SourceStatus) -> Record:
        health = status.health
        words = {"reason": health.reason, "doubt": health.doubt, "lost": health.is_lost, "remark": self._view.remark}
        reading = None if health.is_lost else self.reading  # the station knows of a loss before the view does
        senses = {"sound": self._view.source.has_sound, "camera": self._view.source.has_pictures}
        return {"task": status.task, **senses, **status.summary(), **words, **self._meter(), "reading": reading}

    def take_frame(self) -> bytes:
        """What is new since the last call, as an event, if anything is."""
        if not self._has_news:
            return b""
        readings = _last(self._readings, self._new_readings)
        columns = _last(self._view.spectrogram, self._view.columns_made - self._sent_columns)
        self._has_news = False
        self._new_readings = 0
        self._sent_columns = self._view.columns_made
        return named_event("frame", self._frame(readings, columns))

    def history(self) -> bytes:
        """The event that a new display begins with. Call `take_frame` first, or it gets the latest frame twice."""
        if not self._history:
            readings = list(self._readings) if self._keeps_readings else []
            columns = list(self._view.spectrogram) if self._keeps_sound else []
            front = self._view.source.front
            axes = {"column_s": self._view.column_s, "bands_hz": plain(front.band_centres_hz, 1) if front else []}
            self._history = named_event("history", self._frame(readings, columns) | axes)
        return self._history

    def _meter(self) -> Record:
        view = self._view
        position = {"position_s": round(view.position_s, DIGITS)}
        if not view.source.has_sound:
            return position
        levels: Record = plain({"level_db": view.level_db, "peak_db": view.peak_db}, 1)
        return levels | {"clipping": view.clipping} | position

    def _frame(self, readings: Sequence[Any], columns: Sequence[Floats]) -> Record:
        """A frame's fields, with the spectrogram's columns, each (bands,) of dB, packed as bytes in Base64."""
        steps = np.clip(STEPS_PER_DB * (np.nan_to_num(np.array(columns)) - FLOOR_DB), 0, 255)
        packed = base64.b64encode(steps.round().astype(np.uint8).tobytes()).decode()
        return {"source": self._view.source.name, **self._meter(), "readings": readings, "columns": packed}


def _last(values: deque[Any], count: int) -> list[Any]:
    return list(islice(reversed(values), count))[::-1]
