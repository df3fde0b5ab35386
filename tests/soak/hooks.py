"""The three hooks, in place of their programs and servers. All up to `Sender` is the station's own."""

from monitor.alerts.senders.base import Refused, Sender, Unavailable
from monitor.core.errors import MonitorError
from tests.soak.scenario import HOOK_FAULTS, OFFICE, PHONE, SIREN, Kind

SETTINGS = [
    {"name": OFFICE, "webhook": "http://127.0.0.1/never-called"},
    {"name": PHONE, "webhook": "http://127.0.0.1/never-called-either"},
    {"name": SIREN, "command": ["true"]},
]

ONE_WAY_S = 0.1
WEBHOOK_TIMEOUT_S = 10.0
COMMAND_TIMEOUT_S = 120.0
SIREN_S = 2.0
LONG_SIREN_S = 100.0


class SimulatedSender(Sender):
    """Writes what its hook gets to the journal."""

    carries_clips = False

    def __init__(self, world, hook, station, status):
        """After `world`, the arguments are those of `sender_for`."""
        self._world = world
        self._name = hook.label

    def send(self, message):
        world = self._world
        fault = world.scenario.fault_at(world.scheduler.now_s, self._name, HOOK_FAULTS)
        kind = fault.kind if fault else None
        if self._name == SIREN:
            self._run(message, kind)
        else:
            self._post(message, kind)

    def _run(self, message, kind):
        sleep = self._world.scheduler.sleep
        if kind is Kind.HOOK_DOWN:
            raise MonitorError("it cannot be run")
        self._note(message, is_taken=kind is not Kind.EXITS_1)
        message.on_start()
        if kind is Kind.HOOK_HANGS:
            sleep(COMMAND_TIMEOUT_S)
            raise Refused("it ran past its timeout_s, and was killed")
        sleep(LONG_SIREN_S if kind is Kind.RUNS_LONG else SIREN_S)
        if kind is Kind.EXITS_1:
            raise MonitorError("it ended with status 1")

    def _post(self, message, kind):
        sleep = self._world.scheduler.sleep
        if kind is Kind.HOOK_DOWN:
            raise Unavailable("the connection was refused")
        if kind is Kind.HOOK_HANGS:
            sleep(WEBHOOK_TIMEOUT_S)
            raise Unavailable("it did not answer")
        sleep(ONE_WAY_S)
        self._note(message, is_taken=True)
        sleep(ONE_WAY_S)

    def _note(self, message, is_taken):
        record = message.record
        if message.is_confirmation:
            record = record | {"type": "confirmation"}
        self._world.note("call", hook=self._name, record=record, is_taken=is_taken)
