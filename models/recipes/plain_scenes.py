"""A second, plainer simulator, for testing only. It shares no code with the one that the model learns from.

Recordings are looped unaltered, the rumble is band-passed noise, and a confuser grows exactly as a bore
does, or evenly in decibels.
"""

import numpy as np
from numpy.random import Generator
from scipy import signal

from monitor.core.arrays import Doubles
from monitor.simulate.loops import RATE_HZ
from monitor.simulate.riverbank import Library, Scene

DURATION_S = 300
BACKGROUNDS = ("quiet", "stream", "birds", "insects", "wind")
WATERS = ("surf", "waterfall", "rapids")
CONFUSERS = ("rain", "wind", "train", "traffic")


def _looped(rng: Generator, library: Library, classes: tuple[str, ...]) -> Doubles:
    sounds = [sound for name in classes for sound in library.get(name, ()) if len(sound) > 4 * RATE_HZ]
    odds = np.sqrt([len(sound) for sound in sounds])
    sound = sounds[rng.choice(len(sounds), p=odds / odds.sum())]
    sound = signal.sosfilt(signal.butter(2, 20, "high", fs=RATE_HZ, output="sos"), sound)
    fade = np.sqrt(np.linspace(0, 1, RATE_HZ // 4))
    sound[: len(fade)] = sound[: len(fade)] * fade + sound[-len(fade) :] * fade[::-1]
    loop = np.roll(sound[: -len(fade)], rng.integers(len(sound)))
    return np.resize(loop / loop.std(), DURATION_S * RATE_HZ)


def scene(library: Library, seed: list[int], kind: str) -> Scene:
    """`kind` is "bore" or "confuser"."""
    rng, times_s = np.random.default_rng(seed), np.arange(DURATION_S * 100) / 100
    passage_s, distance_m = rng.uniform(170, 260), rng.uniform(30, 120)
    nearness = distance_m / np.hypot(distance_m, rng.uniform(3, 8) * (times_s - passage_s))

    def scaled(samples: Doubles, gains: Doubles) -> Doubles:
        return np.asarray((samples.reshape(len(gains), -1) * gains[:, None]).ravel())

    if kind == "bore":
        centre_hz, water = rng.uniform(57, 131), _looped(rng, library, WATERS)
        band = signal.butter(2, [centre_hz / 1.6, centre_hz * 1.6], "band", fs=RATE_HZ, output="sos")
        rumble = signal.sosfilt(band, rng.standard_normal(len(water)))
        dull = signal.sosfilt(signal.butter(1, 1000, fs=RATE_HZ, output="sos"), water)
        share = 10 ** (rng.uniform(-4, 8) / 20)
        sound = dull + scaled(water - dull, np.sqrt(nearness)) + share * rumble / rumble.std()
        sound = scaled(sound / np.hypot(1, share), np.maximum(nearness, 0.25 * (times_s > passage_s)))
    else:
        kind = CONFUSERS[rng.integers(len(CONFUSERS))]
        ramp = 10 ** (np.minimum(times_s - passage_s, 0) / rng.uniform(40, 120))
        sound = scaled(_looped(rng, library, (kind,)), nearness if rng.random() < 0.5 else ramp)
    background, peak_db = _looped(rng, library, BACKGROUNDS), rng.uniform(15, 30)
    samples = background + 10 ** (peak_db / 20) * sound
    samples *= 10 ** (rng.uniform(-25, -1) / 20) / np.abs(samples).max()
    audible_db = (
        6 + 20 * np.log10(10 ** (peak_db / 20) * nearness[::100]) if kind == "bore" else None
    )  # 6 dB more in its best band
    return Scene(samples.astype(np.float32), kind, passage_s if kind == "bore" else None, audible_db)
