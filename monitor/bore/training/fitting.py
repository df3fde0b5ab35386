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
from monitor.learn.svm import adapt_svm, fit_svm, platt

C = 3.0
GAMMA = 0.4
MAX_WINDOWS = 4000  # of each class; an SVM's time grows with their square
FOLDS = 4

# Adapting the shipped model to a site. Each cost is for falling short by a margin of 1.
SITE_STRIDE = 3  # one window in so many is learnt from, since its neighbours teach little more
MAX_SITE_WINDOWS = 10_000  # of each class, of which few end up in the model
BORE_COST = 2.0  # and that of a window which somebody marked as a false alarm
OTHER_COST = 0.5
KEEPING_COST = 3.0  # of one of the shipped model's support vectors

# A few well-parted clips would calibrate to certainty.
SLOPES = (1.0, 6.0)
MAX_OFFSET = 6.0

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
    """Adapt the shipped model to the site if the method is that model's, and otherwise fit a new one.

    An adapted model still has the shipped rule: see recalibration.py. `advance` is called for each SVM that is fitted.
    """
    adapting = method is shipped.method
    _check_classes(examples, adapting)

    def fit(chosen: Sequence[Example]) -> KernelMachine:
        machine = _adapt(chosen, shipped) if adapting else _fit_afresh(chosen, method)
        advance(1)
        return machine

    folds = folds_of(examples)
    held_out = None
    if _can_hold_out(examples, folds, adapting):
        held_out = cross_validate(examples, folds, fit)
    machine = fit(examples)
    if adapting:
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


def calibrate(
    examples: Sequence[Example], margins: Sequence[Doubles], smoothing_s: float, weights: Sequence[float] | None = None
) -> tuple[float, float]:
    """Platt's slope and offset, over the windows that reach the SVM. Each window has its example's weight."""
    labels = np.concatenate([example.labels() for example in examples])
    eligible = np.concatenate([example.eligible for example in examples])
    smoothed = np.concatenate([Smoother(smoothing_s, HOP_S).push(its) for its in margins])
    window_weights = np.repeat(weights or [1.0] * len(examples), [len(its) for its in margins])
    used = eligible & (labels != UNCERTAIN)
    slope, offset = platt(smoothed[used], labels[used] == BORE, window_weights[used])
    return float(np.clip(slope, *SLOPES)), float(np.clip(offset, -MAX_OFFSET, MAX_OFFSET))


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
    """Whether cross-validation is possible. A new model needs both classes to be left when any one fold is out."""
    if adapting:
        return len(set(folds)) > 1
    for label in (BORE, OTHER):
        teaching = {fold for example, fold in zip(examples, folds, strict=True) if _teaches(example, label)}
        if len(teaching) < 2:
            return False
    return True


def _adapt(examples: Sequence[Example], shipped: Classifier) -> KernelMachine:
    """Adapt the shipped SVM. The site's windows are placed about its threshold, where alerts are decided."""
    features, is_bore, is_false_alarm = _training_set(examples, shipped.machine)
    costs = np.where(is_bore | is_false_alarm, BORE_COST, OTHER_COST)
    boundary = shipped.rule.margin
    return adapt_svm(shipped.machine, features, is_bore, costs=costs, keeping_cost=KEEPING_COST, boundary=boundary)


def _fit_afresh(examples: Sequence[Example], method: Method) -> KernelMachine:
    features, is_bore, _ = _training_set(examples, None)
    if method is PAPER:
        return fit_svm(features, is_bore, c=paper.C, gamma=1)
    return fit_svm(features, is_bore, c=C, gamma=GAMMA, balanced=True)


def _training_set(examples: Sequence[Example], known: KernelMachine | None) -> _TrainingSet:
    """A limited, random choice of each class's windows. With a `known` SVM, half are those that it finds hardest.

    The hardest alone would leave out the sounds that only become hard once the site's bores have been learnt.
    """
    stride = 1 if known is None else SITE_STRIDE
    limit = MAX_WINDOWS if known is None else MAX_SITE_WINDOWS
    features = np.concatenate([example.features[::stride] for example in examples])
    labels = np.concatenate([example.labels()[example.eligible][::stride] for example in examples])
    marks = [example.is_false_alarm for example in examples]
    is_false_alarm = np.repeat(marks, [len(example.features[::stride]) for example in examples])
    chosen = []
    for label in (BORE, OTHER):
        rows = np.random.default_rng(0).permutation(np.flatnonzero(labels == label))
        if known is not None and len(rows) > limit:
            margins = known(features[rows])[:, 0]
            ease = margins if label == BORE else -margins
            is_hard = ease < np.partition(ease, limit // 2)[limit // 2]
            rows = np.concatenate([rows[is_hard], rows[~is_hard]])
        chosen += rows[:limit].tolist()
    return _TrainingSet(features[chosen], labels[chosen] == BORE, is_false_alarm[chosen])
