"""Running a program for an alert."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

from monitor.alerts.senders.base import Message, Refused, Sender
from monitor.config.hooks import Hook
from monitor.core.errors import MonitorError

TIMEOUT_S = 120.0

# Someone has stopped the program, as systemd does along with the station. A shell adds 128 to the signal's number.
_STOPPED = (-signal.SIGTERM, -signal.SIGINT, 128 + signal.SIGTERM, 128 + signal.SIGINT)


class CommandSender(Sender):
    """Runs the command without a shell, with the alert as a line of JSON on its standard input."""

    carries_clips = False  # the alert itself has the clip's path

    def __init__(self, hook: Hook) -> None:
        self._command = hook.command or []  # as written: a secret in an argument would show in the process list
        self._timeout_s = hook.timeout_s or TIMEOUT_S

    def send(self, message: Message) -> None:
        with self._launch() as process:
            message.on_start()
            record = message.record
            if clip := message.clip_path():
                record = record | {"clip": str(clip)}
            try:
                process.communicate(f"{json.dumps(record)}\n".encode(), self._timeout_s)
            except subprocess.TimeoutExpired:
                _kill(process)
                raise Refused(f"it ran past its timeout_s of {self._timeout_s:g}, and was killed") from None
        if process.returncode in _STOPPED:
            raise Refused("it was stopped by a signal")
        if process.returncode:
            raise MonitorError(f"it ended with status {process.returncode}")

    def _launch(self) -> "subprocess.Popen[bytes]":
        """Start the program in a session of its own, so that a siren outlives the station."""
        nowhere = subprocess.DEVNULL  # its output would tear the dashboard, or mix with the records
        try:
            return subprocess.Popen(
                self._command, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, start_new_session=True
            )
        except OSError as error:
            raise MonitorError(f'"{self._command[0]}" cannot be run: {error.strerror}') from None


def _kill(process: "subprocess.Popen[bytes]") -> None:
    """Kill the program and whatever it has started."""
    with suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
