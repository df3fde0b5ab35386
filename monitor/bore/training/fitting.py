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
from monitor.learn.folds import group_folds
from monitor.learn.machine import KernelMachine
from monitor.learn.svm import extend_svm, fit_svm, platt

C = 3.0
GAMMA = 0.4
SITE_WEIGHT = 2.0  # of a site's window against one of the shipped model's support vectors
MAX_WINDOWS = 4000  # of each class; an SVM's time grows with their square
FOLDS = 4

Fitter = Callable[[Sequence[Example]], KernelMachine]


class Trained(NamedTuple):
    """A new model, and how it does on what it has not seen."""

    classifier: Classifier
    held_out: list[Doubles] | None  # each example's (windows,) margins; None if the groups are too few to hold any out


class _TrainingSet(NamedTuple):
    """The windows that an SVM is fitted on."""

    features: Floats  # (windows, features)
    is_bore: Flags  # (windows,)
    is_false_alarm: Flags  # (windows,)


def train(examples: Sequence[Example], method: Method, shipped: Classifier, advance: Callable[[int], None]) -> Trained:
    """With the shipped model's method it adds the site to what that model knows. Otherwise it starts afresh.

    `advance` is called for each SVM that is fitted.
    """
    adapting = method is shipped.method
    _check_classes(examples, adapting)

    def fit(chosen: Sequence[Example]) -> KernelMachine:
        machine = _adapt(chosen, shipped.machine) if adapting else _fit_afresh(chosen, method)
        advance(1)
        return machine

    folds = folds_of(examples)
    held_out = None
    if _can_hold_out(examples, folds, adapting):
        held_out = cross_validate(examples, folds, fit)
    machine = fit(examples)
    if adapting:  # its margins mean what the shipped model's do, and a site has too few bores to say better
        return Trained(Classifier(method, machine, shipped.rule), held_out)

    margins = held_out or [example.margins(machine) for example in examples]
    slope, offset = calibrate(examples, margins, smoothing_s=0.0)
    if method is CLIPS:
        rule = Rule(smoothing_s=4.0, hold_s=5.0, margin=0.3, slope=slope, offset=offset)
    else:
        rule = Rule(smoothing_s=0.0, hold_s=10.0, margin=0.0, slope=slope, offset=offset)
    return Trained(Classifier(method, machine, rule), held_out)


def folds_of(examples: Sequence[Example]) -> list[int]:
    """Each example's fold. Groups with a bore are shared out first, so that every fold gets some."""
    with_bore = {example.group for example in examples if example.bores}
    without_bore = {example.group for example in examples} - with_bore
    ranks = {group: rank for rank, group in enumerate([*sorted(with_bore), *sorted(without_bore)])}
    if len(ranks) == 1:
        return [0] * len(examples)
    folds: list[int] = group_folds([ranks[example.group] for example in examples], len(examples), FOLDS).tolist()
    return folds


def cross_validate(examples: Sequence[Example], folds: Sequence[int], fit: Fitter) -> list[Doubles]:
    """Each example's (windows,) margins, from an SVM that was fitted on the other folds."""
    pairs = list(zip(examples, folds, strict=True))
    machines = {}
    for held_out in sorted(set(folds)):
        machines[held_out] = fit([example for example, fold in pairs if fold != held_out])
    return [example.margins(machines[fold]) for example, fold in pairs]


def calibrate(examples: Sequence[Example], margins: Sequence[Doubles], smoothing_s: float) -> tuple[float, float]:
    """Platt's slope and offset, over the windows that reach the SVM."""
    labels = np.concatenate([example.labels() for example in examples])
    eligible = np.concatenate([example.eligible for example in examples])
    smoothed = np.concatenate([Smoother(smoothing_s, HOP_S).push(its) for its in margins])
    used = eligible & (labels != UNCERTAIN)
    slope, offset = platt(smoothed[used], labels[used] == BORE)
    return float(np.clip(slope, 1, 6)), float(np.clip(offset, -6, 6))  # a few well-parted clips would give certainty


def _teaches(example: Example, label: int) -> bool:
    """Whether a window with this label reaches the SVM."""
    return bool(np.any(example.labels()[example.eligible] == label))


def _check_classes(examples: Sequence[Example], adapting: bool) -> None:
    has_bores = any(example.bores for example in examples)
    has_false_alarms = any(example.is_false_alarm for example in examples)
    if not has_bores and not (adapting and has_false_alarms):
        raise MonitorError('No bore is labelled in these recordings. Label each "bore", or put clips in bore/.')
    if has_bores and not any(_teaches(example, BORE) for example in examples):
        raise MonitorError(
            "No labelled bore rises over its background. Check the times, and record a minute or more before each."
        )
    if not adapting and not any(_teaches(example, OTHER) for example in examples):
        raise MonitorError("These recordings hold nothing but bores. Add other sounds of the site, in other/.")


def _can_hold_out(examples: Sequence[Example], folds: Sequence[int], adapting: bool) -> bool:
    """Starting afresh needs both classes in what is left when any one fold is out."""
    if adapting:
        return len(set(folds)) > 1
    for label in (BORE, OTHER):
        teaching = {fold for example, fold in zip(examples, folds, strict=True) if _teaches(example, label)}
        if len(teaching) < 2:
            return False
    return True


def _adapt(examples: Sequence[Example], known: KernelMachine) -> KernelMachine:
    features, is_bore, is_false_alarm = _training_set(examples, known)
    return extend_svm(known, features, is_bore, c=C, weight=SITE_WEIGHT, stressed=is_false_alarm)


def _fit_afresh(examples: Sequence[Example], method: Method) -> KernelMachine:
    features, is_bore, _ = _training_set(examples, None)
    if method is PAPER:
        return fit_svm(features, is_bore, c=paper.C, gamma=1)
    return fit_svm(features, is_bore, c=C, gamma=GAMMA, balanced=True)


def _training_set(examples: Sequence[Example], known: KernelMachine | None) -> _TrainingSet:
    """At most MAX_WINDOWS of each class: those that `known` finds hardest, or else a random choice."""
    features = np.concatenate([example.features for example in examples])
    labels = np.concatenate([example.labels()[example.eligible] for example in examples])
    is_false_alarm = np.concatenate([np.full(len(example.features), example.is_false_alarm) for example in examples])
    chosen = []
    for label in (BORE, OTHER):
        rows = np.random.default_rng(0).permutation(np.flatnonzero(labels == label))
        if known is not None and len(rows) > MAX_WINDOWS:
            margins = known(features[rows])[:, 0]
            ease = margins if label == BORE else -margins
            rows = rows[np.argsort(ease)]
        chosen += rows[:MAX_WINDOWS].tolist()
    return _TrainingSet(features[chosen], labels[chosen] == BORE, is_false_alarm[chosen])
