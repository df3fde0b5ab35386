"""One source of video through one task. Its pictures keep the time, and any sound follows them."""

from dataclasses import replace

from monitor.audio.live.source import Connected, Footage, Sound, SourceEvent
from monitor.audio.source import channel_columns
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.core.pictures import PICTURE_S, Picture
from monitor.core.records import Record
from monitor.pipeline.picture_faults import PictureFault, PictureWatch
from monitor.pipeline.pipeline import MIN_GAP_S, Pipeline
from monitor.pipeline.task import PictureTask, Result
from monitor.pipeline.update import Update

SOUND_LOST_AFTER_S = 30.0
_NO_SOUND = "No sound comes with the pictures. Check the microphone."
_CAMERA_RECORDS = ("source_lost", "source_restored")


class PicturePipeline(Pipeline):
    """Turns footage into updates. The processor hears the sound up to each picture's end, and then sees the picture.

    No update holds a picture.
    """

    def __init__(
        self,
        name: str,
        task: PictureTask,
        clock: Clock,
        *,
        channel: int = 0,
        metered: bool = False,
        watch: PictureWatch | None = None,
    ) -> None:
        """A caller that brings its own `watch` tells of faults itself. Otherwise the updates have their records."""
        super().__init__(name, task, clock, channel=channel, metered=metered)
        self.info = self.info._replace(has_sound=task.hears, has_pictures=True)
        self._watch = watch or PictureWatch()
        self._tells_faults = watch is None
        self._lost_s: float | None = None  # when the fault that has been told of was found
        self._connected_s = 0.0  # where the present connection's second 0 lies
        self._has_seen = False
        self._sound_format: tuple[int, int, float] | None = None  # the windower's rate, channels and first second
        self._soundless_s = 0.0
        self._is_sound_lost = False

    def take(self, event: SourceEvent) -> Update:
        if isinstance(event, Footage):
            return self._take_footage(event)
        return super().take(event)

    def stamp(self, record: Record) -> Record:
        if record["type"] in _CAMERA_RECORDS:
            record = record | {"camera": True}
        return super().stamp(record)

    def _connect(self, connected: Connected) -> Update:
        self._connected_s = connected.at_s
        self._sound_format = None
        return self.update_with([])

    def _flush(self) -> Update:
        """The end of the sound does not move the position, which is that of the pictures."""
        position_s = self.position_s
        update = super()._flush()
        self.position_s = position_s
        return replace(update, position_s=position_s)

    def _take_footage(self, footage: Footage) -> Update:
        picture = footage.picture._replace(start_s=self._connected_s + footage.picture.start_s)
        footage = self._with_usable_sound(footage)
        gaps = []
        if self._has_seen and picture.start_s > self.position_s + MIN_GAP_S:
            gaps.append(
                self.stamp({"type": "gap", "start_s": self.position_s, "end_s": picture.start_s, "camera": True})
            )
        heard = [self._hear(sound) for sound in footage.sounds]
        seen = self._see(picture)
        self._has_seen = True
        self.position_s = picture.end_s
        self.processed_s = picture.end_s
        records = gaps + [record for update in heard for record in update.records]
        records += map(self.stamp, [*self._fault_records(picture), *self._sound_records(footage), *seen.records])
        readings = [reading for update in heard for reading in update.readings]
        audio = [chunk for update in heard for chunk in update.audio]
        seconds = [second for update in heard for second in update.seconds]
        return replace(self._update(records, readings + seen.readings, audio, seconds), pictures=1)

    def _with_usable_sound(self, footage: Footage) -> Footage:
        """Sound that lacks the chosen channel is lost, and does not end the source."""
        try:
            for sound in footage.sounds:
                channel_columns(self.info.name, sound.block.samples.shape[1], self.channel)
        except MonitorError as error:
            return Footage(footage.picture, sound_fault=str(error))
        return footage

    def _hear(self, sound: Sound) -> Update:
        at_s = self._connected_s + sound.at_s
        sound_format = (sound.rate_hz, sound.block.samples.shape[1], at_s)
        if sound_format != self._sound_format:
            self._start_windower(Connected(*sound_format))
            self._sound_format = sound_format
        assert self._windower
        return self._process(self._windower.push(sound.block))

    def _see(self, picture: Picture) -> Result:
        """A picture that is known to be frozen says nothing of the present."""
        self._watch.push(picture)
        if self._watch.fault is PictureFault.FROZEN:
            return Result(self.processor.idle(self.position_s, PICTURE_S), [])
        result = self.processor.see(picture)
        if self.processor.has_sight:
            self._watch.note_found()
        return result

    def _fault_records(self, picture: Picture) -> list[Record]:
        fault = self._watch.fault
        if not self._tells_faults:
            return []
        if fault and self._lost_s is None:
            self._lost_s = picture.start_s
            return [{"type": "source_lost", "start_s": picture.start_s, "state": "deaf", "reason": fault.value}]
        if not fault and self._lost_s is not None:
            lost_s = picture.start_s - self._lost_s
            self._lost_s = None
            return [{"type": "source_restored", "start_s": picture.start_s, "lost_s": lost_s}]
        return []

    def _sound_records(self, footage: Footage) -> list[Record]:
        """Sound that is wanted and does not come is told of once, and again if it has come back in between."""
        if footage.sounds or not self.task.hears:
            self._soundless_s = 0.0
            self._is_sound_lost = False
            return []
        self._soundless_s += PICTURE_S
        if self._is_sound_lost or not (footage.sound_fault or self._soundless_s > SOUND_LOST_AFTER_S):
            return []
        self._is_sound_lost = True
        return [sound_lost(footage.sound_fault or _NO_SOUND, self.position_s)]


def sound_lost(reason: str, at_s: float) -> Record:
    """The record that a source of video has lost its sound, which does not make it lost."""
    return {
        "type": "channel_lost",
        "start_s": at_s,
        "channels": [],
        "reason": f"{reason} The pictures go on without it.",
    }
