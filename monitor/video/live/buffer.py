"""The pictures between the capture thread and the pipeline."""

import threading
from collections import deque

from monitor.core.pictures import Picture


class PictureBuffer:
    """One writer, one reader. Unless it asks to wait for room, the writer pushes the oldest picture out."""

    def __init__(self, capacity: int) -> None:
        self._pictures: deque[Picture] = deque(maxlen=capacity)
        self._closed = False
        self._changed = threading.Condition()

    def write(self, picture: Picture, *, wait: bool) -> bool:
        """Append it, and say whether it waited for room."""
        with self._changed:
            waited = wait and not self._has_room()
            if waited:
                self._changed.wait_for(lambda: self._has_room() or self._closed)
            if not self._closed:
                self._pictures.append(picture)
                self._changed.notify_all()
            return waited

    def read(self, timeout_s: float) -> Picture | None:
        """The oldest. None after `timeout_s`, or once closed and empty."""
        with self._changed:
            self._changed.wait_for(lambda: self._pictures or self._closed, timeout_s)
            if not self._pictures:
                return None
            self._changed.notify_all()
            return self._pictures.popleft()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _has_room(self) -> bool:
        return len(self._pictures) != self._pictures.maxlen
