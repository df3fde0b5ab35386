"""Sound levels as records, and the calibration that turns dBFS into decibels of sound pressure."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from monitor.audio.source import Source, select_channels
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.core.files import atomic_write, read_text
from monitor.core.records import Record
from monitor.dsp.levels import THIRDS, THIRDS_HZ, A, C, Meter, Second, Z
from monitor.dsp.mono import Downmix

MEASURES = ("laeq", "lceq", "lzeq", "lafmax", "l10", "l90")
COLUMNS = ("heard_s", "unit", *MEASURES, *(f"hz_{hz:g}" for hz in THIRDS_HZ))  # of a `level` record, for tables
FLOOR_DB = -200.0  # of digital silence
TONE_S, TONE_PATIENCE_S = 3, 30
TONE_STEADY_DB, TONE_PURITY_DB = 0.3, 0.5
_FILE = "calibration.json"


class Scale(NamedTuple):
    full_scale_db: float | None = None  # the sound pressure level of a mean square of 1, once calibrated

    @property
    def unit(self) -> str:
        return "dBFS" if self.full_scale_db is None else "dB"

    def db(self, power: float) -> float:
        return round(10 * math.log10(power + 10 ** (FLOOR_DB / 10)) + (self.full_scale_db or 0), 2)


def measures(second: Second) -> dict[str, float]:
    """The powers that a rule may watch."""
    return {"laeq": second.powers[A], "lceq": second.powers[C], "lzeq": second.powers[Z], "lafmax": second.fast_most}


class Minutes:
    """Gives a `level` record for each minute of the clock, or for as much of it as was heard."""

    def __init__(self, scale: Scale) -> None:
        self._scale, self._seconds, self._deaf_s = scale, list[Second](), 0.0

    def push(self, seconds: Sequence[Second], clock: Clock, *, deaf: bool = False, flush: bool = False) -> list[Record]:
        records, posix = [], clock.posix
        for second in seconds:
            minute = posix(second.start_s + 0.5) // 60
            if self._seconds and (
                posix(self._seconds[-1].start_s + 0.5) // 60 != minute
                or len(second.powers) != len(self._seconds[0].powers)
            ):
                records.append(self._close())
            self._seconds.append(second)
            self._deaf_s += second.heard_s * deaf
            if posix(second.end_s + 0.5) // 60 != minute:
                records.append(self._close())
        if self._seconds and flush:
            records.append(self._close())
        return records

    def _close(self) -> Record:
        (seconds, deaf_s), (self._seconds, self._deaf_s), db = (self._seconds, self._deaf_s), ([], 0.0), self._scale.db
        heard_s = [second.heard_s for second in seconds]
        powers = np.average([second.powers for second in seconds], axis=0, weights=heard_s)
        fast = np.sort(np.concatenate([second.fast for second in seconds]))
        return {
            "type": "level", "start_s": seconds[0].start_s, "end_s": seconds[-1].end_s,
            "heard_s": float(sum(heard_s) - deaf_s), "unit": self._scale.unit,
            "laeq": db(powers[A]), "lceq": db(powers[C]), "lzeq": db(powers[Z]),
            "lafmax": db(max(second.fast_most for second in seconds)),
            "l10": db(fast[len(fast) * 9 // 10]), "l90": db(fast[len(fast) // 10]),
            "thirds": {f"{hz:g}": db(power) for hz, power in zip(THIRDS_HZ, powers[THIRDS], strict=False)},
        }  # fmt: skip


def measure_tone(source: Source, channel: int) -> float:
    """The mean square of a calibrator's tone, from the first few seconds in which it is steady and pure."""
    columns, recent = select_channels(source, channel), list[Second]()
    downmix, meter = Downmix(source.rate_hz, 1 if channel else source.channels), Meter(source.rate_hz)
    fault = f"it is shorter than {TONE_S} s. Record the calibrator for longer"
    for block in source.blocks():
        for second in meter.push(downmix.push(block.samples[:, columns])):
            recent = [*recent, second][-TONE_S:]
            powers = np.array([one.powers for one in recent]) + 1e-20
            totals_db = 10 * np.log10(powers[:, Z])
            if len(recent) < TONE_S:
                continue
            if any(one.clipped for one in recent):
                fault = "it is clipping. Turn the gain down"
            elif (totals_db - 10 * np.log10(powers[:, THIRDS].max(axis=1))).max() > TONE_PURITY_DB or totals_db[
                0
            ] < -100:
                fault = "there is no pure tone. Fit the calibrator over the microphone, and turn it on"
            elif np.ptp(totals_db) > TONE_STEADY_DB:
                fault = "the tone is not steady. Hold the calibrator still, and turn automatic gain off"
            else:
                source.stop()
                return float(powers[:, Z].mean())
        if block.start > TONE_PATIENCE_S * source.rate_hz:
            source.stop()
    raise MonitorError(f'Cannot calibrate from "{source.name}": {fault}.')


class _Calibrations(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    version: Literal[1] = 1
    full_scale_db: dict[str, dict[int, float]] = {}  # by source and channel


def _read(folder: Path) -> _Calibrations:
    path = folder / _FILE
    try:
        return _Calibrations.model_validate_json(read_text(path, 1 << 20)) if path.is_file() else _Calibrations()
    except ValidationError:
        raise MonitorError(f'"{path}" is damaged, or from a newer monitor. Delete it, and calibrate again.') from None


def scale_of(folder: Path, source: str, channel: int) -> Scale:
    return Scale(_read(folder).full_scale_db.get(source.casefold(), {}).get(channel))


def save_scale(folder: Path, source: str, channel: int, full_scale_db: float) -> None:
    calibrations = _read(folder)
    calibrations.full_scale_db.setdefault(source.casefold(), {})[channel] = round(full_scale_db, 2)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    atomic_write(folder / _FILE, json.dumps(calibrations.model_dump(), indent=2).encode())
