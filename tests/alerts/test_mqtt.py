"""MQTT against Mosquitto, through a relay that can misbehave as a network or an old broker does."""

import json
import socket
import socketserver
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import jinja2
import numpy as np
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from monitor.alerts.senders import mqtt
from monitor.outputs.status import SourceStatus
from monitor.pipeline.update import Health
from tests.servers import free_port, listening, need
from tests.support import wait_for

STATUS = "monitor/bank/status"
BORES = "monitor/bank/alerts/bore_alert"
UNACCEPTABLE_VERSION = bytes([0x20, 2, 0, 1])  # MQTT 3.1.1's CONNACK


class Link(socketserver.BaseRequestHandler):
    """One client's connection through the relay."""

    def handle(self):
        self.is_dead = False
        hello = self.request.recv(65536)
        version = hello[hello.index(b"MQTT") + 4]
        if version == 5 and self.server.answer_to_5 is not None:
            self.request.sendall(self.server.answer_to_5)
            return
        self.upstream = socket.create_connection(("127.0.0.1", self.server.broker_port))
        self.server.links.append(self)
        self.server.versions.append(version)
        self.upstream.sendall(hello)
        threading.Thread(target=self.carry, args=(self.upstream, self.request), daemon=True).start()
        self.carry(self.request, self.upstream)

    def carry(self, origin, destination):
        """A dead link loses everything, and neither end learns that the other has gone."""
        with suppress(OSError):
            while content := origin.recv(65536):
                if not self.is_dead:
                    destination.sendall(content)
        if not self.is_dead:
            with suppress(OSError):
                destination.shutdown(socket.SHUT_RDWR)


class Broker(socketserver.ThreadingTCPServer):
    """Mosquitto, the relay to it, and a subscriber to all of its topics."""

    daemon_threads = True

    def __init__(self, processes, options):
        super().__init__(("127.0.0.1", 0), Link)
        self.broker_port = free_port()
        self.answer_to_5 = None
        self.links = []
        self.versions = []
        self.messages = []
        self.hook = {"name": "broker", "mqtt": f"mqtt://127.0.0.1:{self.server_address[1]}"}
        basics = f"listener {self.broker_port} 127.0.0.1\nallow_anonymous true\nuser root\n"
        Path("mosquitto.conf").write_text(basics + options)
        processes.start("mosquitto", "-c", "mosquitto.conf")
        wait_for(lambda: listening(self.broker_port))
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        subscribed = threading.Event()
        self.subscriber = Client(CallbackAPIVersion.VERSION2)
        self.subscriber.on_message = lambda _, __, message: self.messages.append(message)
        self.subscriber.on_subscribe = lambda *_: subscribed.set()
        self.subscriber.connect("127.0.0.1", self.broker_port)
        self.subscriber.subscribe("#", qos=1)
        self.subscriber.loop_start()
        assert subscribed.wait(60)

    def seen(self, topic):
        return [message.payload.decode() for message in self.messages if message.topic == topic]

    def latest(self, topic):
        return next(reversed(self.seen(topic)), None)

    def catch_up(self):
        """Wait until the subscriber has all that the broker has taken."""
        before = len(self.seen("marker"))
        self.subscriber.publish("marker", qos=1)
        wait_for(lambda: len(self.seen("marker")) > before)

    def close(self):
        self.subscriber.disconnect()
        self.shutdown()
        self.server_close()
        for link in self.links:
            link.upstream.close()


@pytest.fixture
def start_broker(processes, monkeypatch):
    need("mosquitto")
    monkeypatch.setattr(mqtt, "RECONNECT_S", 0.05)
    brokers = []

    def start(options=""):
        brokers.append(Broker(processes, options))
        return brokers[-1]

    yield start
    for broker in brokers:
        broker.close()


def online(station, broker, **options):
    rig = station(broker.hook | options, fake=False, statuses={"north": SourceStatus("bore", "dBFS")})
    wait_for(lambda: broker.latest(STATUS) == "online")
    return rig


@pytest.mark.parametrize(("answer_to_5", "version"), [(None, 5), (UNACCEPTABLE_VERSION, 4), (b"", 4)])
def test_version_5_where_the_broker_has_it(station, start_broker, answer_to_5, version):
    broker = start_broker()
    broker.answer_to_5 = answer_to_5
    rig = online(station, broker, expire_s=600)
    rig.tell("bore_alert")
    wait_for(lambda: broker.seen(BORES))
    assert broker.versions == [version]


