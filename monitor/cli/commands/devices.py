"""List the audio inputs and the cameras."""

import argparse

from monitor.audio.live import portaudio
from monitor.core.errors import MonitorError
from monitor.core.printable import printable
from monitor.terminal.messages import say
from monitor.video.live import cameras


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def main(options: argparse.Namespace) -> int:
    found = cameras.list_cameras()
    try:
        _print_inputs()
    except MonitorError as error:
        if not found:
            raise
        say(str(error))
    for number, camera in enumerate(found):
        print(printable(f'{camera.description}  camera  give it as "{cameras.PREFIX}{number}"'))
    return 0


def _print_inputs() -> None:
    devices = portaudio.input_devices()
    if not devices:
        raise MonitorError("There is no input device. Plug in a microphone, and check that the system sees it.")
    width = max(len(device.name) for device in devices)
    for device in devices:
        line = f"{device.name:{width}}  {device.rate_hz:6} Hz  {device.channels:3} ch  {device.host}"
        if device.is_default:
            line += "  (default)"
        spelling = portaudio.spelling(devices, device)
        if spelling != device.name:
            line += f'  give it as "{spelling}"'
        print(printable(line))
