"""Alerts that another computer is to deliver, kept in case it fails to. It does no I/O."""

from collections import deque
from collections.abc import Mapping
from typing import Generic, TypeVar

MARGIN_S = 5.0  # the other computer may make the same alert this much later than this one
MAX_KEPT = 10_000  # for each hook

Item = TypeVar("Item")


class Standby(Generic[Item]):
    """Keeps a shared hook's alerts while another computer tells it, and hands them back if that one is lost.

    `told_elsewhere` is that of the latest `RiverView`.
    """

    def __init__(self) -> None:
        self._kept: dict[str, deque[tuple[float, Item]]] = {}  # by hook, with the POSIX time of each

    def keep(self, hook: str, alert: Item, now: float) -> None:
        self._kept.setdefault(hook, deque(maxlen=MAX_KEPT)).append((now, alert))

    def take_over(self, told_elsewhere: Mapping[str, float]) -> list[tuple[str, Item]]:
        """Forget what has been delivered. Returns the hooks and the alerts that have become this computer's to send."""
        due = []
        for hook, kept in list(self._kept.items()):
            if hook not in told_elsewhere:
                due += [(hook, alert) for _, alert in self._kept.pop(hook)]
                continue
            while kept and kept[0][0] + MARGIN_S < told_elsewhere[hook]:
                kept.popleft()
        return due
