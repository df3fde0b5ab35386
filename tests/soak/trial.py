"""One seed from its scenario to its verdict, in a process that is safe to fork."""

import multiprocessing
import os
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from tests.soak.checks import Checks
from tests.soak.drawing import draw
from tests.soak.playing import play
from tests.soak.sabotage import SABOTAGES


class Verdict(NamedTuple):
    """How the station did in one scenario."""

    seed: int
    violations: list[tuple[str, str]]  # the check's name, and a sentence
    counts: Counter
    story: str  # the scenario, what happened, the violations, and how to play it again


def try_seed(seed, sabotage=None):
    return try_scenario(draw(seed), sabotage)


def try_scenario(scenario, sabotage=None):
    """`sabotage` is a key of SABOTAGES."""
    seed = scenario.seed
    outcome = play(scenario, sabotage and SABOTAGES[sabotage].apply)
    checks = Checks(scenario, outcome)
    violations = checks.violations()
    lines = [f"== Seed {seed}", str(scenario), "-- What happened", str(outcome)]
    lines += [f"VIOLATION in seed {seed}, {check}: {sentence}" for check, sentence in violations]
    option = f" --sabotage {sabotage}" if sabotage else ""
    lines.append(f"To play it again: python -m tests.soak.long {seed} 1 --verbose{option}")
    return Verdict(seed, violations, checks.counts(), "\n".join(lines))


def workers(count):
    """Fresh processes for these trials, with no threads of a test runner or of BLAS."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))
