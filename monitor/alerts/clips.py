"""Finding an alert's clip, which may still be on its way to the disk."""

import logging
import threading
import time
from pathlib import Path

from monitor.config.schema import Store
from monitor.core.errors import MonitorError
from monitor.core.records import Record, type_of
from monitor.store import clipfiles, sharing

FOLLOWING_WAIT_S = 15.0  # for a clip that is still being written, when it follows its alert
COMMAND_WAIT_S = 2.0  # the same for a command, which has started by then
REWRITING_S = 1.0  # when an event closes, its clip is written again in full
FRESH_S = 120.0  # an older alert's clip is there or never will be
POLL_S = 0.02

log = logging.getLogger(__name__)


def wait_for(store: Path, record: Record, age_s: float, wait_s: float, closing: threading.Event) -> Path | None:
    """The path of the record's clip, or None. It is written while the alert goes out, so this waits for it."""
    deadline = time.monotonic() + wait_s
    if _closes_event(record) and age_s < FRESH_S:
        closing.wait(REWRITING_S)
    while True:
        is_last_look = age_s >= FRESH_S or closing.is_set() or time.monotonic() >= deadline
        path = clipfiles.find(store, record["event"])
        if path or is_last_look:
            return path
        closing.wait(POLL_S)


def for_command(store: Store, record: Record, age_s: float, closing: threading.Event) -> Path | None:
    """The clip for a command: the scrambled copy if the settings ask for one, or None if it is not ready in time.

    Only the record that closes an event, which warns of nothing, waits for as long as a long clip's copy takes.
    """
    deadline = time.monotonic() + COMMAND_WAIT_S
    clip = wait_for(store.path, record, age_s, COMMAND_WAIT_S, closing)
    if clip is None or not store.scramble_speech:
        return clip
    copies = []

    def make_copy() -> None:
        try:
            copies.append(sharing.file(clip, store))
        except MonitorError as error:
            log.warning("A command gets no clip. %s", error)

    copying = threading.Thread(target=make_copy, name="scrambled copy", daemon=True)
    copying.start()
    copying.join(None if _closes_event(record) else deadline - time.monotonic())
    return copies[0] if copies else None


def _closes_event(record: Record) -> bool:
    record_type = type_of(record)
    return record_type.event is not None and not record_type.opens
