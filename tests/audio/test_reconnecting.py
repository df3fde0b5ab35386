"""The watchdog on a simulated clock. Its captures have no thread: audio arrives while they are being read."""

import math
import os
import time
from itertools import count, islice, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from monitor.audio.live import capture, reconnecting
from monitor.audio.live.capture import Capture
from monitor.audio.live.open import open_capture
from monitor.audio.live.pipe import RawFormat
from monitor.audio.live.reconnecting import ReconnectingSource
from monitor.audio.live.schedule import BlockSchedule
from monitor.audio.live.source import Connected, Disconnected
from monitor.audio.source import Block
from tests.support import noise, pcm, wav_header

RATE_HZ = 100


class Clock:
    """Simulated time. It also stands in for the event that a back-off waits on."""

    now_s = 0.0
    step_s = 0.0  # of the time of day

    def wait(self, seconds):
        self.now_s += seconds

    def is_set(self):
        return False


class Scripted(Capture):
    """Its second `n` arrives whole, `arrival(n)` seconds after it is started. It ends after `length_s` of them."""

    burst_s = 30.0

    def __init__(self, clock, arrival, pause_s=0, length_s=math.inf):
        super().__init__("bank", BlockSchedule(), 600)
        self.rate_hz = RATE_HZ
        self.channels = 1
        self.pause_s = pause_s
        self._time = clock
        self._arrival = arrival
        self._length_s = length_s
        self._sent = 0

    def start(self):
        self._began_s = self._time.now_s

    def read(self, timeout_s):
        if self._sent >= self._length_s:
            raise EOFError
        asked_s = self._time.now_s
        self._send_until(asked_s)
        if block := super().read(0):
            return block
        until_s = min(self._due_s(), asked_s + timeout_s)
        self._send_until(until_s)
        return super().read(0)

    def timing(self, block):
        self._send_until(self._time.now_s)
        return super().timing(block)

    def arrival_s(self, second):
        return self._began_s + self._arrival(second)

    def _due_s(self):
        return self.arrival_s(self._sent + 1)

    def _send_until(self, until_s):
        while self._due_s() <= until_s:
            self._time.now_s = self._due_s()
            self._deliver_all([Block(self._sent * RATE_HZ, np.zeros((RATE_HZ, 1), np.float32))])
            self._sent += 1
        self._time.now_s = until_s


class Seen(NamedTuple):
    """An event, and the source's state as it came."""

    now_s: float
    event: object
    age_s: float
    lagging: bool
    origin: float


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    for module in (capture, reconnecting):
        monkeypatch.setattr(module, "steady_clock", lambda: clock.now_s)
    monkeypatch.setattr(time, "time", lambda: clock.now_s + clock.step_s)
    return clock


def follow(clock, *arrivals, final=False, pause_s=0):
    """Each connection has the next of `arrivals`, and the last is repeated."""
    numbers = count()
    source = ReconnectingSource(
        lambda: Scripted(clock, arrivals[min(next(numbers), len(arrivals) - 1)], pause_s), final=final
    )
    source._stopped = clock
    source.start()
    for event in source.events():
        yield Seen(clock.now_s, event, source.age_s, source.lagging, source.origin)


def until(end_s, seen):
    return list(takewhile(lambda one: one.now_s < end_s, seen))


def only(kind, seen):
    return [one for one in seen if isinstance(one.event, kind)]


def on_time(second):
    return second


def half_speed(second):
    return 2 * second - 1


def test_a_stream_that_lags_is_opened_again_and_the_skipped_audio_is_a_gap(clock):
    seen = until(200, follow(clock, half_speed, on_time))
    (lost,) = only(Disconnected, seen)
    assert lost.event.state == "lagging"
    assert 45 < lost.now_s < 55
    first, second = only(Connected, seen)
    assert lost.age_s > 20
    assert second.event.at_s == pytest.approx(second.now_s - 1, abs=0.5)
    assert [one.origin for one in seen] == pytest.approx([first.origin] * len(seen), abs=0.5)
    recovered = next(one for one in seen if one.now_s > lost.now_s and not one.lagging)
    assert recovered.now_s == pytest.approx(second.now_s + 20, abs=1)
    assert recovered.age_s == 0


def test_audio_that_a_new_connection_had_buffered_is_no_part_of_the_gap(clock):
    def frozen_after_ten(second):
        return second if second <= 10 else math.inf

    def buffered(second):
        return max(second, 4 + second / 100)

    seen = until(60, follow(clock, frozen_after_ten, buffered))
    assert len(only(Connected, seen)) == 2
    assert seen[-1].origin == pytest.approx(seen[0].origin, abs=0.1)


