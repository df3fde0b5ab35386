"""Time the SVM, the level meter and the cognitive map beside what one would use instead, on one core."""

import time
from collections.abc import Callable

import numpy as np
import pygad
from scipy import signal
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks import sounds
from benchmarks.support import RATE_HZ, best_times, table
from monitor.bore.trends import NAMES
from monitor.core.arrays import Floats
from monitor.dsp import levels, settling
from monitor.dsp.mono import Downmix
from monitor.learn import cognitive_map
from monitor.learn.machine import KernelMachine

GENERATIONS = 100


def versus(ours: Callable[[], object], theirs: Callable[[], object], peer: str, rounds: int = 5) -> str:
    """The cells of a row: our time, the peer's name, and how many times longer it takes."""
    times_s = best_times({"ours": ours, "theirs": theirs}, rounds, time.perf_counter)
    return f"{times_s['ours'] * 1e3:.3g} ms | {peer} | {times_s['theirs'] / times_s['ours']:.1f}x"


def svm(rows: int) -> tuple[str, str]:
    rng = np.random.default_rng(0)
    width = len(NAMES)
    points = rng.normal(size=(rows + 500, width)).astype(np.float32)
    labels = points[:rows, 0] + rng.normal(size=rows) > 0
    svc = SVC(gamma=1 / width).fit(points[:rows], labels)
    machine = KernelMachine.from_svc(svc, np.zeros(width, np.float32), np.ones(width, np.float32))
    np.testing.assert_array_equal(machine(points[rows:])[:, 0] > 0, svc.predict(points[rows:]))
    cells = versus(lambda: machine(points[-1:]) > 0, lambda: svc.predict(points[-1:]), "scikit-learn")
    return f"one window, {len(svc.support_):,} support vectors", cells


def meter(seconds: int) -> tuple[str, str]:
    sound = sounds.outdoors().part(0, seconds)
    mono = Downmix(RATE_HZ, 1).push(sound.floats()[:, None])
    filters = [sections for index, sections in enumerate(levels.design(RATE_HZ)) if index != levels.Z]
    cells = versus(
        lambda: levels.Meter(RATE_HZ).push(mono),
        lambda: [np.mean(signal.sosfilt(sections, mono.samples) ** 2) for sections in filters],
        "scipy `sosfilt`",
        rounds=3,
    )
    return f"levels and third octaves, {seconds} s of {sound.name}", cells


def fuzzy_map(rows: int) -> tuple[str, str]:
    """PyGAD has the same population, generations, selection, elite and rate of mutation, and a NumPy fitness."""
    rng = np.random.default_rng(0)
    count = 4  # of classes
    labels = np.arange(rows) % count
    features = (rng.normal(size=(rows, 24)) + rng.normal(0, 0.4, (count, 24))[labels]).astype(np.float32)
    class_pad = dict(enumerate(rng.uniform(-1, 1, (count, 3))))
    model = cognitive_map.FuzzyCognitiveMap(class_pad, generations=GENERATIONS)
    links = model.fit(features, labels).map_.links
    nodes = np.pad(model.scaling_(features).clip(-1, 1), ((0, 0), (0, 1)), constant_values=1)
    wanted = 2 * np.eye(count, dtype=np.float32)[labels] - 1

    def fitness(_: object, genes: Floats, __: object) -> float:
        drive = nodes @ genes.reshape(-1, count).astype(np.float32)
        states = np.tanh(drive)
        for _ in range(settling.STEPS):
            states = np.tanh(drive + states @ links)
        return float(1 / (1 + model.a * np.mean((states - wanted) ** 2)))

    best_genes = np.vstack([model.map_.weights, model.map_.bias])
    np.testing.assert_allclose(fitness(None, best_genes, None), model.fitness_, rtol=1e-3)

    def search() -> None:
        pygad.GA(
            GENERATIONS, model.population, fitness, sol_per_pop=model.population, num_genes=nodes.shape[1] * count,
            init_range_low=-0.3, init_range_high=0.3, parent_selection_type="tournament", K_tournament=3,
            keep_elitism=cognitive_map.ELITE, crossover_type="uniform", random_seed=0, suppress_warnings=True,
            mutation_probability=cognitive_map.MUTATION_RATE, random_mutation_min_val=-0.3, random_mutation_max_val=0.3,
        ).run()  # fmt: skip

    cells = versus(lambda: model.fit(features, labels), search, "PyGAD", rounds=2)
    return f"cognitive map, {rows:,} examples, {GENERATIONS} generations", cells


def main() -> None:
    with threadpool_limits(1):
        rows = [svm(300), svm(4000), meter(1), meter(60), fuzzy_map(300), fuzzy_map(2000)]
    table("work | monitor | peer | times longer", dict(rows))


if __name__ == "__main__":
    main()
