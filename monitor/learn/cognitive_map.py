"""The fuzzy cognitive map of Zhang, Zhang and Sun (2017), learnt by a real-coded genetic algorithm."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from monitor.core.arrays import Doubles, Floats
from monitor.dsp.settling import columns, settle
from monitor.learn import stages
from monitor.learn.classifiers import StagedClassifier
from monitor.learn.stages import CognitiveMap, Network, Stage

MAX_ROWS = 2000  # that each chromosome is judged on
SPREAD = 2.5  # deviations of a feature that span a node's states from 0 to 1
ELITE, MUTATION_RATE, BLEND = 2, 0.05, 0.4


class FuzzyCognitiveMap(StagedClassifier):
    """Features are fixed nodes, classes are nodes that settle, and the highest wins.

    `class_pad` places each class in PAD space. The weight between two classes falls evenly with their
    distance, to nothing across the whole cube; a class that is not placed has none. The weights from the
    features, and from one node that is always 1, evolve towards the highest 1 / (1 + a·error).
    """

    def __init__(
        self,
        class_pad: Mapping[Any, Sequence[float]] | None = None,
        population: int = 60,
        generations: int = 400,
        a: float = 10.0,
        random_state: int = 0,
    ) -> None:
        self.class_pad, self.population, self.generations, self.a, self.random_state = (
            class_pad,
            population,
            generations,
            a,
            random_state,
        )

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, places = self._read(X, y)
        rng, count = np.random.default_rng(self.random_state), len(self.classes_)
        scale = SPREAD * features.std(axis=0) + 1e-6
        self.scaling_ = stages.linear(np.diag(1 / scale), -features.mean(axis=0) / scale)
        rows = rng.permutation(len(features))[:MAX_ROWS]
        nodes = np.pad(self.scaling_(features[rows]).clip(-1, 1), ((0, 0), (0, 1)), constant_values=1)
        wanted, links = np.eye(count, dtype=np.float32)[places[rows]] * 2 - 1, self._links()
        shares = 1 / (count * np.bincount(places[rows])[places[rows]])  # each class counts alike
        nodes, wanted, shares = columns(nodes), columns(wanted), np.tile(columns(shares[:, None])[0], count)

        def fitness(chromosomes: Floats) -> Doubles:
            states = (chromosomes.reshape(-1, len(nodes)) @ nodes).reshape(len(chromosomes), count, -1)
            settle(states, links)
            errors = np.square(np.subtract(states, wanted, out=states), out=states).reshape(len(states), -1) @ shares
            return np.asarray(1 / (1 + self.a * errors / count), np.float64)

        best, self.fitness_ = evolve(fitness, len(nodes) * count, self.population, self.generations, rng)
        weights = np.ascontiguousarray(best.reshape(count, -1).T)
        self.map_ = CognitiveMap(weights[:-1], weights[-1], links)
        return self

    def _links(self) -> Floats:
        points = np.array([(self.class_pad or {}).get(name, [np.nan] * 3) for name in self.classes_], float)
        closeness = 1 - np.linalg.norm(points[:, None] - points, axis=2) / np.sqrt(12)
        np.fill_diagonal(closeness, 0)
        return np.asarray(np.nan_to_num(closeness).clip(0, 1) / (2 * (len(points) - 1)), np.float32)

    def network(self, name: str, *inputs: str) -> Network:
        return {f"{name} nodes": Stage(self.scaling_, inputs), name: Stage(self.map_, (f"{name} nodes",))}


def evolve(
    fitness: Callable[[Floats], Doubles], genes: int, population: int, generations: int, rng: np.random.Generator
) -> tuple[Floats, float]:
    """The fittest chromosome in [−1, 1]: tournaments, blend crossover, a mutation that narrows, and an elite."""
    pool = rng.uniform(-0.3, 0.3, (population, genes)).astype(np.float32)
    for generation in range(generations):
        pool = pool[np.argsort(-fitness(pool))]
        mothers, fathers = pool[rng.integers(population, size=(3, 2, population - ELITE)).min(axis=0)]
        blends, chances = rng.random((2, *mothers.shape), np.float32)
        children, mutated = mothers + (blends * (1 + 2 * BLEND) - BLEND) * (fathers - mothers), chances < MUTATION_RATE
        children[mutated] += rng.normal(0, 0.3 * (1.1 - generation / generations), np.count_nonzero(mutated))
        pool[ELITE:] = children.clip(-1, 1)
    scores = fitness(pool)
    return pool[scores.argmax()], float(scores.max())
