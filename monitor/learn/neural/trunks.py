"""The convolutional trunks that turn a grey crop into feature maps. Layers are named as in the published weights."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

INPUT_PX = 80  # the side to which a crop is enlarged
CHANNELS = 32
MAP_SHAPE = (CHANNELS, INPUT_PX // 16, INPUT_PX // 16)
VGG_BLOCKS = ((2, 64), (2, 128), (4, 256), (4, 512), (4, 512))  # the layers of each, and their filters
NOISE_LEVEL = 1.0  # in grey levels. It keeps a flat crop flat


class _ResidualBlock(nn.Module):
    """ResNet's basic block. One that widens the maps also halves them."""

    def __init__(self, channels: int, filters: int) -> None:
        super().__init__()
        stride = 1 if filters == channels else 2
        self.conv1 = nn.Conv2d(channels, filters, 3, stride, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(filters)
        self.conv2 = nn.Conv2d(filters, filters, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(filters)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.append(nn.Conv2d(channels, filters, 1, stride, bias=False))
            self.downsample.append(nn.BatchNorm2d(filters))

    def forward(self, maps: Tensor) -> Tensor:
        inner = self.bn1(self.conv1(maps)).relu_()
        outer: Tensor = self.bn2(self.conv2(inner)) + self.downsample(maps)
        return outer.relu_()


class _ResNet(nn.Module):
    """ResNet-18 (He, Zhang, Ren and Sun, 2016) up to its third stage, for grey pictures."""

    channels = 256

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(1, 64, 7, stride=2, padding=3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.layer1 = nn.Sequential(_ResidualBlock(64, 64), _ResidualBlock(64, 64))
        self.layer2 = nn.Sequential(_ResidualBlock(64, 128), _ResidualBlock(128, 128))
        self.layer3 = nn.Sequential(_ResidualBlock(128, 256), _ResidualBlock(256, 256))

    def forward(self, images: Tensor) -> Tensor:
        """(images, 1, side, side) to (images, 256, side / 16, side / 16)."""
        edges = self.bn1(self.conv1(images))
        pooled = functional.max_pool2d(edges, 3, stride=2, padding=1).relu()
        maps: Tensor = self.layer3(self.layer2(self.layer1(pooled)))
        return maps


class _Vgg(nn.Module):
    """VGG19 (Simonyan and Zisserman, 2015) without its last pooling and its dense layers, for grey pictures."""

    channels = 512

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential()
        channels = 1
        for layers, filters in VGG_BLOCKS:
            for _ in range(layers):
                self.features.append(nn.Conv2d(channels, filters, 3, padding=1))
                self.features.append(nn.ReLU(inplace=True))
                channels = filters
            self.features.append(nn.MaxPool2d(2))
        del self.features[-1]

    def forward(self, images: Tensor) -> Tensor:
        """(images, 1, side, side) to (images, 512, side / 16, side / 16)."""
        maps: Tensor = self.features(images)
        return maps


class Trunk(nn.Module):
    """Evens out the light of each crop, enlarges it, runs the named body, and narrows its maps in a neck."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.body = _ResNet() if name == "resnet18" else _Vgg()
        self.neck = nn.Sequential(nn.Conv2d(self.body.channels, CHANNELS, 1, bias=False), nn.BatchNorm2d(CHANNELS))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, crops: Tensor) -> Tensor:
        """(crops, 1, side, side), in grey levels from 0 to 255, to (crops, *MAP_SHAPE)."""
        maps: Tensor = self.neck(self.body(_prepare(crops)))
        return maps

    @torch.no_grad()
    def fit_neck(self, crops: Tensor) -> None:
        """Set an untrained neck to the principal components of the body's maps of `crops`, (crops, 1, side, side).

        They leave out the direction of the maps' mean, along which the smallest step of training moves a long way.
        """
        maps = torch.cat([self.body(_prepare(part)) for part in torch.split(crops, 16)])
        rows = maps.movedim(1, -1).flatten(0, 2)
        direction = functional.normalize(rows.mean(dim=0), dim=0)
        centred = rows - torch.outer(rows @ direction, direction)
        _, axes = torch.linalg.eigh(centred.T @ centred)
        components = axes[:, -CHANNELS:]
        deviation = (rows @ components).std().clamp(min=1e-12)
        self.neck.get_parameter("0.weight").copy_(components.T[:, :, None, None] / deviation)


def _prepare(crops: Tensor) -> Tensor:
    images = crops.float()
    deviation, mean = torch.std_mean(images, dim=(2, 3), keepdim=True)
    return functional.interpolate((images - mean) / (deviation + NOISE_LEVEL), INPUT_PX, mode="bilinear")


def fold_batch_norms(module: nn.Module) -> None:
    """Fold each batch norm into the convolution before it. The module is then faster, but can no longer be stored."""
    for (name, child), (next_name, next_child) in pairwise(list(module.named_children())):
        if isinstance(child, nn.Conv2d) and isinstance(next_child, nn.BatchNorm2d):
            setattr(module, name, fuse_conv_bn_eval(child, next_child))
            setattr(module, next_name, nn.Identity())
    for child in module.children():
        fold_batch_norms(child)
