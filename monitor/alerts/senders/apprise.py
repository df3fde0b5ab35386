"""Messages to people, through any of Apprise's services."""

import hashlib
import logging
import threading
import time
from contextlib import suppress
from typing import Any

import apprise
from apprise.attachment.memory import AttachMemory

from monitor.alerts.senders.base import Message, Sender
from monitor.alerts.wording import in_words
from monitor.config.hooks import Hook
from monitor.config.secrets import reveal
from monitor.core.errors import MonitorError, UsageError
from monitor.core.records import type_of

TIMEOUT_S = 60.0  # a service takes its targets one by one, each with the `cto` and `rto` of its URL


class AppriseSender(Sender):
    """Sends to each target of each of a hook's URLs. A retry goes only to those that do not have the message yet."""

    def __init__(self, hook: Hook) -> None:
        logging.getLogger("apprise").disabled = True  # it quotes addresses
        self._urls = reveal(hook.apprise or "")
        self._timeout_s = hook.timeout_s or TIMEOUT_S
        # With a timeout or in parallel, Apprise uses threads that the program would have to wait for at its end.
        self._asset = apprise.AppriseAsset(async_mode=False, service_timeout=0)
        services = self._services()
        if not services:
            raise UsageError(f'Apprise does not understand the address of "{hook.label}". See https://appriseit.com.')
        self.carries_clips = any(service.attachment_support for service in services.values())

    def send(self, message: Message) -> None:
        self._notify_all(self._services(), message, None)

    def send_clip(self, message: Message, mp3: bytes) -> None:
        services = {name: service for name, service in self._services().items() if service.attachment_support}
        self._notify_all(services, message, mp3)

    def _services(self) -> dict[str, Any]:
        """A new service object for each URL, since attempts cannot share one, by a name that every run gives it."""
        services = apprise.Apprise(asset=self._asset)
        if not services.add(self._urls):
            return {}
        loaded: list[Any] = list(services)
        return {f"{number} {service.url_id()}": service for number, service in enumerate(loaded)}

    def _notify_all(self, services: dict[str, Any], message: Message, mp3: bytes | None) -> None:
        """Notify all the services at once, so that one that hangs delays no other."""
        threads = []
        for name, service in services.items():
            if _digest(name) not in message.reached:
                arguments = (name, service, message, mp3)
                threads.append(threading.Thread(target=self._notify, args=arguments, name="apprise", daemon=True))
        for thread in threads:
            thread.start()
        deadline = time.monotonic() + self._timeout_s
        for thread in threads:
            thread.join(deadline - time.monotonic())

        failed = [service for name, service in services.items() if _digest(name) not in message.reached]
        if failed:
            names = " and ".join(dict.fromkeys(str(service.service_name) for service in failed))
            whom = " for some recipients" if message.reached else ""
            raise MonitorError(f"{names} cannot be reached{whom}, or refused it")

    def _notify(self, name: str, service: Any, message: Message, mp3: bytes | None) -> None:
        # A service asks these two methods about each target. Apprise's own remember only for the length of one call.
        reached_before = message.reached.copy()
        service.is_delivered = lambda target, per_message=False: _digest(name, target) in reached_before
        service.mark_delivered = lambda target, per_message=False: message.reached.add(_digest(name, target))
        service.retry = 0  # the outbox does that

        title, body = in_words(message, is_clip=mp3 is not None)
        tone = type_of(message.record).tone
        attachment = None
        if mp3 is not None:
            tone = "info"
            attachment = AttachMemory(content=mp3, name=f"{message.record['event']}.mp3", mimetype="audio/mpeg")
        with suppress(Exception):  # its text may quote an address, and the attempt fails all the same
            notifier = apprise.Apprise(service, asset=self._asset)
            if notifier.notify(body, title, notify_type=tone, body_format="text", attach=attachment):
                message.reached.add(_digest(name))


def _digest(service: str, target: object = None) -> str:
    """A hash that stands for a recipient in the store, which must hold no address."""
    return hashlib.blake2s(repr((service, target)).encode(), digest_size=6).hexdigest()
