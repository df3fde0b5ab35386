"""A scene as a station on the bank records it: through a good microphone, beside a crowd, or through a camera."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from monitor.core.arrays import Floats
from monitor.simulate import devices, loops, people, recorder
from monitor.simulate.loops import RATE_HZ
from monitor.simulate.mixer import STEP_LENGTH, STEPS_PER_SECOND
from monitor.simulate.motion import STEP_S
from monitor.simulate.riverbank import Scene

CROWD_DB = (0, 20)  # over the background
CODEC_SHARE = 0.005  # of scenes that go through MP3 or Opus
CAMERA_BANDS = slice(1, 4)  # of those between `motion.EDGES_HZ`
PAUSES_DB = -10  # roughly, what is left of a crowd between its words


class Condition(NamedTuple):
    """How often a scene gets each treatment."""

    crowd: float = 0
    gain_control: float = 0
    camera: float = 0
    suppression: float = 0


CONDITIONS = {
    "good microphone": Condition(),
    "crowd": Condition(crowd=1, gain_control=0.1),
    "gain control": Condition(gain_control=1),
    "camera": Condition(camera=1, crowd=0.15, gain_control=0.15, suppression=0.08),
}


def recorded(rng: Generator, scene: Scene, condition: Condition, crowds: Sequence[Floats] = ()) -> Scene:
    """The scene as one station records it. `crowds` are loops from `people.crowd`.

    The scene's `audible_db` keeps only the bands that the recording has.
    """
    samples = scene.samples
    audible_db = scene.audible_db
    rate_hz = RATE_HZ
    if rng.random() < condition.crowd:
        times_s = np.arange(len(samples) // STEP_LENGTH, dtype=np.float64) * STEP_S
        crowd_db = rng.uniform(*CROWD_DB) + people.presence_db(rng, times_s)
        loop = np.roll(crowds[int(rng.integers(len(crowds)))], rng.integers(loops.LENGTH))
        crowd = np.resize(loop, (len(times_s), STEP_LENGTH))
        crowd *= loops.amplitude(crowd_db)[:, None]
        samples = samples + crowd.ravel()
        if audible_db is not None:
            masking_db = 10 * np.log10(1 + 10 ** ((crowd_db[::STEPS_PER_SECOND] + PAUSES_DB) / 10))
            audible_db = audible_db - masking_db[:, None]

    is_camera = rng.random() < condition.camera
    if is_camera:
        camera = devices.CameraFilter(rng)
        samples = camera(samples)
        rate_hz = camera.rate_hz
        if audible_db is not None:
            audible_db = audible_db[:, CAMERA_BANDS]
    if rng.random() < condition.suppression:
        samples = devices.noise_suppressed(rng, samples, rate_hz)
    if rng.random() < condition.gain_control:
        samples = devices.GainControl(rng, rate_hz)(samples)

    is_g711 = rate_hz == devices.TELEPHONE_HZ
    codec_share = 0.15 if is_camera else CODEC_SHARE
    samples = recorder.record(rng, samples, 0 if is_g711 else codec_share)
    if is_g711:
        samples = devices.companded(samples, rng.choice(["ULAW", "ALAW"]))
    return replace(scene, samples=samples, audible_db=audible_db, rate_hz=rate_hz)
