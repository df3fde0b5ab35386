"""Live operation: each source's pipeline on a thread of its own, and the outputs on the caller's."""

import queue
import threading
from collections.abc import Sequence
from typing import Protocol

from monitor.errors import MonitorError
from monitor.pipeline import Pipeline, Update

TICK_S = 0.05
QUEUE_LENGTH = 256  # when outputs stall, the ring buffer fills next, and its overrun is reported as a gap


class Output(Protocol):
    def write(self, update: Update) -> None: ...

    def tick(self) -> None:
        """Called many times a second, with or without news."""


def watch(pipelines: Sequence[Pipeline], outputs: Sequence[Output], stop: threading.Event) -> list[MonitorError]:
    """Run until every source has ended or `stop` is set, deliver the last records, and return the failures."""
    news: queue.Queue[Update | Exception | None] = queue.Queue(QUEUE_LENGTH)

    def work(pipeline: Pipeline) -> None:
        try:
            for update in pipeline.updates():
                news.put(update)
        except Exception as error:
            news.put(error)
        finally:
            news.put(None)

    for pipeline in pipelines:
        threading.Thread(target=work, args=(pipeline,), daemon=True).start()
    running, failures = len(pipelines), []
    try:
        while running:
            if stop.is_set():
                for pipeline in pipelines:
                    pipeline.source.stop()
            try:
                item = news.get(timeout=TICK_S)
            except queue.Empty:
                pass
            else:
                if item is None:
                    running -= 1
                elif isinstance(item, MonitorError):
                    failures.append(item)
                elif isinstance(item, Exception):
                    raise item
                else:
                    for output in outputs:
                        output.write(item)
            for output in outputs:
                output.tick()
    finally:
        for pipeline in pipelines:
            pipeline.source.stop()
    return failures
