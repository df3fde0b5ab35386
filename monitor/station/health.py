"""Whether a source can hear. This is the one place that decides it, and each change gives a record.

A source is in the first of these states that applies: lost as its connection says (disconnected, blocked or ended),
lagging, deaf, masked, listening. Until its first audio it is starting. A masked source is not lost, and its task
gives the records of that. A source of video is deaf while its picture is black or frozen.
"""

from collections.abc import Sequence
from typing import Any

from monitor.audio.live.arrival import MAX_LAG_S
from monitor.core.clock import Clock
from monitor.core.pictures import PICTURE_S
from monitor.core.records import Record
from monitor.pipeline.deafness.detector import DeafnessDetector
from monitor.pipeline.picture_faults import PictureFault, PictureWatch
from monitor.pipeline.pictures import sound_lost
from monitor.pipeline.update import Health, HealthState, Update

CAUGHT_UP_S = 10.0  # a source that lagged is well again under this
LAG_LASTS_S = 3.0  # a burst of waiting audio is old too, but only for an instant
CHANNEL_LOST_AFTER_S = 30.0  # a steady river may pass for hiss for some seconds, and be left out of the mix for those
CHANNEL_WELL_AFTER_S = 600.0  # a channel that fails again sooner has the same fault
_LAGGING = (
    f"Lagging: its audio comes over {MAX_LAG_S:.0f} s late, so alerts would too. "
    "Check the network, the recorder's rate, and this computer's load."
)
_VIDEO_LAGGING = (
    f"Lagging: its pictures come over {MAX_LAG_S:.0f} s late. "
    "Check the network and this computer's load, or have the camera send a smaller picture."
)


class LagDetector:
    """Tells a source that stays behind from one that is catching up."""

    def __init__(self) -> None:
        self._is_lagging = False
        self._since: float | None = None

    def is_lagging(self, age_s: float, now: float) -> bool:
        """Take the age of the latest audio, and the time by the monotonic clock."""
        if age_s <= CAUGHT_UP_S:
            self._is_lagging = False
        if age_s <= MAX_LAG_S:
            self._since = None
        elif self._since is None:
            self._since = now
        elif now - self._since >= LAG_LASTS_S:
            self._is_lagging = True
        return self._is_lagging


class ChannelDamper:
    """Decides when people are told of a channel that is left out of the mix: once, and only if that lasts."""

    def __init__(self) -> None:
        self._out_s: dict[int, float] = {}  # by channel: for how long it has been left out
        self._well_s: dict[int, float] = {}  # by each that has been told of: for how long it has been back

    def newly_lost(self, left_out: Sequence[int], heard_s: float) -> list[int]:
        """Take the channels that were left out of all the last `heard_s` of audio."""
        self._out_s = {channel: self._out_s.get(channel, 0.0) + heard_s for channel in left_out}
        for channel, well_s in list(self._well_s.items()):
            self._well_s[channel] = 0.0 if channel in left_out else well_s + heard_s
            if self._well_s[channel] >= CHANNEL_WELL_AFTER_S:
                del self._well_s[channel]
        lasting = [channel for channel, out_s in self._out_s.items() if out_s >= CHANNEL_LOST_AFTER_S]
        lost = [channel for channel in lasting if channel not in self._well_s]
        self._well_s.update(dict.fromkeys(lost, 0.0))
        return lost


