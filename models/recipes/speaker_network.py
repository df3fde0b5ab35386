"""Fitting the speaker model's network, which learns to tell each voice from the others of its own corpus.

Voices of other corpora are never its rivals, so that it gains nothing by recognising a corpus or a codec.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import nn
from torch.nn import functional

from models.recipes import speaker_variants
from models.recipes.conversations import CORPORA, Person
from monitor.core.arrays import Floats, Ints
from monitor.dsp.spectrum import dct_matrix
from monitor.emotion.features.common import FRONT
from monitor.emotion.speakers import features, voiceprints
from monitor.emotion.speakers.voiceprints import PooledFrames

STEPS = 8000
BATCH = 128  # windows
FRAMES = 16  # of a window, in one step
UNITS = (192, 192, 384)
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.05
MARGIN = 0.08  # of cosine, by which a window should be nearer to its own voice than to any other
SCALE = 14  # from cosines to logits
COLOURING = 1.0  # the size of the random equaliser that each window goes through
ACTOR_WEIGHT = 1.5  # how much more often a window of acted speech is drawn

_RIPPLES = (dct_matrix(FRONT.n_mels)[1:7] / np.arange(1, 7)[:, None]).astype(np.float32)


class TrainingSet:
    """All the windows of some people's variants. A person at another speed is another voice."""

    def __init__(self, data: Path, people: Sequence[Person]) -> None:
        measures = []
        picks = []
        voices = []
        n_frames = 0
        for number, person in enumerate(people):
            for variant in speaker_variants.variants_of(data, person):
                voice = number * len(speaker_variants.SPEEDS) + speaker_variants.SPEEDS.index(variant.speed)
                measures.append(variant.measures)
                picks.append(variant.picks + n_frames)
                voices += [voice] * len(variant.picks)
                n_frames += len(variant.measures)
        self._measures = torch.from_numpy(np.concatenate(measures))  # (frames, columns)
        self._picks = np.concatenate(picks)  # (windows, PICKS)
        self._voices = np.array(voices)  # (windows,)
        corpora = [CORPORA.index(person.corpus) for person in people]
        self.corpora = np.repeat(corpora, len(speaker_variants.SPEEDS))  # (voices,)
        weights = [ACTOR_WEIGHT if person.clips[0].emotion else 1.0 for person in people]
        self._weight_so_far = np.cumsum(np.repeat(weights, len(speaker_variants.SPEEDS))[self._voices])

    def draw(self, rng: Generator, count: int) -> tuple[Floats, Ints]:
        """Random windows' (count, FRAMES, PICK_WIDTH) features, and their (count,) voices."""
        windows = np.searchsorted(self._weight_so_far, rng.random(count) * self._weight_so_far[-1])
        stride = speaker_variants.PICKS // FRAMES
        columns = np.arange(FRAMES) * stride + rng.integers(stride, size=FRAMES)
        rows = np.clip(self._picks[windows][:, columns, None] + features.TAPS, 0, len(self._measures) - 1)
        taps = self._measures.index_select(0, torch.from_numpy(rows.ravel())).float().numpy()
        taps = taps.reshape(*rows.shape, -1)
        colours = COLOURING * rng.standard_normal((count, len(_RIPPLES)), np.float32) @ _RIPPLES
        taps[..., features.BANDS] += colours[:, None, None]
        return features.describe(taps), self._voices[windows]


class Network(nn.Module):
    """`PooledFrames`, with the whitening and normalisation that help it to learn."""

    def __init__(self, examples: Floats) -> None:
        """`examples` are (frames, PICK_WIDTH), to whiten by."""
        super().__init__()
        variances, axes = np.linalg.eigh(np.cov(examples.T))
        self.mean = torch.tensor(examples.mean(axis=0))
        self.whitening = torch.tensor((axes / (variances + 0.01) ** 0.4) @ axes.T, dtype=torch.float32)
        self.layers = nn.ModuleList(map(nn.Linear, (features.PICK_WIDTH, *UNITS), UNITS))
        self.normalisation = nn.BatchNorm1d(UNITS[-1])
        self.output = nn.Linear(UNITS[-1], voiceprints.WIDTH)

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        """(windows, frames, PICK_WIDTH) to (windows, WIDTH)."""
        units = (frames - self.mean) @ self.whitening
        with torch.autocast("cpu", torch.bfloat16):
            for layer in self.layers:
                units = torch.relu_(layer(units))
        pooled = torch.sqrt(units.mean(dim=1).float() + voiceprints.POOLING_FLOOR)
        return functional.normalize(self.output(self.normalisation(pooled)))

    @torch.no_grad()
    def to_machine(self) -> PooledFrames:
        """With the whitening folded into the first layer, and the normalisation into the last."""
        first, second, third = (layer for layer in self.layers if isinstance(layer, nn.Linear))
        norm = self.normalisation
        assert norm.running_mean is not None
        assert norm.running_var is not None
        whitened = self.whitening @ first.weight.T
        gains = norm.weight / torch.sqrt(norm.running_var + norm.eps)
        layers = [
            (whitened, first.bias - self.mean @ whitened),
            (second.weight.T, second.bias),
            (third.weight.T, third.bias),
            (gains[:, None] * self.output.weight.T, self.output(norm.bias - norm.running_mean * gains)),
        ]
        return PooledFrames(*(np.ascontiguousarray(array.detach().numpy()) for layer in layers for array in layer))


def fit(examples: TrainingSet) -> PooledFrames:
    """Softmax over the voices of each window's corpus, with an additive margin."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    rng = np.random.default_rng(0)
    network = Network(examples.draw(rng, 2000)[0].reshape(-1, features.PICK_WIDTH))
    corpora = torch.from_numpy(examples.corpora)
    centres = nn.Parameter(0.1 * torch.randn(len(corpora), voiceprints.WIDTH))
    penalties = 2.0 * (torch.arange(len(CORPORA))[:, None] != corpora)  # (corpora, voices), in cosines
    optimiser = torch.optim.AdamW([*network.parameters(), centres], weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=STEPS, pct_start=0.1)
    for _ in range(STEPS):
        frames, voices = map(torch.from_numpy, examples.draw(rng, BATCH))
        margins = penalties[corpora[voices]]
        margins[torch.arange(BATCH), voices] = MARGIN
        cosines = network(frames) @ functional.normalize(centres).T
        loss = functional.cross_entropy(SCALE * (cosines - margins), voices)
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
    return network.to_machine()
