"""The short soak run, and proof that its checks can fail. docs/accuracy.md gives the method."""

from collections import Counter

import pytest

from tests.soak.sabotage import SABOTAGES
from tests.soak.scenario import SIREN, Bore, Fault, Kind, Scenario, Source, Stop
from tests.soak.trial import try_scenario, try_seed, workers

SEEDS = (3, 12, 26, 52, 59)
MIN_COUNTS = {"audible_bores": 6, "disturbed_audible_bores": 2, "deaf_spells": 3, "old_bores": 1, "kills": 2}

STREAM = Source("river", "stream", river=1)
BORE = Bore("river", passage_s=220, gain_db=0)  # it alerts at about 115 s
SHOWN_BY = {
    "no-checkpoints": Scenario(0, [STREAM], 220, [BORE], stops=[Stop(130.5, is_kill=True, down_s=3)]),
    "no-age-limit": Scenario(
        0,
        [STREAM],
        950,
        [BORE],
        faults=[Fault(SIREN, Kind.HOOK_DOWN, 0, 220)],
        stops=[Stop(220, is_kill=True, down_s=800, aim_from_s=0, aim_turns=30)],
    ),
    "no-deafness": Scenario(0, [STREAM], 160, faults=[Fault("river", Kind.HUM, 30, 999, size=-45)]),
}


def test_the_station_keeps_its_promises_through_random_faults():
    with workers(1) as pool:
        verdicts = list(pool.map(try_seed, SEEDS))
    failed = [verdict.story for verdict in verdicts if verdict.violations]
    assert not failed, "\n\n".join(failed)
    totals = sum((verdict.counts for verdict in verdicts), Counter())
    for name, least in MIN_COUNTS.items():
        assert totals[name] >= least, f"the seeds have too few {name}, so choose others"


@pytest.mark.slow
def test_the_checks_notice_a_broken_station():
    with workers(1) as pool:
        for sabotage, scenario in SHOWN_BY.items():
            whole = pool.submit(try_scenario, scenario).result()
            assert not whole.violations, whole.story
            broken = pool.submit(try_scenario, scenario, sabotage).result()
            assert SABOTAGES[sabotage].check in dict(broken.violations), broken.story