class HealthMonitor:
    """One source's health, from its connection, its lag and its signal. It does no I/O."""

    def __init__(self, deafness: DeafnessDetector) -> None:
        self.deafness = deafness
        self.health = Health()
        self.lost_at: float | None = None  # POSIX, while people believe it lost. An earlier run may have told them
        self._outage_s = 0.0  # the longest without audio since then
        self._channels = ChannelDamper()

    def hear(self, update: Update, *, lagging: bool) -> list[Record]:
        """Take the update of a block."""
        records = []
        fault = self.deafness.fault
        left_out = set(self.deafness.left_out)  # throughout this update
        changes = self.deafness.push(update.audio, update.seconds, update.position_s)
        if update.audio:
            records += self._change(_connected(fault, lagging, update.masking), update.audio[0].start_s, update.clock)
        for hearing in changes:
            records += self._change(_connected(hearing.fault, lagging, update.masking), hearing.at_s, update.clock)
            left_out &= set(hearing.left_out)
        records += self._note_channels(update, sorted(left_out))
        if self.health.state == "listening":
            self.health = Health("listening", doubt=self.deafness.suspicion or "")
        return records

    def lose(self, state: HealthState, reason: str, at_s: float, clock: Clock, for_s: float = 0.0) -> list[Record]:
        """No audio has come since `at_s`, for `for_s`."""
        records = self._change(Health(state, reason), at_s, clock)
        self._outage_s = max(self._outage_s, for_s)
        return records

    def snapshot(self) -> dict[str, Any]:
        """What is known of the signal, as JSON, for a checkpoint."""
        return self.deafness.snapshot()

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.deafness.restore(snapshot)

    def end_quietly(self) -> None:
        """It was stopped on purpose, which is no news to anyone."""
        self.health = Health("ended", "It has been stopped.")

    def _change(self, health: Health, at_s: float, clock: Clock) -> list[Record]:
        is_change = health.state != self.health.state
        self.health = health
        if not is_change:
            return []
        if health.is_lost:
            if self.lost_at is None:
                self.lost_at = clock.posix(at_s)
                self._outage_s = 0.0
            return [{"type": "source_lost", "start_s": at_s, "state": health.state, "reason": health.reason}]
        if self.lost_at is None:
            return []
        lost_s = max(clock.posix(at_s) - self.lost_at, self._outage_s)
        self.lost_at = None
        return [{"type": "source_restored", "start_s": at_s, "lost_s": lost_s}]

    def _note_channels(self, update: Update, left_out: Sequence[int]) -> list[Record]:
        if self.deafness.fault or self.deafness.suspicion:  # a source that hears nothing shows nothing of its channels
            return []
        heard_s = sum(second.end_s - second.start_s for second in update.seconds)
        lost = self._channels.newly_lost(left_out, heard_s)
        if not lost:
            return []
        reason = f"Channel {lost[0]} is dead or noisy, and is left out of the mix. Check its microphone and cable."
        if len(lost) > 1:
            numbers = " and ".join(map(str, lost))
            reason = f"Channels {numbers} are dead or noisy, and are left out of the mix. Check their microphones."
        return [{"type": "channel_lost", "start_s": update.position_s, "channels": lost, "reason": reason}]


class CameraHealth(HealthMonitor):
    """The health of a source of video, which goes by its pictures. Deaf sound is told of, and does not make it lost."""

    def __init__(self, deafness: DeafnessDetector, watch: PictureWatch) -> None:
        """The pipeline shows `watch` each picture."""
        super().__init__(deafness)
        self._watch = watch

    def hear(self, update: Update, *, lagging: bool) -> list[Record]:
        """Take the update of a picture."""
        health = Health("listening")
        if lagging:
            health = Health("lagging", _VIDEO_LAGGING)
        elif self._watch.fault:
            health = Health("deaf", self._watch.fault.value)
        records = self._change(health, update.position_s - PICTURE_S, update.clock)
        if update.audio:
            was_deaf = self.deafness.fault is not None
            self.deafness.push(update.audio, update.seconds, update.position_s)
            if self.deafness.fault and not was_deaf:
                records.append(sound_lost(f"Deaf: {self.deafness.fault}.", update.position_s))
        return records

    def snapshot(self) -> dict[str, Any]:
        fault = self._watch.fault
        return super().snapshot() | {"picture_fault": fault.name if fault else None}

    def restore(self, snapshot: dict[str, Any]) -> None:
        super().restore(snapshot)
        self._watch.fault = PictureFault.__members__.get(str(snapshot.get("picture_fault")))


def _connected(fault: str | None, lagging: bool, masking: str) -> Health:
    """The health of a source whose audio is coming."""
    if lagging:
        return Health("lagging", _LAGGING)
    if fault:
        return Health("deaf", f"Deaf: {fault}.")
    if masking:
        return Health("masked", masking)
    return Health("listening")
