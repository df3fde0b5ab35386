"""How old an alert is, on a computer whose clock may be stepped, or be stale after a power cut."""

import sys
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

CLOCK_TOLERANCE_S = 5.0  # a stored alert that is dated further ahead shows that the clock has been set back


def uptime_s() -> float:
    """A clock that is never stepped. On Linux it counts from the boot, and goes on while the computer sleeps."""
    asleep_s = 0.0
    if sys.platform == "linux":
        asleep_s = round(time.clock_gettime(time.CLOCK_BOOTTIME) - time.clock_gettime(time.CLOCK_MONOTONIC))
    return time.monotonic() + asleep_s


@cache
def this_boot() -> str | None:
    """Linux's id for the present boot, or None on other systems."""
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text(encoding="ascii").strip()
    except OSError:
        return None


@dataclass(frozen=True)
class Moment:
    """When an alert happened, by the time of day and by the computer's uptime."""

    posix: float
    boot: str | None
    uptime_s: float | None  # unknown for an alert that the first release stored
    is_stored: bool = False  # it comes from an earlier run

    @classmethod
    def at(cls, posix: float) -> Self:
        """The moment at this POSIX time, by the clock as it is set now."""
        age_s = max(time.time() - posix, 0.0)
        return cls(posix, this_boot(), uptime_s() - age_s)

    def age_s(self) -> float:
        """The seconds since it happened. If `has_known_age` is false, that is only a lower bound."""
        if self._is_before_boot():
            return max(time.time() - self.posix, uptime_s())
        if self.uptime_s is not None and (self.boot or not self.is_stored):
            return max(uptime_s() - self.uptime_s, 0.0)
        return max(time.time() - self.posix, 0.0)

    def has_known_age(self) -> bool:
        """False after a reboot or a step back of the clock, since a stale clock cannot tell how long that took."""
        if not self.is_stored:
            return True
        if self.boot is not None:
            return not self._is_before_boot()
        return self.posix <= time.time() + CLOCK_TOLERANCE_S

    def _is_before_boot(self) -> bool:
        return self.boot is not None and self.boot != this_boot()
