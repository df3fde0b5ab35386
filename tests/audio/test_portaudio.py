from pathlib import Path

import pytest

from monitor.audio.live import portaudio
from monitor.audio.live.portaudio import Device, choose, spelling
from monitor.core.errors import MonitorError

DEVICES = [
    Device(number, name, host, 48000, 2, number == 3)
    for number, (name, host) in enumerate(
        [
            ("USB Mic (hw:1,0)", "A"),
            ("USB Meter (hw:2,0)", "A"),
            ("pulse audio", "A"),
            ("Pulse", "A"),
            ("USB Meter", "B"),
        ]
    )
]


@pytest.mark.parametrize(("name", "number"), [("default", 3), ("pulse", 3), ("usb mic", 0), ("meter", 1)])
def test_chooses_by_name(name, number):
    assert choose(DEVICES, name).number == number


@pytest.mark.parametrize(
    ("devices", "name", "message"),
    [
        (DEVICES, "usb", "Several.*USB Mic.*USB Meter"),
        (DEVICES, "zoom", '"zoom". Found: USB Mic'),
        ([], "default", "Plug in"),
    ],
)
def test_a_failed_choice_lists_the_candidates(devices, name, message):
    with pytest.raises(MonitorError, match=message):
        choose(devices, name)


def twins(ports):
    """Two microphones of one model on ALSA's cards 1 and 2, in these USB sockets, with sysfs's links for them."""
    devices = []
    for card, port in enumerate(ports, 1):
        link = portaudio.SOUND_CLASS / f"card{card}" / "device"
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(f"../../../{port}:1.0")
        name = f"USB Mic: Audio (hw:{card},0)"
        devices.append(Device(card, name, "ALSA", 48000, 1, False, portaudio.usb_port(name)))
    return devices


def test_twins_are_told_apart_by_their_sockets_whatever_their_order(cli, monkeypatch):
    monkeypatch.setattr(portaudio, "SOUND_CLASS", Path("sound"))
    assert choose(twins(["1-1.2", "1-1"]), "usb-1-1").number == 2
    devices = twins(["1-1", "1-1.2"])
    assert choose(devices, "usb-1-1").number == 1
    with pytest.raises(MonitorError, match=r'"usb-1-1", "usb-1-1\.2"'):
        choose(devices, "USB Mic")
    monkeypatch.setattr(portaudio, "input_devices", lambda: devices)
    assert cli("devices").out.splitlines()[1].endswith('give it as "usb-1-1.2"')


def test_twins_without_sockets_are_numbered():
    devices = [Device(number, "USB Mic", "Core Audio", 48000, 1, False) for number in (4, 7)]
    assert [spelling(devices, device) for device in devices] == ["USB Mic #1", "USB Mic #2"]
    assert choose(devices, "USB Mic #2").number == 7
    with pytest.raises(MonitorError, match="No input device"):
        choose(devices, "USB Mic #3")
