import pytest

from monitor.audio.live.portaudio import Device, choose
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
