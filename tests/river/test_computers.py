"""Several computers, with their messages carried by hand and their clocks set at will."""

import json
import math
from datetime import UTC

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.alerts.standby import Standby
from monitor.config.loading import from_table
from monitor.river.exchange import SEND_EVERY_S, Exchange
from monitor.river.facts import Detection
from monitor.river.peers import TIMEOUT_S, Now
from monitor.river.river import River
from monitor.river.sharing import STUCK_S, SharedHooks, is_shared
from monitor.river.troubles import TELL_AFTER_S, Troubles
from monitor.store.passages import Span
from tests.river.rig import START, course_of, seconds
from tests.support import of_type

KM = {"A": 0, "B": 2, "C": 4}
PHONES = {"name": "phones", "webhook": "https://example.org/alerts"}


def hooks_of(*tables):
    return from_table({"hooks": list(tables)}).hooks


class Computer:
    """It knows only its own microphone and the town, until it hears from the others."""

    def __init__(self, place, km, fast_s, town="Town"):
        self.place = place
        self.fast_s = fast_s  # its clock
        self.river = River(course_of({place: km, town: 14}), UTC)
        self.hooks = SharedHooks(hooks_of(PHONES))
        self.exchange = Exchange(self.river, "raspberrypi", self.hooks)
        self.waiting = {}
        self.records = []
        self._boot_s = -1000 * (km + 1)

    def now(self, at_s):
        return Now(START + at_s + self.fast_s, at_s - self._boot_s)

    def step(self, at_s):
        """Returns its message, if it has one."""
        now = self.now(at_s)
        self.river.hear(Span(self.place, now.posix - SEND_EVERY_S, now.posix))
        self.exchange.follow_clocks(now)
        self.records += [record for bulletin in self.river.advance(now.posix) for record in bulletin.records]
        self.hooks.note(self.waiting, now.uptime_s)
        return self.exchange.next_message({self.place: True}, now)

    def town(self):
        return [record for record in self.records if record["place"] == "Town"]


class Broker:
    """It passes each message to all who are not `cut` off, and says nothing to those who are."""

    def __init__(self, fast_s=(0, 0, 0)):
        self.computers = {place: Computer(place, KM[place], error_s) for place, error_s in zip(KM, fast_s, strict=True)}
        self.cut = set(KM)
        self.now_s = -200.0
        self.sent = []
        for place in KM:
            self.connect(place)
            self.wait_until(self.now_s + SEND_EVERY_S)

    def __getitem__(self, place):
        return self.computers[place]

    def connect(self, place):
        self.cut.discard(place)
        self[place].exchange.disconnect()
        self[place].exchange.connect(self[place].now(self.now_s))
        self.settle()

    def deliver(self, payload):
        for place in sorted(self.computers.keys() - self.cut):
            self[place].exchange.receive(payload, self[place].now(self.now_s))

    def settle(self):
        for _ in range(10):
            self.now_s += 0.01
            messages = {place: computer.step(self.now_s) for place, computer in self.computers.items()}
            payloads = [message.encode() for place, message in messages.items() if message and place not in self.cut]
            if not payloads:
                return
            self.sent += payloads
            for payload in payloads:
                self.deliver(payload)
        raise AssertionError("they never stop talking")

    def wait_until(self, until_s):
        while self.now_s < until_s:
            self.now_s = min(self.now_s + SEND_EVERY_S, until_s)
            self.settle()

    def alert(self, place, at_s, late_s=0.0):
        self.wait_until(at_s)
        now = self[place].now(at_s)
        detection = Detection(f"{ord(place):012x}", place, now.posix, late_s=late_s)
        self[place].river.take(detection)
        self[place].exchange.note_news([detection], now)
        self.settle()

    def tellers(self):
        """Those who would tell the hook now."""
        return [place for place, one in self.computers.items() if not one.exchange.told_elsewhere(one.now(self.now_s))]


def test_the_others_learn_how_late_an_alert_was_raised():
    broker = Broker()
    broker.alert("A", 0, late_s=75.0)
    assert broker["C"].river.last_heard("A").late_s == 75


def test_computers_find_each_other_and_make_the_same_records():
    broker = Broker()
    broker.alert("A", 0)
    broker.alert("B", 400)
    assert broker["C"].river.course.names == ["A", "B", "C", "Town"]
    said = [[record | {"time": None, "lead_s": None} for record in broker[place].records] for place in KM]
    assert [record["place"] for record in said[0]] == ["B", "C", "Town", "C", "Town"]
    assert said[0] == said[1]
    assert said[0] == said[2]
    assert broker["C"].exchange.microphones(broker["C"].now(400))["A"].hearing == "listening"


