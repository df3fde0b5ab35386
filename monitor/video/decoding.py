"""From a video track's packets to pictures, for files, streams and cameras alike."""

from collections import deque
from collections.abc import Callable
from typing import Any

import av
from av.stream import Disposition

from monitor.core.pictures import PICTURE_S, Picture
from monitor.video.grey import GreyConverter
from monitor.video.sampling import MAX_HOLD_S, Sampler

MAX_FRAME_PX = 8192 * 8192  # the decoder refuses a larger frame
USUAL_RATE_HZ = 25  # of a track that states neither its timestamps nor its rate
REORDERED_PACKETS = 16  # the most by which a codec sends frames out of their order
_SKIPPING_CODECS = ("h264", "mpeg2video", "mpeg4")  # not HEVC, where a higher layer may need a "non-reference" frame
_TEXT_CODECS = ("ansi", "bintext", "idf", "xbin")  # FFmpeg would draw a text file
_WHOLE_FRAMES = (0, 1)  # FFmpeg's field orders "unknown" and "progressive"


def video_track(container: av.container.InputContainer) -> av.VideoStream | None:
    """The first that can be decoded. An album's cover is no video."""
    for track in container.streams.video:
        is_cover = bool(track.disposition & Disposition.attached_pic)
        if not is_cover and track.codec_context and track.codec_context.name not in _TEXT_CODECS:
            return track
    return None


class PictureDecoder:
    """Decodes one track. A frame that will not be shown is skipped, unless another is built on it."""

    def __init__(
        self,
        track: av.VideoStream,
        is_loss: Callable[[float], bool] | None = None,
        now_s: Callable[[], float] | None = None,
    ) -> None:
        """See `Sampler` for `is_loss`. With `now_s`, frames are timed by that clock, and not by their timestamps."""
        self.damaged = 0  # packets that could not be decoded
        self._codec = track.codec_context
        self._codec.options = {"max_pixels": str(MAX_FRAME_PX)}
        self._codec.thread_count = 1
        self._sampler = Sampler(GreyConverter(float(track.sample_aspect_ratio or 0)), is_loss)
        self._now_s = now_s
        self._tick_s = float(track.time_base or 0)
        self._usual_s = 1 / float(track.guessed_rate or track.average_rate or USUAL_RATE_HZ)
        self._time_s = 0.0  # of the latest frame
        self._duration_s = 0.0
        self._sent_s: deque[float] = deque(maxlen=REORDERED_PACKETS)  # the timestamps of the latest wanted packets
        self.is_intra_only = self._codec.codec.intra_only  # every frame stands alone
        self._can_skip = self._codec.name in _SKIPPING_CODECS and self._codec.field_order in _WHOLE_FRAMES

    @property
    def origin_s(self) -> float | None:
        """The timestamp of second 0, once there is a picture."""
        return self._sampler.origin_s

    def push(self, packet: "av.Packet[Any]") -> list[Picture]:
        """The pictures that this packet completes. An empty packet ends the track."""
        arrived_s = self._now_s() if self._now_s else None
        is_wanted = self._is_wanted(packet, arrived_s)
        if self.is_intra_only and not is_wanted:
            return []
        if self._can_skip:
            self._codec.skip_frame = "DEFAULT" if is_wanted else "NONREF"
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            self.damaged += 1
            self._sent_s.clear()
            return []
        pictures = []
        for frame in frames:
            self._time(frame, arrived_s)
            stated_s = MAX_HOLD_S if self._now_s else self._duration_s
            pictures += self._sampler.push(frame, self._time_s, stated_s)
        return pictures

    def finish(self) -> list[Picture]:
        """The pictures for which the last frame is still shown."""
        return self._sampler.finish(self._duration_s)

    def _is_wanted(self, packet: "av.Packet[Any]", arrived_s: float | None) -> bool:
        """It is, unless an earlier frame of its slot has gone to the decoder."""
        time_s = arrived_s
        if time_s is None and packet.pts is not None:
            time_s = packet.pts * self._tick_s
        if time_s is None or not packet.size or self.origin_s is None:
            return True
        slot = self._sampler.slot_of(time_s)
        for sent_s in self._sent_s:
            if time_s - PICTURE_S < sent_s < time_s and self._sampler.slot_of(sent_s) == slot:
                return False
        self._sent_s.append(time_s)
        return True

    def _time(self, frame: av.VideoFrame, arrived_s: float | None) -> None:
        """A frame without a timestamp follows the last one."""
        stamp = frame.best_effort_timestamp
        if arrived_s is not None:
            self._time_s = arrived_s
        elif stamp is None:
            self._time_s += self._duration_s
        else:
            self._time_s = stamp * self._tick_s
        self._duration_s = frame.duration * self._tick_s or self._usual_s
