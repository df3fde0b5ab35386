"""What came of a scenario: when the station was up, what it said of itself, and what the hooks got."""

from typing import NamedTuple

import numpy as np

from tests.soak.scenario import Bore
from tests.soak.sound import Microphone


class Uptime(NamedTuple):
    """One life of the station, until it was killed or told to stop."""

    start_s: float
    end_s: float
    was_killed: bool
    booted_s: float


class Sound(NamedTuple):
    """The sound that raised an alert, found by its samples. So nothing that the station says of time is trusted."""

    bore: Bore
    at_s: int


class Call(NamedTuple):
    """One message that a webhook got, or one run of the command."""

    at_s: float
    hook: str
    record: dict
    is_taken: bool  # or else the station is told that it failed
    sound: Sound | None  # for a bore's alert or its confirmation

    @property
    def type(self):
        return self.record["type"]

    @property
    def age_s(self):
        """The true one."""
        return self.at_s - self.sound.at_s

    def __str__(self):
        shown = ("source", "state", "event", "unconfirmed", "late_s", "hook")
        fields = " ".join(f"{name}={self.record[name]}" for name in shown if name in self.record)
        heard = f", for the sound at {self.sound.at_s}" if self.sound else ""
        return f"{self.hook} gets {self.type} {fields}{heard}"


class Outcome:
    """The journal, put in order for the checks."""

    def __init__(self, scenario, entries, stored):
        self.stored = stored  # the database's rows of bores
        self._entries = entries
        self.crashes = [entry["text"] for entry in self._all("crash")]
        self.uptimes = [
            Uptime(start["at_s"], stop["at_s"], stop["is_kill"], start["booted_s"])
            for start, stop in zip(self._all("start"), self._all("stop"), strict=True)
        ]
        self.sounds = {}  # by event
        for entry in self._all("alert"):
            if entry["excerpt"] and entry["event"] not in self.sounds:
                microphone = Microphone(scenario, scenario.source(entry["source"]))
                if found := microphone.locate(np.array(entry["excerpt"])):
                    self.sounds[entry["event"]] = Sound(*found)
        self.calls = [self._call(entry) for entry in self._all("call")]

    def calls_of(self, hook, *types, source=None):
        calls = [call for call in self.calls if call.hook == hook and call.type in types]
        return [call for call in calls if source in (None, call.record["source"])]

    def calls_for(self, bore, hook, record_type="bore_alert"):
        return [call for call in self.calls_of(hook, record_type) if call.sound and call.sound.bore == bore]

    def states(self, source):
        """Each change of the source's health in `status()`, as (second, state)."""
        return [(entry["at_s"], entry["state"]) for entry in self._all("status") if entry["source"] == source]

    def uptime_at(self, at_s):
        """The life that had last begun."""
        return [uptime for uptime in self.uptimes if uptime.start_s <= at_s][-1]

    def _all(self, what):
        return [entry for entry in self._entries if entry["what"] == what]

    def _call(self, entry):
        sound = self.sounds.get(entry["record"]["event"])
        return Call(entry["at_s"], entry["hook"], entry["record"], entry["is_taken"], sound)

    def _words(self, entry):
        match entry["what"]:
            case "call":
                return str(self._call(entry))
            case "status":
                return f"status() has {entry['source']} {entry['state']}"
            case "alert":
                sound = self.sounds.get(entry["event"])
                return f"{entry['source']} raises {entry['event']}, for the sound at {sound and sound.at_s}"
            case "stop":
                return "kill -9" if entry["is_kill"] else "stop"
            case "log" | "crash":
                return f"{entry['what']}: {entry['text']}"
        return entry["what"]

    def __str__(self):
        return "\n".join(f"{entry['at_s']:9.1f}  {self._words(entry)}" for entry in self._entries)
