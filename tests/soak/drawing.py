"""From a seed to a scenario: a few tides, each with a bore and some faults that are often aimed at it."""

import random
from dataclasses import replace

from tests.soak.scenario import (
    DEAD_MICROPHONES,
    HOOK_FAULTS,
    LINK_FAULTS,
    NOISY_CHANNELS,
    PHONE,
    SIREN,
    STATION,
    STORE_FAULTS,
    Bore,
    Fault,
    Kind,
    OldFiles,
    Scenario,
    Source,
    Stop,
)
from tests.soak.sound import RIVERS

DAY_S = 86400
SHORTEST_LIFE_S = 8  # a clean stop may take 6 s of that
AFTER_BORE_S = 200  # a tide lasts for at least this long after its bore
CALM_S = 100  # and for this long after its last fault

_FAMILIES = (LINK_FAULTS, DEAD_MICROPHONES, NOISY_CHANNELS, HOOK_FAULTS, STORE_FAULTS)
_LINK_FAULTS_OF = {
    "stream": (Kind.OUTAGE, Kind.FREEZE, Kind.STALL, Kind.FLAPPING, Kind.HALF_SPEED),
    "pipe": (Kind.FREEZE, Kind.STALL, Kind.HALF_SPEED, Kind.ENDED),
    "folder": (Kind.OUTAGE, Kind.STALL),
}
_SIZES = {
    Kind.FLAPPING: (3, 5, 8),
    Kind.CONVERTER_NOISE: (1, 2, 8),
    Kind.HUM: (-60, -45, -30),
    Kind.REPEATING: (1024, 4096, 16_000, 24_000),
}


def draw(seed):
    rng = random.Random(seed)
    names = ["upper", "lower"][: rng.choice([1, 1, 2])]
    scenario = Scenario(seed, [_source(rng, name) for name in names])
    for _ in range(rng.choice([1, 2, 2])):
        _Tide(rng, scenario).add()
    if rng.random() < 0.3:
        _end_in_a_fault(rng, scenario)
    scenario.stops.sort(key=lambda stop: stop.at_s)
    return scenario


def _source(rng, name):
    kind = rng.choice(["stream", "stream", "pipe", "folder", "folder"])
    source = Source(name, kind, river=rng.randrange(RIVERS), channels=rng.choice([1, 1, 2]))
    if kind != "folder":
        return source
    writing = rng.choice(["growing", "growing", "whole", "whole", "preallocated"])
    return replace(source, writing=writing, file_s=rng.choice([20, 60]), clock_error_s=rng.choice([0, 0, -7200, 7200]))


def _end_in_a_fault(rng, scenario):
    """So that the station is stopped while a source is lost."""
    source = rng.choice(scenario.sources)
    kind = rng.choice([Kind.ENDED if source.kind == "pipe" else Kind.OUTAGE, Kind.HISS])
    scenario.faults.append(Fault(source.name, kind, scenario.end_s, scenario.end_s + DAY_S))
    scenario.end_s += 130 + 2 * source.file_s


