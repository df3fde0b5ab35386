"""People near the microphone: spectators, children, a loudspeaker or music. Sounds are (samples,) at RATE_HZ."""

import numpy as np
from numpy.random import Generator
from scipy import fft

from monitor.core.arrays import Doubles, Floats
from monitor.simulate import loops, motion
from monitor.simulate.library import Library, draw
from monitor.simulate.loops import LENGTH, RATE_HZ, Spectrum, at_level, log_uniform

# The odds of each kind. The library's classes are "adults", "children" and "music".
KINDS = {"talkers": 6, "children": 1.5, "loudspeaker": 1, "music": 1.5}
TALKERS = (1, 1, 2, 2, 3, 3, 4, 6, 10)  # at once


def crowd(rng: Generator, library: Library) -> Floats:
    """One loop of any of KINDS, with a mean square of 1."""
    kind = draw(rng, KINDS)
    if kind == "music":
        pieces = [library["music"][index] for index in rng.integers(len(library["music"]), size=2)]
        sound = loops.splice(rng, pieces)
        if rng.random() < 0.5:
            sound = _through_loudspeaker(rng, sound)
    elif kind == "loudspeaker":
        sound = _through_loudspeaker(rng, _talkers(rng, library, "adults", 1))
    else:
        sound = _talkers(rng, library, "children" if kind == "children" else "adults", rng.choice(TALKERS))
    colour_db = rng.random() * (loops.ripple(rng, 3) + loops.tilt(rng.normal(0, 1)))
    return np.asarray(fft.irfft(at_level(loops.filtered(sound, colour_db))), np.float32)


def presence_db(rng: Generator, times_s: Doubles) -> Doubles:
    """(times,): a crowd's level against its full one. It is there throughout, gathers, or comes and goes."""
    pattern = rng.random()
    if pattern < 0.6:
        return motion.fading(rng, times_s, max_depth_db=4)[:, 0]
    if pattern < 0.8:
        full_s = rng.uniform(0, times_s[-1])
        return motion.setting_in(rng, times_s, full_s, log_uniform(rng, 1, 200), depth_db=rng.uniform(6, 40))[:, 0]
    chatter = loops.wander(rng, int(times_s[-1]) + 2, period=log_uniform(rng, 10, 80))
    return np.asarray(np.interp(times_s, np.arange(len(chatter)), np.minimum(25 * chatter + 5, 0)))


def _talkers(rng: Generator, library: Library, who: str, count: int) -> Spectrum:
    """So many people at once, each saying one utterance after another with pauses of their own."""
    utterances = library[who]
    loop = np.zeros(2 * LENGTH, np.float32)
    mean_pause_s = log_uniform(rng, 0.02, 2)
    spread_db = rng.uniform(0, 10)
    for _ in range(count):
        gain = loops.amplitude(-rng.uniform(0, spread_db))
        first = rng.integers(LENGTH // 2)
        at = first
        while at < first + LENGTH:
            utterance = utterances[int(rng.integers(len(utterances)))][: first + LENGTH - at]
            loop[at : at + len(utterance)] += utterance * (gain / (utterance.std() + np.float32(1e-4)))
            at += len(utterance) + int(rng.exponential(mean_pause_s) * RATE_HZ)
    return at_level(fft.rfft(loop[:LENGTH] + loop[LENGTH:]))


def _through_loudspeaker(rng: Generator, sound: Spectrum) -> Spectrum:
    """An overdriven horn, and the echoes of others along the bank."""
    horn_db = loops.high_pass(log_uniform(rng, 120, 500), 2) + loops.low_pass(log_uniform(rng, 3000, 6000), 2)
    direct = np.tanh(rng.uniform(0.2, 1.5) * fft.irfft(at_level(loops.filtered(sound, horn_db))))
    with_echoes = direct.copy()
    for delay_s in rng.uniform(0.05, 0.6, rng.integers(0, 4)):
        with_echoes += np.roll(direct, int(delay_s * RATE_HZ)) * loops.amplitude(-rng.uniform(3, 15))
    return at_level(fft.rfft(with_echoes))
