"""A simulated river at high speed. Its detections are made up, and its tracker and messages are the real ones."""

import threading
import time
from collections import deque

from monitor.alerts.forewarning import Forewarning
from monitor.alerts.senders.base import Message
from monitor.alerts.wording import in_words
from monitor.config.loading import from_table
from monitor.config.river import Place
from monitor.core.records import Record
from monitor.outputs.river_view import RiverView
from monitor.river.course import Course
from monitor.river.rhythm import TIDE_S
from monitor.river.river import River
from monitor.river.simulation import Conditions, SimulatedRiver
from monitor.river.viewing import Microphone, view_of
from monitor.station.station import Station

KM = {"River Mouth": 0, "Pagoda": 3, "Sea Wall": 6, "Ferry": 9, "City Balcony": 14, "Bridge": 16}
DEAF = "Sea Wall"  # on the tide that is shown
NO_MICROPHONE = "City Balcony"
TIDES_LEARNT = 4
BEFORE_S = 300.0  # of the river's time, from the start until the bore passes the first place
AFTER_S = 240.0
STEP_S = 15.0
SEED = 3


class SimulatedStation(Station):
    """A station without sources, which shows one tide after it has learnt from a few."""

    def __init__(self, speed: float | None) -> None:
        """`speed` is in times real time. Without it, it runs at full speed, and gives only the tracker's records."""
        super().__init__([], "simulated river")
        self.speed = speed or 1.0
        self._is_paced = speed is not None
        places = [Place(name=name, km=km) for name, km in KM.items()]
        config = from_table({"hooks": [{"apprise": "json://never-called", "places": NO_MICROPHONE}]})
        self._phone = Forewarning(config.hooks[0], config.site)
        self._tracker = River(Course(places, config.river))
        self._microphones = {name: Microphone("listening") for name in KM if name != NO_MICROPHONE}
        self._microphones[DEAF] = Microphone("deaf")
        for name in self._microphones:
            self._tracker.add_microphone(name)

        self._now = time.time()
        first_tide = self._now + BEFORE_S - TIDES_LEARNT * TIDE_S
        conditions = Conditions(misses=0, false_alarms_per_day=0, wander_s=0)
        simulated = SimulatedRiver(places, TIDES_LEARNT + 1, conditions, seed=SEED, start=first_tide)
        self._ends = float(simulated.arrivals.max()) + AFTER_S
        news = simulated.news([number for number, name in enumerate(KM) if name in self._microphones])
        self._news = deque(one for one in news if one.time < self._now or one.detection.place != DEAF)
        while self._news[0].time < self._now:
            past = self._news.popleft()
            self._tracker.take(past.detection)
            self._tracker.advance(past.time)
        self._tracker.advance(self._now)
        self._view = view_of(self._tracker, self._now, self._microphones)

    def now(self) -> float:
        return self._now

    def river(self) -> RiverView:
        return self._view

    def _supervise(self, stop: threading.Event) -> None:
        """In place of watching over sources."""
        while self._now < self._ends and not self.was_stopped:
            self._step()
            if stop.wait(STEP_S / self.speed if self._is_paced else 0):
                self.stop()

    def _step(self) -> None:
        self._now += STEP_S
        while self._news and self._news[0].time <= self._now:
            self._tracker.take(self._news.popleft().detection)
        bulletins = self._tracker.advance(self._now)
        self._view = view_of(self._tracker, self._now, self._microphones)
        for bulletin in bulletins:
            self.publish_all([record | {"simulated": True} for record in bulletin.records], bulletin.timeline)
        if self._is_paced:
            for record in self._phone.forecasts(self._view, self._now):
                self.publish(_as_on_phone(record))


def _as_on_phone(forecast: Record) -> Record:
    title, _ = in_words(Message(forecast | {"late_s": 0.0}))
    words = f"A phone at {forecast['place']} would show: {title}"
    return {"type": "sample_message", "time": forecast["time"], "reason": words, "simulated": True}