class _Tide:
    """Lengthens a scenario by one bore at each source, and the faults around it."""

    def __init__(self, rng, scenario):
        self._rng = rng
        self._scenario = scenario
        self._start_s = scenario.end_s
        self._passage_s = self._start_s + rng.randint(300, 400)
        self._folders = [source for source in scenario.sources if source.kind == "folder"]

    def add(self):
        rng = self._rng
        scenario = self._scenario
        for source in scenario.sources:
            scenario.bores.append(self._bore(source, self._passage_s + rng.randint(-15, 15)))
        weights = {
            self._link_fault: 5,
            self._dead_microphone: 4,
            self._noisy_channel: 2,
            self._restart: 4,
            self._stop_at_alert: 2,
            self._waiting_alert: 1.5,
            self._hook_fault: 3,
            self._locked_database: 1.5,
            self._damaged_database: 1.5,
            self._second_station: 1,
            self._clock_step: 1,
        }
        if self._folders:
            weights[self._old_files] = 5
        for add_trouble in rng.choices(list(weights), list(weights.values()), k=rng.randint(2, 5)):
            add_trouble()
        ends_s = [fault.end_s for fault in scenario.faults]
        ends_s += [round(stop.at_s) + stop.down_s for stop in scenario.stops]
        ends_s += [files.converted_s or files.copied_s for files in scenario.old_files]
        scenario.end_s = max(self._passage_s + AFTER_BORE_S, max(ends_s, default=0) + CALM_S)

    def _bore(self, source, passage_s):
        return Bore(source.name, passage_s, gain_db=round(self._rng.uniform(-2, 2), 2))

    def _moment(self):
        """Half are in the bore's approach or passage."""
        if self._rng.random() < 0.5:
            return self._passage_s + self._rng.randint(-130, 20)
        return self._rng.randint(self._start_s + 5, self._passage_s + 100)

    def _add(self, target, kind, start_s, length_s):
        """Unless it would meet another of its family."""
        family = next(family for family in _FAMILIES if kind in family)
        if any(other.overlaps(start_s - 1, start_s + length_s) for other in self._scenario.faults_of(target, family)):
            return
        size = self._rng.choice(_SIZES.get(kind, (0,)))
        self._scenario.faults.append(Fault(target, kind, start_s, start_s + length_s, size))

    def _add_stop(self, at_s, down_s, **options):
        """Returns whether it was added, which it is not where the station may be down already."""
        from_s = options.get("aim_from_s", at_s)
        for other in self._scenario.stops:
            is_before = at_s + down_s + SHORTEST_LIFE_S < (other.aim_from_s or other.at_s)
            is_after = other.at_s + other.down_s + SHORTEST_LIFE_S < from_s
            if not (is_before or is_after):
                return False
        at_s += round(self._rng.uniform(0.1, 0.9), 2)  # so that a hook may be in the middle of a call
        is_kill = self._rng.random() < 0.6
        reboots = down_s >= 30 and self._rng.random() < 0.4
        self._scenario.stops.append(Stop(at_s, is_kill, down_s, reboots=reboots, **options))
        return True

    def _long_downtime_s(self):
        """A folder's recorder works on meanwhile, and a day of its files would take too long."""
        return self._rng.choice([700, 900] if self._folders else [700, 2 * 3600, DAY_S])

    def _link_fault(self):
        rng = self._rng
        source = rng.choice(self._scenario.sources)
        kind = rng.choice(_LINK_FAULTS_OF[source.kind])
        start_s = self._moment()
        (lengths_s,) = rng.choices([(2, 20), (20, 120), (130, 260), (700, 800)], [3, 3, 3, 1])
        length_s = rng.randint(*lengths_s)
        if kind in (Kind.FLAPPING, Kind.HALF_SPEED):
            length_s = rng.randint(60, 260)
        if kind is not Kind.ENDED or self._add_stop(start_s + length_s, down_s=2):  # only a restart mends a pipe
            self._add(source.name, kind, start_s, length_s)

    def _dead_microphone(self):
        rng = self._rng
        source = rng.choice(self._scenario.sources)
        length_s = rng.choice([rng.randint(10, 120), rng.randint(130, 300), rng.randint(130, 300)])
        start_s = rng.choice([self._moment(), self._start_s, self._passage_s + 60])
        self._add(source.name, rng.choice(DEAD_MICROPHONES), start_s, length_s)

    def _noisy_channel(self):
        rng = self._rng
        stereo = [source for source in self._scenario.sources if source.channels == 2]
        if stereo:
            start_s = rng.randint(self._start_s + 30, self._passage_s - 30)
            self._add(rng.choice(stereo).name, rng.choice(NOISY_CHANNELS), start_s, rng.randint(100, 400))

    def _restart(self):
        rng = self._rng
        down_s = rng.choice([1, 3, 10, 10, 30, 120, self._long_downtime_s()])
        self._add_stop(self._moment(), down_s, moves=bool(self._folders) and rng.random() < 0.2)

    def _stop_at_alert(self):
        """Between any two of the steps by which an alert is stored and sent."""
        down_s = self._rng.choice([1, 3, 10])
        self._add_stop(self._passage_s, down_s, aim_from_s=self._passage_s - 150, aim_turns=self._rng.randint(0, 40))

    def _waiting_alert(self):
        """The alert is still to be delivered when the station goes down for long."""
        down_s = self._long_downtime_s()
        from_s = self._passage_s - 150
        self._add(PHONE, Kind.HOOK_DOWN, from_s, 200)
        self._add(SIREN, Kind.HOOK_DOWN, from_s, 200)
        self._add_stop(self._passage_s, down_s, aim_from_s=from_s, aim_turns=self._rng.randint(30, 70))

    def _hook_fault(self):
        rng = self._rng
        hook = rng.choice([PHONE, SIREN])
        kind = rng.choice(HOOK_FAULTS if hook == SIREN else (Kind.HOOK_DOWN, Kind.HOOK_HANGS))
        self._add(hook, kind, self._passage_s - rng.randint(100, 250), rng.randint(200, 400))

    def _locked_database(self):
        self._add(STATION, Kind.LOCKED, self._moment() - 60, self._rng.randint(20, 300))

    def _damaged_database(self):
        """The damage is done while the station is down."""
        start_s = self._moment()
        if self._add_stop(start_s, down_s=self._rng.choice([3, 10])):
            self._add(STATION, Kind.DAMAGED, start_s, self._rng.randint(60, 300))

    def _second_station(self):
        at_s = self._rng.randint(self._start_s + 5, self._passage_s - 150)
        self._scenario.faults.append(Fault(STATION, Kind.SECOND_STATION, at_s, at_s))

    def _clock_step(self):
        at_s = self._moment()
        step_s = self._rng.choice([-20 * DAY_S, -3600, -90, 90, 3600, 20 * DAY_S])
        self._scenario.faults.append(Fault(STATION, Kind.CLOCK_STEP, at_s, at_s, step_s))

    def _old_files(self):
        rng = self._rng
        scenario = self._scenario
        days_ago = 30 + len(scenario.old_files)
        bore = self._bore(rng.choice(self._folders), -days_ago * DAY_S)
        copied_s = rng.choice([self._start_s, self._moment(), self._moment()])
        converted_s = rng.choice([None, copied_s + rng.randint(10, 200)])
        scenario.bores.append(bore)
        scenario.old_files.append(OldFiles(bore, copied_s, converted_s))
