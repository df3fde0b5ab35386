"""Loading PortAudio, and finding an input device by name."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from monitor.core.errors import MonitorError

PREFIX = "device:"  # says that a source is a device, whatever else has its name
SOUND_CLASS = Path("/sys/class/sound")


class Device(NamedTuple):
    """An audio input, as PortAudio lists it."""

    number: int  # PortAudio's index, which changes when devices come and go
    name: str
    host: str
    rate_hz: int
    channels: int
    is_default: bool
    port: str = ""  # such as "usb-1-1.2", which stays the same across restarts


def load() -> Any:
    """The sounddevice module. Importing it loads PortAudio, which files do not need."""
    try:
        import sounddevice
    except OSError:
        raise MonitorError(
            "The PortAudio library is missing, and microphones need it. Install it: "
            "`sudo apt install libportaudio2` (Debian, Ubuntu) or `sudo dnf install portaudio` (Fedora)."
        ) from None
    except Exception as error:  # its own PortAudioError, which cannot be named before the import works
        raise MonitorError(f"PortAudio did not start: {error}. Check that the sound server is running.") from None
    return sounddevice


def input_devices() -> list[Device]:
    sounddevice = load()
    default = sounddevice.default.device[0]
    return [
        Device(
            number=found["index"],
            name=found["name"],
            host=sounddevice.query_hostapis(found["hostapi"])["name"],
            rate_hz=round(found["default_samplerate"]),
            channels=found["max_input_channels"],
            is_default=found["index"] == default,
            port=usb_port(found["name"]),
        )
        for found in sounddevice.query_devices()
        if found["max_input_channels"]
    ]


def usb_port(name: str) -> str:
    """The USB socket of the ALSA device with this name, as Linux numbers it. Empty for any other device."""
    card = re.search(r"\(hw:(\d+),\d+\)$", name)
    if not card:
        return ""
    interface = (SOUND_CLASS / f"card{card[1]}" / "device").resolve().name
    port = re.fullmatch(r"(\d+-[\d.]+):[\d.]+", interface)
    return f"usb-{port[1]}" if port else ""


def choose(devices: list[Device], name: str) -> Device:
    """The device with this name or USB port, or the only one whose name contains it.

    "default" is the system's, and "NAME #2" is the second that NAME matches.
    """
    if not devices:
        raise MonitorError(f'No input device matches "{name}": none was found. Plug in a microphone, or give a file.')
    matches = _matches(devices, name)
    numbered = re.fullmatch(r"(.*?) *#([1-9]\d*)", name)
    if not matches and numbered:
        index = int(numbered[2]) - 1
        matches = _matches(devices, numbered[1])[index : index + 1]
    if not matches:
        raise MonitorError(f'No input device matches "{name}". Found: {_names(devices)}.')
    if len(matches) > 1:
        choices = ", ".join(f'"{spelling(devices, device)}"' for device in matches)
        raise MonitorError(f'Several input devices match "{name}": {_names(matches)}. Give one of {choices}.')
    return matches[0]


def spelling(devices: list[Device], device: Device) -> str:
    """What to give as a source to get this device and not its twin, in the steadiest way that there is."""
    twins = [other for other in devices if other.host == device.host and _model(other) == _model(device)]
    if len(twins) > 1 and device.port and _matches(devices, device.port) == [device]:
        return device.port
    namesakes = _matches(devices, device.name)
    if len(namesakes) > 1 and device in namesakes:
        return f"{device.name} #{namesakes.index(device) + 1}"
    return device.name


def _model(device: Device) -> str:
    """The name without ALSA's card number, which depends on the order in which devices were found."""
    return re.sub(r" \(hw:\d+,\d+\)$", "", device.name)


def _matches(devices: list[Device], name: str) -> list[Device]:
    wanted = name.casefold()
    matches = (
        [device for device in devices if device.is_default and wanted == "default"]
        or [device for device in devices if wanted and wanted in (device.name.casefold(), device.port)]
        or [device for device in devices if wanted in device.name.casefold()]
    )
    # Windows lists one microphone under every host API, so only rivals within one are ambiguous.
    return [device for device in matches if device.host == matches[0].host]


def _names(devices: list[Device]) -> str:
    return ", ".join(dict.fromkeys(device.name for device in devices))
