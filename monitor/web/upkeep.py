"""The routes for whoever looks after the station: its disk, its hooks and its tables."""

import shutil
import time
from collections.abc import Mapping
from contextlib import suppress

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import Response

from monitor import tasks
from monitor.alerts.examples import at_own_place, example_alert
from monitor.alerts.trial import try_hook
from monitor.config.hooks import KINDS, Hook
from monitor.config.schema import Config, Store
from monitor.core.errors import UsageError, suggest
from monitor.core.records import Record
from monitor.store import clipfiles
from monitor.web.live import Live
from monitor.web.replies import Refusal, read_object, reply, required_text


class Upkeep:
    """The routes of the Station page. None shows a hook's address or command, which may hold secrets."""

    def __init__(self, live: Live, configs: Mapping[str, Config]) -> None:
        """`configs` are the sources' own settings, by name."""
        self._live = live
        self._configs = configs
        self._being_tested: set[str] = set()

    def station(self, request: Request) -> Response:
        live = self._live
        storage = live.station.storage
        waiting = storage.waiting() if storage else {}
        return reply(
            {
                "started": live.clock.isoformat(time.time() - live.uptime_s),
                "uptime_s": live.uptime_s,
                "disk": _disk(live.config.store) if storage else None,
                "store_failure": storage.writer.failure if storage else None,
                "viewers": live.viewers,
                "hooks": [_described(hook, waiting) for hook in live.config.hooks],
                "tables": self._tables(),
            }
        )

    async def test_hook(self, request: Request) -> Response:
        body = await read_object(request)
        hook = self._hook_named(required_text(body, "hook", 300))
        if body.get("confirm") is not True:
            raise UsageError('A test reaches real people, and may sound a siren. Add "confirm": true.')
        if hook.label in self._being_tested:
            raise Refusal("too_many", "That hook is being tested. Wait for the outcome.", {"Retry-After": "5"})
        self._being_tested.add(hook.label)
        try:
            alert = at_own_place(example_alert("test", self._live.config.site), hook)
            worked, outcome = await to_thread.run_sync(try_hook, hook, alert, abandon_on_cancel=True)
        finally:
            self._being_tested.discard(hook.label)
        return reply({"ok": worked, "outcome": outcome})

    def _hook_named(self, name: str) -> Hook:
        hooks = self._live.config.hooks
        for hook in hooks:
            if hook.label.casefold().split() == name.casefold().split():
                return hook
        remedy = suggest(name, [hook.label for hook in hooks]) if hooks else "Add [[hooks]] to the settings."
        raise Refusal("not_found", f'There is no hook "{name}". {remedy}')

    def _tables(self) -> list[Record]:
        tables = []
        for source in self._live.station.sources:
            config = self._configs.get(source.name, self._live.config)
            tables += [{"source": source.name, **table} for table in tasks.get(source.task).tables(config, time.time())]
        return tables


def _described(hook: Hook, waiting: Mapping[str, int]) -> Record:
    kind = next(kind for kind in KINDS if getattr(hook, kind))
    return {"name": hook.label, "kind": kind, "waiting": waiting.get(hook.label, 0)}


def _disk(store: Store) -> Record | None:
    clips_bytes = 0
    for clip in clipfiles.listed(store.path):
        with suppress(OSError):  # it has just been pruned
            clips_bytes += clip.path.stat().st_size
    with suppress(OSError):
        usage = shutil.disk_usage(store.path)
        sizes = {"free_mb": usage.free, "total_mb": usage.total, "clips_mb": clips_bytes}
        return {name: round(size / 1e6) for name, size in sizes.items()} | {"min_free_mb": store.free_mb}
    return None
