"""Training a network: seeded, stopped early on held-out speakers, and resumed where it was interrupted."""

import logging
import math
import time

import numpy as np
import torch
from numpy.random import Generator
from torch import nn

from monitor.core.arrays import Flags, Floats, Ints
from monitor.learn.neural import Schedule, nets
from monitor.learn.neural.checkpoints import Checkpoint
from monitor.learn.neural.datasets import Course

BATCH, RATE, WEIGHT_DECAY = 16, 2e-3, 0.02
PATIENCE = 0.5  # of the epochs, without a new best
CALIBRATION_BATCHES = 20

log = logging.getLogger(__name__)


def fit(kind: str, n_outputs: int, course: Course, held: Flags, schedule: Schedule) -> Floats:
    """The weights of the epoch that did best on the examples that are `held` out."""
    torch.set_flush_denormal(True)  # gradients fade into subnormal numbers, which are slow
    try:
        return _fit(kind, n_outputs, course, held, schedule)
    finally:
        torch.set_flush_denormal(False)


def _fit(kind: str, n_outputs: int, course: Course, held: Flags, schedule: Schedule) -> Floats:
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    halved = device.type == "cpu" and nets.has_bfloat16()
    torch.manual_seed(schedule.seed)
    net = nets.build(kind, n_outputs).to(device)
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=WEIGHT_DECAY)
    checkpoint = Checkpoint((kind, n_outputs, schedule.epochs, schedule.seed), (*course.arrays, held))
    if schedule.resume:
        checkpoint.resume(net, optimiser)
    if checkpoint.losses:
        log.info("%s: resuming after epoch %d.", kind, len(checkpoint.losses))
    for epoch in range(len(checkpoint.losses), schedule.epochs):
        if epoch and epoch - 1 - np.argmin(checkpoint.losses) >= max(3, PATIENCE * schedule.epochs):
            log.info("%s: stopping early, since the held-out loss no longer falls.", kind)
            break
        began, rng, total = time.monotonic(), np.random.default_rng([schedule.seed, epoch]), 0.0
        torch.manual_seed(int(rng.integers(1 << 62)))
        batches = _batches(course, np.flatnonzero(~held), rng)
        net.train()
        course.restart()
        for step, batch in enumerate(batches, 1):
            done = (epoch + step / len(batches)) / schedule.epochs
            optimiser.param_groups[0]["lr"] = RATE * min(done / 0.05, 0.51 + 0.5 * math.cos(math.pi * done))
            with torch.autocast("cpu", torch.bfloat16, enabled=halved):
                loss = course.loss(net, batch, rng)
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(net.parameters(), 1.0)
            optimiser.step()
            total += loss.item() / len(batches)
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=halved):
            _calibrate(net, course, batches[:CALIBRATION_BATCHES])
            checks = _batches(course, np.flatnonzero(held), np.random.default_rng(0))
            held_out = sum(course.loss(net, batch, None).item() * len(batch) for batch in checks) / int(held.sum())
        checkpoint.add_epoch(held_out, net, optimiser)
        log.info(
            "%s on %s: epoch %d of %d, loss %.3f, held out %.3f, %.0f s.",
            kind, device.type, epoch + 1, schedule.epochs, total, held_out, time.monotonic() - began,
        )  # fmt: skip
    return checkpoint.best


def _batches(course: Course, examples: Ints, rng: Generator) -> list[Ints]:
    ordered = examples[np.argsort(course.lengths[examples] * rng.uniform(0.9, 1.1, len(examples)))]
    batches = np.array_split(ordered, -(-len(ordered) // BATCH))
    return [batches[index] for index in rng.permutation(len(batches))]


def _calibrate(net: nn.Module, course: Course, batches: list[Ints]) -> None:
    """Leave the net in evaluation mode, with its norms' statistics taken without dropout, which inflates them."""
    net.eval()
    for norm in net.modules():
        if isinstance(norm, nn.BatchNorm1d | nn.BatchNorm2d):
            norm.reset_running_stats()
            norm.momentum = None
            norm.train()
    for batch in batches:
        course.loss(net, batch, None)
    net.eval()
