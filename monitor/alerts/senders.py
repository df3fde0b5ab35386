"""One attempt at one alert, by command, webhook or Apprise. No failure's message quotes an address or a secret."""

import base64
import hashlib
import hmac
import json
import logging
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from monitor import __version__
from monitor.alerts.message import message
from monitor.config.hooks import Hook
from monitor.config.secrets import reveal
from monitor.core.errors import MonitorError, UsageError
from monitor.core.records import Record
from monitor.outputs.status import Statuses

COMMAND_TIMEOUT_S, NETWORK_TIMEOUT_S = 120.0, 10.0


class Sender:
    def send(self, alert: Record, clip: Path | None) -> None:
        """Raises `MonitorError` unless the other side took it."""
        raise NotImplementedError

    def show(self, statuses: Statuses) -> None:
        """The sources' state has changed. It must not wait."""

    def close(self) -> None:
        """The station is stopping."""


def as_json(alert: Record, clip: Path | None) -> bytes:
    extra = {"clip_flac_base64": base64.b64encode(clip.read_bytes()).decode()} if clip else {}
    return json.dumps(alert | extra).encode()


class Command(Sender):
    def __init__(self, hook: Hook) -> None:
        self._command = hook.command or []  # as written: a secret in an argument would show in the process list
        self._timeout_s = hook.timeout_s or COMMAND_TIMEOUT_S

    def send(self, alert: Record, clip: Path | None) -> None:
        line = json.dumps(alert | ({"clip": str(clip)} if clip else {})) + "\n"
        nowhere = subprocess.DEVNULL  # it would tear the dashboard, or mix with the records
        try:
            process = subprocess.Popen(
                self._command, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, start_new_session=True
            )
        except OSError as error:
            raise MonitorError(f'cannot run "{self._command[0]}": {error.strerror}') from None
        with process:
            try:
                process.communicate(line.encode(), self._timeout_s)
            except subprocess.TimeoutExpired:
                with suppress(OSError):
                    if sys.platform != "win32":
                        os.killpg(process.pid, signal.SIGKILL)  # with whatever it started
                    process.kill()
                raise MonitorError(f"it ran past its timeout_s of {self._timeout_s:g}, and was killed") from None
        if process.returncode:
            raise MonitorError(f"it ended with status {process.returncode}")


class Webhook(Sender):
    def __init__(self, hook: Hook) -> None:
        self._url, self._secret = reveal(hook.webhook or ""), reveal(hook.secret or "").encode()
        self._timeout_s = hook.timeout_s or NETWORK_TIMEOUT_S
        if not self._url.lower().startswith(("http://", "https://")):
            raise UsageError(f'The webhook of "{hook.label}" must begin with http:// or https://.')

    def send(self, alert: Record, clip: Path | None) -> None:
        import requests

        body = as_json(alert, clip)
        headers = {
            "Content-Type": "application/json",
            "User-Agent": f"monitor/{__version__}",
            "X-Monitor-Id": alert["id"],
        }
        if self._secret:
            headers["X-Monitor-Signature"] = "sha256=" + hmac.new(self._secret, body, hashlib.sha256).hexdigest()
        try:  # a redirect would turn the POST into a GET, and lose the alert
            with requests.post(
                self._url, body, headers=headers, timeout=self._timeout_s, allow_redirects=False, stream=True
            ) as response:
                status = response.status_code
        except requests.RequestException as error:
            raise MonitorError(f"the server cannot be reached ({type(error).__name__})") from None
        if not 200 <= status < 300:
            raise MonitorError(
                f"the server answered {status}" + ", a redirect: give the final address" * (status // 100 == 3)
            )


class Apprise(Sender):
    def __init__(self, hook: Hook) -> None:
        import apprise

        logging.getLogger("apprise").disabled = True  # it quotes addresses
        self._apprise = apprise.Apprise(asset=apprise.AppriseAsset(async_mode=False))
        if not self._apprise.add([reveal(hook.apprise or "")]):
            raise UsageError(f'Apprise does not understand the address of "{hook.label}". See https://appriseit.com.')

    def send(self, alert: Record, clip: Path | None) -> None:
        title, body = message(alert)
        kind = {"bore_alert": "warning", "source_lost": "failure", "source_restored": "success"}.get(
            alert["type"], "info"
        )
        attach = str(clip) if clip and all(service.attachment_support for service in self._apprise) else None
        if not self._apprise.notify(body, title, notify_type=kind, body_format="text", attach=attach):
            raise MonitorError("the service cannot be reached, or refused it")


def sender_for(hook: Hook, station: str, statuses: Callable[[], Statuses]) -> Sender:
    """Without `statuses` it is for a test, and leaves a running station's state alone."""
    if hook.mqtt:
        from monitor.alerts.mqtt import Mqtt

        return Mqtt(hook, station, statuses)
    return Command(hook) if hook.command else Webhook(hook) if hook.webhook else Apprise(hook)


def check_hook(hook: Hook, station: str) -> None:
    """For `monitor doctor`. Raises `MonitorError` if the hook cannot work, and sends nothing."""
    if hook.command and not shutil.which(hook.command[0]):
        raise MonitorError(f'"{hook.label}": there is no program "{hook.command[0]}". Install it, or give its path.')
    sender_for(hook, station, dict).close()
