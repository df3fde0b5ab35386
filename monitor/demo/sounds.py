"""The demo's synthetic sound. `models/recipes/demo_speech.py` makes the clips in this folder."""

from pathlib import Path

import numpy as np
import soxr

from monitor.audio.file import read_mono
from monitor.audio.source import ArraySource
from monitor.core.arrays import Floats
from monitor.simulate import loops, motion
from monitor.simulate.loops import RATE_HZ
from monitor.simulate.mixer import Mixer

PASSAGE_S = 125.0
DURATION_S = 190.0
PAUSE_S = 2.5
OPUS_RATE_HZ = 48_000


def bore(seed: int = 0) -> ArraySource:
    """A quiet river, then a bore that passes 50 m away at 5 m/s."""
    rng = np.random.default_rng(seed)
    mixer = Mixer(DURATION_S, loops.high_pass(20, 2))
    mixer.add(loops.white_water(rng), np.full((len(mixer.times_s), 1), -46.0))
    roar = loops.white_water(rng)
    rumble = loops.at_level(loops.noise(rng, loops.rumble_shape(rng, 90)), 3)
    path = motion.Path(PASSAGE_S, speed_m_s=5, distance_m=50, spreading_db=22, absorption=1)
    mixer.add(roar + rumble, motion.passing(mixer.times_s, path) - 24)
    return ArraySource("simulated bore", mixer.samples, RATE_HZ)


def speech() -> ArraySource:
    """The clips in order, with pauses, over a room's hiss."""
    paths = sorted(Path(__file__).parent.glob("*.opus"))
    half_pause = round(PAUSE_S * RATE_HZ / 2)
    samples = np.concatenate([np.pad(_read_clip(path) / 2, half_pause) for path in paths])
    samples += 1e-4 * np.random.default_rng(0).standard_normal(len(samples), np.float32)
    return ArraySource("synthetic speech", samples, RATE_HZ)


def _read_clip(path: Path) -> Floats:
    """(samples,) at RATE_HZ. This makes a sound for the pipeline to hear, so it uses a resampler without delay."""
    return np.asarray(soxr.resample(read_mono(path, OPUS_RATE_HZ), OPUS_RATE_HZ, RATE_HZ), np.float32)
