"""What a hook is told of a source's health."""

import random

import pytest

from monitor.alerts.damping import MAX_HOLD_S
from monitor.alerts.senders.base import Unavailable
from monitor.core.errors import MonitorError
from tests.alerts.rig import OFFICE, SIREN

BOTH = {"on": ["source_lost", "source_restored"]}


def told(sender):
    return [state or "restored" for state in sender.got("state")]


def test_one_outage_is_told_at_once_and_its_end_soon(station):
    rig = station(OFFICE)
    rig.health("disconnected")
    assert told(rig["office"]) == ["disconnected"]
    rig.wait(200, 10)
    rig.health("restored")
    rig.wait(10)
    assert told(rig["office"]) == ["disconnected", "restored"]
    rig.health("deaf")
    assert told(rig["office"]) == ["disconnected", "restored", "deaf"]


@pytest.mark.parametrize(
    ("states", "each_s"), [(["disconnected", "restored"], 3), (["deaf", "lagging", "disconnected"], 30)]
)
def test_flapping_gives_one_message_and_ends_on_the_truth(station, states, each_s):
    rig = station(OFFICE, SIREN | {"on": ["bore_alert", "source_lost"]})
    for _ in range(600 // each_s // len(states)):
        for state in states:
            rig.health(state)
            rig.wait(each_s)
    assert told(rig["office"]) == told(rig["siren"]) == states[:1]
    rig.wait(MAX_HOLD_S, 10)
    assert told(rig["office"]) == [states[0], states[-1]]


def test_the_recovery_after_flapping_gives_the_length_of_all_of_it(station):
    rig = station(OFFICE)
    for _ in range(2):
        for _ in range(20):
            rig.health("disconnected")
            rig.wait(1)
            rig.health("restored", lost_s=1.0)
            rig.wait(3)
        rig.wait(MAX_HOLD_S, 10)
    assert rig["office"].got("lost_s") == [None, 77, None, 77]


def test_slow_flapping_is_learnt(station):
    rig = station(OFFICE)
    for _ in range(30):
        for state in ("disconnected", "restored"):
            rig.health(state)
            rig.wait(45, 5)
    assert told(rig["office"]) == ["disconnected", "restored", "disconnected"]


def test_sources_are_damped_apart(station):
    rig = station(OFFICE)
    rig.health("deaf", source="north")
    rig.health("deaf", source="south")
    assert rig["office"].got("source") == ["north", "south"]


@pytest.mark.parametrize("crash", [False, True])
def test_a_recovery_that_is_held_outlasts_a_restart(station, crash):
    rig = station(OFFICE, SIREN | {"on": "source_lost"})
    rig.health("deaf")
    rig.health("restored")
    rig.restart(crash=crash)
    rig.wait(10)
    assert told(rig["office"]) == ["deaf", "restored"]
    rig.restart(crash=crash)
    rig.health("deaf")
    assert told(rig["siren"]) == ["deaf", "deaf"]


def test_a_station_that_keeps_restarting_does_not_repeat_itself_nor_stay_silent_for_ever(station):
    rig = station(OFFICE)
    for _ in range(5):
        rig.health("ended")
        rig.restart(3)
    assert told(rig["office"]) == ["ended"]
    rig.wait(3600, 600)
    rig.health("ended")
    assert told(rig["office"]) == ["ended", "ended"]


@pytest.mark.parametrize("hook", [OFFICE, SIREN | BOTH])
def test_a_cooldown_only_delays_the_truth(station, hook):
    rig = station(hook | {"cooldown_s": 1000})
    for state in ("deaf", "restored", "deaf"):
        rig.health(state)
        rig.wait(20)
    assert told(rig[hook["name"]]) == ["deaf", "restored"]
    rig.wait(1000, 10)
    assert told(rig[hook["name"]]) == ["deaf", "restored", "deaf"]


@pytest.mark.parametrize("seed", range(12))
def test_health_arrives_in_order_and_ends_true_whatever_fails(station, seed):
    chance = random.Random(seed)
    rig = station(OFFICE | BOTH | {"cooldown_s": chance.choice([0, 0, 100])})
    state = "restored"
    for number in range(30):
        state = chance.choice([other for other in ("restored", "deaf", "disconnected") if other != state])
        rig["office"].fail(chance.choice([Unavailable("down"), MonitorError("500")]), lambda _: chance.random() < 0.6)
        rig.health(state, event=f"{number:02}")
        rig.wait(chance.choice([0, 5, 15, 80]), 5)
        if chance.random() < 0.2:
            rig.restart(chance.choice([0, 1000]), crash=chance.random() < 0.5)
    rig["office"].mend()
    rig.wait(MAX_HOLD_S + 30, 10)
    events = rig["office"].got("event")
    assert events == sorted(set(events))
    assert told(rig["office"])[-1] == state
