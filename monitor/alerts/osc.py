"""Live values for an OSC hook. They are sent once and at once: a late one is of no use to a game or a light."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from enum import Enum

from monitor.alerts.senders.base import Unavailable
from monitor.alerts.senders.osc import OscSender, Target, Value, fields_of, values_of
from monitor.config.hooks import Hook
from monitor.core.records import Record, event_kinds
from monitor.dsp.mono import level_db
from monitor.outputs.output import Output
from monitor.outputs.river_view import RiverView
from monitor.pipeline.update import Update

LOOK_UP_S = 60.0
FLOOR_DB = -120.0
NOT_DUE = -1.0

log = logging.getLogger(__name__)


class OscOutput(Output):
    """Sends each source's state with every block, each record, and the river's countdowns every second."""

    wants_audio = True
    tick_s = 1.0

    def __init__(self, hook: Hook, river: Callable[[], RiverView | None], publish: Callable[[Record], None]) -> None:
        self._hook = hook
        self._river = river
        self._publish = publish
        self._sender = OscSender(hook)
        self._target: Target | None = None
        self._look_up_due = 0.0  # by the monotonic clock
        self._has_failed = False

    def write(self, update: Update) -> None:
        """Send the update's values. Audio that is not live sends nothing."""
        if update.provenance != "live":
            return
        if update.health and self._hook.covers(update.source.name):
            self._send(_state_of(update))
        for record in update.records:
            if self._wants(record):
                self._send(values_of(record))

    def tick(self) -> None:
        self._look_up_if_due()
        view = self._river()
        for place in view.places if view else ():
            if self._hook.is_for(place.name):
                due_s = max(place.next.arrival - time.time(), 0.0) if place.next else NOT_DUE
                self._send([((place.name, "due_s"), due_s)])

    def _wants(self, record: Record) -> bool:
        hook = self._hook
        is_chosen = hook.is_for(record["place"]) if "place" in record else hook.covers(record["source"])
        return is_chosen and (hook.on is None or record["type"] in hook.on or record.get("rule") in hook.on)

    def _look_up_if_due(self) -> None:
        """Look up the host on a thread of its own, since a slow name server must not hold up the audio."""
        if time.monotonic() >= self._look_up_due:
            self._look_up_due = time.monotonic() + LOOK_UP_S
            thread = threading.Thread(target=self._look_up, name=self._hook.label, daemon=True)
            thread.start()
            thread.join(0.1)

    def _look_up(self) -> None:
        try:
            self._target = self._sender.look_up()
        except Unavailable as error:
            self._fail(str(error))

    def _send(self, values: Iterable[Value]) -> None:
        self._look_up_if_due()
        target = self._target
        if target is None:
            return
        try:
            self._sender.send_values(target, values)
        except Unavailable as error:
            self._fail(str(error))

    def _fail(self, cause: str) -> None:
        if self._has_failed:
            return
        self._has_failed = True
        reason = f'Hook "{self._hook.label}" cannot send: {cause}.'
        log.warning("%s", reason)
        self._publish({"type": "hook_failed", "hook": self._hook.label, "reason": reason})


def _state_of(update: Update) -> Iterator[Value]:
    assert update.health
    state: Record = {"health": update.health.state, "listening": update.health.state == "listening"}
    state |= {f"{kind}_open": kind == update.open_event for kind in event_kinds()}
    if update.audio:
        state["level_db"] = max(level_db(update.audio[-1].mono.samples), FLOOR_DB)
    if update.readings and hasattr(update.readings[-1], "_asdict"):
        for name, value in update.readings[-1]._asdict().items():
            state[name] = value.value if isinstance(value, Enum) else value
    return fields_of((update.source.name,), {name: one for name, one in state.items() if not isinstance(one, dict)})
