from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.audio.live.source import Connected
from monitor.audio.source import ArraySource, Block
from monitor.core.clock import Clock
from monitor.emotion.features.common import FRONT
from monitor.pipeline import windows
from monitor.pipeline.pipeline import Pipeline, replay
from monitor.pipeline.task import Processor, Result, WaveformTask
from monitor.pipeline.windows import AudioChunk, Gap, Skip, Waveform, Windower, Windows
from tests.support import noise

WITH_SAMPLES = replace(FRONT, extras=("waveform",))
DAY_S = 86_400


def run_windower(blocks, rate_hz=16000, hop_s=1.0, front=FRONT, window_s=2.0):
    source = ArraySource("test", blocks[0].samples, rate_hz)
    windower = Windower(front, source, hop_s, window_s=window_s)
    outputs = [output for block in blocks for output in windower.push(block)]
    return [*outputs, *windower.finish()]


def flatten(outputs):
    """Gaps, and each window's times, exact frames and exact samples, in order."""
    items = []
    for output in outputs:
        if isinstance(output, Gap):
            items.append(output)
        elif isinstance(output, Windows):
            contents = [output.each_frames()]
            if output.audio:
                contents.append(output.each_samples())
            for times_s, *arrays in zip(output.times_s, *contents, strict=True):
                items.append((*times_s, *(array.tobytes() for array in arrays)))
    return items


def times_of(outputs):
    return [item[:2] for item in flatten(outputs)]


class Peaks(Processor):
    """Gives the length and the peak of each window."""

    def process(self, windows):
        return Result([], [(len(samples), samples.max()) for samples in windows.each_samples()])


class PeakTask(WaveformTask):
    """A task that needs no frames."""

    name = "peaks"

    def __init__(self):
        super().__init__(window_s=0.5, rate_hz=8000)

    def start(self, name, clock):
        return Peaks()


@given(
    st.sampled_from([8000, 16000, 22050, 44100, 48000]),
    st.integers(1, 3),
    st.sampled_from([0.25, 0.333, 1.0, 2.0]),
    st.sampled_from([(FRONT, 2.0), (WITH_SAMPLES, 2.0), (WITH_SAMPLES, 0.06), (Waveform(8000), 0.5)]),
    st.lists(st.floats(0, 1), max_size=30),
    st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), max_size=3),
)
def test_block_size_never_changes_a_result(rate_hz, channels, hop_s, windowing, cuts, holes):
    front, window_s = windowing
    samples = noise(6 * channels, rate_hz=rate_hz).reshape(-1, channels) + np.float32(0.1)
    for place, length_s in holes:
        start = int(place * len(samples))
        samples[start : start + 1 + int(length_s * rate_hz)] = np.nan
    starts = sorted([0, *(int(cut * len(samples)) for cut in cuts)])
    blocks = list(map(Block, starts, np.split(samples, starts[1:])))
    whole = flatten(run_windower([Block(0, samples)], rate_hz, hop_s, front, window_s))
    assert whole
    assert flatten(run_windower(blocks, rate_hz, hop_s, front, window_s)) == whole


@pytest.mark.parametrize(
    ("seconds", "window_s", "hop_s", "expected"),
    [
        (4, 2, 1, [(0, 2), (1, 3), (2, 4)]),
        (3.5, 2, 1, [(0, 2), (1, 3), (2, 3.5)]),
        (3, 2, 0.5, [(0, 2), (0.5, 2.5), (1, 3)]),
        (0.6, 2, 1, [(0, 0.6)]),
        (2.05, 2, 1, [(0, 2)]),
        (0.02, 2, 1, []),
        (11, 10, 5, [(0, 10), (5, 11)]),
        (1.9, 0.05, 1, [(0, 0.05), (1, 1.05)]),
    ],
)
@pytest.mark.parametrize("front", [FRONT, Waveform(8000)])
def test_window_times(seconds, window_s, hop_s, expected, front):
    blocks = [Block(0, noise(seconds)[:, None])]
    assert times_of(run_windower(blocks, hop_s=hop_s, front=front, window_s=window_s)) == expected


def test_each_frame_is_computed_once_however_many_windows_share_it():
    blocks = list(ArraySource("test", noise(10), 16000, 1000).blocks())
    chunks = [output for output in run_windower(blocks, hop_s=0.1) if isinstance(output, AudioChunk)]
    assert sum(len(chunk.frames) for chunk in chunks) == 1 + (160_000 - FRONT.frame_length) // FRONT.hop_length


