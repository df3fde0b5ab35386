"""What one second of a source looks like. Whether that has lasted is the detector's concern."""

import math

import numpy as np

from monitor.core.arrays import Doubles, Floats
from monitor.dsp.interference import FAINT_DB, Spectrum, decibels, distance_db, misfit, spectrum_of
from monitor.dsp.levels import THIRDS, THIRDS_HZ, Second, Z
from monitor.dsp.mono import SILENT_DB
from monitor.pipeline.deafness.faults import Fault
from monitor.pipeline.deafness.normal import Normal, Observation
from monitor.pipeline.deafness.repeats import RepeatFinder

MOSTLY = 0.75  # of a second, to be lost or silent
STEADY_DB = 0.7  # the distance between the spectra of two seconds of hiss
ROUGHLY_STEADY_DB = 2.0  # the same for hum, and for the lulls in which a room's own sound is learnt
CONVERTER_DB = -86.0  # two steps of a 16-bit converter
CONVERTER_STEPS = 5.5  # the RMS of a converter's noise at most, in its own steps
COARSEST_STEP = 2**-7  # of 8-bit audio
HISS_FALL_DB = 12.0  # below the background, for hiss that is not faint
HISS_RISE_DB = 10.0  # above it
DEEP_FALL_DB = 20.0  # below it, for steady noise of any colour
DEEP_DB = -75.0  # which must also be below this level
LOW_CUT_DB = -73.0  # below this, white noise is hiss even if a telephone's band or a codec has taken its bass
LOUD_HUM_DB = -40.0  # a room for speech may hum up to this level
QUIET_FLOOR_DB = -60.0  # a steady floor below this, well under a hum, may have any colour
DROWNING_DB = 25.0  # of hum over whatever is left
REPEATING = 0.75  # the likeness of a repeat, which a lossy codec lowers
BURYING_HUM = 0.9  # the likeness of hum that lies 10 dB over any sound in every octave
EXAMINE_EVERY_S = 8  # for hum and repeats, which cost more to find
ALERT_S = 10  # for which every second is examined, after a start or a suspicion

_FROM_100_HZ = THIRDS_HZ.index(100)
_TREBLE = slice(10, 16)  # of the bands from there: 1 to 3.15 kHz


