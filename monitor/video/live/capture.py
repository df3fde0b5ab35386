"""One connection to a live source of video: a thread that decodes it into a buffer of pictures."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import av

from monitor.audio.live.capture import Connection
from monitor.audio.live.dropouts import steady_clock
from monitor.audio.live.source import Footage
from monitor.core.errors import MonitorError
from monitor.core.pictures import PICTURE_HZ, Picture
from monitor.video.decoding import PictureDecoder, video_track
from monitor.video.live.buffer import PictureBuffer
from monitor.video.live.sound import LiveSound, OwnSound

BUFFER_S = 12.0  # of pictures, which are up to 1.6 MB each. It holds a segment of HLS
MAX_KEY_FRAME_S = 60.0  # that a stream which is joined between two key frames may take to show a picture
_UNTIMED_FORMATS = ("mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc")  # FFmpeg makes their timestamps up


class VideoCapture(Connection[Footage]):
    """A subclass implements `_run`, which opens a container and calls `_decode`."""

    medium = "video"
    is_timed_by_arrival = False  # whatever its timestamps say

    def __init__(self, name: str, *, with_sound: bool) -> None:
        super().__init__(name)
        self._with_sound = with_sound
        self._sound = LiveSound()
        self._buffer = PictureBuffer(round(BUFFER_S * PICTURE_HZ))
        self._held_up = False

    def span_s(self, item: Footage) -> tuple[float, float]:
        return item.picture.start_s, item.picture.end_s

    def stop(self) -> None:
        super().stop()
        self._sound.stop()

    def _take(self, timeout_s: float) -> Footage | None:
        picture = self._buffer.read(timeout_s)
        if picture is None:
            return None
        sounds = self._sound.until(picture.end_s, self._origin_s)
        return Footage(picture, sounds, self._sound.fault)

    def _close(self) -> None:
        self._buffer.close()
        super()._close()

    def _separate_sound(self) -> LiveSound | None:
        """The sound that goes with these pictures, if it is not in their container."""
        return None

    def _decode(self, container: av.container.InputContainer, is_loss: Callable[[float], bool]) -> None:
        """Deliver the container's pictures. See `BlockBuilder` for `is_loss`."""
        track = video_track(container)
        if track is None:
            raise MonitorError(f'"{self.name}" carries no video. Turn video on at the camera, or check the address.')
        is_untimed = self.is_timed_by_arrival or container.format.name in _UNTIMED_FORMATS
        decoder = PictureDecoder(track, is_loss, steady_clock if is_untimed else None)
        tracks: list[av.stream.Stream] = [track]
        own_sound = OwnSound(self.name, lambda: decoder.origin_s)
        if self._with_sound and container.streams.audio and not is_untimed:
            tracks.append(container.streams.audio[0])
            self._sound = own_sound
        elif self._with_sound:
            self._start_separate_sound()
        # A source that is timed by its arrivals must never be kept waiting.
        frames = self._deliver_pictures(self._packets(container, tracks), decoder, wait=not is_untimed)
        own_sound.fill(frames, is_loss)

    def _start_separate_sound(self) -> None:
        sound = self._separate_sound()
        if sound is None:
            self._sound.fault = f'"{self.name}" carries no audio. Turn audio on at the camera.'
            return
        self._sound = sound
        sound.start()
        if self._stopped.is_set():
            sound.stop()

    def _packets(
        self, container: av.container.InputContainer, tracks: list[av.stream.Stream]
    ) -> Iterator["av.Packet[Any]"]:
        return container.demux(*tracks)

    def _deliver_pictures(
        self, packets: Iterable["av.Packet[Any]"], decoder: PictureDecoder, *, wait: bool
    ) -> Iterator[av.AudioFrame]:
        """Put the pictures in the buffer, and yield the audio frames that come between them."""
        usual_pause_s = self.pause_s
        opened_s = steady_clock()
        has_key_frame = decoder.is_intra_only
        for packet in packets:
            if self._stopped.is_set():
                return
            if isinstance(packet.stream, av.AudioStream):
                with suppress(av.InvalidDataError):  # the next frame's timestamp shows the gap
                    yield from packet.stream.decode(packet)
                continue
            has_key_frame = has_key_frame or packet.is_keyframe
            if not has_key_frame:  # the source is alive, so the watchdog is to wait
                self.pause_s = usual_pause_s + min(steady_clock() - opened_s, MAX_KEY_FRAME_S)
                continue
            for picture in decoder.push(packet):
                self.pause_s = usual_pause_s
                self._deliver(picture, wait=wait)

    def _deliver(self, picture: Picture, *, wait: bool) -> None:
        """A picture is taken as its slot starts, and arrives then."""
        self._clock.arrived(picture.start_s, steady_clock(), self._held_up)
        self._note_delivery(picture.start_s, self._clock.origin_s)
        self._held_up = self._buffer.write(picture, wait=wait)
        self._begun.set()
