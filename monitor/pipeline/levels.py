"""Sound levels as records, and the calibration that turns dBFS into decibels of sound pressure."""

import json
import math
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from monitor.audio.source import Source, select_channels
from monitor.core import private
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.core.files import atomic_write, read_text
from monitor.core.records import Record
from monitor.dsp.interference import decibels
from monitor.dsp.levels import THIRDS, THIRDS_HZ, A, C, Meter, Second, Z
from monitor.dsp.mono import Downmix

MEASURES = ("laeq", "lceq", "lzeq", "lafmax", "l10", "l90")
COLUMNS = ("heard_s", "unit", *MEASURES, *(f"hz_{hz:g}" for hz in THIRDS_HZ))  # of a `level` record, for tables
FLOOR_DB = -200.0  # of digital silence
TONE_S = 3
TONE_TIMEOUT_S = 30
TONE_STEADY_DB = 0.3
TONE_PURITY_DB = 0.5  # of the whole level over that of the tone's third octave
TONE_QUIETEST_DB = -100
_FILE = "calibration.json"
_MAX_FILE_BYTES = 1 << 20
_NO_SAMPLES = np.empty(0, np.float32)  # a minute needs only its seconds' measures


class Scale(NamedTuple):
    """Turns powers into dBFS, or into decibels of sound pressure once it is calibrated."""

    full_scale_db: float | None = None  # the sound pressure level of a mean square of 1, once calibrated

    @property
    def unit(self) -> str:
        return "dBFS" if self.full_scale_db is None else "dB"

    def db(self, power: float) -> float:
        dbfs = 10 * math.log10(power + 10 ** (FLOOR_DB / 10))
        return round(dbfs + (self.full_scale_db or 0), 2)


def measures(second: Second) -> dict[str, float]:
    """The powers that a rule may watch."""
    return {"laeq": second.powers[A], "lceq": second.powers[C], "lzeq": second.powers[Z], "lafmax": second.fast_most}


class Minutes:
    """Gives a `level` record for each minute of the clock, or for as much of it as was heard."""

    def __init__(self, scale: Scale) -> None:
        self._scale = scale
        self._seconds: list[Second] = []  # of the open minute
        self._deaf_s = 0.0

    def push(self, seconds: Sequence[Second], clock: Clock, *, deaf: bool = False, flush: bool = False) -> list[Record]:
        """The minutes that these seconds complete. `flush` closes the open one too."""
        records = []
        for second in seconds:
            if self._seconds and not _belong_together(self._seconds[-1], second, clock):
                records.append(self._close())
            self._seconds.append(second._replace(samples=_NO_SAMPLES))
            if deaf:
                self._deaf_s += second.heard_s
            if _minute(second.end_s, clock) != _minute(second.start_s, clock):
                records.append(self._close())
        if self._seconds and flush:
            records.append(self._close())
        return records

    def _close(self) -> Record:
        record = _level_record(self._seconds, self._deaf_s, self._scale)
        self._seconds = []
        self._deaf_s = 0.0
        return record


def _minute(start_s: float, clock: Clock) -> float:
    """The minute of the clock that holds most of the second that starts then."""
    return clock.posix(start_s + 0.5) // 60


def _belong_together(earlier: Second, later: Second, clock: Clock) -> bool:
    """A change of rate ends a record early, since it changes the third octaves."""
    is_same_minute = _minute(earlier.start_s, clock) == _minute(later.start_s, clock)
    return is_same_minute and len(earlier.powers) == len(later.powers)


def _level_record(seconds: Sequence[Second], deaf_s: float, scale: Scale) -> Record:
    heard_s = [second.heard_s for second in seconds]
    powers = np.average([second.powers for second in seconds], axis=0, weights=heard_s)
    fast = np.sort(np.concatenate([second.fast for second in seconds]))
    return {
        "type": "level",
        "start_s": seconds[0].start_s,
        "end_s": seconds[-1].end_s,
        "heard_s": float(sum(heard_s) - deaf_s),
        "unit": scale.unit,
        "laeq": scale.db(powers[A]),
        "lceq": scale.db(powers[C]),
        "lzeq": scale.db(powers[Z]),
        "lafmax": scale.db(max(second.fast_most for second in seconds)),
        "l10": scale.db(fast[len(fast) * 9 // 10]),
        "l90": scale.db(fast[len(fast) // 10]),
        "thirds": {f"{hz:g}": scale.db(power) for hz, power in zip(THIRDS_HZ, powers[THIRDS], strict=False)},
    }


def measure_tone(source: Source, channel: int) -> float:
    """The mean square of a calibrator's tone, from the first few seconds in which it is steady and pure."""
    columns = select_channels(source, channel)
    downmix = Downmix(source.rate_hz, 1 if channel else source.channels)
    meter = Meter(source.rate_hz)
    recent: deque[Second] = deque(maxlen=TONE_S)
    fault: str | None = f"it is shorter than {TONE_S} s. Record the calibrator for longer"
    for block in source.blocks():
        for second in meter.push(downmix.push(block.samples[:, columns])):
            recent.append(second)
            if len(recent) < TONE_S:
                continue
            fault = _tone_fault(recent)
            if fault is None:
                source.stop()
                return float(np.mean([one.powers[Z] for one in recent]))
        if block.start > TONE_TIMEOUT_S * source.rate_hz:
            source.stop()
    raise MonitorError(f'Cannot calibrate from "{source.name}": {fault}.')


def _tone_fault(seconds: Sequence[Second]) -> str | None:
    """Why these seconds are no calibrator's tone, with the remedy."""
    if any(second.clipped for second in seconds):
        return "it is clipping. Turn the gain down"
    levels_db = decibels(np.array([second.powers for second in seconds]))
    totals_db = levels_db[:, Z]
    impurities_db = totals_db - levels_db[:, THIRDS].max(axis=1)
    if impurities_db.max() > TONE_PURITY_DB or totals_db[0] < TONE_QUIETEST_DB:
        return "there is no pure tone. Fit the calibrator over the microphone, and turn it on"
    if np.ptp(totals_db) > TONE_STEADY_DB:
        return "the tone is not steady. Hold the calibrator still, and turn automatic gain off"
    return None


class _Calibrations(BaseModel):
    """The calibration file."""

    model_config = ConfigDict(allow_inf_nan=False)

    version: Literal[1] = 1
    full_scale_db: dict[str, dict[int, float]] = {}  # by source and channel


def _read(folder: Path) -> _Calibrations:
    path = folder / _FILE
    if not path.is_file():
        return _Calibrations()
    try:
        return _Calibrations.model_validate_json(read_text(path, _MAX_FILE_BYTES))
    except ValidationError:
        raise MonitorError(f'"{path}" is damaged, or from a newer monitor. Delete it, and calibrate again.') from None


def scale_of(folder: Path, source: str, channel: int) -> Scale:
    by_channel = _read(folder).full_scale_db.get(source.casefold(), {})
    return Scale(by_channel.get(channel))


def save_scale(folder: Path, source: str, channel: int, full_scale_db: float) -> None:
    calibrations = _read(folder)
    by_channel = calibrations.full_scale_db.setdefault(source.casefold(), {})
    by_channel[channel] = round(full_scale_db, 2)
    try:
        private.make_folder(folder)
    except OSError as error:
        raise MonitorError(f'Cannot make "{folder}": {error.strerror}. Choose another folder for the store.') from None
    atomic_write(folder / _FILE, json.dumps(calibrations.model_dump(), indent=2).encode(), private=True)
