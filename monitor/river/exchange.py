"""One computer's side of the talk between those on a river: what it sends, and what it makes of the rest. No I/O."""

import logging
import math
import secrets
from collections.abc import Mapping

from monitor.config.fields import MAX_NAME
from monitor.config.river import MAX_PLACES, Place
from monitor.core.printable import printable
from monitor.river import messages
from monitor.river.facts import Detection
from monitor.river.messages import AHEAD_S, MAX_DETECTIONS, MAX_EVENT_S, MAX_SPANS, Goodbye, Heard, State
from monitor.river.peers import TIMEOUT_S, Now, Peers
from monitor.river.river import KEPT, River
from monitor.river.sharing import SharedHooks
from monitor.river.viewing import Microphone
from monitor.store.passages import Span

SEND_EVERY_S = 10.0
RECENT_S = 3600.0  # of detections and hearing are in every message. Whoever connects asks for the rest, and sends it
SAME_PLACE_KM = 0.5  # two computers may give one place distances that differ by this much

log = logging.getLogger(__name__)


class Exchange:
    """Makes this computer's messages, and adds the other computers' detections to the river."""

    def __init__(self, river: River, station: str, hooks: SharedHooks) -> None:
        """The river's places so far are those of this computer's settings."""
        self.run = secrets.token_hex(8)
        self.peers = Peers()
        self._river = river
        self._station = station
        self._hooks = hooks
        self._places = [messages.Place(name=place.name, km=place.km) for place in river.course.places]
        self._joined: float | None = None  # None while there is no connection
        self._sent: State | None = None
        self._echoed_s = -math.inf  # the uptime at which one of this computer's own messages last came back
        self._answers: list[str] = []
        self._is_due = False
        self._sends_all = False
        self._warned: set[str] = set()

    @property
    def goodbye(self) -> str:
        return Goodbye(gone=self.run).model_dump_json()

    def connect(self, now: Now) -> None:
        self._joined = now.posix
        self._sends_all = True
        self.peers.must_ask = True

    def disconnect(self) -> None:
        self._joined = None
        self._sent = None
        self._echoed_s = -math.inf
        self.peers.leave_all()

    def is_working(self, now: Now) -> bool:
        """Whether the broker passes messages both ways. One whose access list forbids reading does not say so."""
        return now.uptime_s - self._echoed_s < TIMEOUT_S

    def note_news(self, detections: list[Detection], now: Now) -> None:
        """These detections of this computer's are new, or have changed."""
        self._is_due = True
        if any(now.posix - detection.alert > RECENT_S / 2 for detection in detections):
            self._sends_all = True

    def receive(self, payload: bytes, received: Now) -> None:
        message = messages.parse(payload)
        if message is None:
            self._warn("A message on the river's topic is malformed, or from a later monitor. Such are ignored.")
        elif isinstance(message, Goodbye):
            self.peers.leave(message.gone)
        elif message.run == self.run:
            self._is_due |= not self.is_working(received)  # its hooks can be offered now
            self._echoed_s = received.uptime_s
        else:
            self._take(message, received)

    def next_message(self, listening: Mapping[str, bool], now: Now) -> str | None:
        """What to send now, if anything. `listening` says of each of this computer's microphones whether it is."""
        if self._joined is None:
            return None
        ask = self.peers.ask(now)
        is_time = self._sent is None or now.uptime_s - self._sent.uptime_s >= SEND_EVERY_S
        if not (ask or is_time or self._is_due or self._answers):
            return None
        since = -math.inf if self._sends_all else now.posix - RECENT_S
        self._sent = State(
            version=1,
            station=self._station,
            run=self.run,
            sent=now.posix,
            uptime_s=now.uptime_s,
            joined=self._joined,
            microphones=self._microphones(listening, since, now),
            places=self._places if self._sends_all else [],
            hooks=self._hooks.offer(self._river.course.names, now.uptime_s) if self.is_working(now) else {},
            ask=ask,
            answers=self._answers,
        )
        self._answers = []
        self._is_due = False
        self._sends_all = False
        return self._sent.model_dump_json(exclude_defaults=True)

    def microphones(self, now: Now) -> dict[str, Microphone]:
        """Those of the computers that are in reach, by place."""
        found = {}
        keys = self._hooks.keys(self._river.course.names)
        for peer in self.peers.in_reach(now):
            hooks = frozenset(label for label, key in keys.items() if key in peer.state.hooks)
            for microphone in peer.state.microphones:
                if place := self._known_place(microphone):
                    found[place] = Microphone(
                        "listening" if microphone.listening else "deaf", peer.state.station, hooks
                    )
        return found

    def follow_clocks(self, now: Now) -> float | None:
        """Correct the times in records by what most clocks say. It returns `Peers.clock_error_s`.

        A computer that is alone, or cannot tell, goes by what it last knew.
        """
        announcer = self._river.announcer
        error_s = self.peers.clock_error_s(now) if self.peers.in_reach(now) else announcer.clock_error_s
        if error_s is not None:
            announcer.clock_error_s = error_s
        return error_s

    def told_elsewhere(self, now: Now) -> dict[str, float]:
        return self.peers.tellers(self._hooks.keys(self._river.course.names), self._sent, now)

    def _take(self, state: State, received: Now) -> None:
        if state.ask and state.ask not in self._answers and len(self._answers) < MAX_PLACES:
            self._answers.append(state.ask)
            self._sends_all = True
        shift_s = self.peers.take(state, received)
        if shift_s is None:
            return
        for theirs in (*state.microphones, *state.places):
            if self._known_place(theirs) is None:
                self._add_place(theirs)
        for microphone in state.microphones:
            place = self._known_place(microphone)
            if place is None:
                continue
            self._river.add_microphone(place)
            for heard in microphone.detections:
                self._river.take(_detection(heard, place, state.station).shifted(shift_s))
            for since, until in microphone.spans:
                self._river.hear(Span(place, since + shift_s, until + shift_s))

    def _known_place(self, theirs: messages.Place) -> str | None:
        course = self._river.course
        for name in (theirs.name, _with_km(theirs)):
            if course.number(name) is not None and abs(course.place(name).km - theirs.km) <= SAME_PLACE_KM:
                return course.place(name).name
        return None

    def _add_place(self, theirs: messages.Place) -> None:
        course = self._river.course
        name = theirs.name if course.number(theirs.name) is None else _with_km(theirs)
        if len(course) >= MAX_PLACES or course.number(name) is not None:
            self._warn("Another computer has a place that does not fit on this river, and it is ignored.")
            return
        if name != theirs.name:
            self._warn(f'Two places have one name, so one is called "{name}". Rename it, or mend its km.')
        self._river.add_place(Place.model_construct(name=name, km=theirs.km))
        self._is_due = True  # the keys of the hooks have changed

    def _microphones(self, listening: Mapping[str, bool], since: float, now: Now) -> list[messages.Microphone]:
        """No span reaches back beyond the detections that go with it."""
        latest = now.posix + AHEAD_S
        count = min(KEPT, MAX_DETECTIONS // max(len(listening), 1))
        microphones = []
        for place, is_listening in listening.items():
            detections = [one for one in self._river.detections_at(place) if max(since, 0) <= one.alert <= latest]
            begins = max(since, now.posix - self._river.horizon_s, 0)
            if len(detections) > count:
                detections = detections[-count:]
                begins = max(begins, detections[0].alert)
            spans = [(max(span.since, begins), min(span.until, latest)) for span in self._river.hearing.spans(place)]
            microphone = messages.Microphone(
                name=place,
                km=self._river.course.place(place).km,
                listening=is_listening,
                spans=[span for span in spans if span[0] <= span[1]][-MAX_SPANS:],
                detections=list(map(_heard, detections)),
            )
            microphones.append(microphone)
        return microphones

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning("%s", printable(message))


def _with_km(place: messages.Place) -> str:
    return f"{place.name[: MAX_NAME - 20]} (km {place.km:g})"


def _heard(detection: Detection) -> Heard:
    warning_s = None
    if detection.passage is not None:
        warning_s = min(max(detection.passage - detection.alert, 0.0), MAX_EVENT_S)
    return Heard(
        id=detection.id,
        alert=detection.alert,
        warning_s=warning_s,
        score=detection.score,
        live=detection.live,
        late_s=round(min(detection.late_s, MAX_EVENT_S), 1),
    )


def _detection(heard: Heard, place: str, station: str) -> Detection:
    passage = None if heard.warning_s is None else heard.alert + heard.warning_s
    return Detection(heard.id, place, heard.alert, passage, heard.score, station, heard.live, heard.late_s)
