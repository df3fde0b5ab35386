"""Work that takes seconds of a core, or much memory: decoding clips, drawing and exporting."""

from collections.abc import Callable
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

from monitor.web.replies import Refusal

MAX_WAITING = 20

Result = TypeVar("Result")


class JobQueue:
    """Runs one slow job at a time, so that the sources keep their share of the computer however many people ask."""

    def __init__(self) -> None:
        self._limiter = CapacityLimiter(1)

    async def run(self, job: Callable[[], Result]) -> Result:
        if self._limiter.statistics().tasks_waiting >= MAX_WAITING:
            raise Refusal("too_many", "The station is busy with other downloads. Try again.", {"Retry-After": "5"})
        return await to_thread.run_sync(job, abandon_on_cancel=True, limiter=self._limiter)
