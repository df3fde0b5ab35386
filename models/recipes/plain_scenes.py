"""A second, plainer simulator, for testing only. It shares no code with the one that the model learns from.

Recordings are looped unaltered, the rumble is band-passed noise, and a confuser grows exactly as a bore
does, or evenly in decibels.
"""

import numpy as np
from numpy.random import Generator
from scipy import signal

from monitor.core.arrays import Doubles, Flags
from monitor.simulate.library import Library
from monitor.simulate.loops import RATE_HZ
from monitor.simulate.riverbank import Scene

DURATION_S = 300
STEPS_PER_SECOND = 100  # of a sound's gain
BEST_BAND_DB = 6  # a bore stands this much further over the background in its best band than in all
BACKGROUNDS = ("quiet", "stream", "birds", "insects", "wind")
WATERS = ("surf", "waterfall", "rapids")
CONFUSERS = ("rain", "wind", "train", "traffic")


def _looped(rng: Generator, library: Library, classes: tuple[str, ...]) -> Doubles:
    """(samples,) of unit variance: one recording of these classes, over and over."""
    sounds = [sound for name in classes for sound in library.get(name, ()) if len(sound) > 4 * RATE_HZ]
    odds = np.sqrt([len(sound) for sound in sounds])
    sound = sounds[rng.choice(len(sounds), p=odds / odds.sum())]
    sound = signal.sosfilt(signal.butter(2, 20, "high", fs=RATE_HZ, output="sos"), sound)
    fade = np.sqrt(np.linspace(0, 1, RATE_HZ // 4))
    sound[: len(fade)] = sound[: len(fade)] * fade + sound[-len(fade) :] * fade[::-1]
    loop = np.roll(sound[: -len(fade)], rng.integers(len(sound)))
    return np.resize(loop / loop.std(), DURATION_S * RATE_HZ)


def _scaled(samples: Doubles, gains: Doubles) -> Doubles:
    """(samples,) in as many equal steps as there are gains, each times its own."""
    return np.asarray((samples.reshape(len(gains), -1) * gains[:, None]).ravel())


def _bore(rng: Generator, library: Library, nearness: Doubles, has_passed: Flags) -> Doubles:
    """(samples,): water that grows brighter as it nears, with a rumble. Both arrays are of shape (steps,)."""
    centre_hz = rng.uniform(57, 131)
    water = _looped(rng, library, WATERS)
    band = signal.butter(2, [centre_hz / 1.6, centre_hz * 1.6], "band", fs=RATE_HZ, output="sos")
    rumble = signal.sosfilt(band, rng.standard_normal(len(water)))
    dull = signal.sosfilt(signal.butter(1, 1000, fs=RATE_HZ, output="sos"), water)
    rumble_gain = 10 ** (rng.uniform(-4, 8) / 20)
    sound = dull + _scaled(water - dull, np.sqrt(nearness)) + rumble_gain * rumble / rumble.std()
    flood = np.where(has_passed, 0.25, 0)
    return _scaled(sound / np.hypot(1, rumble_gain), np.maximum(nearness, flood))


def scene(library: Library, seed: list[int], kind: str) -> Scene:
    """`kind` is "bore" or "confuser"."""
    rng = np.random.default_rng(seed)
    times_s = np.arange(DURATION_S * STEPS_PER_SECOND) / STEPS_PER_SECOND
    passage_s = rng.uniform(170, 260)
    distance_m = rng.uniform(30, 120)
    speed_m_s = rng.uniform(3, 8)
    nearness = distance_m / np.hypot(distance_m, speed_m_s * (times_s - passage_s))

    if kind == "bore":
        sound = _bore(rng, library, nearness, times_s > passage_s)
    else:
        kind = CONFUSERS[rng.integers(len(CONFUSERS))]
        ramp = 10 ** (np.minimum(times_s - passage_s, 0) / rng.uniform(40, 120))
        loop = _looped(rng, library, (kind,))
        sound = _scaled(loop, nearness if rng.random() < 0.5 else ramp)

    background = _looped(rng, library, BACKGROUNDS)
    peak_gain = 10 ** (rng.uniform(15, 30) / 20)
    samples = background + peak_gain * sound
    samples *= 10 ** (rng.uniform(-25, -1) / 20) / np.abs(samples).max()
    if kind != "bore":
        return Scene(samples.astype(np.float32), kind)
    audible_db = BEST_BAND_DB + 20 * np.log10(peak_gain * nearness[::STEPS_PER_SECOND])
    return Scene(samples.astype(np.float32), kind, passage_s, audible_db)
