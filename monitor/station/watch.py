"""Running the feeds, each on a thread of its own, until they end or are stopped."""

import threading
import time
from collections.abc import Sequence

from monitor.core.errors import MonitorError
from monitor.outputs.output import Output
from monitor.station import systemd
from monitor.station.memory import Housekeeper
from monitor.station.output_worker import OutputWorker
from monitor.station.source_worker import SourceWorker

TICK_S = 0.25
HUNG_S = 60.0  # a feed shows life every few seconds, even while its source is lost
CLOSING_S = 15.0


def watch(feeds: Sequence[SourceWorker], outputs: Sequence[Output], stop: threading.Event) -> list[MonitorError]:
    """Deliver the last records, and return the failures that ended a feed. Any other error ends the station."""
    failures, crashes = list[MonitorError](), list[BaseException]()

    def crash(error: BaseException) -> None:
        crashes.append(error)
        stop.set()

    lanes = [OutputWorker(output, 8 + 2 * len(feeds), crash) for output in outputs]

    def work(feed: SourceWorker) -> None:
        try:
            for update in feed.updates():
                for lane in lanes:
                    lane.put(update)
        except MonitorError as error:
            failures.append(error)
        except BaseException as error:
            farewell = feed.pipeline.farewell(f"monitor has failed ({type(error).__name__}). Start it again.")
            for lane in lanes:
                lane.put(farewell)
            crash(error)

    threads = {threading.Thread(target=work, args=(feed,), daemon=True): feed for feed in feeds}
    housekeeper, watchdog = Housekeeper(), systemd.Watchdog()
    for thread in threads:
        thread.start()
    try:
        while (running := [thread for thread in threads if thread.is_alive()]) and not stop.is_set():
            if all(time.monotonic() - threads[thread].stirred < HUNG_S for thread in running):
                watchdog.feed()
            housekeeper.tidy()
            running[0].join(TICK_S)
    except KeyboardInterrupt as error:  # in a program that uses the library
        crash(error)
    housekeeper.close()
    systemd.notify("STOPPING=1")
    for feed in feeds:
        feed.supply.stop()
    deadline = time.monotonic() + CLOSING_S
    for thread in threads:
        thread.join(deadline - time.monotonic())
    for lane in lanes:
        lane.close()
    deadline = time.monotonic() + CLOSING_S
    for lane in lanes:  # where the sources simply ended, a slow reader of the records is waited for
        lane.join(deadline - time.monotonic() if stop.is_set() else None)
    if crashes:
        raise crashes[0]
    return failures
