"""Finds audio that repeats itself, as a recorder gives when it plays one buffer over and over."""

from collections import deque
from functools import lru_cache

import numpy as np

from monitor.core.arrays import Floats

MAX_PERIOD_S = 9  # a recording of 10 s or more that is played in a loop is somebody's test
MIN_LAG_S = 0.5  # a short period is found at one of its multiples, by when a real tone has drifted
SEARCH_RATE_HZ = 2000
CANDIDATE = 0.3  # the correlation in the search that is worth a closer look
TIE = 0.002  # of lags that correlate equally to within this, the shortest is taken
BAND_EDGES_HZ = (40, 100, 200, 400, 800, 1600, 3500)
RANGE_DB = 45  # a band this far below the strongest may hold only a codec's or a converter's noise
FINE_LAGS = 32768  # in a second: a resampled period is no whole number of samples
FINE_REACH = 32  # of those lags, on each side of what the search found


class RepeatFinder:
    """Keeps a source's last few seconds, and compares the latest with those before."""

    def __init__(self) -> None:
        self._seconds: deque[Floats] = deque(maxlen=MAX_PERIOD_S + 1)
        self._lag = 0  # in samples, at which the last repeat was found
        self._matched = 0  # the samples that have matched at that lag

    @property
    def is_full(self) -> bool:
        """Whether a repeat of any period would be found."""
        return len(self._seconds) > MAX_PERIOD_S

    @property
    def has_come_round(self) -> bool:
        """Whether the repeat has outlasted its lag. A sound that is merely played twice never does."""
        return self._matched > self._lag

    def add(self, samples: Floats) -> None:
        """Take the next whole second."""
        if self._seconds and len(samples) != len(self._seconds[-1]):
            self.forget()
        self._seconds.append(samples)

    def forget(self) -> None:
        """The next second does not follow on from the last."""
        self._seconds.clear()
        self._lag = 0

    def likeness(self, enough: float) -> float:
        """How like an earlier second the latest is: 1 for a copy, and 0 if nothing in it recurs, not even hum.

        The lag is sought afresh unless the last one still gives `enough`.
        """
        if len(self._seconds) < 2:
            return 0.0
        if self._lag and (likeness := self._likeness_at(self._lag)) >= enough:
            self._matched += len(self._seconds[-1])
            return likeness
        self._lag = self._search()
        self._matched = len(self._seconds[-1])
        return self._likeness_at(self._lag) if self._lag else 0.0

    def _search(self) -> int:
        """The lag in samples at which the low frequencies correlate best, or 0 if they do so nowhere."""
        step = _step(len(self._seconds[-1]))
        ones = np.ones(step, np.float32)
        history = np.concatenate([second.reshape(-1, step) @ ones for second in self._seconds])
        length = len(history) // len(self._seconds)
        latest = history[-length:]
        places = len(history) - length - round(MIN_LAG_S * length)  # at which an earlier second may begin
        products = _cross_correlation(history, latest)[:places]
        running = np.cumsum(np.square(history, dtype=np.float64))
        energies = running[length : length + places] - running[:places] + running[-1] - running[-length - 1]
        correlations = 2 * products / (energies + 1e-30)
        best = correlations.max()
        if best < CANDIDATE:
            return 0
        place = int(np.flatnonzero(correlations > best - TIE)[-1])
        near = max(place - length // 100, 0)
        place = near + int(correlations[near : place + 1].argmax())
        return (len(history) - length - place) * step

    def _likeness_at(self, lag: int) -> float:
        """The mean correlation over octave bands, so that the noise between a sound's steady tones must repeat too."""
        latest = self._seconds[-1]
        first = (len(self._seconds) - 1) * len(latest) - lag
        index, offset = divmod(first, len(latest))
        earlier = np.concatenate([self._seconds[index][offset:], self._seconds[index + 1][:offset]])
        transforms = np.fft.rfft(np.stack([latest, earlier]) * _window(len(latest)), norm="ortho")
        transforms = transforms[:, : BAND_EDGES_HZ[-1]].astype(np.complex128)
        powers = np.add.reduceat(np.mean(np.abs(transforms) ** 2, axis=0), BAND_EDGES_HZ[:-1])
        audible = powers > powers.max() * 10 ** (-RANGE_DB / 10)
        if not audible.any():
            return 0.0
        weights = np.divide(1 / audible.sum(), powers, out=np.zeros_like(powers), where=audible)
        by_bin = np.repeat([0, *weights], np.diff([0, *BAND_EDGES_HZ]))
        correlations = np.fft.irfft(transforms[0] * transforms[1].conj() * by_bin, FINE_LAGS) * FINE_LAGS / 2
        return float(max(correlations[:FINE_REACH].max(), correlations[-FINE_REACH:].max()))


def _cross_correlation(history: Floats, latest: Floats) -> Floats:
    """(len(history),): the sum of products with `latest` at each place in `history`.

    Without a `norm`, NumPy would transform in double precision, which takes three times as long.
    """
    length = len(history)
    spectrum = np.fft.rfft(history, norm="ortho") * np.fft.rfft(latest, length, norm="ortho").conj()
    return np.asarray(np.fft.irfft(spectrum, length, norm="ortho") * length**0.5, np.float32)


@lru_cache(maxsize=8)
def _step(length: int) -> int:
    """The samples to add up for the search, of which a second holds a whole number."""
    return next(step for step in range(length // SEARCH_RATE_HZ, 0, -1) if length % step == 0)


@lru_cache(maxsize=8)
def _window(length: int) -> Floats:
    return np.hanning(length).astype(np.float32)