def test_a_stream_that_stays_slow_is_still_heard_and_never_looks_well(clock):
    seen = [one for one in until(900, follow(clock, half_speed)) if one.now_s > 60]
    assert all(one.lagging for one in seen)
    assert len(only(Block, seen)) > 350
    assert max(one.age_s for one in seen) < 26


def test_a_slow_pipe_only_grows_older(clock):
    seen = until(300, follow(clock, half_speed, final=True))
    assert not only(Disconnected, seen)
    assert seen[-1].age_s == pytest.approx(150, abs=3)


def test_time_in_the_buffer_is_age_and_a_backlog_that_shrinks_is_not_dropped(clock):
    events = follow(clock, on_time)
    until(10, events)
    clock.now_s += 60  # the station was busy
    seen = []
    for one in islice(events, 60):
        seen.append(one)
        clock.now_s += 0.5
    assert seen[0].age_s == pytest.approx(56, abs=1)
    assert seen[-1].age_s < 1
    assert not only(Disconnected, seen)


def test_audio_from_before_a_loss_keeps_its_age(clock):
    events = follow(clock, lambda second: second if second <= 20 else second + 100, final=True)
    until(10, events)
    clock.now_s = 150
    seen = list(islice(events, 12))
    assert seen[0].age_s == pytest.approx(150 - 14, abs=1)
    assert seen[-1].age_s < 1


def test_long_segments_are_waited_for(clock):
    seen = until(600, follow(clock, lambda second: (second - 1) // 10 * 10, pause_s=15))
    assert not only(Disconnected, seen)
    assert max(one.age_s for one in seen) < 10


def test_a_frozen_stream_is_reported_and_opened_again(clock):
    seen = until(60, follow(clock, lambda second: second if second <= 10 else 1e9, on_time))
    lost = only(Disconnected, seen)[0]
    assert lost.event.state == "disconnected"
    assert lost.now_s == pytest.approx(16, abs=1)
    assert len(only(Connected, seen)) == 2


def test_the_back_off_runs_from_one_second_to_ten_and_resets(clock):
    lengths_s = iter([0] * 7 + [3, 0, 0, 1])
    tries_s = []

    def connect():
        tries_s.append(clock.now_s)
        return Scripted(clock, on_time, length_s=next(lengths_s))

    source = ReconnectingSource(connect)
    source._stopped = clock
    source.start()
    for _ in source.events():
        if len(tries_s) == 11:
            break
    assert np.diff(tries_s).tolist() == [1, 2, 4, 8, 10, 10, 10, 3 + 1, 2, 4]


def test_clock_times_stay_true_across_drift_gaps_and_a_step(clock):
    lengths_s = iter([5000, 0, 0, 5000])
    source = ReconnectingSource(lambda: Scripted(clock, lambda second: 1.0005 * second, length_s=next(lengths_s)))
    source._stopped = clock
    source.start()
    errors_s = []
    for event in source.events():
        if isinstance(event, Connected):
            at_s = event.at_s
        elif isinstance(event, Block):
            second = event.start / RATE_HZ + 1
            sounded = source.capture.arrival_s(second) + clock.step_s
            errors_s.append(source.origin + at_s + second - sounded)
            if len(errors_s) == 2500:
                clock.step_s = 3600
            if len(errors_s) == 10_000:
                break
    assert np.abs(errors_s).max() < 0.01
    assert at_s == pytest.approx(5000 + 7, abs=0.1)


def named_pipe():
    os.mkfifo("live")
    options = {
        "channel": 0,
        "pcm": RawFormat(None, 1, "s16le"),
        "schedule": BlockSchedule(),
        "buffer_s": 2,
        "timeout_s": 6,
    }
    source = ReconnectingSource(lambda: open_capture("pipe", "live", "live", **options), final=True)
    source.start()
    return source


def test_a_named_pipe_is_read_to_its_end():
    source = named_pipe()
    with Path("live").open("wb") as pipe:
        pipe.write(wav_header() + pcm(noise(1)))
    assert sum(len(event.samples) for event in source.events() if isinstance(event, Block)) == 16000


def test_a_named_pipe_that_nobody_writes_to_does_not_hang_stop():
    source = named_pipe()
    source.stop()
    assert list(source.events()) == []
