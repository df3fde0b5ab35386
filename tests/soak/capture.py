"""A stream or a pipe, in place of the socket or the descriptor. All that follows `Capture` is the station's own."""

import math

from monitor.audio.live.capture import Capture
from monitor.audio.source import Block
from monitor.core.errors import MonitorError
from monitor.simulate.loops import RATE_HZ
from tests.soak.scenario import LINK_FAULTS, Kind
from tests.soak.sound import Microphone

LATENCY_S = 0.05


class SimulatedCapture(Capture):
    """One connection. Each second of sound arrives just after its end, unless the link has a fault."""

    def __init__(self, world, kind, name, address, *, schedule, buffer_s, **options):
        """After `world`, the arguments are those of `open_capture`."""
        super().__init__(name, schedule, buffer_s)
        self._scenario = world.scenario
        self._scheduler = world.scheduler
        self._source = world.scenario.source(name)
        self._microphone = Microphone(world.scenario, self._source)

    def _run(self):
        self.rate_hz = RATE_HZ
        self.channels = self._source.channels
        self._deliver_all(self._blocks())

    def _blocks(self):
        tick_s = math.floor(self._scheduler.now_s)
        next_s = tick_s  # the second that is to be sent next
        sent_s = 0
        while not self._stopped.is_set():
            fault = self._scenario.fault_at(tick_s, self.name, LINK_FAULTS)
            kind = fault.kind if fault else None
            if kind is Kind.ENDED:
                return
            if kind is Kind.OUTAGE or (kind is Kind.FLAPPING and sent_s >= fault.size):
                raise MonitorError(f'"{self.name}" has closed the connection.')
            tick_s += 1
            self._scheduler.sleep_until(tick_s + LATENCY_S)

            until_s = tick_s
            if kind is Kind.FREEZE or (kind is Kind.STALL and not sent_s):  # nothing is kept for a new connection
                next_s = tick_s
            elif kind is Kind.STALL:
                until_s = next_s
            elif kind is Kind.HALF_SPEED:
                until_s = next_s + tick_s % 2
            while next_s < until_s:
                yield Block(sent_s * RATE_HZ, self._microphone.second(next_s))
                next_s += 1
                sent_s += 1
