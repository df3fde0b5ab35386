"""Learning a profile from one person's ordinary speech, and refusing sound that is something else."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from monitor.audio.source import Source
from monitor.core.arrays import Floats
from monitor.core.errors import MonitorError
from monitor.emotion.features.inputs import INPUTS, PROFILED, Tables, front_for, voiced_seconds
from monitor.emotion.listening import lookup_in
from monitor.emotion.profile import Profile
from monitor.emotion.scorer import Scorer
from monitor.emotion.speakers import features, voiceprints
from monitor.emotion.speakers.tracker import Tracker
from monitor.pipeline.windows import Windows, windows_from

LIVE_WINDOWS = 20  # of speech, a second apart
MAX_WINDOWS = 200  # from files
MIN_WINDOWS = 10
TIMEOUT_S = 120  # of one source

NEAR_DB = 10.0  # a window that is less than this below the speech is loud
MAX_OTHER_SHARE = 0.35  # of the loud windows, that are not speech
MAX_POOR_SHARE = 0.5
TWO_VOICES = 0.5  # log odds that no single calm voice reached, among the people held out from the speaker model


class _Window(NamedTuple):
    """One window of speech."""

    rows: Tables  # each (features,)
    voiceprint: Floats  # (WIDTH,)
    is_poor: bool


class Enrolment:
    """Gathers speech from one source after another."""

    def __init__(self, scorer: Scorer, wanted: int, advance: Callable[[int], None]) -> None:
        """It stops at `wanted` windows of speech. `advance` is told of each new few."""
        self._scorer = scorer
        self._wanted = wanted
        self._advance = advance
        self._speech: list[_Window] = []
        self._tracker = Tracker()
        self._other_db: list[float] = []  # the loudness of each window that is not speech

    @property
    def is_full(self) -> bool:
        return len(self._speech) >= self._wanted

    def listen(self, source: Source, channel: int) -> None:
        """Take windows of speech from the source until there are enough, or for TIMEOUT_S."""
        front = front_for([*PROFILED, *self._scorer.feature_sets(*self._scorer.gates)])
        for windows in windows_from(source, front, channel=channel):
            self._take(windows)
            if self.is_full or windows.times_s[-1, 1] > TIMEOUT_S:
                source.stop()

    def _take(self, windows: Windows) -> None:
        gating = self._scorer.gate(len(windows.spans), lookup_in(windows), PROFILED)
        others = np.setdiff1d(np.arange(len(windows.spans)), gating.speech)
        self._other_db += INPUTS["loudness"].table(windows.select(others)).ravel().tolist()
        chosen = gating.speech[: self._wanted - len(self._speech)]
        measured = features.measure_each(windows.select(chosen))
        voiced_s = voiced_seconds(gating.tables)[:, 0].tolist()
        for row, voiceprint in enumerate(voiceprints.shipped().voiceprints(measured)):
            rows = {name: gating.tables[name][row] for name in PROFILED}
            self._speech.append(_Window(rows, voiceprint, bool(gating.poor[row])))
            self._tracker.identify(voiceprint, float(windows.times_s[chosen[row], 0]), voiced_s[row])
        self._advance(len(chosen))

    def profile(self, name: str, origin: str) -> Profile:
        """The profile of the speech so far. `origin` names its sources, for messages."""
        if len(self._speech) < MIN_WINDOWS:
            raise MonitorError(
                f"{origin} gave {len(self._speech)} s of speech, and a profile needs about {LIVE_WINDOWS}. "
                "Speak for longer, with no music, or check the microphone with `monitor doctor`."
            )
        tables = {key: np.array([window.rows[key] for window in self._speech]) for key in PROFILED}
        prints = np.array([window.voiceprint for window in self._speech])
        if self._is_music(tables):
            raise MonitorError(f"{origin} held music, singing or other sounds. Record plain speech in a quiet room.")
        if np.mean([window.is_poor for window in self._speech]) > MAX_POOR_SHARE:
            raise MonitorError(f"{origin} held too much noise, music or echo. Record nearer to the microphone.")
        if self._tracker.odds_of_several > TWO_VOICES:
            raise MonitorError(
                f"{origin} held two voices, or one that changes greatly. "
                "Record one person in their ordinary voice, or choose their --channel."
            )
        return Profile(name, {key: table.mean(axis=0) for key, table in tables.items()}, prints.mean(axis=0))

    def _is_music(self, tables: Tables) -> bool:
        """Whether many loud windows were not speech. The gate passes some of a song, but nearly all of plain speech."""
        loud = np.sum(np.array(self._other_db) > np.median(tables["loudness"]) - NEAR_DB)
        return bool(loud / (loud + len(self._speech)) > MAX_OTHER_SHARE)
