"""What could be heard, and when. It goes by the scenario and by when the station was up, and by nothing that it did."""

import math

import numpy as np

from tests.soak.recorder import FLUSH_S
from tests.soak.scenario import DEAD_MICROPHONES, LINK_FAULTS, Kind

RECONNECTING_S = 12  # after a link is back. The longest pause between two tries is 10 s
TOLD_WITHIN_S = 120

# A bore could be heard if the station had a minute of the river's own sound, and then half a minute of the approach.
BACKGROUND_FROM_S = 400  # before the passage
BACKGROUND_TO_S = 150
MIN_BACKGROUND_S = 60
APPROACH_FROM_S = 70
MIN_APPROACH_S = 30  # without a break


def spans(flags):
    """Each run of true values in (seconds,), as (start, end)."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


class SourceTruth:
    """One source's ground truth. Every array has the shape (seconds,), and holds flags."""

    def __init__(self, scenario, source, uptimes):
        self.source = source
        self._scenario = scenario
        self._uptimes = uptimes
        self._up = self._flags((math.ceil(uptime.start_s), math.floor(uptime.end_s)) for uptime in uptimes)
        self._dead = self._during(DEAD_MICROPHONES)
        self._broken = self._during(LINK_FAULTS) | self._after_end_of_pipe()

    @property
    def delay_s(self):
        """For how long a sound may wait in the recorder when all is well."""
        if self.source.kind != "folder":
            return 0
        return FLUSH_S + (self.source.file_s if self.source.writing == "whole" else 0)

    def could_hear(self, bore):
        if bore.is_old:
            return False
        heard = self._heard()
        background = heard[max(bore.passage_s - BACKGROUND_FROM_S, 0) : bore.passage_s - BACKGROUND_TO_S]
        approach = heard[bore.passage_s - APPROACH_FROM_S : bore.passage_s]
        unbroken_s = max((end - start for start, end in spans(approach)), default=0)
        return background.sum() >= MIN_BACKGROUND_S and unbroken_s >= MIN_APPROACH_S

    def deaf_spells(self):
        """Spans within one life, in which no bore could be heard for so long that it must have been told."""
        flapping = self._during([Kind.FLAPPING])
        spells = []
        for flags in (self._dead & ~self._broken, self._broken & ~flapping):
            spells += spans(flags & self._up)
        return sorted((start, end) for start, end in spells if end - start > TOLD_WITHIN_S)

    def well_spells(self):
        """Spans within one life, in which nothing is wrong with the source but perhaps one of two channels."""
        return spans(self._up & ~self._dead & ~self._broken)

    def is_undisturbed(self, start_s, end_s):
        """Whether the station was up and the link was well throughout."""
        span = slice(max(math.floor(start_s), 0), math.ceil(end_s))
        return bool(np.all(self._up[span] & ~self._broken[span]))

    def _heard(self):
        """A folder keeps what comes while the station is down, and so does a stalled upload."""
        if self.source.kind == "folder":
            return ~self._dead & ~self._during([Kind.OUTAGE])
        reconnecting = self._flags((end, end + RECONNECTING_S) for _, end in spans(self._broken))
        return self._up & ~self._dead & ~self._broken & ~reconnecting

    def _after_end_of_pipe(self):
        """It stays ended for the rest of that life."""
        ends = self._scenario.faults_of(self.source.name, [Kind.ENDED])
        return self._flags(
            (end.start_s, math.ceil(uptime.end_s))
            for end in ends
            for uptime in self._uptimes
            if end.overlaps(math.floor(uptime.start_s), uptime.end_s)
        )

    def _during(self, kinds):
        return self._flags((fault.start_s, fault.end_s) for fault in self._scenario.faults_of(self.source.name, kinds))

    def _flags(self, seconds):
        flags = np.zeros(self._scenario.end_s, bool)
        for start_s, end_s in seconds:
            flags[start_s:end_s] = True
        return flags
