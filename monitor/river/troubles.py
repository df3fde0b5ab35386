"""Tells people when the river's computers lose touch, or their clocks disagree. It does no I/O."""

from collections.abc import Sequence
from dataclasses import dataclass

from monitor.core.records import Record
from monitor.outputs.text import duration
from monitor.river.peers import Peer

TELL_AFTER_S = 120.0  # a restart, or a hiccup of the network, is over sooner
_ALONE = "This station forecasts from its own microphones alone."


@dataclass
class _Trouble:
    """Something that may go wrong, and of which people are told once if it lasts."""

    since_s: float | None = None
    is_told: bool = False

    def has_lasted(self, uptime_s: float, after_s: float) -> bool:
        """Note that the fault is present. Returns true once, when it has lasted for `after_s`."""
        if self.since_s is None:
            self.since_s = uptime_s
        if self.is_told or uptime_s - self.since_s < after_s:
            return False
        self.is_told = True
        return True

    def mend(self) -> bool:
        """Note that the fault is over. Returns whether people had been told of it."""
        was_told = self.is_told
        self.since_s = None
        self.is_told = False
        return was_told


class Troubles:
    """Watches the broker, the peers and the clock. Each method returns the records of what has changed."""

    def __init__(self) -> None:
        self._broker = _Trouble()
        self._clock = _Trouble()
        self._peers: dict[tuple[str, ...], _Trouble] = {}  # by station and places, since two may have one name

    def of_broker(self, failure: str | None, needs_mending: bool, uptime_s: float) -> list[Record]:
        """One that needs mending, as a wrong password does, is told at once."""
        if failure is None and self._broker.mend():
            return [{"type": "river_restored", "reason": "The river's broker can be used again"}]
        if failure and self._broker.has_lasted(uptime_s, 0.0 if needs_mending else TELL_AFTER_S):
            return [{"type": "river_failed", "reason": f"The river's broker cannot be used: {failure} {_ALONE}"}]
        return []

    def of_peers(self, in_reach: Sequence[Peer], is_connected: bool, uptime_s: float) -> list[Record]:
        """Without the broker, nothing is known of them."""
        present = {(peer.state.station, *(one.name for one in peer.state.microphones)) for peer in in_reach}
        heard = {place for _, *places in present for place in places}
        for peer in present:
            self._peers.setdefault(peer, _Trouble())
        records = []
        for peer, trouble in self._peers.items():
            station, *places = peer
            fields = {"peer": station, "places": places}
            if peer in present or (places and heard.issuperset(places)):
                if trouble.mend():
                    records.append({"type": "peer_restored", **fields, "reason": f'"{station}" can be reached again'})
            elif not is_connected:
                trouble.since_s = None
            elif trouble.has_lasted(uptime_s, TELL_AFTER_S):
                unheard = f", so nothing is heard from {', '.join(places)}" if places else ""
                reason = f'"{station}" cannot be reached{unheard}. Check its power and its network.'
                records.append({"type": "peer_lost", **fields, "reason": reason})
        return records

    def of_clock(self, error_s: float | None, uptime_s: float) -> list[Record]:
        """`error_s` is that of `Peers.clock_error_s`."""
        if error_s == 0:
            self._clock.mend()
        if error_s == 0 or not self._clock.has_lasted(uptime_s, TELL_AFTER_S):
            return []
        if error_s is None:
            reason = "The clocks on the river disagree. Countdowns are right, but a time of day may not be. Set them."
            return [{"type": "clock_wrong", "reason": reason}]
        way = "behind" if error_s > 0 else "ahead of"
        reason = f"This computer's clock is {duration(abs(error_s))} {way} the others on the river. Set it."
        return [{"type": "clock_wrong", "reason": reason, "error_s": round(error_s, 3)}]
