"""One sender for each kind of hook. Each library is imported only when a hook needs it."""

import shutil
from collections.abc import Callable

from monitor.alerts.senders.base import Sender
from monitor.config.hooks import Hook
from monitor.core.errors import MonitorError
from monitor.outputs.status import Statuses


def sender_for(hook: Hook, station: str, status: Callable[[], Statuses] | None = None) -> Sender:
    """The hook's sender, not yet started. Without `status` it is for a test, and publishes no state."""
    if hook.command:
        from monitor.alerts.senders.command import CommandSender

        return CommandSender(hook)
    if hook.webhook:
        from monitor.alerts.senders.webhook import WebhookSender

        return WebhookSender(hook)
    if hook.mqtt:
        from monitor.alerts.senders.mqtt import MqttSender

        return MqttSender(hook, station, status)
    if hook.osc:
        from monitor.alerts.senders.osc import OscSender

        return OscSender(hook)
    from monitor.alerts.senders.apprise import AppriseSender

    return AppriseSender(hook)


def check_program(hook: Hook) -> None:
    """Raises `MonitorError` if the hook is a command that cannot be run."""
    if hook.command and not shutil.which(hook.command[0]):
        raise MonitorError(f'"{hook.label}": there is no program "{hook.command[0]}". Install it, or give its path.')


def check_hook(hook: Hook, station: str) -> None:
    """For `monitor doctor`. Raises `MonitorError` if the hook cannot work. It connects to nothing."""
    check_program(hook)
    sender_for(hook, station)