@pytest.mark.parametrize("front", [FRONT, Waveform(8000)])
@pytest.mark.parametrize("end_s", [8, 100, 365 * DAY_S])
def test_lost_audio_is_a_gap_and_is_never_closed_up(front, end_s):
    samples = noise(3)[:, None]
    outputs = run_windower([Block(0, samples), Block(end_s * 16000, samples)], front=front)
    after = [(end_s - 1, end_s + 1), (end_s, end_s + 2), (end_s + 1, end_s + 3)]
    assert times_of(outputs) == [(0, 2), (1, 3), (2, 4), (3, end_s), *after]
    assert sum(len(output.samples) for output in outputs if isinstance(output, AudioChunk)) < 20 * 16000


@given(
    st.sampled_from([8000, 11025, 16000, 22050, 44100]),
    st.sampled_from([0.333, 1.0]),
    st.sampled_from([WITH_SAMPLES, Waveform(8000)]),
    st.floats(17, 27),
)
def test_skipping_a_gap_gives_the_bits_that_its_silence_would(rate_hz, hop_s, front, gap_s):
    samples = noise(2.3, rate_hz=rate_hz)[:, None] + np.float32(0.1)
    gap = np.full((round(gap_s * rate_hz), 1), np.nan, np.float32)
    skipped = run_windower([Block(0, samples), Block(len(samples) + len(gap), samples)], rate_hz, hop_s, front)
    filled = run_windower([Block(0, np.concatenate([samples, gap, samples]))], rate_hz, hop_s, front)
    assert any(isinstance(output, Skip) for output in skipped)
    assert flatten(skipped) == flatten(filled)


def test_a_block_that_ends_with_a_window_does_not_split_a_gap():
    samples = noise(6, rate_hz=22050)[:, None]
    samples[22050:100_000] = np.nan
    cut = 300 * 220  # a whole number of slices, which resample to 47,891.2 samples
    hop_s = (47_892 - 32_000) / 16000
    outputs = run_windower([Block(0, samples[:cut]), Block(cut, samples[cut:])], 22050, hop_s)
    assert len([output for output in outputs if isinstance(output, Gap)]) == 1


@pytest.mark.parametrize("rate_hz", [16000, 22050])
def test_sound_levels_keep_their_times_across_a_skipped_gap(rate_hz, monkeypatch):
    def measured_seconds():
        samples = noise(2.5, rate_hz=rate_hz)[:, None]
        events = [Connected(rate_hz, 1, 7.25), Block(0, samples), Block(round(40.3 * rate_hz), samples)]
        updates = Pipeline("test", PeakTask(), Clock(), metered=True).run(events)
        seconds = [second for update in updates for second in update.seconds]
        return np.array([(second.start_s, second.end_s, second.heard_s, second.powers[0]) for second in seconds])

    skipped = measured_seconds()
    monkeypatch.setattr(windows, "SETTLE_S", DAY_S)
    np.testing.assert_allclose(skipped, measured_seconds(), rtol=1e-9)
    assert skipped[-1, 1] == pytest.approx(7.25 + 40.3 + 2.5, abs=1e-3)


def test_frequent_small_gaps_do_not_blind_it():
    blocks = [Block(second * 16000, noise(0.9)[:, None]) for second in range(10)]
    items = flatten(run_windower(blocks))
    assert len([item for item in items if isinstance(item, Gap)]) == 9
    assert len(items) == 9 + 9


def test_a_task_can_read_plain_samples_at_its_own_rate():
    tone = np.sin(2 * np.pi * 500 * np.arange(24_000) / 48_000, dtype=np.float32)
    source = ArraySource("test", np.concatenate([0.1 * tone, 0.2 * tone, 0.4 * tone]), 48_000)
    readings = [reading for update in replay(source, PeakTask()) for reading in update.readings]
    np.testing.assert_allclose(readings, [(4000, 0.1), (4000, 0.2), (4000, 0.4)], rtol=0.05)


def test_the_samples_of_a_windows_frames_leave_out_a_gap():
    samples = noise(2)[:, None]
    samples[8000:16000] = np.nan
    [found] = [output for output in run_windower([Block(0, samples)], front=WITH_SAMPLES) if type(output) is Windows]
    [whole] = found.each_samples()
    [framed] = found.each_framed_samples(FRONT.hop_length)
    assert not whole[8000:16000].any()
    np.testing.assert_array_equal(framed, np.concatenate([whole[:7520], whole[16000:31520]]))
