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
LOW_VOICE = 0.75  # the speed at which the one voice passes for a second person
# Each turn of the conversation: the voice's speed, and its clips.
TURNS = (
    (1.0, ("1-plain", "1-plain")),
    (LOW_VOICE, ("1-plain", "3-subdued")),
    (1.0, ("4-forceful", "4-forceful")),
    (LOW_VOICE, ("1-plain",)),
)


def bore(seed: int = 0) -> ArraySource:
    """A quiet river, then a bore that passes 50 m away at 5 m/s."""
    rng = np.random.default_rng(seed)
    river = loops.white_water(rng)
    roar = loops.white_water(rng)
    rumble = loops.at_level(loops.noise(rng, loops.rumble_shape(rng, 90)), 3)
    return _passing("simulated bore", river, roar + rumble)


def sluice(seed: int = 0) -> ArraySource:
    """A quiet river, then a sluice that opens slowly and closes again. Its hissing roar grows as a bore's does."""
    rng = np.random.default_rng([seed, 1])
    river = loops.white_water(rng)
    roar = loops.filtered(loops.white_water(rng), loops.high_pass(400, 2))
    return _passing("simulated sluice", river, roar)


def _passing(name: str, river: loops.Spectrum, roar: loops.Spectrum) -> ArraySource:
    """Two loops, of which the river is steady, and the roar grows until PASSAGE_S and then fades."""
    mixer = Mixer(DURATION_S, loops.high_pass(20, 2))
    mixer.add(river, np.full((len(mixer.times_s), 1), -46.0))
    path = motion.Path(PASSAGE_S, speed_m_s=5, distance_m=50, spreading_db=22, absorption=1)
    mixer.add(roar, motion.passing(mixer.times_s, path) - 24)
    return ArraySource(name, mixer.samples, RATE_HZ)


def conversation() -> ArraySource:
    """Two people who take turns, over a room's hiss. Both are the clips' one voice, at two speeds."""
    pause = round(PAUSE_S * RATE_HZ)
    turns = []
    for speed, names in TURNS:
        words = np.concatenate([_read_clip(Path(__file__).with_name(f"{name}.opus")) for name in names])
        turns.append(np.pad(loops.at_speed(words / 2, speed), (0, pause)))
    return ArraySource("synthetic conversation", _over_hiss(np.concatenate(turns)), RATE_HZ)


def speech() -> ArraySource:
    """The clips in order, with pauses, over a room's hiss."""
    paths = sorted(Path(__file__).parent.glob("*.opus"))
    half_pause = round(PAUSE_S * RATE_HZ / 2)
    samples = np.concatenate([np.pad(_read_clip(path) / 2, half_pause) for path in paths])
    return ArraySource("synthetic speech", _over_hiss(samples), RATE_HZ)


def _over_hiss(samples: Floats) -> Floats:
    """(samples,) with a quiet room's hiss added."""
    return samples + 1e-4 * np.random.default_rng(0).standard_normal(len(samples), np.float32)


def _read_clip(path: Path) -> Floats:
    """(samples,) at RATE_HZ. This makes a sound for the pipeline to hear, so it uses a resampler without delay."""
    return np.asarray(soxr.resample(read_mono(path, OPUS_RATE_HZ), OPUS_RATE_HZ, RATE_HZ), np.float32)