class Diagnosis:
    """Takes a source's seconds in order, and names the fault that each looks like."""

    def __init__(self, *, quiet_is_fault: bool) -> None:
        """Without `quiet_is_fault` the source listens for speech, in a room that may well be empty."""
        self.normal = Normal()
        self.is_sure = False  # whether enough has been heard to call the last second healthy
        self._quiet_is_fault = quiet_is_fault
        self._repeats = RepeatFinder()
        self._before: Second | None = None  # the last second, if it was whole
        self._before_db: Doubles | None = None  # its bands
        self._noise: tuple[Fault, Doubles] | None = None  # the noise for which the source is deaf, and its bands
        self._observation: Observation | None = None  # of the last second
        self._alert_s = ALERT_S
        self._unexamined_s = 0

    def of(self, second: Second, standing: Fault | None) -> Fault | None:
        """`standing` is the fault for which the source is deaf already, if any."""
        if self._before and abs(second.start_s - self._before.end_s) > 0.001:
            self._repeats.forget()
        if standing is None:
            self._noise = None
        self._observation = None
        self.is_sure = True
        fault = self._digital_fault(second)
        if second.is_whole:
            self._repeats.add(second.samples)
            fault = fault or self._analogue_fault(second, standing)
            self._before = second
        elif fault is None:
            self.is_sure = False
        if standing is Fault.REPEAT and not self._repeats.is_full:
            self.is_sure = False
        self._alert_s = ALERT_S if fault or standing else max(self._alert_s - 1, 0)
        return fault

    def learn(self) -> None:
        """The last second was healthy."""
        if self._observation:
            self.normal.learn(self._observation)

    def _digital_fault(self, second: Second) -> Fault | None:
        if second.heard_s < (1 - MOSTLY) * (second.end_s - second.start_s):
            return Fault.NOT_NUMBERS
        if second.powers[Z] < 10 ** (SILENT_DB / 10):
            return Fault.STUCK if second.peak > 1e-5 else Fault.SILENCE
        if second.silent > MOSTLY and self._quiet_is_fault:
            return Fault.DROPOUTS
        return Fault.CLIPPING if second.clipped > 0.5 else None

    def _analogue_fault(self, second: Second, standing: Fault | None) -> Fault | None:
        thirds = second.powers[THIRDS]
        bands_db = decibels(thirds[_FROM_100_HZ:])
        before_db = self._before_db
        self._before_db = bands_db
        if before_db is None or len(before_db) != len(bands_db):
            self.is_sure = False
            return None
        if self._noise:
            known, known_db = self._noise
            if distance_db(bands_db, known_db) < STEADY_DB:
                return known

        level_db = float(decibels(thirds.sum()))
        change_db = distance_db(bands_db, before_db)
        mean_db = (bands_db + before_db) / 2
        is_hiss = change_db < STEADY_DB and misfit(mean_db).is_hiss
        if self._quiet_is_fault or change_db < ROUGHLY_STEADY_DB:
            self._observation = Observation(level_db, bands_db, is_hiss)

        fault = self._periodic_fault(second, level_db, change_db, standing)
        if self._quiet_is_fault and level_db < LOW_CUT_DB and _is_white_treble(bands_db, before_db):
            fault = fault or Fault.FAINT_HISS
        if fault is None and change_db < ROUGHLY_STEADY_DB:
            fault = self._hiss_fault(second, level_db, change_db, mean_db, is_hiss)
        if standing and fault and fault is not Fault.REPEAT:  # a steady sound is like any buffer of itself
            self._noise = (fault, mean_db)
        return fault

    def _hiss_fault(
        self, second: Second, level_db: float, change_db: float, bands_db: Doubles, is_hiss: bool
    ) -> Fault | None:
        if level_db < CONVERTER_DB and _is_level(second, self._before):
            return Fault.FAINT_HISS
        if change_db >= STEADY_DB:
            return None
        fall_db = self.normal.fall_db(level_db)
        if decibels(second.powers[Z]) < DEEP_DB and fall_db > DEEP_FALL_DB:
            return Fault.FAINT_HISS
        if not self._quiet_is_fault:
            return None
        if level_db < FAINT_DB:
            return Fault.FAINT_HISS if misfit(bands_db).resembles_hiss else None
        if not is_hiss:
            return None
        if _is_few_steps(second.samples):
            return Fault.FAINT_HISS
        if self.normal.includes_hiss:
            return None
        if fall_db > HISS_FALL_DB or self.normal.rise_db(bands_db) > HISS_RISE_DB:
            return Fault.HISS
        return None

    def _periodic_fault(
        self, second: Second, level_db: float, change_db: float, standing: Fault | None
    ) -> Fault | None:
        self._unexamined_s += 1
        if not self._alert_s and self._unexamined_s < EXAMINE_EVERY_S:
            return None
        self._unexamined_s = 0
        likeness = self._repeats.likeness(REPEATING)
        if not likeness or (likeness < REPEATING and change_db >= ROUGHLY_STEADY_DB):
            return None
        before = self._before
        if before is None or len(before.samples) != len(second.samples):
            return None
        spectrum = spectrum_of(before.samples, second.samples, second.rate_hz)
        if spectrum.is_tone and spectrum.lines_over_floor_db > 0:
            return None
        if spectrum.is_mains and spectrum.lines_over_floor_db > -6:
            if not self._quiet_is_fault and level_db < LOUD_HUM_DB:
                return None
            return Fault.HUM if likeness > BURYING_HUM or _is_alone(spectrum) else None
        if likeness >= REPEATING:
            self._alert_s = ALERT_S
            if self._repeats.has_come_round or standing:
                return Fault.REPEAT
            self.is_sure = False
        if self._quiet_is_fault and _is_bare_buzz(spectrum):
            return Fault.BUZZ
        return None


def _is_level(second: Second, before: Second | None) -> bool:
    """Whether the level stands still, whatever a codec has made of the spectrum."""
    return before is not None and 0.8 * before.powers[Z] < second.powers[Z] < 1.25 * before.powers[Z]


def _is_white_treble(bands_db: Doubles, before_db: Doubles) -> bool:
    """Whether two seconds are steady and white from 1 to 3 kHz, and rise above white nowhere else."""
    if np.std(bands_db[_TREBLE] - before_db[_TREBLE]) > 0.7 or abs(np.mean((bands_db - before_db)[_TREBLE])) > 0.4:
        return False
    white_db = np.arange(len(bands_db))  # each third octave holds 1 dB more than the one before
    residuals_db = (bands_db + before_db) / 2 - white_db
    residuals_db -= residuals_db[_TREBLE].mean()
    return bool(residuals_db[_TREBLE].std() < 0.5 and residuals_db.max() < 2.0)


def _is_alone(hum: Spectrum) -> bool:
    """Whether there is no sound between the lines of the hum."""
    if hum.lines_over_floor_db > DROWNING_DB:
        return True
    if hum.floor_change_db > 1.3:
        return False
    return hum.floor_misfit.resembles_hiss or (hum.floor_db < QUIET_FLOOR_DB and hum.lines_over_floor_db > 12)


def _is_bare_buzz(spectrum: Spectrum) -> bool:
    return spectrum.lines_over_floor_db > 6 and spectrum.change_db < 1.0 and spectrum.floor_misfit.is_hiss


def _is_few_steps(samples: Floats) -> bool:
    """Whether noise spans only a few steps of a coarse converter, such as one of 8 bits."""
    some = samples[:1000]
    step = 2 ** math.ceil(math.log2(max(float(some.std()), 1e-9) / CONVERTER_STEPS))
    if step > COARSEST_STEP:
        return False
    moves = np.diff(some) / step  # which the removal of DC leaves as they were
    return bool(np.abs(moves - np.round(moves)).max() < 0.1)
