"""The fuzzy cognitive map of Zhang, Zhang and Sun (2017), learnt by a real-coded genetic algorithm."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from monitor.core.arrays import Doubles, Floats, Ints
from monitor.dsp.settling import columns, settle
from monitor.learn import stages
from monitor.learn.classifiers import StagedClassifier
from monitor.learn.stages import CognitiveMap, Network, Stage

MAX_ROWS = 2000  # that each chromosome is scored on
SPREAD = 2.5  # deviations of a feature that span a node's states from 0 to 1
CUBE_DIAGONAL = np.sqrt(12)  # the greatest distance in PAD space

ELITE = 2  # the fittest chromosomes, which pass to the next generation unchanged
TOURNAMENT = 3  # chromosomes that compete to be each parent
MUTATION_RATE = 0.05  # of genes
BLEND = 0.4  # how far a child's gene may lie beyond its parents', as a share of their distance

Fitness = Callable[[Floats], Doubles]  # (chromosomes, genes) to (chromosomes,), where higher is better


class FuzzyCognitiveMap(StagedClassifier):
    """A classifier in which features are fixed nodes, classes are nodes that settle, and the highest wins.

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
        self.class_pad = class_pad
        self.population = population
        self.generations = generations
        self.a = a
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """`X` is (rows, features), and `y` is (rows,)."""
        features, class_indices = self._encode(X, y)
        n_classes = len(self.classes_)
        scale = SPREAD * features.std(axis=0) + 1e-6
        self.scaling_ = stages.linear(np.diag(1 / scale), -features.mean(axis=0) / scale)

        rng = np.random.default_rng(self.random_state)
        rows = rng.permutation(len(features))[:MAX_ROWS]
        nodes = self.scaling_(features[rows]).clip(-1, 1)
        nodes = np.pad(nodes, ((0, 0), (0, 1)), constant_values=1)  # the last node carries the bias
        links = self._links()
        fitness = self._fitness(nodes, class_indices[rows], links)
        best, self.fitness_ = evolve(fitness, nodes.shape[1] * n_classes, self.population, self.generations, rng)

        weights = np.ascontiguousarray(best.reshape(n_classes, -1).T)
        self.map_ = CognitiveMap(weights[:-1], weights[-1], links)
        return self

    def _fitness(self, nodes: Floats, class_indices: Ints, links: Floats) -> Fitness:
        """The fitness on `nodes`, (rows, nodes). A chromosome is the weights, (classes, nodes), flattened."""
        n_classes = len(links)
        n_nodes = nodes.shape[1]
        node_columns = columns(nodes)
        one_hot = np.eye(n_classes, dtype=np.float32)[class_indices]
        target_states = columns(2 * one_hot - 1)
        row_weights = 1 / (n_classes * np.bincount(class_indices)[class_indices])  # each class counts alike
        state_weights = np.tile(columns(row_weights[:, None])[0], n_classes)

        def fitness(chromosomes: Floats) -> Doubles:
            drives = chromosomes.reshape(-1, n_nodes) @ node_columns
            states = drives.reshape(len(chromosomes), n_classes, -1)
            settle(states, links)
            states -= target_states  # in place, because this array is large
            squares = np.square(states, out=states)
            errors = squares.reshape(len(chromosomes), -1) @ state_weights
            return np.asarray(1 / (1 + self.a * errors / n_classes), np.float64)

        return fitness

    def _links(self) -> Floats:
        """(classes, classes): the weights between the class nodes. Each node's add up to at most a half."""
        class_pad = self.class_pad or {}
        points = np.array([class_pad.get(name, [np.nan] * 3) for name in self.classes_], float)
        distances = np.linalg.norm(points[:, None] - points, axis=2)
        closeness = np.nan_to_num(1 - distances / CUBE_DIAGONAL).clip(0, 1)
        np.fill_diagonal(closeness, 0)
        return np.asarray(closeness / (2 * (len(points) - 1)), np.float32)

    def network(self, name: str, *inputs: str) -> Network:
        nodes_name = f"{name} nodes"
        return {nodes_name: Stage(self.scaling_, inputs), name: Stage(self.map_, (nodes_name,))}


def evolve(
    fitness: Fitness, genes: int, population: int, generations: int, rng: np.random.Generator
) -> tuple[Floats, float]:
    """The fittest chromosome, (genes,) from −1 to 1, and its fitness.

    It uses tournament selection, blend crossover, a mutation that narrows with time, and elitism.
    """
    pool = rng.uniform(-0.3, 0.3, (population, genes)).astype(np.float32)
    for generation in range(generations):
        pool = pool[np.argsort(-fitness(pool))]
        contestants = rng.integers(population, size=(TOURNAMENT, 2, population - ELITE))
        mothers, fathers = pool[contestants.min(axis=0)]  # the pool is sorted, so the lowest index wins
        blends, chances = rng.random((2, *mothers.shape), np.float32)
        children = mothers + (blends * (1 + 2 * BLEND) - BLEND) * (fathers - mothers)
        mutated = chances < MUTATION_RATE
        deviation = 0.3 * (1.1 - generation / generations)
        children[mutated] += rng.normal(0, deviation, np.count_nonzero(mutated))
        pool[ELITE:] = children.clip(-1, 1)
    scores = fitness(pool)
    return pool[scores.argmax()], float(scores.max())
