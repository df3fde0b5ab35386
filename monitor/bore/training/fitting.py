"""Fitting a bore model, with every example also scored by a model that never saw its group."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from monitor.bore import paper
from monitor.bore.classifier import Classifier, Rule, Smoother
from monitor.bore.methods import CLIPS, PAPER, Method
from monitor.bore.training.examples import BORE, HOP_S, OTHER, UNCERTAIN, Example
from monitor.core.arrays import Doubles, Flags, Floats
from monitor.core.errors import MonitorError
from monitor.learn.machine import KernelMachine
from monitor.learn.svm import extend_svm, fit_svm, platt

C, GAMMA = 3.0, 0.4
SITE_WEIGHT = 2.0  # of a site's window against one of the shipped model's support vectors
MAX_WINDOWS = 4000  # of each class; an SVM's time grows with their square
FOLDS = 4

Fitter = Callable[[Sequence[Example]], KernelMachine]


class Trained(NamedTuple):
    classifier: Classifier
    held_out: list[Doubles] | None  # each example's margins; None if the groups are too few to hold any out


def train(examples: Sequence[Example], method: Method, shipped: Classifier, advance: Callable[[int], None]) -> Trained:
    """With the shipped model's method it adds the site to what that model knows. Otherwise it starts afresh."""
    adapting = method is shipped.method
    taught = [set(example.labels()[example.eligible].tolist()) for example in examples]
    has_bores = any(example.bores for example in examples)
    if not has_bores and not (adapting and any(example.is_false_alarm for example in examples)):
        raise MonitorError('No bore is labelled in these recordings. Label each "bore", or put clips in bore/.')
    if has_bores and not any(BORE in labels for labels in taught):
        raise MonitorError(
            "No labelled bore rises over its background. Check the times, and record a minute or more before each."
        )
    if not adapting and not any(OTHER in labels for labels in taught):
        raise MonitorError("These recordings hold nothing but bores. Add other sounds of the site, in other/.")

    def fit(chosen: Sequence[Example]) -> KernelMachine:
        features, labels, mistaken = _windows(chosen, shipped.machine if adapting else None)
        advance(1)
        if adapting:
            return extend_svm(shipped.machine, features, labels, c=C, weight=SITE_WEIGHT, stressed=mistaken)
        if method is PAPER:
            return fit_svm(features, labels, c=paper.C, gamma=1)
        return fit_svm(features, labels, c=C, gamma=GAMMA, balanced=True)

    folds = group_folds(examples)
    # Starting afresh needs both classes in what is left when any one fold is out.
    spread = [{fold for fold, its in zip(folds, taught, strict=True) if label in its} for label in (BORE, OTHER)]
    enough = len(set(folds)) > 1 if adapting else min(map(len, spread)) > 1
    held_out = cross_validate(examples, folds, fit) if enough else None
    machine = fit(examples)
    if adapting:  # its margins mean what the shipped model's do, and a site has too few bores to say better
        return Trained(Classifier(method, machine, shipped.rule), held_out)
    margins = held_out or [one.margins(machine) for one in examples]
    timing = (
        {"smoothing_s": 4.0, "hold_s": 5.0, "margin": 0.3}
        if method is CLIPS
        else {"smoothing_s": 0.0, "hold_s": 10.0, "margin": 0.0}
    )
    slope, offset = calibrate(examples, margins, 0.0)
    return Trained(Classifier(method, machine, Rule(slope=slope, offset=offset, **timing)), held_out)


def group_folds(examples: Sequence[Example]) -> list[int]:
    """A fold for each example. Groups with a bore are dealt first, so that every fold gets some."""
    with_bore = {example.group for example in examples if example.bores}
    groups = sorted({example.group for example in examples}, key=lambda group: (group not in with_bore, group))
    places = {group: place % FOLDS for place, group in enumerate(groups)}
    return [places[example.group] for example in examples]


def cross_validate(examples: Sequence[Example], folds: Sequence[int], fit: Fitter) -> list[Doubles]:
    machines = {
        fold: fit([one for one, at in zip(examples, folds, strict=True) if at != fold]) for fold in sorted(set(folds))
    }
    return [one.margins(machines[fold]) for one, fold in zip(examples, folds, strict=True)]


def calibrate(examples: Sequence[Example], margins: Sequence[Doubles], smoothing_s: float) -> tuple[float, float]:
    """Platt's slope and offset, over the windows that reach the SVM."""
    labels = np.concatenate([example.labels() for example in examples])
    certain = np.concatenate([example.eligible for example in examples]) & (labels != UNCERTAIN)
    smoothed = np.concatenate([Smoother(smoothing_s, HOP_S).push(part) for part in margins])
    slope, offset = platt(smoothed[certain], labels[certain] == BORE)
    return float(np.clip(slope, 1, 6)), float(np.clip(offset, -6, 6))  # a few well-parted clips would give certainty


def _windows(examples: Sequence[Example], known: KernelMachine | None) -> tuple[Floats, Flags, Flags]:
    """At most MAX_WINDOWS of each class: those that `known` finds hardest, or else a random choice.

    It gives their features, whether each is a bore, and whether it is of a false alarm.
    """
    features = np.concatenate([example.features for example in examples])
    labels = np.concatenate([example.labels()[example.eligible] for example in examples])
    chosen = []
    for label, sign in ((BORE, 1), (OTHER, -1)):
        rows = np.random.default_rng(0).permutation(np.flatnonzero(labels == label))
        if known is not None and len(rows) > MAX_WINDOWS:
            rows = rows[np.argsort(sign * known(features[rows])[:, 0])]
        chosen += rows[:MAX_WINDOWS].tolist()
    mistaken = np.repeat([one.is_false_alarm for one in examples], [len(one.features) for one in examples])
    return features[chosen], labels[chosen] == BORE, mistaken[chosen]
