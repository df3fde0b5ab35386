"""Which of this computer's hooks another computer may have too, and whether they are keeping up."""

import hashlib
import ipaddress
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import urlsplit

from monitor.config.hooks import Hook
from monitor.config.secrets import reveal

STUCK_S = 60.0  # a hook that has had alerts waiting for this long is left to another computer
_LOCAL_ENDINGS = (".local", ".localhost", ".lan", ".home", ".internal", ".home.arpa")
_OWN_SETTINGS = {"name", "shared", "timeout_s", "secret", "webhook", "mqtt", "apprise"}


class SharedHooks:
    """The hooks that other computers may have too.

    Two hooks are the same if they have one address, choose the same alerts, and see the same places.
    """

    def __init__(self, hooks: Iterable[Hook]) -> None:
        self._descriptions = {hook.label: _description(hook) for hook in hooks if is_shared(hook)}
        self._idle_s: dict[str, float] = {}  # by label: the uptime at which it last had nothing waiting

    def keys(self, places: Sequence[str]) -> dict[str, str]:
        """Each hook's key, by its label. A key is too short to give an address away."""
        river = repr([name.casefold() for name in places])
        return {
            label: hashlib.blake2s((description + river).encode(errors="replace"), digest_size=4).hexdigest()
            for label, description in self._descriptions.items()
        }

    def note(self, waiting: Mapping[str, int], uptime_s: float) -> None:
        """Take the number of alerts that wait for each hook."""
        for label in self._descriptions:
            if not waiting.get(label):
                self._idle_s[label] = uptime_s

    def offer(self, places: Sequence[str], uptime_s: float) -> dict[str, float]:
        """By key, those that this computer can tell, with the seconds since each had nothing waiting."""
        keys = self.keys(places)
        return {keys[label]: uptime_s - at_s for label, at_s in self._idle_s.items() if uptime_s - at_s < STUCK_S}


def is_shared(hook: Hook) -> bool:
    """Whether other computers reach the same people with it. By default a command or a local address does not."""
    if hook.shared is not None:
        return hook.shared
    return not hook.command and not any(map(_is_local, _address(hook).replace(",", " ").split()))


def _address(hook: Hook) -> str:
    return reveal(hook.webhook or hook.mqtt or hook.apprise or "")


def _description(hook: Hook) -> str:
    return repr([_address(hook), hook.model_dump(exclude=_OWN_SETTINGS)])


def _is_local(address: str) -> bool:
    try:
        url = urlsplit(address)
        host = url.hostname or ""
    except ValueError:  # as with a token in the place of a port
        return False
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        pass
    # One word is a computer on the site's own network, but in most of Apprise's addresses it is a token.
    names_host = url.scheme.removesuffix("s") in ("http", "mqtt", "json", "xml", "form", "hassio")
    return host in ("", "localhost") or host.endswith(_LOCAL_ENDINGS) or (names_host and "." not in host)
