"""One live source for the station's whole life: its pipeline, and then its health, levels, rules and checkpoints."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from monitor.audio.live.source import Connected, Disconnected, Footage, LiveSource, SourceEvent
from monitor.audio.source import Block, channel_columns
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.core.records import Record
from monitor.dsp.levels import Second
from monitor.pipeline.levels import Minutes, Scale
from monitor.pipeline.pipeline import Pipeline
from monitor.pipeline.update import HealthState, Update
from monitor.station.checkpointer import Checkpointer
from monitor.station.health import HealthMonitor, LagDetector
from monitor.station.rules import RuleWatcher
from monitor.station.uptime import Uptime

DEAFNESS_SHOWS_S = 120.0  # a microphone may have been dead for this long when it is called deaf
MIN_GLITCH_S = 3.0  # of noise in place of sound, for the processor to forget it
NOISE_SHOWS_S = 4.0  # and it has begun this much earlier than it was noticed
MAX_GLITCH_BLOCK_S = 5.0  # a longer block has been scored whole before a glitch in it is known

Deliver = Callable[[Update], None]


class SourceWorker:
    """Reads one source through its pipeline. `run` is its thread's body, and `stop` and `interrupt` are for others."""

    tail = True  # see `Pipeline.finish`

    def __init__(
        self,
        source: LiveSource,
        pipeline: Pipeline,
        health: HealthMonitor,
        scale: Scale,
        *,
        rules: Sequence[RuleWatcher] = (),
        checkpointer: Checkpointer | None = None,
        end_reason: str | None = None,
    ) -> None:
        """With an `end_reason`, a source that ends by itself gives `source_lost`."""
        self.source = source
        self.pipeline = pipeline
        self.scale = scale
        pipeline.set_scale(scale)
        self.stalled_s = 0.0  # the station counts it up, and each update resets it
        self._health = health
        self._lag = LagDetector()
        self._minutes = Minutes(scale)
        self._uptime = Uptime()
        self._rules = rules
        self._checkpointer = checkpointer
        self._end_reason = end_reason
        self._start_s = 0.0  # where this run's audio begins on the timeline
        self._event: SourceEvent | None = None  # the one that the pipeline has just taken
        self._deaf_since_s: float | None = None
        self._glitch_s = 0.0  # of noise so far, which has not yet lasted long enough to be deafness
        self._lock = threading.Lock()  # keeps the health, and the order in which it is told, the same for all

    def run(self, deliver: Deliver) -> None:
        """Listen until the source ends or is stopped. If it fails for good, the last update precedes the error."""
        if not self._resume():
            return
        if self._checkpointer and (reminder := self._checkpointer.reminder()):
            deliver(reminder)
        for update in self.pipeline.run(self._events(), tail=self.tail):
            with self._lock:
                for completed in self._updates_for(update):
                    deliver(completed)
                self.stalled_s = 0.0

    def stop(self, reason: str | None = None) -> None:
        """With a `reason`, the stop is not what the user wanted, and gives `source_lost`."""
        self._end_reason = reason
        self.source.stop()

    def interrupt(self, state: HealthState, reason: str, deliver: Deliver) -> None:
        """Tell that the source is lost, when its own thread cannot."""
        if not self._lock.acquire(blocking=False):
            return
        try:
            update = self.pipeline.update_with([])
            records = self._health.lose(state, reason, update.position_s, update.clock)
            records += self.pipeline.processor.review_health(self._health.health, update.position_s + self.stalled_s)
            if records:
                checkpoint = self._checkpointer.with_present_health() if self._checkpointer else None
                stamped = self.pipeline.stamp_all(records)
                health = self._health.health
                deliver(replace(update, records=stamped, health=health, made=time.time(), checkpoint=checkpoint))
        finally:
            self._lock.release()

    def _resume(self) -> bool:
        """Take up where the last run left off. False if the worker was stopped before it had."""
        if self._checkpointer:
            self._start_s = self._checkpointer.resume()
        clock = self.pipeline.clock
        if clock.origin is not None:  # the source may hang before its first event sets the clock
            self.pipeline.set_clock(Clock(clock.origin - self._start_s, clock.zone))
        return True

    def _updates_for(self, update: Update) -> Iterator[Update]:
        """What the station gets for one update of the pipeline."""
        yield self._complete(update)

    def _events(self) -> Iterator[SourceEvent]:
        """The source's events, on this worker's timeline."""
        unusable: MonitorError | None = None  # why the present connection's audio cannot be used
        try:
            for event in self._after_wait(self.source.events()):
                if self.source.origin is not None:
                    self.pipeline.set_clock(Clock(self.source.origin - self._start_s, self.pipeline.clock.zone))
                if isinstance(event, Connected):
                    unusable = self._check_channel(event)
                    event = event._replace(at_s=event.at_s + self._start_s)
                if unusable and not isinstance(event, Disconnected):
                    event = Disconnected(str(unusable), 0.0)
                self._event = event
                yield event
            if unusable:
                raise unusable
        finally:
            self._event = None
            if self._checkpointer:
                self._checkpointer.before_finish()

    def _after_wait(self, events: Iterator[SourceEvent]) -> Iterator[SourceEvent]:
        """A source's own seconds begin with its first audio. A timeline that goes on must count the wait too."""
        waited_s = 0.0
        for event in events:
            if isinstance(event, Disconnected):
                waited_s = event.for_s
            elif isinstance(event, Connected):
                if self._start_s:
                    self._start_s += math.ceil(waited_s)
                yield event
                break
            yield event
        yield from events

    def _check_channel(self, connected: Connected) -> MonitorError | None:
        """Another recorder may have been plugged in, with fewer channels."""
        if self.pipeline.info.has_pictures:  # its sound states its own format
            return None
        try:
            channel_columns(self.pipeline.info.name, connected.channels, self.pipeline.channel)
        except MonitorError as error:
            return error
        return None

    def _complete(self, update: Update) -> Update:
        """Add all that a live station knows beyond the task's records."""
        processor = self.pipeline.processor
        records = self._review_health(update)
        records += self._review_levels(update, update.seconds)
        records += self._uptime.review(update, is_deaf=self._health.health.state == "deaf")
        for rule in self._rules:
            records += rule.review(update)
        if not update.last:
            records += processor.maintain(update.now_s)
        update = replace(
            update,
            records=[*update.records, *self.pipeline.stamp_all(records)],
            health=self._health.health,
            age_s=0.0 if update.loss else self.source.age_s,
            made=time.time(),
            remark=processor.remark(),
        )
        return self._checkpointer.review(update) if self._checkpointer else update

    def _review_levels(self, update: Update, seconds: Sequence[Second]) -> list[Record]:
        """The `level` records that these seconds of the update complete."""
        is_deaf = self._health.health.state == "deaf"
        is_pause = update.last or update.loss is not None
        return self._minutes.push(seconds, update.clock, deaf=is_deaf, flush=is_pause)

    def _review_health(self, update: Update) -> list[Record]:
        """The records of a change of health, and then what the task makes of the health as it now is."""
        records = self._health_changes(update)
        if not update.last:
            records += self.pipeline.processor.review_health(self._health.health, update.now_s)
        return records

    def _health_changes(self, update: Update) -> list[Record]:
        health = self._health
        if update.loss:
            reason, for_s, state = update.loss
            records = health.lose(state, reason, update.position_s, update.clock, for_s)
            return [] if update.last else records  # the pipeline has recorded a final failure itself
        if update.last and self._end_reason:
            return health.lose("ended", self._end_reason, update.position_s, update.clock)
        if update.last:
            health.end_quietly()
            return []
        if not isinstance(self._event, Block | Footage):
            return []
        records = health.hear(update, lagging=self._is_lagging())
        self._discard_deaf_spell(update.position_s)
        self._discard_glitch(sum(second.end_s - second.start_s for second in update.seconds))
        return records

    def _is_lagging(self) -> bool:
        return self._lag.is_lagging(self.source.age_s, time.monotonic()) or self.source.lagging

    def _discard_deaf_spell(self, position_s: float) -> None:
        """Once the microphone hears again, the processor must not take what it gave meanwhile for the site's sound."""
        if self._health.deafness.fault:
            if self._deaf_since_s is None:
                self._deaf_since_s = position_s
        elif self._deaf_since_s is not None:
            self.pipeline.processor.discard(position_s - self._deaf_since_s + DEAFNESS_SHOWS_S)
            self._deaf_since_s = None

    def _discard_glitch(self, heard_s: float) -> None:
        """The same for a few seconds of noise. Left among the recent windows, they would hide a bore's steady rise."""
        deafness = self._health.deafness
        if deafness.fault or heard_s > MAX_GLITCH_BLOCK_S:
            self._glitch_s = 0.0
        elif deafness.suspects_noise:
            self._glitch_s += heard_s
        elif heard_s:
            if self._glitch_s >= MIN_GLITCH_S:
                self.pipeline.processor.discard(NOISE_SHOWS_S + self._glitch_s + heard_s)
            self._glitch_s = 0.0
