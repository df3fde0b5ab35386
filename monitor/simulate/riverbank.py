"""Riverbank scenes: a background, and in it a bore, a sound that grows as a bore does, or nothing.

docs/bore.md gives the physics and says what is assumed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import fft

from monitor.core.arrays import Doubles, Floats
from monitor.simulate import loops, motion, recorder
from monitor.simulate.loops import RATE_HZ, Spectrum, at_level, log_uniform

Library = Mapping[str, Sequence[Floats]]  # class of sound to recordings at RATE_HZ

BACKGROUNDS = {
    "quiet": 4, "stream": 4, "birds": 3, "wind": 3, "insects": 2, "rain": 2, "surf": 2, "traffic": 1,
    "boat": 0.5, "crowd": 0.5, "rapids": 0.5, "waterfall": 1,
}  # fmt: skip
ROARS = {"surf": 5, "waterfall": 4, "rapids": 1}
INTERRUPTIONS = dict.fromkeys(("thunder", "animals", "birds", "siren", "fireworks", "traffic", "speech", "other"), 1.0)
CONFUSERS = {
    "rain": 5, "wind": 5, "train": 4, "traffic": 3, "aircraft": 3, "engine": 2, "boat": 1, "thunder": 1,
    "machinery": 0.5, "crowd": 0.7, "insects": 0.3, "microphone wind": 1.2, "motor": 1.2, "dam release": 2,
}  # fmt: skip


@dataclass(frozen=True)
class Ranges:
    """What the simulator draws from."""

    speed_m_s: tuple[float, float] = (2, 9)
    distance_m: tuple[float, float] = (15, 180)
    spreading_db: tuple[float, float] = (13, 24)
    peak_db: tuple[float, float] = (13, 32)  # over the background
    rumble_db: tuple[float, float] = (-6, 12)  # against the roar
    rumble_hz: tuple[float, float] = (50, 150)
    highest_cut_hz: float = 175  # the microphone's bass roll-off
    codec_share: float = 0.03


@dataclass(frozen=True)
class Scene:
    samples: Floats  # at RATE_HZ
    kind: str  # "bore", "background", "change", or one of CONFUSERS
    passage_s: float | None  # of a bore
    audible_db: Doubles | None  # per second: the bore over the background, in the band that shows it best


class Mixer:
    """Adds up loops, each band at its own changing level, as one microphone hears them."""

    def __init__(self, duration_s: float, microphone_db: Doubles) -> None:
        self.times_s = np.arange(round(duration_s / motion.STEP_S), dtype=np.float64) * motion.STEP_S
        self._microphone_db = microphone_db
        self._mix = np.zeros((len(self.times_s), round(motion.STEP_S * RATE_HZ)), np.float32)

    @property
    def samples(self) -> Floats:
        return self._mix.reshape(-1)

    def add(self, spectrum: Spectrum, level_db: Doubles) -> Doubles:
        """`level_db` is as heard, (times, bands) or (times, 1). Returns the power added, as (seconds, bands)."""
        heard = at_level(loops.filtered(spectrum, self._microphone_db))
        edges = [0, *(hz * loops.LENGTH // RATE_HZ for hz in motion.EDGES_HZ), len(heard)]
        parts = np.zeros((level_db.shape[1], len(heard)), np.complex64)
        for band, (low, high) in enumerate(pairwise(edges)):
            parts[band % len(parts), low:high] = heard[low:high]
        loop, gains = fft.irfft(parts).reshape(len(parts), -1, self._mix.shape[1]), loops.amplitude(level_db)
        for at in range(0, len(gains), loop.shape[1]):
            stretch = gains[at : at + loop.shape[1]]
            self._mix[at : at + len(stretch)] += np.einsum("tb,bts->ts", stretch, loop[:, : len(stretch)])
        power = np.add.reduceat(np.abs(heard) ** 2, edges[:-1]) * 2 / loops.LENGTH**2
        return np.asarray(gains[:: round(1 / motion.STEP_S)].astype(np.float64) ** 2 * power)


class Simulator:
    def __init__(self, library: Library, seed: int | Sequence[int], ranges: Ranges | None = None) -> None:
        self._library, self._rng, self._ranges = library, np.random.default_rng(seed), ranges or Ranges()
        # How far sounds are altered from their recordings. If every effect were always on, a model would
        # never meet a plain scene, and would miss plain bores.
        self._wildness = max(0.0, self._rng.uniform(-0.5, 1))

    def scene(self, kind: str, duration_s: float = 300) -> Scene:
        """`kind` is as in `Scene`, or "confuser" for any of CONFUSERS."""
        rng = self._rng
        mixer = Mixer(
            duration_s, recorder.response(rng, 25 + self._wildness * self._ranges.highest_cut_hz, 1.5 * self._wildness)
        )
        background = self._background(mixer)
        peak_s, peak_db = (rng.uniform(min(130, duration_s / 2), duration_s - 25), rng.uniform(*self._ranges.peak_db))
        if peak_s > 400 and rng.random() < 0.6:  # the weather turned some minutes before
            weather_db = rng.uniform(3, 20)
            level_db = motion.setting_in(rng, mixer.times_s, rng.uniform(60, peak_s - 240), rng.uniform(20, 200), 40)
            background += mixer.add(self._recorded(self._choose({"rain": 1, "wind": 1})), weather_db + level_db)
            peak_db += weather_db
        passage_s = audible_db = None
        if kind == "bore":
            passage_s = peak_s
            audible_db = 10 * np.log10((self._bore(mixer, peak_s, peak_db) / background).max(axis=1) + 1e-12)
        elif kind == "change":
            self._change(mixer, peak_db)
        elif kind != "background":
            kind = (
                self._choose(CONFUSERS, made=("microphone wind", "motor", "dam release"))
                if kind == "confuser"
                else kind
            )
            self._confuser(mixer, kind, peak_s, peak_db)
        return Scene(recorder.record(rng, mixer.samples, self._ranges.codec_share), kind, passage_s, audible_db)

    def _choose(self, weights: Mapping[str, float], made: Sequence[str] = ()) -> str:
        names = [name for name in weights if name in made or self._library.get(name)]
        odds = np.array([weights[name] for name in names])
        return names[self._rng.choice(len(names), p=odds / odds.sum())]

    def _recorded(self, name: str) -> Spectrum:
        """One or more recordings of a class, a little changed in pitch and colour. Long ones are likelier."""
        rng, recordings = self._rng, self._library[name]
        odds = np.array([len(sound) for sound in recordings]) ** 0.5
        chosen = rng.choice(len(recordings), 1 if rng.random() < 0.85 else 3, p=odds / odds.sum())
        loop = loops.splice(rng, [recordings[i] for i in chosen], log_uniform(rng, 0.7, 1.43) ** self._wildness)
        return at_level(loops.filtered(loop, self._wildness * (loops.ripple(rng, 2) + loops.tilt(rng.normal(0, 1.1)))))

    def _fading(self, mixer: Mixer) -> Doubles:
        return motion.fading(self._rng, mixer.times_s, 0.5 + 3 * self._wildness)

    def _layered(self, weights: Mapping[str, float], layers: int, spread_db: float) -> Spectrum:
        levels_db = -self._rng.uniform(0, spread_db, layers)
        return at_level(np.sum([at_level(self._recorded(self._choose(weights)), db) for db in levels_db], axis=0))

    def _background(self, mixer: Mixer) -> Doubles:
        rng, times_s = self._rng, mixer.times_s
        floor = at_level(loops.noise(rng, loops.tilt(rng.uniform(-6, 0))), rng.uniform(-60, -15))
        sound = self._layered(BACKGROUNDS, rng.choice([1, 1, 2, 3]), 12) + floor
        power = mixer.add(sound, self._fading(mixer))
        if rng.random() < 0.25:
            level_db = np.full((len(times_s), 1), -120.0)
            for at_s in rng.uniform(0, times_s[-1], rng.integers(1, 6)):
                burst_db = rng.uniform(-5, 20) - 20 * ((times_s[:, None] - at_s) / rng.uniform(1, 8)) ** 2
                level_db = np.maximum(level_db, burst_db)
            mixer.add(self._recorded(self._choose(INTERRUPTIONS)), level_db)
        return power

    def _path(self, passage_s: float) -> motion.Path:
        rng, ranges = self._rng, self._ranges
        speed_m_s, distance_m = rng.uniform(*ranges.speed_m_s), log_uniform(rng, *ranges.distance_m)
        return motion.Path(
            passage_s, speed_m_s, distance_m, rng.uniform(*ranges.spreading_db), max(0, rng.uniform(-0.3, 2))
        )

    def _roar(self) -> Spectrum:
        """Breaking water, bright or dull. A long front breaks everywhere at once, so surf is often layered."""
        rng = self._rng
        if rng.random() < 0.08:
            water = loops.white_water(rng)
        else:
            water = loops.echoed(rng, self._layered(ROARS, rng.choice([1, 1, 2]), 6), rng.choice([1, 1, 1, 2, 3, 6]))
        if rng.random() < 0.4:
            water = loops.filtered(water, loops.low_pass(log_uniform(rng, 200, 4000), rng.uniform(0.4, 1.2)))
        return at_level(water)

    def _rumble(self, roar: Spectrum) -> Spectrum:
        """Noise, the roar's own bass, or water slowed down as if its bubbles were larger. Steady, or not."""
        rng, ranges = self._rng, self._ranges
        shape = loops.rumble_shape(rng, log_uniform(rng, *ranges.rumble_hz)) + loops.ripple(rng, 2 * self._wildness)
        origin, motion_ = rng.random(2)
        if origin < 0.1:
            rumble = loops.filtered(roar, shape)
        elif origin < 0.2:
            recordings = self._library[self._choose(ROARS)]
            rumble = loops.filtered(
                loops.splice(rng, [recordings[int(rng.integers(len(recordings)))]], rng.uniform(0.1, 0.3)), shape
            )
        else:
            rumble = loops.noise(rng, shape)
        if motion_ < 0.15:
            rumble = loops.following(rumble, roar, rng.uniform(0.3, 1))
        elif motion_ < 0.7:
            rumble = loops.surging(rng, rumble, rng.uniform(0.6, 1.9) ** 2, log_uniform(rng, 0.2, 8))
        return at_level(rumble, rng.uniform(*ranges.rumble_db))

    def _bore(self, mixer: Mixer, passage_s: float, peak_db: float) -> Doubles:
        rng, times_s, roar = self._rng, mixer.times_s, self._roar()
        front = roar + self._rumble(roar)
        if rng.random() < 0.2:  # the whole front surges as one
            front = loops.surging(rng, front, rng.uniform(0.5, 2.5), log_uniform(rng, 1, 10))
        level_db = peak_db + motion.passing(times_s, self._path(passage_s))
        behind, flood_db, rise_s = rng.random(), peak_db - rng.uniform(5, 20), rng.uniform(5, 40)
        if behind < 0.3:  # the flood that follows may sound like the front, like other water, or like nothing
            level_db[times_s > passage_s] = np.maximum(level_db[times_s > passage_s], flood_db)
        power = mixer.add(front, level_db + self._fading(mixer))
        if behind > 0.45:
            flood = self._recorded(self._choose({**ROARS, "stream": 6}))
            mixer.add(flood, flood_db + motion.setting_in(rng, times_s, passage_s + rise_s / 2, rise_s, 60))
        return power

    def _confuser(self, mixer: Mixer, kind: str, peak_s: float, peak_db: float) -> None:
        rng, times_s = self._rng, mixer.times_s
        if kind == "dam release":
            sound = self._recorded(self._choose({"stream": 6, "rapids": 1}))
        elif kind == "microphone wind":
            sound = loops.microphone_wind(rng)
        elif kind == "motor":  # with its bow wave
            sound = loops.motor(rng) + at_level(self._roar(), rng.uniform(-30, -3))
        else:
            sound = loops.echoed(rng, self._recorded(kind), rng.choice([1, 1, 1, 1, 1, 1, 2, 4]))
        if kind in ("rain", "wind") and rng.random() < 0.3 * self._wildness:  # a squall
            sound += at_level(loops.microphone_wind(rng), rng.uniform(-10, 8))
        if rng.random() < {"dam release": 0.15, "rain": 0.45, "wind": 0.45}.get(kind, 0.65):  # weather mostly sets in
            path = self._path(peak_s)
            path = path._replace(speed_m_s=rng.uniform(10, 40)) if rng.random() < 0.15 else path
            level_db = motion.passing(times_s, path)
        else:
            level_db = motion.setting_in(rng, times_s, peak_s, log_uniform(rng, 20, 240), peak_db + rng.uniform(3, 25))
        mixer.add(sound, peak_db + level_db + self._fading(mixer))

    def _change(self, mixer: Mixer, peak_db: float) -> None:
        """Water or weather that is loud from the start, is switched on, or creeps up as with the tide."""
        rng, times_s = self._rng, mixer.times_s
        sound = self._recorded(self._choose({**ROARS, "wind": 2, "rain": 1, "engine": 1}))
        if rng.random() < 0.3:
            sound += self._rumble(sound)
        full_s = rng.uniform(0, 8) if rng.random() < 0.4 else rng.uniform(0, times_s[-1])
        creep_db = rng.uniform(-0.3, 0.6) * (times_s[:, None] - times_s[-1]) / 60
        level_db = motion.setting_in(rng, times_s, full_s, log_uniform(rng, 0.05, 6), 60)
        mixer.add(sound, peak_db + level_db + creep_db + self._fading(mixer))
