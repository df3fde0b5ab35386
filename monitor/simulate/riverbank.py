"""Riverbank scenes: a background, and in it a bore, a sound that grows as a bore does, or nothing.

models/bore/README.md says what is assumed. A seed's scene depends on the order of the random draws.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from monitor.core.arrays import Doubles, Floats
from monitor.simulate import loops, motion, recorder
from monitor.simulate.library import Library, Sampler, draw
from monitor.simulate.loops import Spectrum, at_level, log_uniform
from monitor.simulate.mixer import Mixer

# The odds of each class of sound.
BACKGROUNDS = {
    "quiet": 4, "stream": 4, "birds": 3, "wind": 3, "insects": 2, "rain": 2, "surf": 2, "traffic": 1,
    "boat": 0.5, "crowd": 0.5, "rapids": 0.5, "waterfall": 1,
}  # fmt: skip
ROARS = {"surf": 5, "waterfall": 4, "rapids": 1}
INTERRUPTIONS = dict.fromkeys(("thunder", "animals", "birds", "siren", "fireworks", "traffic", "speech", "other"), 1.0)
CONFUSERS = {
    "rain": 6, "wind": 6, "train": 4, "traffic": 4, "aircraft": 2.5, "engine": 1.5, "boat": 0.7, "thunder": 1,
    "machinery": 0.5, "crowd": 0.7, "insects": 0.3, "microphone wind": 1.2, "motor": 1.2, "dam release": 1.2,
}  # fmt: skip
SYNTHETIC_CONFUSERS = ("microphone wind", "motor", "dam release")  # the library has no class of these names
VEHICLES = ("train", "traffic", "aircraft", "engine")
CRAFT = ("boat", "motor")

# The odds of how a confuser grows: it passes at a bore's speed or faster, swells as if it did, or sets in.
VEHICLE_GROWTH = {"slow": 1.5, "fast": 3.5, "swelling": 2.5, "setting in": 2.5}
CRAFT_GROWTH = {"slow": 6.0, "fast": 1, "swelling": 1, "setting in": 2}
WEATHER_GROWTH = {"slow": 0.5, "fast": 0.3, "swelling": 3, "setting in": 6}  # and that of all other sounds


@dataclass(frozen=True)
class Ranges:
    """What the simulator draws from."""

    speed_m_s: tuple[float, float] = (2, 9)
    distance_m: tuple[float, float] = (20, 180)
    spreading_db: tuple[float, float] = (11, 23)
    peak_db: tuple[float, float] = (11, 32)  # over the background
    rumble_db: tuple[float, float] = (-8, 11)  # against the roar
    rumbling_share: float = 0.9  # of bores. No recording confirms the rumble, so the rest have none
    rumble_hz: tuple[float, float] = (50, 150)
    highest_cut_hz: float = 175  # the microphone's bass roll-off


@dataclass(frozen=True)
class Scene:
    """A simulated recording, and the truth about it."""

    samples: Floats  # (samples,). Until a recorder has set its gain, the background has a mean square of 1
    kind: str  # "bore", "background", "change", or one of CONFUSERS
    passage_s: float | None = None  # of a bore
    audible_db: Doubles | None = None  # (seconds, bands): the bore over the background, between `motion.EDGES_HZ`
    rate_hz: int = loops.RATE_HZ


class Simulator:
    """Makes scenes from a library of recordings, as they reach a recorder. Levels are in dB over the background."""

    def __init__(self, library: Library, seed: int | Sequence[int], ranges: Ranges | None = None) -> None:
        self._rng = np.random.default_rng(seed)
        self._ranges = ranges or Ranges()
        # How far sounds are altered from their recordings. If every effect were always on, a model would
        # never meet a plain scene, and would miss plain bores.
        self._wildness = max(0.0, self._rng.uniform(-0.8, 1))
        self._sampler = Sampler(library, self._rng, self._wildness)

    def scene(self, kind: str, duration_s: float, peak_s: float, quiet_s: float = 0) -> Scene:
        """A scene whose sound is loudest at `peak_s`. `kind` is as in `Scene`, or "confuser" for any of CONFUSERS.

        For the first `quiet_s` there is only the background, as a station that has long been listening knows it.
        """
        rng = self._rng
        highest_cut_hz = 25 + self._wildness * self._ranges.highest_cut_hz
        mixer = Mixer(duration_s, recorder.response(rng, highest_cut_hz, ripple_db=1.5 * self._wildness))
        background_power = self._add_background(mixer)
        peak_db = rng.uniform(*self._ranges.peak_db)
        if peak_s > 400 and rng.random() < 0.8:
            weather_db = rng.uniform(3, 20)
            background_power += self._add_weather(mixer, peak_s - 180, weather_db)
            peak_db += weather_db
        if quiet_s:
            mixer.fade_in(quiet_s, quiet_s + rng.uniform(0.2, 0.5) * (peak_s - quiet_s))

        if kind == "bore":
            bore_power = self._add_bore(mixer, peak_s, peak_db)
            audible_db = 10 * np.log10(bore_power / background_power + 1e-12)
            return Scene(mixer.samples, kind, peak_s, audible_db)
        if kind == "confuser":
            kind = self._sampler.choose(CONFUSERS, SYNTHETIC_CONFUSERS)
        if kind == "change":
            self._add_change(mixer, peak_db)
        elif kind != "background":
            self._add_confuser(mixer, kind, peak_s, peak_db)
        return Scene(mixer.samples, kind)

    def passer_by(self, kind: str, duration_s: float, peak_s: float) -> Floats:
        """(samples,) of a "bore" or a "confuser" alone, at its level over a background with a mean square of 1."""
        mixer = Mixer(duration_s, np.zeros(len(loops.GRID_HZ)))
        peak_db = self._rng.uniform(*self._ranges.peak_db)
        if kind == "bore":
            self._add_bore(mixer, peak_s, peak_db)
        else:
            self._add_confuser(mixer, self._sampler.choose(CONFUSERS, SYNTHETIC_CONFUSERS), peak_s, peak_db)
        return mixer.samples

    def _add_background(self, mixer: Mixer) -> Doubles:
        """Add the site's usual sound, and return its power, (seconds, bands), without that of any interruptions."""
        rng = self._rng
        hiss = loops.noise(rng, loops.tilt(rng.uniform(-6, 0)))
        noise_floor = at_level(hiss, rng.uniform(-60, -15))
        ambience = self._sampler.layered(BACKGROUNDS, layers=rng.choice([1, 1, 2, 3]), spread_db=12)
        power = mixer.add(ambience + noise_floor, self._fading(mixer))
        if rng.random() < 0.2:
            self._add_interruptions(mixer)
        return power

    def _add_interruptions(self, mixer: Mixer) -> None:
        """A few short bursts of one sound."""
        rng = self._rng
        times_s = mixer.times_s
        level_db = np.full((len(times_s), 1), -120.0)
        for at_s in rng.uniform(0, times_s[-1], rng.integers(1, 6)):
            peak_db = rng.uniform(-5, 20)
            width_s = rng.uniform(1, 8)
            level_db = np.maximum(level_db, peak_db - 20 * ((times_s[:, None] - at_s) / width_s) ** 2)
        mixer.add(self._sampler.loop(INTERRUPTIONS), level_db)

    def _add_weather(self, mixer: Mixer, latest_s: float, weather_db: float) -> Doubles:
        """Rain or wind that has set in by `latest_s`. Returns its power, (seconds, bands)."""
        rng = self._rng
        full_s = rng.uniform(60, latest_s)
        level_db = motion.setting_in(rng, mixer.times_s, full_s, rise_s=rng.uniform(20, 200), depth_db=40)
        return mixer.add(self._sampler.loop({"rain": 1, "wind": 1}), weather_db + level_db)

    def _add_bore(self, mixer: Mixer, passage_s: float, peak_db: float) -> Doubles:
        """Add a bore and its flood, and return the power of its front, (seconds, bands)."""
        rng = self._rng
        times_s = mixer.times_s
        roar = self._roar()
        front = roar
        if rng.random() < self._ranges.rumbling_share:
            front = roar + self._rumble(roar)
        if rng.random() < 0.2:  # the whole front surges as one
            front = loops.surging(rng, front, depth_db=rng.uniform(0.5, 2.5), period_s=log_uniform(rng, 1, 10))
        level_db = peak_db + motion.passing(times_s, self._path(passage_s))

        # The flood that follows may sound like the front, like nothing, or like other water.
        flood_kind = rng.random()
        flood_db = peak_db - rng.uniform(5, 20)
        rise_s = rng.uniform(5, 40)
        if flood_kind < 0.3:
            behind = times_s > passage_s
            level_db[behind] = np.maximum(level_db[behind], flood_db)
        power = mixer.add(front, level_db + self._fading(mixer))
        if flood_kind > 0.45:
            flood = self._sampler.loop({**ROARS, "stream": 6})
            mixer.add(flood, flood_db + motion.setting_in(rng, times_s, passage_s + rise_s / 2, rise_s, depth_db=60))
        return power

    def _add_confuser(self, mixer: Mixer, kind: str, peak_s: float, peak_db: float) -> None:
        rng = self._rng
        sound = self._confuser(kind)
        odds = WEATHER_GROWTH
        if kind in VEHICLES:
            odds = VEHICLE_GROWTH
        elif kind in CRAFT:
            odds = CRAFT_GROWTH
        growth = draw(rng, odds)
        path = self._path(peak_s)
        if growth == "slow":
            level_db = motion.passing(mixer.times_s, path)
        elif growth == "fast":
            level_db = motion.passing(mixer.times_s, path._replace(speed_m_s=rng.uniform(10, 40)))
        elif growth == "swelling":
            level_db = motion.swelling(mixer.times_s, path)
        else:
            rise_s = log_uniform(rng, 25, 260)
            level_db = motion.setting_in(rng, mixer.times_s, peak_s, rise_s, depth_db=peak_db + rng.uniform(3, 25))
        mixer.add(sound, peak_db + level_db + self._fading(mixer))

    def _add_change(self, mixer: Mixer, peak_db: float) -> None:
        """Water or weather that is loud from the start, is switched on, or creeps up as with the tide."""
        rng = self._rng
        times_s = mixer.times_s
        sound = self._sampler.loop({**ROARS, "wind": 2, "rain": 1, "engine": 1})
        if rng.random() < 0.3:
            sound += self._rumble(sound)
        latest_s = 8 if rng.random() < 0.4 else times_s[-1]
        full_s = rng.uniform(0, latest_s)
        db_per_minute = rng.uniform(-0.3, 0.6)
        creep_db = db_per_minute * (times_s[:, None] - times_s[-1]) / 60
        level_db = motion.setting_in(rng, times_s, full_s, rise_s=log_uniform(rng, 0.05, 6), depth_db=60)
        mixer.add(sound, peak_db + level_db + creep_db + self._fading(mixer))

    def _fading(self, mixer: Mixer) -> Doubles:
        """(times, 1) in dB."""
        return motion.fading(self._rng, mixer.times_s, 0.3 + 3 * self._wildness)

    def _path(self, passage_s: float) -> motion.Path:
        rng = self._rng
        spreading_db = 20 if rng.random() < 0.35 else rng.uniform(*self._ranges.spreading_db)
        return motion.Path(
            passage_s,
            speed_m_s=rng.uniform(*self._ranges.speed_m_s),
            distance_m=log_uniform(rng, *self._ranges.distance_m),
            spreading_db=spreading_db,
            absorption=max(0, rng.uniform(-0.3, 2.5)),
            dulling_db=max(0, rng.uniform(-8, 22)),
        )

    def _roar(self) -> Spectrum:
        """Breaking water, bright or dull. A long front breaks everywhere at once, so surf is often layered."""
        rng = self._rng
        if rng.random() < 0.08:
            water = loops.white_water(rng)
        else:
            water = self._sampler.layered(ROARS, layers=rng.choice([1, 1, 2]), spread_db=6)
            water = loops.echoed(rng, water, copies=rng.choice([1, 1, 1, 2, 3, 6]))
        if rng.random() < 0.4:
            water = loops.filtered(water, loops.low_pass(log_uniform(rng, 200, 4000), rng.uniform(0.4, 1.2)))
        return at_level(water)

    def _rumble(self, roar: Spectrum) -> Spectrum:
        """The roar's own bass, water slowed down as if its bubbles were larger, or noise. It may be steady or not."""
        rng = self._rng
        peak_hz = log_uniform(rng, *self._ranges.rumble_hz)
        shape = loops.rumble_shape(rng, peak_hz) + loops.ripple(rng, 2 * self._wildness)
        origin = rng.random()
        movement = rng.random()
        if origin < 0.1:
            rumble = loops.filtered(roar, shape)
        elif origin < 0.2:
            rumble = loops.filtered(self._sampler.slowed(ROARS), shape)
        else:
            rumble = loops.noise(rng, shape)
        if movement < 0.15:
            rumble = loops.following(rumble, roar, depth=rng.uniform(0.3, 1))
        elif movement < 0.6:
            rumble = loops.surging(rng, rumble, depth_db=rng.uniform(0.6, 1.9) ** 2, period_s=log_uniform(rng, 0.2, 8))
        return at_level(rumble, rng.uniform(*self._ranges.rumble_db))

    def _confuser(self, kind: str) -> Spectrum:
        rng = self._rng
        if kind == "dam release":
            return self._sampler.loop({"stream": 6, "rapids": 1})
        if kind == "microphone wind":
            return loops.microphone_wind(rng)
        if kind == "motor":
            engine = loops.motor(rng)
            bow_wave = at_level(self._roar(), rng.uniform(-30, -3))
            return engine + bow_wave
        sound = loops.echoed(rng, self._sampler.loop_of(kind), copies=rng.choice([1, 1, 1, 1, 1, 1, 2, 4]))
        is_squall = kind in ("rain", "wind") and rng.random() < 0.3 * self._wildness
        if is_squall:
            sound += at_level(loops.microphone_wind(rng), rng.uniform(-10, 8))
        return sound
