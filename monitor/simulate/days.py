"""A whole day at one station, without a break: two tides, spells of weather, traffic, and sounds that grow like a bore.

Sounds are of shape (samples,), and levels are in dB over the day's background.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft

from monitor.core.arrays import Doubles, Floats
from monitor.simulate import devices, field, loops, motion, riverbank
from monitor.simulate.library import Library, Odds, Sampler
from monitor.simulate.loops import LENGTH, RATE_HZ, log_uniform
from monitor.simulate.mixer import STEP_LENGTH

DAY_S = 86_400
BLOCK_S = 640  # whole loops
TIDE_S = 44_700  # between two bores
CONFUSERS = 20  # in a day, each as loud as a bore
VEHICLES = 150  # in a day
WEATHER_SPELLS = 2  # in a day, on average
LEAD_S = 600  # of a bore's or a confuser's sound, before its peak
FLOOD_S = 1500  # of a bore's sound, after its passage
HEADROOM_DB = 50  # of the recorder, over the background

_SECONDS = np.arange(DAY_S + 1, dtype=np.float64)


class _Layer(NamedTuple):
    """A sound that lasts."""

    loop: Floats
    level_db: Doubles  # (seconds of the day,)


class _Passing(NamedTuple):
    """A sound that comes and goes."""

    start_s: int
    kind: str
    after_s: int  # how long it lasts after its peak


class Day:
    """One simulated day. `passages_s` are the seconds at which its two bores pass."""

    def __init__(
        self, library: Library, seed: Sequence[int], condition: field.Condition, crowds: Sequence[Floats]
    ) -> None:
        rng = np.random.default_rng(seed)
        self._rng = rng
        self._library = library
        self._sampler = Sampler(library, rng, wildness=0.25)
        first_s = int(rng.uniform(3600, DAY_S - TIDE_S - 3600))
        self.passages_s = [first_s, first_s + TIDE_S]

        self._layers = [self._background(), self._traffic()]
        self._layers += [self._weather() for _ in range(rng.poisson(WEATHER_SPELLS))]
        if rng.random() < condition.crowd:
            self._layers.append(self._crowd(crowds[int(rng.integers(len(crowds)))]))
        self._passing = [_Passing(passage_s - LEAD_S, "bore", FLOOD_S) for passage_s in self.passages_s]
        for start_s in rng.integers(DAY_S - 2 * LEAD_S, size=CONFUSERS):
            self._passing.append(_Passing(int(start_s), "confuser", LEAD_S))

        self.rate_hz = RATE_HZ
        self._devices: list[Callable[[Floats], Floats]] = []
        if rng.random() < condition.camera:
            camera = devices.CameraFilter(rng)
            self.rate_hz = camera.rate_hz
            self._devices.append(camera)
        if rng.random() < condition.gain_control:
            self._devices.append(devices.GainControl(rng, self.rate_hz))

    def blocks(self) -> Iterator[Floats]:
        """The recording, in order, at `rate_hz`. It can be played once."""
        sounding: list[tuple[int, Floats]] = []  # each passing sound, after the sample at which it starts
        for start_s in range(0, DAY_S, BLOCK_S):
            for passing in self._passing:
                if start_s <= passing.start_s < start_s + BLOCK_S:
                    sounding.append((passing.start_s * RATE_HZ, self._rendered(passing)))
            block = self._lasting_sounds(start_s)
            first = start_s * RATE_HZ
            sounding = [(at, sound) for at, sound in sounding if at + len(sound) > first]
            for at, sound in sounding:
                into = block[max(at - first, 0) :]
                part = sound[max(first - at, 0) :][: len(into)]
                into[: len(part)] += part
            yield self._recorded(block)

    def _lasting_sounds(self, start_s: int) -> Floats:
        times_s = start_s + np.arange(BLOCK_S * RATE_HZ // STEP_LENGTH) * motion.STEP_S
        levels_db = np.array([np.interp(times_s, _SECONDS, layer.level_db) for layer in self._layers])
        audible = np.flatnonzero(levels_db.max(axis=1) > -40)
        laps = BLOCK_S * RATE_HZ // LENGTH
        gains = loops.amplitude(levels_db[audible]).reshape(len(audible), laps, -1)  # (layers, laps, steps)
        sounds = np.array([self._layers[index].loop.reshape(-1, STEP_LENGTH) for index in audible])
        return np.asarray(np.einsum("lnt,lts->nts", gains, sounds).ravel())

    def _rendered(self, passing: _Passing) -> Floats:
        """(samples,) of a passing sound. It is faded in and out, since a distant source is never quite silent."""
        simulator = riverbank.Simulator(self._library, int(self._rng.integers(2**31)))
        duration_s = LEAD_S + passing.after_s
        steps = simulator.passer_by(passing.kind, duration_s, LEAD_S).reshape(-1, STEP_LENGTH)
        times_s = np.arange(len(steps)) * motion.STEP_S
        fade_db = np.interp(times_s, [0, LEAD_S / 2, LEAD_S + passing.after_s / 2, duration_s], [-40, 0, 0, -40])
        steps *= loops.amplitude(fade_db)[:, None]
        return steps.ravel()

    def _recorded(self, block: Floats) -> Floats:
        for device in self._devices:
            block = device(block)
        block *= loops.amplitude(-HEADROOM_DB)
        np.clip(block, -1, 1, out=block)
        return devices.companded(block, "ULAW") if self.rate_hz == devices.TELEPHONE_HZ else block

    def _loop(self, odds: Odds) -> Floats:
        return np.asarray(fft.irfft(self._sampler.layered(odds, layers=2, spread_db=12)), np.float32)

    def _wandering_db(self, depth_db: float, period_s: float) -> Doubles:
        return depth_db * loops.wander(self._rng, DAY_S, period_s).take(np.arange(DAY_S + 1), mode="wrap")

    def _background(self) -> _Layer:
        """The site's usual sound, which is quieter by night."""
        daily_db = -3 * np.cos(2 * np.pi * _SECONDS / DAY_S)
        return _Layer(self._loop(riverbank.BACKGROUNDS), daily_db + self._wandering_db(1.5, 1800))

    def _traffic(self) -> _Layer:
        """A road within earshot."""
        rng = self._rng
        distance_m = log_uniform(rng, 10, 100)
        power = np.full(DAY_S + 1, 1e-6)
        for at_s in rng.integers(120, DAY_S - 120, size=VEHICLES):
            along_m = rng.uniform(10, 30) * np.arange(-120, 120)
            power[at_s - 120 : at_s + 120] += 10 ** rng.uniform(0, 1.5) / (1 + (along_m / distance_m) ** 2)
        return _Layer(self._loop({"traffic": 2, "engine": 1}), 10 * np.log10(power))

    def _weather(self) -> _Layer:
        """Rain or wind, for between 20 minutes and four hours."""
        rng = self._rng
        full_s = rng.uniform(0, DAY_S)
        over_s = full_s + log_uniform(rng, 1200, 14_400)
        rising_db = motion.setting_in(rng, _SECONDS, full_s, log_uniform(rng, 60, 1200), depth_db=60)[:, 0]
        falling_db = np.interp(_SECONDS, [over_s, over_s + 1800], [0, -60])
        level_db = rng.uniform(0, 15) + rising_db + falling_db + self._wandering_db(2.5, 300)
        return _Layer(self._loop({"rain": 1, "wind": 1}), level_db)

    def _crowd(self, loop: Floats) -> _Layer:
        """People who are there all day."""
        return _Layer(loop, self._rng.uniform(*field.CROWD_DB) + self._wandering_db(3, 600))
