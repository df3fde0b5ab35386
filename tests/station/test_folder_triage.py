"""The decisions about a folder's audio, on seeded random recorders and copies, with no file at all."""

import os
from dataclasses import replace
from itertools import count, pairwise
from pathlib import Path

import numpy as np
import pytest

from monitor.audio.live.folder import listing
from monitor.audio.live.folder.listing import Listing
from monitor.audio.live.folder.ordering import Arrival
from monitor.audio.live.folder.part import Part, placed_after
from monitor.audio.live.folder.recorder import Recorder, RecorderMemory
from monitor.audio.live.folder.triage import Triage
from tests.station.followed import START
from tests.support import RATE_HZ

MONTH_S = 30 * 86400
SEEDS = range(25)
_serials = count(1)


def file(name, began, length_s, *, is_dated=True):
    serial = next(_serials)
    end = round(length_s * RATE_HZ)
    return Part(f"{name}{serial}.wav", RATE_HZ, 1, 0, end, began, is_dated=is_dated, head=str(serial), serial=serial)


def recorded(rng, files, file_s, behind_s, is_dated):
    """When each file of a live recorder appears, and the file."""
    schedule = []
    for number in range(files):
        began = START + number * file_s
        part = file("own", began - behind_s, file_s, is_dated=is_dated)
        schedule.append((began + file_s + rng.uniform(0, 0.25), part))
    return schedule


def copied(rng, at, is_dated):
    """A copy that goes at least twice as fast as its audio was recorded."""
    file_s = rng.choice([10, 60, 600])
    every_s = file_s / rng.choice([2, 10, 1000])
    schedule = []
    for number in range(rng.integers(3, 30)):
        appears = at + number * every_s
        began = START - MONTH_S + number * file_s if is_dated else appears - file_s
        schedule.append((appears, file("copy", began, file_s, is_dated=is_dated)))
    return schedule


def decide(schedule, budget_s=3600):
    """The recorder, and what each track is given. It polls twice a second while there is something to decide."""
    recorder = Recorder(RecorderMemory(), START)
    triage = Triage(recorder, None, budget_s)
    waiting = sorted(schedule, key=lambda entry: entry[0])
    first_polls = {np.ceil(2 * appears) / 2 for appears, _ in waiting}
    polls = {poll + later_s for poll in first_polls for later_s in (0, 0.5, 2, 4, 12)}
    polls.add(max(polls) + 4000)
    live = []
    backlog = []
    for now in sorted(polls):
        new = [Arrival(part, now, part.ended) for appears, part in waiting if appears <= now]
        del waiting[: len(new)]
        decision = triage.step(new, now, {})
        live += decision.live
        backlog += decision.backlog
    return recorder, live, backlog


def samples_by_name(parts):
    found = {}
    for part in parts:
        if part.role != "lead_in":
            found[part.name] = found.get(part.name, 0) + part.end - part.skip
    return found


@pytest.mark.parametrize("is_dated", [True, False])
def test_audio_at_the_pace_of_the_clock_is_live_at_its_true_time(is_dated):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        file_s = rng.choice([2, 10, 30, 600])
        behind_s = rng.choice([0, 7200, -7200, MONTH_S, START - 1e5])
        schedule = recorded(rng, 8, file_s, behind_s, is_dated)
        recorder, live, backlog = decide(schedule)
        assert backlog == [], seed
        assert [one.part.name for one in live] == [part.name for _, part in schedule], seed
        assert "history" not in {one.provenance for one in live}, seed
        for number in range(2, 8):
            assert live[number].provenance == "live", seed
            assert live[number].part.began == pytest.approx(START + number * file_s, abs=1.5), seed
        assert recorder.error_s == pytest.approx(behind_s, abs=1.5), seed
        assert not recorder.lag.is_lagging, seed


@pytest.mark.parametrize("is_dated", [True, False])
def test_a_copy_is_never_live_and_is_heard_once(is_dated):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        schedule = copied(rng, START, is_dated)
        _, live, backlog = decide(schedule, budget_s=rng.choice([60, 3600]))
        assignments = live + backlog
        assert "live" not in {one.provenance for one in assignments}, seed
        assert len({one.part.name for one in assignments if one.provenance == "unconfirmed"}) <= 1, seed
        assert samples_by_name(one.part for one in assignments) == samples_by_name(part for _, part in schedule), seed


@pytest.mark.parametrize("is_copy_dated", [True, False])
def test_a_copy_beside_a_live_recorder_goes_to_the_backlog(is_copy_dated):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        copy = copied(rng, START + 101, is_copy_dated)[:4]
        own = recorded(rng, 150, 10, rng.choice([0, 7200]), is_dated=True)
        _, live, backlog = decide(own + copy)
        assert [one.part.name for one in live] == [part.name for _, part in own], seed
        assert {one.provenance for one in live[2:]} == {"live"}, seed
        assert "live" not in {one.provenance for one in backlog}, seed
        assert samples_by_name(one.part for one in backlog) == samples_by_name(part for _, part in copy), seed


def test_the_backlog_of_a_fast_clock_is_not_taken_for_recent():
    schedule = [(START, file("old", START + 60 * minute, 60)) for minute in range(-20, 120)]
    _, live, backlog = decide(schedule)
    assert {one.provenance for one in live + backlog} == {"history"}


def test_a_timeline_never_runs_backwards_and_keeps_each_parts_time():
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        placed = []
        began = START
        for _ in range(30):
            part = file("a", began, rng.uniform(0.1, 100), is_dated=rng.random() < 0.7)
            part = replace(part, channels=rng.choice([1, 1, 1, 2]))
            placed.append(placed_after(placed[-1] if placed else None, part))
            assert placed[-1].began == pytest.approx(began, abs=1e-3), seed
            began = part.ended + rng.choice([0, 1, -1, 10, 1000, -1000])
        for earlier, later in pairwise(placed):
            if later.run_s == earlier.run_s:
                assert later.at_s == earlier.end_s, seed
                assert later.channels == earlier.channels, seed
            else:
                assert later.run_s == later.at_s > earlier.end_s, seed


def test_a_large_folder_is_polled_in_part_and_no_change_is_missed(monkeypatch):
    for day in range(10):
        Path("card", str(day)).mkdir(parents=True)
        for number in range(200):
            Path("card", str(day), f"{number}.wav").touch()
    found = Listing(Path("card"))
    assert len(found.poll()) == 2000

    asked = []
    stat = os.stat
    monkeypatch.setattr(listing.os, "stat", lambda path, **options: asked.append(path) or stat(path, **options))
    Path("card/9/new.wav").touch()
    os.utime("card/9", (1, 1))
    assert found.poll() == [str(Path("9/new.wav"))]
    assert len(asked) < 200

    Path("card/0/7.wav").write_bytes(b"written over")
    Path("card/1/7.wav").unlink()
    assert [name for _ in range(21) for name in found.poll()] == [str(Path("0/7.wav"))]
    assert len(found.stamps) == 2000