@pytest.mark.parametrize("fast_s", [(3600, 0, 0), (0, -1e9, 0), (0, 0, 200)])
def test_one_wrong_clock_changes_no_forecast_even_on_its_own_computer(fast_s):
    arrivals_s = []
    for broker in (Broker(), Broker(fast_s)):
        broker.alert("A", 0)
        broker.alert("B", 400)
        arrivals_s.append([seconds(broker[place].town()[-1]) for place in KM])
    assert arrivals_s[1] == pytest.approx(arrivals_s[0], abs=1)


def test_a_clock_that_is_set_in_mid_tide_does_no_harm():
    right = Broker()
    wrong = Broker((0, -5000, 0))
    for broker in (right, wrong):
        broker.alert("A", 0)
    wrong["B"].fast_s = 0
    wrong["B"].river.shift(5000)
    for broker in (right, wrong):
        broker.alert("B", 400)
    for place in KM:
        assert wrong[place].town()[-1]["confirmed"]
        assert seconds(wrong[place].town()[-1]) == pytest.approx(seconds(right[place].town()[-1]), abs=1)


def test_old_messages_that_come_again_in_any_order_say_nothing_new():
    broker = Broker((0, 700, 0))
    broker.alert("A", 0)
    broker.alert("B", 400)
    before = len(broker["C"].records)
    broker.wait_until(500)
    for payload in broker.sent[::-1]:
        broker.deliver(payload)
    broker.wait_until(520)
    assert len(broker["C"].records) == before
    assert broker.tellers() == ["A"]


def test_a_message_from_another_day_is_not_taken_for_one_from_a_slow_clock():
    earlier = Broker((-86400, -86400, -86400))
    earlier.alert("A", 0)
    broker = Broker()
    for payload in earlier.sent:
        broker.deliver(payload)
    broker.wait_until(0)
    assert broker["C"].records == []


def test_a_message_that_was_held_up_is_dated_by_when_it_was_sent():
    prompt = Broker((900, 0, 0))
    prompt.alert("A", 0)
    broker = Broker((900, 0, 0))
    broker.cut = {"C"}
    broker.alert("A", 0)
    held_up = broker.sent[-1]
    broker.wait_until(300)
    broker["C"].exchange.receive(held_up, broker["C"].now(300))
    broker.settle()
    assert seconds(broker["C"].town()[0]) == pytest.approx(seconds(prompt["C"].town()[0]), abs=1)


def test_a_lone_detection_is_withdrawn_on_the_word_of_other_computers_and_not_on_their_silence():
    broker = Broker()
    broker.alert("A", 0)
    broker.cut = {"A"}
    broker.wait_until(2300)
    assert broker["C"].town()[-1]["type"] == "bore_withdrawn"
    assert not of_type(broker["A"].records, "bore_withdrawn")
    broker.connect("A")
    assert broker["A"].town()[-1]["type"] == "bore_withdrawn"


def test_each_side_of_a_split_works_alone_and_they_agree_when_it_heals():
    broker = Broker()
    broker.alert("A", 0)
    broker.cut = {"C"}
    broker.alert("B", 400)
    broker.alert("C", 800)
    assert [broker[place].town()[-1]["source"] for place in KM] == ["B", "B", "C"]
    broker.connect("C")
    assert len({(broker[place].town()[-1]["basis"], broker[place].town()[-1]["arrival"]) for place in KM}) == 1
    assert len({record["bore"] for place in KM for record in broker[place].records}) == 1


def test_one_computer_tells_a_shared_hook_and_another_takes_over():
    broker = Broker((0, 0, 0))
    assert broker.tellers() == ["A"]
    broker.cut = {"A"}
    broker.wait_until(broker.now_s + TIMEOUT_S + SEND_EVERY_S)
    assert broker.tellers() == ["A", "B"]  # twice is better than never
    broker.connect("A")
    assert broker.tellers() == ["B"]

    broker["B"].waiting = {"phones": 1}
    broker.wait_until(broker.now_s + STUCK_S + 2 * SEND_EVERY_S)
    assert broker.tellers() == ["C"]
    broker.deliver(broker["C"].exchange.goodbye.encode())
    assert "A" in broker.tellers()


def test_a_computer_that_can_send_but_not_receive_is_not_left_to_tell():
    broker = Broker()
    broker["A"].exchange.receive = lambda payload, received: None
    broker.wait_until(0)
    assert "B" in broker.tellers()


def test_alerts_on_standby_go_out_only_if_the_teller_has_not_vouched_for_them():
    standby = Standby()
    standby.keep("phones", "delivered", 100)
    standby.keep("phones", "in doubt", 118)
    assert standby.take_over({"phones": 120}) == []
    assert standby.take_over({}) == [("phones", "in doubt")]
    assert standby.take_over({}) == []


