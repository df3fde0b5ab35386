"""Calibrating sound levels: measuring a calibrator's tone, the file that keeps the result, and what a meter states."""

import json
import logging
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from monitor.audio import wave
from monitor.audio.finding import audio_below, find_audio
from monitor.audio.metadata import stated_full_scales
from monitor.audio.source import Source, channel_columns
from monitor.core import private
from monitor.core.errors import MonitorError
from monitor.core.files import atomic_write, read_text, stamp
from monitor.dsp.interference import decibels
from monitor.dsp.levels import THIRDS, Meter, Second, Z
from monitor.dsp.mono import Downmix
from monitor.pipeline.levels import Scale

TONE_S = 3
TONE_TIMEOUT_S = 30
TONE_STEADY_DB = 0.3
TONE_PURITY_DB = 0.5  # of the whole level over that of the tone's third octave
TONE_QUIETEST_DB = -100
_FILE = "calibration.json"
_MAX_FILE_BYTES = 1 << 20

log = logging.getLogger(__name__)


def measure_tone(source: Source, channel: int) -> float:
    """The mean square of a calibrator's tone, from the first few seconds in which it is steady and pure."""
    columns = channel_columns(source.name, source.channels, channel)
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


def stated_scale(path: Path, header: wave.Wave) -> Scale:
    """The calibration that a sound level meter gave its recording."""
    full_scales_db = stated_full_scales(path, header)
    if len(set(full_scales_db)) > 1:
        log.warning(
            'Warning: "%s" has a full scale of %g dB by its description, but %g dB by its name. The first is used.',
            path,
            *full_scales_db,
        )
    return Scale(*full_scales_db[:1])


def latest_stated_scale(path: Path) -> Scale:
    """The calibration that a file states, or a folder's latest file. Only a meter's folder is searched whole."""
    sample = Path(next(audio_below(path), path))
    scale = stated_scale(sample, wave.inspect_if_readable(sample))
    if sample == path or scale.full_scale_db is None:
        return scale
    latest = max(find_audio(path), key=lambda file: stamp(file)[2])
    return stated_scale(latest, wave.inspect_if_readable(latest))


def save_scale(folder: Path, source: str, channel: int, full_scale_db: float) -> None:
    calibrations = _read(folder)
    by_channel = calibrations.full_scale_db.setdefault(source.casefold(), {})
    by_channel[channel] = round(full_scale_db, 2)
    try:
        private.make_folder(folder)
    except OSError as error:
        raise MonitorError(f'Cannot make "{folder}": {error.strerror}. Choose another folder for the store.') from None
    atomic_write(folder / _FILE, json.dumps(calibrations.model_dump(), indent=2).encode(), private=True)