def test_the_retained_state_follows_the_status(station, start_broker):
    broker = start_broker()
    rig = online(station, broker)

    def shown(what):
        entity = json.loads(broker.latest(f"homeassistant/binary_sensor/monitor_bank/north_{what}/config"))
        state = json.loads(broker.latest(entity["state_topic"]))
        return jinja2.Template(entity["value_template"]).render(value_json=state)

    assert shown("problem") == shown("bore") == "OFF"
    rig.statuses["north"] = replace(rig.statuses["north"], health=Health("lagging"), open_event="bore")
    rig.wait_until(lambda: shown("problem") == shown("bore") == "ON")
    rig.stop()
    wait_for(lambda: broker.seen(STATUS) == ["online", "offline"])


def test_home_assistant_gets_each_cameras_scores_from_a_hook_that_asks(station, start_broker):
    broker = start_broker()
    camera = SourceStatus("face", "dBFS", has_sound=False, has_pictures=True)
    rig = station(broker.hook | {"on": "face"}, fake=False, statuses={"north": camera})
    wait_for(lambda: broker.latest(STATUS) == "online")
    rig.tell("face", pleasure=0.62, arousal=0.31)
    entity = json.loads(broker.latest("homeassistant/sensor/monitor_bank/north_face_pleasure/config"))
    state = json.loads(wait_for(lambda: broker.latest(entity["state_topic"])))
    assert jinja2.Template(entity["value_template"]).render(value_json=state) == "0.62"


@pytest.mark.parametrize(("options", "late_s"), [({}, [70]), ({"expire_s": 30}, [])])
def test_a_dead_link_leaves_no_stale_alert_and_no_stale_will(station, start_broker, options, late_s):
    broker = start_broker()
    rig = online(station, broker, timeout_s=2, **options)
    broker.catch_up()
    (old,) = broker.links
    old.is_dead = True
    rig.tell("bore_alert")
    wait_for(lambda: broker.seen(STATUS).count("online") == 2)
    rig.wait(70, 70)
    old.upstream.close()  # only now would the broker have noticed
    rig.tell("heartbeat")
    broker.catch_up()
    assert [json.loads(alert)["late_s"] for alert in broker.seen(BORES)] == late_s
    assert broker.latest(STATUS) == "online"


def test_a_denied_publish_is_a_failure(station, start_broker, caplog):
    Path("acl").write_text(f"topic read #\ntopic write {STATUS}\n")
    broker = start_broker(f"acl_file {Path('acl').absolute()}")
    rig = online(station, broker)
    rig.tell("bore_alert")
    assert rig.dispatcher.waiting() == {"broker": 1}
    assert "Not authorized" in rig.published[0]["reason"]
    assert "cannot publish its discovery" in caplog.text


@pytest.mark.parametrize(
    ("limit", "answer_to_5"),
    [("max_packet_size", None), ("max_packet_size", UNACCEPTABLE_VERSION), ("message_size_limit", None)],
)
def test_a_clip_is_made_to_fit_and_leaves_the_station_connected(station, start_broker, limit, answer_to_5):
    broker = start_broker(f"{limit} 30000")
    broker.answer_to_5 = answer_to_5
    rig = online(station, broker, send_clip=True)
    rig.keep_clip("abc", np.ones(20 * 16000, np.float32) / 9)
    rig.tell("bore_alert", "abc")
    (clip,) = wait_for(lambda: broker.seen("monitor/bank/clips/bore_alert"))
    (alert,) = broker.seen(BORES)
    assert json.loads(clip)["alert"] == json.loads(alert)["id"]
    assert 14_000 < len(clip) < 30_000
    assert broker.seen(STATUS) == ["online"]


def test_an_unconfirmed_alert_reaches_the_alerts_topic_only_once_it_is_live(station, start_broker):
    broker = start_broker()
    rig = online(station, broker)
    rig.tell("bore_alert", "abc", ago_s=7200, confirmed=False)
    wait_for(lambda: broker.seen("monitor/bank/unconfirmed/bore_alert"))
    rig.tell("bore_alert", "abc", ago_s=9)
    (alert,) = map(json.loads, wait_for(lambda: broker.seen(BORES)))
    assert alert["late_s"] == 9
    assert "unconfirmed" not in alert


def test_a_test_leaves_the_running_station_alone(station, start_broker, cli):
    broker = start_broker()
    online(station, broker, send_clip=True)
    before = len(broker.messages)
    assert cli("hooks", "test").status == 0
    broker.catch_up()
    topics = [message.topic for message in broker.messages[before:]]
    assert topics == ["monitor/bank/alerts/test", "monitor/bank/clips/test", "marker"]
