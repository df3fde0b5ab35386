"""Ways to break the station, which show that the checks can fail. Each is for a child process, and is never undone."""

import math
from collections.abc import Callable
from typing import NamedTuple

from monitor.alerts import damping, worker
from monitor.audio.live.capture import Capture
from monitor.config import hooks
from monitor.pipeline.deafness.detector import DeafnessDetector
from monitor.store import checkpoints, locks


class Sabotage(NamedTuple):
    """One way, and the check that must notice it."""

    apply: Callable[[], None]
    check: str


def _no_checkpoints():
    checkpoints.load = lambda store, source: None


def _no_age_limit():
    hooks.MAX_COMMAND_AGE_S = math.inf


def _no_deafness():
    DeafnessDetector.push = lambda self, audio, seconds, position_s: []


def _no_limit_on_runs():
    worker.MAX_RUNS = 1000


def _no_lock():
    locks.claim_hooks = lambda store, held: True


def _no_damping():
    damping.MAX_HOLD_S = 0.0


def _no_lag():
    timing = Capture.timing
    Capture.timing = lambda self, block: timing(self, block)._replace(age_s=0.0)


SABOTAGES = {
    "no-checkpoints": Sabotage(_no_checkpoints, "one_alert_for_a_bore"),
    "no-age-limit": Sabotage(_no_age_limit, "no_command_for_old_audio"),
    "no-deafness": Sabotage(_no_deafness, "deafness_is_told"),
    "no-limit-on-runs": Sabotage(_no_limit_on_runs, "command_is_limited"),
    "no-lock": Sabotage(_no_lock, "one_alert_for_a_bore"),
    "no-damping": Sabotage(_no_damping, "flapping_is_one_message"),
    "no-lag": Sabotage(_no_lag, "late_s_is_true"),
}
