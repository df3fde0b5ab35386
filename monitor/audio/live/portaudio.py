"""Loading PortAudio, and finding an input device by name."""

from typing import Any, NamedTuple

from monitor.core.errors import MonitorError


class Device(NamedTuple):
    number: int  # PortAudio's index, which changes when devices come and go
    name: str
    host: str
    rate_hz: int
    channels: int
    is_default: bool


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
        )
        for found in sounddevice.query_devices()
        if found["max_input_channels"]
    ]


def choose(devices: list[Device], name: str) -> Device:
    """The device with this name, or the only one whose name contains it. "default" is the system's."""
    wanted = name.casefold()
    if not devices:
        raise MonitorError(f'No input device matches "{name}": none was found. Plug in a microphone, or give a file.')
    matches = (
        [device for device in devices if device.is_default and wanted == "default"]
        or [device for device in devices if device.name.casefold() == wanted]
        or [device for device in devices if wanted in device.name.casefold()]
    )
    if not matches:
        raise MonitorError(f'No input device matches "{name}". Found: {_names(devices)}.')
    # Windows lists one microphone under every host API, so only rivals within one are ambiguous.
    rivals = [device for device in matches if device.host == matches[0].host]
    if len(rivals) > 1:
        raise MonitorError(f'Several input devices match "{name}": {_names(rivals)}. Give more of the name.')
    return matches[0]


def _names(devices: list[Device]) -> str:
    return ", ".join(dict.fromkeys(device.name for device in devices))
