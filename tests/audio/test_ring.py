import threading

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from monitor.audio.live.ring import RingBuffer


def numbered(start, count):
    return np.arange(start, start + count, dtype=np.float32)[:, None]


@given(st.integers(1, 30), st.lists(st.tuples(st.integers(1, 40), st.sampled_from([0, 0, 0, 7]), st.integers(0, 25))))
def test_reads_the_oldest_sample_that_still_fits_at_its_true_place(capacity, steps):
    ring = RingBuffer(capacity, 1)
    unread = []
    position = 0
    for count, missing, most in steps:
        ring.write(numbered(position + missing, count), missing)
        unread = [*unread, *range(position + missing, position + missing + count)][-capacity:]
        position += missing + count
        if most:
            start, samples = ring.read(most, 0)
            assert 0 < len(samples) <= most
            assert samples[:, 0].tolist() == unread[: len(samples)] == list(range(start, start + len(samples)))
            unread = unread[len(samples) :]


def test_a_racing_reader_never_sees_a_misplaced_sample():
    ring = RingBuffer(500, 1)

    def write():
        for start in range(0, 300_000, 100):
            ring.write(numbered(start, 100))
        ring.close()

    threading.Thread(target=write).start()
    end = 0
    while block := ring.read(333, 30):
        assert block.start >= end
        np.testing.assert_array_equal(block.samples, numbered(block.start, len(block.samples)))
        end = block.start + len(block.samples)
    assert end == 300_000
