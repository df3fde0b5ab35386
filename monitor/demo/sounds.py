"""The demo's synthetic sound. `models/recipes/demo_speech.py` makes the clips in this folder."""

from pathlib import Path

import numpy as np

from monitor.audio.file import read_mono
from monitor.audio.source import ArraySource
from monitor.simulate import loops, motion
from monitor.simulate.loops import RATE_HZ
from monitor.simulate.riverbank import Mixer

PASSAGE_S, DURATION_S = 125.0, 190.0
PAUSE_S = 2.5


def bore(seed: int = 0) -> ArraySource:
    """A quiet river, then a bore that passes 50 m away at 5 m/s."""
    rng = np.random.default_rng(seed)
    mixer = Mixer(DURATION_S, loops.high_pass(20, 2))
    mixer.add(loops.white_water(rng), np.full((len(mixer.times_s), 1), -46.0))
    front = loops.white_water(rng) + loops.at_level(loops.noise(rng, loops.rumble_shape(rng, 90)), 3)
    mixer.add(front, motion.passing(mixer.times_s, motion.Path(PASSAGE_S, 5, 50, 22, 1)) - 24)
    return ArraySource("simulated bore", mixer.samples, RATE_HZ)


def speech() -> ArraySource:
    """The clips in order, with pauses, over a room's hiss."""
    clips = [read_mono(path, RATE_HZ) for path in sorted(Path(__file__).parent.glob("*.opus"))]
    samples = np.concatenate([np.pad(clip / 2, round(PAUSE_S * RATE_HZ / 2)) for clip in clips])
    samples += 1e-4 * np.random.default_rng(0).standard_normal(len(samples), np.float32)
    return ArraySource("synthetic speech", samples, RATE_HZ)
