"""The weights that the trunks' bodies learnt on ImageNet, from Hugging Face or from a folder."""

import logging
from pathlib import Path

import safetensors
from torch import nn

from monitor.core.errors import MonitorError

REPOSITORIES = {"resnet18": "timm/resnet18.a1_in1k", "vgg19": "timm/vgg19.tv_in1k"}
WEIGHTS = "model.safetensors"

log = logging.getLogger(__name__)


def load(body: nn.Module, name: str, folder: Path | None = None) -> None:
    """Give `body` its published weights, from `folder` or else from Hugging Face. The colour channels are summed."""
    path = _fetch(name) if folder is None else folder.expanduser()
    if path.is_dir():
        path /= WEIGHTS
    if not path.is_file():
        raise MonitorError(f'There is no "{path}". {_remedy(name)}')
    try:
        with safetensors.safe_open(path, "pt") as file:
            weights = {key: file.get_tensor(key) for key in body.state_dict()}
        first = next(iter(weights))
        weights[first] = weights[first].sum(dim=1, keepdim=True)
        body.load_state_dict(weights)
    except (safetensors.SafetensorError, IndexError, OSError, RuntimeError):
        raise MonitorError(f'"{path}" does not hold the weights of {name}. {_remedy(name)}') from None


def _fetch(name: str) -> Path:
    import huggingface_hub

    repository = REPOSITORIES[name]
    try:
        if not isinstance(huggingface_hub.try_to_load_from_cache(repository, WEIGHTS), str):
            log.warning("Fetching %s from Hugging Face. This happens only once.", repository)
        return Path(huggingface_hub.hf_hub_download(repository, WEIGHTS))
    except Exception as error:  # its HTTP library's errors have no base class in common with its own
        raise MonitorError(f"Cannot fetch {repository} ({type(error).__name__}). {_remedy(name)}") from None


def _remedy(name: str) -> str:
    address = f"https://huggingface.co/{REPOSITORIES[name]}/resolve/main/{WEIGHTS}"
    return f"Fetch {address} on any computer, and give its folder with --weights."
