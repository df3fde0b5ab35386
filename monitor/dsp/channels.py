"""Which of a source's channels give hiss or buzz, and so would drown what the others hear."""

import math
from dataclasses import dataclass

import numpy as np

from monitor.core.arrays import Doubles, Floats
from monitor.dsp.interference import FAINT_DB, Spectrum, decibels, distance_db, spectrum_of

STEADY_DB = 1.2  # the range of a channel's power or treble over ten fifths of a second, to be examined at all
FIFTHS = 5  # each holds whole cycles of 50 and of 60 Hz
MOVED_DB = 3.0  # a step in either that has it examined again at once
MAX_WAIT_S = 32  # between examinations of a steady channel. The wait doubles from 1 s
HARMLESS_DB = 10.0  # noise this far below the other channels is left in
LOUDER_DB = 10.0  # of two channels with hiss, one must be this much louder to be left out
SAME_SOUND = 0.8  # the correlation of two channels that hear one sound
ALIKE_DB = 4.0  # two spectra this near together are of one place, though one of them may pass for hiss
QUIETEST_DB = -100.0  # a channel below this hears nothing


@dataclass
class _Channel:
    """What is known of one channel."""

    noise_db: Doubles | None = None  # (bands,): the noise for which it is left out
    levels_db: tuple[float, ...] = (math.inf, math.inf)  # its power and treble when it was last examined
    wait_s: int = 1
    due_s: int = 0


class ChannelGuard:
    """Takes a stream second by second, and marks in `noisy` (channels,) those to leave out of the next second.

    A channel is left out if it is electrical noise while another has sound. Being louder is never enough.
    """

    def __init__(self, rate_hz: int, channels: int) -> None:
        self.noisy = np.zeros(channels, np.bool_)
        self._rate_hz = rate_hz
        self._channels = [_Channel() for _ in range(channels)]
        self._now_s = 0
        self._last_energies = np.zeros((FIFTHS, 2, channels))

    def judge(self, before: Floats, latest: Floats, energies: Doubles) -> None:
        """Judge the last two seconds, each (samples, channels).

        `energies` (FIFTHS, 2, channels) holds the latest second's power, and its treble: the power of the steps from
        sample to sample. Hum is steady in the first, and hiss of any colour in the second.
        """
        self._now_s += 1
        by_channel = np.concatenate([self._last_energies, energies]).T.tolist()
        self._last_energies = energies
        if self._now_s < 2:
            return
        for index, channel in enumerate(self._channels):
            if channel.noise_db is not None:
                self._review(index, channel.noise_db, before, latest)
            elif self._is_due(channel, by_channel[index]):
                self._examine(index, before, latest)

    def _is_due(self, channel: _Channel, energies: list[list[float]]) -> bool:
        """Spectra cost more than the mix, so only a steady channel is examined, and ever more rarely."""
        if not any(max(series) < min(series) * 10 ** (STEADY_DB / 10) for series in energies):
            return False
        levels_db = tuple(10 * math.log10(sum(series) + 1e-30) for series in energies)
        if math.dist(levels_db, channel.levels_db) > MOVED_DB:
            channel.wait_s = 1
        elif self._now_s < channel.due_s:
            return False
        channel.levels_db = levels_db
        channel.due_s = self._now_s + channel.wait_s
        channel.wait_s = min(2 * channel.wait_s, MAX_WAIT_S)
        return True

    def _examine(self, index: int, before: Floats, latest: Floats) -> None:
        others = [
            other
            for other in np.flatnonzero(~self.noisy).tolist()
            if other != index and _could_be_drowned(latest[:, other], latest[:, index])
        ]
        if not others:
            return
        suspect = self._spectrum(index, before, latest)
        if suspect is None or not _is_noise(suspect):
            return
        for other in others:
            witness = self._spectrum(other, before, latest)
            if witness is None or _is_alike(witness, suspect):
                continue
            if _has_sound(witness, _level_db(latest[:, other]), _level_db(latest[:, index])):
                self._channels[index].noise_db = suspect.bands_db
                self.noisy[index] = True
                return

    def _review(self, index: int, noise_db: Doubles, before: Floats, latest: Floats) -> None:
        """Take a channel back once its noise has gone."""
        spectrum = self._spectrum(index, before, latest)
        if spectrum is None or _still_holds(spectrum.bands_db, noise_db):
            return
        if _is_noise(spectrum):
            self._channels[index].noise_db = spectrum.bands_db
            return
        self._channels[index] = _Channel()
        self.noisy[index] = False

    def _spectrum(self, index: int, before: Floats, latest: Floats) -> Spectrum | None:
        if not (_is_usable(before[:, index]) and _is_usable(latest[:, index])):
            return None
        return spectrum_of(before[:, index], latest[:, index], self._rate_hz)


def _is_usable(samples: Floats) -> bool:
    return bool(np.abs(samples).max() < 1e10)  # which NaN is not


def _level_db(samples: Floats) -> float:
    return float(decibels(float(samples.var(dtype=np.float64))))


def _could_be_drowned(samples: Floats, suspect: Floats) -> bool:
    """Whether a channel has a signal of its own, which the suspect is loud enough to harm."""
    step = max(len(samples) // 2000, 1) | 1  # that many samples are enough for a level and a correlation
    pair = np.stack([samples[::step], suspect[::step]])
    if not _is_usable(pair):
        return False
    (power, covariance), (_, suspect_power) = np.cov(pair)
    if power < 10 ** (QUIETEST_DB / 10) or suspect_power < power * 10 ** (-HARMLESS_DB / 10):
        return False
    return bool(covariance**2 < SAME_SOUND**2 * power * suspect_power)


def _is_buzz(spectrum: Spectrum) -> bool:
    if spectrum.is_tone or spectrum.line_change_db > 0.5:
        return False
    if spectrum.is_mains:
        return spectrum.lines_over_floor_db > 3
    return spectrum.lines_over_floor_db > 12 and spectrum.change_db < 2.0


def _is_noise(spectrum: Spectrum) -> bool:
    if _is_buzz(spectrum):
        return True
    if spectrum.is_tone and spectrum.lines_over_floor_db > 0:
        return False
    return spectrum.change_db < 1.0 and spectrum.floor_misfit.is_hiss


def _is_alike(witness: Spectrum, suspect: Spectrum) -> bool:
    """Whether the suspect's hiss is no more than what the witness hears, as with two microphones at a weir."""
    return not _is_buzz(suspect) and distance_db(witness.bands_db, suspect.bands_db) < ALIKE_DB


def _has_sound(spectrum: Spectrum, level_db: float, suspect_db: float) -> bool:
    """Whether a channel is better than the suspect. A quiet place may give nothing but the microphone's own hiss."""
    if _is_buzz(spectrum):
        return False
    if spectrum.change_db < 1.2 and spectrum.floor_misfit.resembles_hiss:
        return FAINT_DB < level_db < suspect_db - LOUDER_DB
    return True


def _still_holds(bands_db: Doubles, noise_db: Doubles) -> bool:
    """Whether the noise is all still there and fills some bands alone, though sound may have risen over the rest."""
    if distance_db(bands_db, noise_db) < 1.0:
        return True
    noise = 10 ** (noise_db / 10)
    remaining = np.minimum(10 ** (bands_db / 10), noise)
    return bool(remaining.sum() > 0.8 * noise.sum() and np.sum(np.abs(bands_db - noise_db) < 0.7) >= 3)
