"""Time the SVM, the level meter and the cognitive map beside what one would use instead, on one core."""

import numpy as np
import pygad
from scipy import signal
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.support import RATE_HZ, best_times, table
from monitor.bore.approach import NAMES
from monitor.core.arrays import Floats
from monitor.dsp import levels, settling
from monitor.dsp.mono import Downmix
from monitor.learn import cognitive_map
from monitor.learn.machine import KernelMachine

GENERATIONS = 100


def versus(times: dict[str, float], peer: str) -> str:
    return f"{times['ours'] * 1e3:.3g} ms | {peer} | {times['theirs'] / times['ours']:.1f}x"


def svm(rows: int) -> tuple[str, str]:
    rng, width = np.random.default_rng(0), len(NAMES)
    points = rng.normal(size=(rows + 500, width)).astype(np.float32)
    svc = SVC(gamma=1 / width).fit(points[:rows], points[:rows, 0] + rng.normal(size=rows) > 0)
    machine = KernelMachine.from_svc(svc, np.zeros(width, np.float32), np.ones(width, np.float32))
    np.testing.assert_array_equal(machine(points[rows:])[:, 0] > 0, svc.predict(points[rows:]))
    times = best_times({"ours": lambda: machine(points[-1:]) > 0, "theirs": lambda: svc.predict(points[-1:])})
    return f"one window, {len(svc.support_):,} support vectors", versus(times, peer="scikit-learn")


def meter(seconds: int) -> tuple[str, str]:
    mono = Downmix(RATE_HZ, 1).push(np.random.default_rng(0).normal(0, 0.1, (seconds * RATE_HZ, 1)).astype(np.float32))
    filters = [sections for index, sections in enumerate(levels.design(RATE_HZ)) if index != levels.Z]
    calls = {
        "ours": lambda: levels.Meter(RATE_HZ).push(mono),
        "theirs": lambda: [np.mean(signal.sosfilt(sections, mono.samples) ** 2) for sections in filters],
    }
    return f"levels and third octaves, {seconds} s", versus(best_times(calls, 3), peer="scipy `sosfilt`")


def fuzzy_map(rows: int) -> tuple[str, str]:
    """PyGAD has the same population, generations, selection, elite and rate of mutation, and a NumPy fitness."""
    rng, count = np.random.default_rng(0), 4
    labels = np.arange(rows) % count
    features = (rng.normal(size=(rows, 24)) + rng.normal(0, 0.4, (count, 24))[labels]).astype(np.float32)
    model = cognitive_map.FuzzyCognitiveMap(dict(enumerate(rng.uniform(-1, 1, (count, 3)))), generations=GENERATIONS)
    links = model.fit(features, labels).map_.links
    nodes = np.pad(model.scaling_(features).clip(-1, 1), ((0, 0), (0, 1)), constant_values=1)
    wanted = 2 * np.eye(count, dtype=np.float32)[labels] - 1

    def fitness(_: object, genes: Floats, __: object) -> float:
        states = np.tanh(drive := nodes @ genes.reshape(-1, count).astype(np.float32))
        for _ in range(settling.STEPS):
            states = np.tanh(drive + states @ links)
        return float(1 / (1 + model.a * np.mean((states - wanted) ** 2)))

    np.testing.assert_allclose(fitness(0, np.vstack([model.map_.weights, model.map_.bias]), 0), model.fitness_, 1e-3)

    def search() -> None:
        pygad.GA(
            GENERATIONS, model.population, fitness, sol_per_pop=model.population, num_genes=nodes.shape[1] * count,
            init_range_low=-0.3, init_range_high=0.3, parent_selection_type="tournament", K_tournament=3,
            keep_elitism=cognitive_map.ELITE, crossover_type="uniform", random_seed=0, suppress_warnings=True,
            mutation_probability=cognitive_map.MUTATION_RATE, random_mutation_min_val=-0.3, random_mutation_max_val=0.3,
        ).run()  # fmt: skip

    times = best_times({"ours": lambda: model.fit(features, labels), "theirs": search}, 2)
    return f"cognitive map, {rows:,} examples, {GENERATIONS} generations", versus(times, peer="PyGAD")


def main() -> None:
    with threadpool_limits(1):
        rows = [svm(300), svm(4000), meter(1), meter(60), fuzzy_map(300), fuzzy_map(2000)]
    table("work | monitor | peer | times longer", dict(rows))


if __name__ == "__main__":
    main()
