"""The long soak run: `python -m tests.soak.long [FIRST_SEED [COUNT]]`. It exits with 1 on any violation."""

import argparse
import sys
import time
from collections import Counter
from functools import partial

from tests.soak.sabotage import SABOTAGES
from tests.soak.trial import try_seed, workers

COUNT = 100
ROWS = {
    "scenarios": "scenarios",
    "seconds_up": "simulated seconds with the station up",
    "faults": "faults",
    "restarts": "restarts",
    "kills": "  by kill -9",
    "bores": "live bores",
    "audible_bores": "  that could be heard",
    "disturbed_audible_bores": "    through a restart or a faulty link",
    "old_bores": "bores in old files",
    "deaf_spells": "deaf spells of over two minutes",
    "siren_runs": "runs of the siren",
    "violations": "violations",
}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak.long", description=__doc__)
    parser.add_argument("first_seed", type=int, nargs="?", default=0)
    parser.add_argument("count", type=int, nargs="?", default=COUNT)
    parser.add_argument("--jobs", type=int, default=2, help="processes (default: 2)")
    parser.add_argument("--verbose", action="store_true", help="print every scenario, and not only those that fail")
    parser.add_argument("--sabotage", choices=SABOTAGES, help="break the station, to see that a check fails")
    options = parser.parse_args()

    began = time.monotonic()
    totals = Counter()
    seeds = range(options.first_seed, options.first_seed + options.count)
    with workers(options.jobs) as pool:
        for verdict in pool.map(partial(try_seed, sabotage=options.sabotage), seeds):
            totals.update(verdict.counts, violations=len(verdict.violations))
            if verdict.violations or options.verbose:
                print(verdict.story, end="\n\n", flush=True)
    print(f"Soak test of seeds {seeds.start} to {seeds.stop - 1}, in {time.monotonic() - began:.0f} s")
    for key, label in ROWS.items():
        print(f"{label:40}{totals[key]:10,}")
    return 1 if totals["violations"] else 0


if __name__ == "__main__":
    sys.exit(main())
