"""The process behind a `Device`. It only copies and counts, and imports little, so that it starts at once.

It writes a line of JSON, then blocks of float32 samples, each after a HEADER. With no argument it
only lists the devices' names.
"""

import json
import os
import signal
import struct
import sys
import threading
from typing import BinaryIO

from monitor.audio.live import portaudio
from monitor.audio.live.dropouts import DropoutCounter, steady_clock
from monitor.audio.live.schedule import BlockSchedule
from monitor.core.errors import MonitorError

HEADER = struct.Struct("=qqd")  # the block's first sample, its bytes, and when sample 0 was
PERIOD_S = 0.05
HOST_BUFFER_S = 0.4  # rides out a busy moment


def listen(out: BinaryIO, name: str, channel: int, schedule: BlockSchedule) -> None:
    sounddevice = portaudio.load()
    device = portaudio.choose(portaudio.input_devices(), name)
    rate_hz = device.rate_hz
    channels = min(device.channels, max(channel, 2))  # a sound server offers 32, all copies
    try:
        stream = sounddevice.RawInputStream(
            rate_hz, round(PERIOD_S * rate_hz), device.number, channels, "float32", HOST_BUFFER_S
        )
        stream.start()
    except sounddevice.PortAudioError as error:
        raise MonitorError(
            f'Cannot open "{device.name}": {error.args[0]}. '
            "Close the program that is using it, or choose another from `monitor devices`."
        ) from None
    greeting = {"name": device.name, "rate_hz": rate_hz, "channels": channels}
    out.write(json.dumps(greeting).encode() + b"\n")
    position = 0
    dropouts = DropoutCounter(rate_hz)
    while True:
        count = schedule.after(position, rate_hz) - position
        samples, overflowed = stream.read(count)
        position += dropouts.missing_before(count, steady_clock(), overflowed)
        out.write(HEADER.pack(position, len(samples), dropouts.origin_s) + bytes(samples))
        out.flush()
        position += count


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole terminal, and the parent decides
    try:
        if len(sys.argv) == 1:
            print(json.dumps({"names": [device.name for device in portaudio.input_devices()]}), flush=True)
        else:
            name, channel, schedule = json.loads(sys.argv[1])
            threading.Thread(target=_end_with_parent, daemon=True).start()
            listen(sys.stdout.buffer, name, channel, BlockSchedule(*schedule))
    except MonitorError as error:
        print(json.dumps({"error": str(error)}), flush=True)
    finally:
        os._exit(1)  # PortAudio's exit handler may hang


if __name__ == "__main__":
    main()
