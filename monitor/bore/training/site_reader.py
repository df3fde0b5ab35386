"""Reading the recordings that `train` and `evaluate` are given for bores."""

import argparse

from monitor.audio.timestamps import TimeReader
from monitor.bore.methods import Method
from monitor.bore.settings import BoreSettings
from monitor.bore.training import reviewed
from monitor.bore.training.examples import Example
from monitor.bore.training.extraction import examples_of
from monitor.bore.training.site import Site
from monitor.config.schema import Config
from monitor.core.errors import MonitorError, UsageError
from monitor.core.parallel import Workers
from monitor.terminal.messages import say
from monitor.terminal.progress import progress


class SiteReader:
    """Reads the data that the command line names, and tells the user what is odd about it."""

    def __init__(self, options: argparse.Namespace, config: Config) -> None:
        hints = BoreSettings.of(config).hints(config)
        self.site = Site.read(options.data, TimeReader.of(config), options.arrivals, hints) if options.data else Site()
        self._channel = config.audio.channel
        self._workers = Workers(options.jobs, options.cluster, options.resume)
        self._notes_told = 0
        self._examples: dict[str, list[Example]] = {}  # by the name of their method
        if options.reviewed:
            self._add_reviewed(config)

    def examples(self, method: Method) -> list[Example]:
        name = method.features.name
        if name not in self._examples:
            self._examples[name] = self._read(method)
        return self._examples[name]

    def _read(self, method: Method) -> list[Example]:
        with progress("Reading", len(self.site.files)) as advance:
            examples = examples_of(self.site, method, self._channel, self._workers, advance)
        for note in self.site.notes[self._notes_told :]:
            say(note)
        self._notes_told = len(self.site.notes)
        return examples

    def _add_reviewed(self, config: Config) -> None:
        if self.site.arrivals:
            raise UsageError("--reviewed cannot be mixed with arrival times. Add those with `monitor review --missed`.")
        marked, without_clip = reviewed.recordings(config.store.path)
        if without_clip:
            say(f"{without_clip} marked bore(s) have no clip, and are left out.")
        if not marked:
            raise MonitorError("No marked bore has a clip. Mark some with `monitor review`.")
        self.site.files += marked
