import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.audio.source import ArraySource, Block
from monitor.emotion.features.voice import FRONT
from monitor.pipeline.windows import AudioChunk, Gap, Windower, Windows
from tests.support import noise


def pieces(blocks, rate_hz=16000, hop_s=1.0):
    windower = Windower(FRONT, ArraySource("test", blocks[0].samples, rate_hz), hop_s)
    return [piece for block in blocks for piece in windower.push(block)] + list(windower.finish())


def flat(found):
    """Gaps, and each window's times and exact frames, in order."""
    items = []
    for piece in found:
        if isinstance(piece, Windows):
            items += [
                (*times, piece.frames[a:b].tobytes()) for times, (a, b) in zip(piece.times_s, piece.spans, strict=True)
            ]
        elif isinstance(piece, Gap):
            items.append(piece)
    return items


@given(
    st.sampled_from([8000, 16000, 22050, 44100, 48000]),
    st.integers(1, 3),
    st.sampled_from([0.25, 0.333, 1.0, 2.0]),
    st.lists(st.floats(0, 1), max_size=30),
    st.lists(st.tuples(st.floats(0, 1), st.integers(1, 30000)), max_size=3),
)
def test_block_size_never_changes_a_result(rate_hz, channels, hop_s, cuts, holes):
    samples = noise(6 * channels, rate_hz=rate_hz).reshape(-1, channels) + np.float32(0.1)
    for place, length in holes:
        samples[int(place * len(samples)) :][:length] = np.nan
    starts = sorted([0, *(int(cut * len(samples)) for cut in cuts)])
    blocks = list(map(Block, starts, np.split(samples, starts[1:])))
    whole = flat(pieces([Block(0, samples)], rate_hz, hop_s))
    assert whole
    assert flat(pieces(blocks, rate_hz, hop_s)) == whole


@pytest.mark.parametrize(
    ("seconds", "hop_s", "expected"),
    [(4, 1, [(0, 2), (1, 3), (2, 4)]), (3.5, 1, [(0, 2), (1, 3), (2, 3.5)]), (3, 0.5, [(0, 2), (0.5, 2.5), (1, 3)]),
     (0.6, 1, [(0, 0.6)]), (2.05, 1, [(0, 2)]), (0.02, 1, [])],
)  # fmt: skip
def test_window_times(seconds, hop_s, expected):
    assert [item[:2] for item in flat(pieces([Block(0, noise(seconds)[:, None])], hop_s=hop_s))] == expected


def test_each_frame_is_computed_once_however_many_windows_share_it():
    blocks = list(ArraySource("test", noise(10), 16000, 1000).blocks())
    computed = sum(len(piece.frames) for piece in pieces(blocks, hop_s=0.1) if isinstance(piece, AudioChunk))
    assert computed == 1 + (160_000 - FRONT.frame_length) // FRONT.hop_length


def test_lost_audio_is_a_gap_and_is_never_closed_up():
    samples = noise(3)[:, None]
    items = [item[:2] for item in flat(pieces([Block(0, samples), Block(100 * 16000, samples)]))]
    assert items == [(0, 2), (1, 3), (2, 4), (3, 100), (99, 101), (100, 102), (101, 103)]


def test_frequent_small_gaps_do_not_blind_it():
    blocks = [Block(second * 16000, noise(0.9)[:, None]) for second in range(10)]
    items = flat(pieces(blocks))
    assert [isinstance(item, Gap) for item in items].count(True) == 9
    assert len(items) == 9 + 9
