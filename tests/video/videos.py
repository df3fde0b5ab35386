"""Small videos whose every frame says which it is, and a task that reports what it is given."""

from fractions import Fraction

import av
import numpy as np

from monitor.pipeline.task import PictureTask, Processor, Result
from monitor.pipeline.windows import Waveform, Windower

RATE_HZ = 16_000
LEVEL_STEP = 4  # between one numbered frame and the next
TICK_S = Fraction(1, 1000)


def numbered(count, height=32, width=48):
    """Frames of one grey each, which rises with their number."""
    return [np.full((height, width), LEVEL_STEP * number, np.uint8) for number in range(count)]


def number_of(picture):
    return round(picture.pixels.mean() / LEVEL_STEP)


def scene(height=64, width=80):
    """A smooth picture that has no symmetry."""
    rows, columns = np.mgrid[:height, :width]
    return (60 + 120 * columns / width + 50 * (rows / height) ** 2).astype(np.uint8)


def noisy(pixels, count, level=2.0, seed=0):
    """`count` frames of a scene in which nothing moves, each with its own noise."""
    noise = np.random.default_rng(seed).normal(0, level, (count, *pixels.shape))
    return list((pixels + noise).round().clip(0, 255).astype(np.uint8))


def write(path, frames, rate=10, *, times_s=None, codec="libx264", options=None, prepare=None, sound=None, sound_s=0.0):
    """Save grey frames at their own levels, and (n,) samples from `sound_s` on. `prepare` may change the track."""
    with av.open(str(path), "w") as container:
        track = container.add_stream(codec, rate=Fraction(rate), options=options or {})
        track.cctx.height, track.cctx.width = frames[0].shape
        track.cctx.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        track.cctx.thread_count = 1
        if times_s:
            track.cctx.time_base = TICK_S
        if prepare:
            prepare(track)
        if sound is not None:
            _write_sound(container, sound, sound_s)
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, format="gray")
            frame = frame.reformat(format=track.cctx.pix_fmt, src_color_range="JPEG", dst_color_range="JPEG")
            if times_s:
                frame.time_base = TICK_S
                frame.pts = round(times_s[number] / TICK_S)
            container.mux(track.encode(frame))
        container.mux(track.encode())
    return path


def _write_sound(container, samples, start_s):
    track = container.add_stream("flac", rate=RATE_HZ, layout="mono")
    frame = av.AudioFrame.from_ndarray((samples[None] * 32767).astype(np.int16), "s16", "mono")
    frame.sample_rate = RATE_HZ
    frame.time_base = Fraction(1, RATE_HZ)
    frame.pts = round(start_s * RATE_HZ)
    container.mux(track.encode(frame))
    container.mux(track.encode())


class Reporter(Processor):
    """Gives a `seen` record for each picture, and a `heard` one for each window."""

    def see(self, picture):
        return Result([{"type": "seen", "start_s": picture.start_s, "end_s": picture.end_s}], [])

    def process(self, windows):
        records = []
        for (start_s, end_s), samples in zip(windows.times_s.tolist(), windows.each_samples(), strict=True):
            peak_s = start_s + np.abs(samples).argmax() / RATE_HZ
            records.append({"type": "heard", "start_s": start_s, "end_s": end_s, "peak_s": float(peak_s)})
        return Result(records, [])


class ReportingTask(PictureTask):
    """Its windows are a second long."""

    name = "reporting"

    def __init__(self, hears=False):
        self.hears = hears

    def windower(self, source, channel, at_s):
        return Windower(Waveform(RATE_HZ), source, 1.0, channel, at_s, window_s=1.0)

    def start(self, name, clock):
        return Reporter()
