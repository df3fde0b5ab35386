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
from monitor.learn.neural.datasets import Dataset

BATCH_SIZE = 16
LEARNING_RATE = 2e-3  # at its peak
WARM_UP = 0.05  # of the training, over which the learning rate rises
WEIGHT_DECAY = 0.02
MAX_GRADIENT_NORM = 1.0
PATIENCE = 0.5  # of the epochs, without a new best
MIN_PATIENCE_EPOCHS = 3
BATCH_NORM_BATCHES = 20  # on which the batch norms' statistics are measured

log = logging.getLogger(__name__)


def fit(kind: str, n_outputs: int, dataset: Dataset, held_out: Flags, schedule: Schedule) -> Floats:
    """The weights, (parameters,), of the epoch that did best on the examples marked in `held_out`, (examples,)."""
    torch.set_flush_denormal(True)  # gradients fade into subnormal numbers, which are slow
    try:
        return _Trainer(kind, n_outputs, dataset, held_out, schedule).run()
    finally:
        torch.set_flush_denormal(False)


class _Trainer:
    """One training run of one network."""

    def __init__(self, kind: str, n_outputs: int, dataset: Dataset, held_out: Flags, schedule: Schedule) -> None:
        self._kind = kind
        self._dataset = dataset
        self._schedule = schedule
        self._training_examples = np.flatnonzero(~held_out)
        self._held_out_examples = np.flatnonzero(held_out)
        self._device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        self._use_bfloat16 = self._device.type == "cpu" and nets.has_bfloat16()
        torch.manual_seed(schedule.seed)
        self._net = nets.build(kind, n_outputs).to(self._device)
        self._optimiser = torch.optim.AdamW(self._net.parameters(), weight_decay=WEIGHT_DECAY)
        settings = (kind, n_outputs, schedule.epochs, schedule.seed)
        self._checkpoint = Checkpoint(settings, (*dataset.arrays, held_out))

    def run(self) -> Floats:
        checkpoint = self._checkpoint
        if self._schedule.resume:
            checkpoint.resume(self._net, self._optimiser)
        if checkpoint.losses:
            log.info("%s: resuming after epoch %d.", self._kind, len(checkpoint.losses))
        for epoch in range(len(checkpoint.losses), self._schedule.epochs):
            if self._stalled():
                log.info("%s: stopping early, since the held-out loss no longer falls.", self._kind)
                break
            self._run_epoch(epoch)
        return checkpoint.best

    def _stalled(self) -> bool:
        losses = self._checkpoint.losses
        if not losses:
            return False
        epochs_since_best = len(losses) - 1 - int(np.argmin(losses))
        return epochs_since_best >= max(MIN_PATIENCE_EPOCHS, PATIENCE * self._schedule.epochs)

    def _run_epoch(self, epoch: int) -> None:
        began = time.monotonic()
        rng = np.random.default_rng([self._schedule.seed, epoch])  # so that a resumed run draws the same numbers
        torch.manual_seed(int(rng.integers(1 << 62)))
        batches = self._batches(self._training_examples, rng)
        training_loss = self._train(epoch, batches, rng)
        with torch.no_grad(), self._autocast():
            self._measure_batch_norms(batches[:BATCH_NORM_BATCHES])
            held_out_loss = self._held_out_loss()
        self._checkpoint.add_epoch(held_out_loss, self._net, self._optimiser)
        log.info(
            "%s on %s: epoch %d of %d, loss %.3f, held out %.3f, %.0f s.",
            self._kind,
            self._device.type,
            epoch + 1,
            self._schedule.epochs,
            training_loss,
            held_out_loss,
            time.monotonic() - began,
        )

    def _autocast(self) -> torch.autocast:
        return torch.autocast("cpu", torch.bfloat16, enabled=self._use_bfloat16)

    def _batches(self, examples: Ints, rng: Generator) -> list[Ints]:
        """The examples in batches of roughly equal length, in random order."""
        jittered_lengths = self._dataset.lengths[examples] * rng.uniform(0.9, 1.1, len(examples))
        ordered = examples[np.argsort(jittered_lengths)]
        batches = np.array_split(ordered, math.ceil(len(ordered) / BATCH_SIZE))
        return [batches[index] for index in rng.permutation(len(batches))]

    def _train(self, epoch: int, batches: list[Ints], rng: Generator) -> float:
        """Take a step on each batch, and return their mean loss."""
        self._net.train()
        self._dataset.start_epoch()
        total = 0.0
        for step, batch in enumerate(batches, 1):
            progress = (epoch + step / len(batches)) / self._schedule.epochs
            self._optimiser.param_groups[0]["lr"] = _learning_rate(progress)
            with self._autocast():
                loss = self._dataset.loss(self._net, batch, rng)
            self._optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(self._net.parameters(), MAX_GRADIENT_NORM)
            self._optimiser.step()
            total += loss.item()
        return total / len(batches)

    def _measure_batch_norms(self, batches: list[Ints]) -> None:
        """Measure the batch norms' statistics without dropout, which inflates them. The net ends in evaluation mode."""
        self._net.eval()
        for module in self._net.modules():
            if isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
                module.reset_running_stats()
                module.momentum = None  # a plain average
                module.train()
        for batch in batches:
            self._dataset.loss(self._net, batch, None)
        self._net.eval()

    def _held_out_loss(self) -> float:
        total = 0.0
        for batch in self._batches(self._held_out_examples, np.random.default_rng(0)):
            total += self._dataset.loss(self._net, batch, None).item() * len(batch)
        return total / len(self._held_out_examples)


def _learning_rate(progress: float) -> float:
    """A linear warm-up and then a cosine decay, as `progress` goes from 0 to 1."""
    warm_up = progress / WARM_UP
    decay = 0.51 + 0.5 * math.cos(math.pi * progress)
    return LEARNING_RATE * min(warm_up, decay)