@pytest.mark.parametrize(
    ("hook", "shared"),
    [
        (PHONES, True),
        ({"apprise": "tgram://123456:abcdef/987"}, True),
        ({"mqtt": "mqtts://broker.example.org"}, True),
        ({"command": ["siren"]}, False),
        ({"webhook": "http://localhost:8123/siren"}, False),
        ({"webhook": "http://192.168.1.10/siren"}, False),
        ({"webhook": "http://[::1]/siren"}, False),
        ({"webhook": "http://relay/siren"}, False),
        ({"mqtt": "mqtt://homeassistant.local"}, False),
        ({"webhook": "http://10.8.0.1/", "shared": True}, True),
        (PHONES | {"shared": False}, False),
    ],
)
def test_which_hooks_may_be_left_to_another_computer(hook, shared):
    assert is_shared(hooks_of(hook)[0]) == shared


def test_hooks_are_the_same_only_with_one_address_one_choice_and_one_river(monkeypatch):
    def key(hook, places="AB"):
        (only,) = SharedHooks(hooks_of(hook)).keys(places).values()
        return only

    assert key(PHONES) == key(PHONES | {"name": "other"})
    assert key(PHONES) != key(PHONES | {"on": ["bore_forecast"]})
    assert key(PHONES) != key(PHONES, "ABC")
    keys = set()
    for address in ("https://example.org/one", "https://example.org/two"):
        monkeypatch.setenv("ADDRESS", address)
        keys.add(key({"webhook": "${ADDRESS}"}))
    assert len(keys) == 2


def test_a_place_that_one_computer_lists_is_known_to_all_and_told_by_one():
    broker = Broker()
    broker.computers["D"] = Computer("D", 7, 0, town="Village")
    broker.connect("D")
    assert broker["A"].river.course.names == broker["D"].river.course.names
    assert broker.tellers() == ["A"]


def test_two_microphones_of_one_name_stay_two_places(caplog):
    broker = Broker()
    broker.computers["D"] = Computer("A", 7, 0)
    broker.connect("D")
    assert broker["B"].river.course.names == ["A", "B", "C", "A (km 7)", "Town"]
    assert "Rename it" in caplog.text


@pytest.fixture(scope="module")
def message():
    broker = Broker()
    broker.alert("A", 0)
    return json.loads(broker.sent[-1])


def paths_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from paths_in(value[key], (*path, key))


def with_value(value, path, replacement):
    if not path:
        return replacement
    copy = value.copy()
    copy[path[0]] = with_value(value[path[0]], path[1:], replacement)
    return copy


def test_no_wrong_value_anywhere_in_a_message_breaks_a_station(message):
    for path in paths_in(message):
        computer = Computer("C", 4, 0)
        computer.exchange.connect(computer.now(0))
        for wrong in (None, "", "\x1b\ud800" * 80, -1, 0, 9e10, 1e300, math.nan, [], {}, True):
            computer.exchange.receive(json.dumps(with_value(message, path, wrong)).encode(), computer.now(0))
            computer.step(0)
        for record in computer.town():
            assert 0 < record["lead_s"] < 7200


@given(st.binary(max_size=50) | st.sampled_from([b"[" * 100_000, b" " * 2_000_000, b'{"version": 2}']))
def test_what_is_no_message_is_ignored(payload):
    computer = Computer("C", 4, 0)
    computer.exchange.receive(payload, computer.now(0))
    assert computer.river.course.names == ["C", "Town"]


def test_people_are_told_once_of_a_computer_that_stays_away():
    broker = Broker()
    troubles = Troubles()

    def review(until_s):
        broker.wait_until(until_s)
        now = broker["C"].now(until_s)
        records = troubles.of_peers(broker["C"].exchange.peers.in_reach(now), True, now.uptime_s)
        return [(record["type"], record["places"]) for record in records]

    assert review(-150) == []
    broker.cut = {"A"}
    assert review(-100) == []
    assert review(-99 + TELL_AFTER_S) == [("peer_lost", ["A"])]
    assert review(60) == []
    broker.connect("A")
    assert review(70) == [("peer_restored", ["A"])]


def test_people_are_told_of_a_broker_or_a_clock_that_stays_wrong():
    troubles = Troubles()
    assert troubles.of_broker("it hung up.", False, 0) + troubles.of_clock(-3600, 0) == []
    (failed,) = troubles.of_broker("it hung up.", False, TELL_AFTER_S)
    (clock,) = troubles.of_clock(-3600, TELL_AFTER_S)
    assert failed["type"] == "river_failed"
    assert "1:00:00 ahead" in clock["reason"]
    assert troubles.of_broker("it hung up.", False, 900) + troubles.of_clock(-3600, 900) == []
    assert of_type(troubles.of_broker(None, False, 901), "river_restored")
