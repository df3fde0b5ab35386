"""Turning a flapping source's many changes of health into few messages. It does no I/O."""

from monitor.alerts.delivery import RESTORED

RECOVERY_HOLD_S = 10.0  # a recovery is told once it has lasted this long
NEW_REASON_HOLD_S = 60.0  # the same for a source that is known to be lost, and is now lost in another way
MAX_HOLD_S = 300.0  # a state that has lasted this long is no flapping
MARGIN = 1.5  # the hold grows by this many times the longest that the state lasted while it came and went


class FlapDamper:
    """Decides when one hook is told of one source's health. A state is RESTORED, or the way in which it is lost.

    A loss is told at once if the hook believes the source to be well. Any other change must last first.
    """

    def __init__(self) -> None:
        self.told: str | None = None  # the state that the hook believes
        self.state: str | None = None  # the true one
        self._since = 0.0
        self._lost_since: float | None = None  # when the loss that the hook believes in began
        self._longest_s: dict[str, float] = {}

    def change(self, state: str, now: float) -> None:
        """The source has entered this state. `now` is by the monotonic clock."""
        if self.state is not None:
            lasted_s = now - self._since
            if lasted_s >= MAX_HOLD_S:
                self._longest_s.pop(self.state, None)
            else:
                self._longest_s[self.state] = max(lasted_s, self._longest_s.get(self.state, 0.0))
        self.state = state
        self._since = now

    def tell(self) -> float:
        """The hook is told of the present state. Returns how long the loss that this ends has lasted, or else 0."""
        self.told = self.state
        lost_since = self._since if self._lost_since is None else self._lost_since
        if self.state != RESTORED:
            self._lost_since = lost_since
            return 0.0
        self._lost_since = None
        return self._since - lost_since

    def is_due(self, now: float) -> bool:
        """Whether the hook should now be told of the present state."""
        if self.state is None or self.state == self.told:
            return False
        if self.state == RESTORED:
            hold_s = RECOVERY_HOLD_S
        elif self.told in (None, RESTORED):
            return True
        else:
            hold_s = NEW_REASON_HOLD_S
        hold_s += MARGIN * self._longest_s.get(self.state, 0.0)
        return now - self._since >= min(hold_s, MAX_HOLD_S)
