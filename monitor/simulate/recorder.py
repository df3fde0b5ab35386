"""What a microphone and a recorder do to a sound."""

import io

import av
import numpy as np
from numpy.random import Generator

from monitor.core.arrays import Doubles, Floats
from monitor.simulate import loops
from monitor.simulate.loops import RATE_HZ, log_uniform


def response(rng: Generator, highest_cut_hz: float, ripple_db: float = 1.2) -> Doubles:
    """A microphone's gain on `loops.GRID_HZ`: bass roll-off, ripple, and now and then a narrow band."""
    gain_db = loops.high_pass(log_uniform(rng, 10, highest_cut_hz), int(rng.integers(1, 3))) + loops.ripple(
        rng, ripple_db
    )
    if rng.random() < 0.1:
        gain_db += np.maximum(loops.low_pass(rng.choice([3600, 5200]), 30), -90)
    return gain_db


def through_codec(rng: Generator, samples: Floats) -> Floats:
    """Encode as MP3 or Opus at a low bit rate, and decode again."""
    codec, container_format = (("libmp3lame", "mp3"), ("libopus", "ogg"))[rng.integers(2)]
    frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
    frame.sample_rate, frame.pts, encoded = RATE_HZ, 0, io.BytesIO()
    with av.open(encoded, "w", format=container_format) as container:
        stream = container.add_stream(codec, RATE_HZ, {"compression_level": "5"}, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.bit_rate = int(rng.choice([16_000, 24_000, 48_000]))
        container.mux(stream.encode(frame) + stream.encode(None))
    converter = av.AudioResampler(format="flt", rate=RATE_HZ, frame_size=RATE_HZ)
    with av.open(io.BytesIO(encoded.getvalue()), "r") as decoder:
        parts = [
            part.to_ndarray()[0] for frame_ in (*decoder.decode(audio=0), None) for part in converter.resample(frame_)
        ]
    return np.resize(np.concatenate(parts, dtype=np.float32), len(samples))


def record(rng: Generator, samples: Floats, codec_share: float) -> Floats:
    """Set an unknown gain, now and then high enough to clip, and store in 16 bits or through a codec."""
    peak_db = rng.uniform(0, 12) if rng.random() < 0.1 else rng.uniform(-30, -1)
    samples = np.clip(samples * (loops.amplitude(peak_db) / max(samples.max(), -samples.min(), 1e-9)), -1, 1)
    if rng.random() < codec_share:
        return through_codec(rng, samples)
    return np.asarray(np.rint(samples * 32768) / 32768, np.float32)
