"""Fine-tune ResNet-18 on the stills: to the raters' votes, and to the pleasure and arousal derived from them."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import swa_utils

from models.recipes.data import cached
from models.recipes.face_stills import CATEGORIES, Stills, read_stills
from monitor.face.training.augmentation import augment
from monitor.learn.neural import imagenet, nets
from monitor.learn.neural.trunks import CHANNELS, Trunk

ROUNDS = 30
STEPS = 400  # in a round, which is about an epoch
BATCH_SIZE = 64
LEARNING_RATE = 6e-3  # at its peak. It is high because this ResNet's published weights are large
WARM_UP = 0.08  # of the training
WEIGHT_DECAY = 0.02
VALUE_WEIGHT = 2.0  # of the squared error of pleasure and arousal, beside the votes' cross-entropy
AVERAGE_DECAY = 0.997  # a step, of the running average of the weights


class StillNet(nn.Module):
    """The trunk, with one dense layer for the votes and one for pleasure and arousal."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = Trunk("resnet18")
        self.votes = nn.Linear(CHANNELS, len(CATEGORIES))
        self.values = nn.Linear(CHANNELS, 2)

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """(crops, side, side) to logits, (crops, categories), and pleasure and arousal, (crops, 2)."""
        with torch.autocast("cpu", torch.bfloat16, enabled=nets.has_bfloat16()):
            maps = self.trunk(crops[:, None])
        features = maps.float().mean(dim=(2, 3))
        return self.votes(features), self.values(features).tanh()


@cached
def trained_weights(data: Path) -> dict[str, Tensor]:
    """Train a StillNet, and return the running average of its weights."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    stills = read_stills(data, "Training")
    targets = stills.targets
    net = StillNet()
    imagenet.load(net.trunk.body, "resnet18")
    decay = swa_utils.get_ema_multi_avg_fn(AVERAGE_DECAY)  # type: ignore[no-untyped-call]
    average = swa_utils.AveragedModel(net, multi_avg_fn=decay, use_buffers=True)
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, ROUNDS * STEPS, pct_start=WARM_UP, cycle_momentum=False
    )
    for number in range(1, ROUNDS + 1):
        draws = torch.multinomial(stills.chances, STEPS * BATCH_SIZE, replacement=True)
        for batch in torch.split(draws, BATCH_SIZE):
            logits, values = net(augment(stills.crops[batch]))
            vote_loss = functional.cross_entropy(logits, stills.shares[batch])
            value_loss = functional.mse_loss(values, targets[batch])
            optimiser.zero_grad()
            (vote_loss + VALUE_WEIGHT * value_loss).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            schedule.step()
            average.update_parameters(net)
        print(f"Round {number} of {ROUNDS}: {_progress(average.module, read_stills(data, 'PublicTest'))}", flush=True)
    return dict(average.module.state_dict())


@torch.inference_mode()
def _progress(net: nn.Module, stills: Stills) -> str:
    net.eval()
    outputs = [net(crops) for crops in torch.split(stills.crops[stills.is_voted], BATCH_SIZE)]
    logits, values = (torch.cat(parts) for parts in zip(*outputs, strict=True))
    agrees = logits.argmax(dim=1) == stills.shares[stills.is_voted].argmax(dim=1)
    error = functional.mse_loss(values, stills.targets[stills.is_voted])
    return f"{agrees.float().mean():.1%} agree with most raters, and the MSE is {error:.4f}"
