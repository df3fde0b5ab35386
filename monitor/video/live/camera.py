"""Capture from a camera, with a microphone if its sound is wanted."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import av

from monitor.audio.live.device import Device
from monitor.core.errors import MonitorError
from monitor.video.live import cameras
from monitor.video.live.capture import VideoCapture
from monitor.video.live.sound import BUFFER_S, SCHEDULE, LiveSound, SeparateSound

POLL_S = 0.01  # of a driver that does not wait for its next frame


class Camera(VideoCapture):
    """A camera, which is looked for afresh with each connection."""

    remedy = "Check its cable, that no other program has it, and that this user may open it."
    is_timed_by_arrival = True

    def __init__(self, name: str, source: str, microphone: str | None, channel: int) -> None:
        """`microphone` is an input device's name. Without one, no sound is opened."""
        super().__init__(name, with_sound=microphone is not None)
        self._source = source
        self._microphone = microphone
        self._channel = channel

    def _run(self) -> None:
        camera = cameras.choose(self._source)
        try:
            with _open(camera) as container:
                self._decode(container, self._fits_clock)
        except av.FFmpegError as error:
            raise MonitorError(f'Cannot read the camera "{self.name}": {error.strerror}. {self.remedy}') from None

    def _separate_sound(self) -> LiveSound:
        assert self._microphone is not None
        name = f"the microphone of {self.name}"
        return SeparateSound(partial(Device, name, self._microphone, self._channel, SCHEDULE, BUFFER_S))

    def _packets(
        self, container: av.container.InputContainer, tracks: list[av.stream.Stream]
    ) -> Iterator["av.Packet[Any]"]:
        """macOS says "try again" while it has no frame."""
        while not self._stopped.is_set():
            try:
                yield from container.demux(*tracks)
                return
            except av.BlockingIOError:
                self._stopped.wait(POLL_S)


def _open(camera: cameras.CameraInfo) -> av.container.InputContainer:
    """With the first of the driver's options that the camera takes."""
    driver = cameras.DRIVER
    opener = partial(av.open, driver.address.format(camera.name), "r", driver.format)
    for options in driver.options[:-1]:
        try:
            return opener(container_options=options)
        except av.FFmpegError:
            continue
    return opener(container_options=driver.options[-1])
