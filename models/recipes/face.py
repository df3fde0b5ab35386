"""Train models/face/model.safetensors, and print the figures for its card. It needs the extra `video`.

python -m models.recipes.face DATA

Every head is tried with and without the videos. The best on FER2013's PublicTest and on actors held out is shipped.
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from models.recipes import face_figures, face_heads, face_trunk
from models.recipes.data import FOLDS, HELD_OUT_FACES
from models.recipes.face_clips import Clip, read_portraits, read_videos
from models.recipes.face_figures import Figures, show
from models.recipes.face_heads import Material
from models.recipes.face_stills import read_stills
from monitor.face import scorer
from monitor.face.records import MEASURES
from monitor.face.training.descent import trunk_maps
from monitor.learn import modelfile
from monitor.learn.neural import HEADS, picture_nets
from monitor.learn.neural.convlstm import RecurrentNet
from monitor.learn.pictures import PictureNetwork

ABOUT = "Facial expression as pleasure and arousal, derived from the categories that raters saw. See its card."
DRIFT_FRAMES = 1500  # five minutes
DRIFT_PORTRAITS = 8


class Candidate(NamedTuple):
    """One trained network."""

    name: str
    head: str
    net: RecurrentNet
    held_out: list[Tensor]  # (frames, 2) for each clip, from a network like it that never learnt that person


def candidates(material: Material, head: str, clips: Sequence[Clip], maps: Sequence[Tensor]) -> list[Candidate]:
    """The head without the videos, and with them. `maps` has (frames, *MAP_SHAPE) for each clip."""
    people = sorted({clip.person for clip in clips})
    plain = face_heads.fit_on_stills(material, head)
    net_without: dict[str, RecurrentNet] = {}  # by person
    for fold in range(FOLDS):
        held_out = people[fold::FOLDS]
        net = face_heads.add_videos(material, plain, set(people) - set(held_out))
        net_without |= dict.fromkeys(held_out, net)
    plain_outputs = []
    taught_outputs = []
    for clip, clip_maps in zip(clips, maps, strict=True):
        plain_outputs.append(face_figures.score(plain, clip_maps[None])[0])
        taught_outputs.append(face_figures.score(net_without[clip.person], clip_maps[None])[0])
    return [
        Candidate(f"{head}, stills", head, plain, plain_outputs),
        Candidate(f"{head}, stills and videos", head, face_heads.add_videos(material, plain, people), taught_outputs),
    ]


def merit(on_stills: Figures, on_clips: Figures) -> float:
    """The mean of the three AUCs that have targets. A talker's arousal has none, since the voice tells it better."""
    return (on_stills["AUC pleasure"] + on_stills["AUC arousal"] + on_clips["AUC pleasure"]) / 3


def choose(data: Path, material: Material, clips: Sequence[Clip]) -> Candidate:
    """The best candidate. PrivateTest's figures are printed, and play no part in the choice."""
    trunk = material.still_net.trunk
    maps = [trunk_maps(trunk, clip.crops) for clip in clips]
    public = face_figures.voted_stills(trunk, read_stills(data, "PublicTest"))
    private = face_figures.voted_stills(trunk, read_stills(data, "PrivateTest"))
    ranked = []
    for head in HEADS:
        for candidate in candidates(material, head, clips, maps):
            on_public = face_figures.of_stills(candidate.net, public)
            on_clips = face_figures.of_clips(clips, candidate.held_out)
            ranked.append((merit(on_public, on_clips), candidate))
            show(candidate.name, {"merit": merit(on_public, on_clips)})
            show("  PublicTest", on_public)
            show("  actors held out", on_clips)
            show("  PrivateTest", face_figures.of_stills(candidate.net, private))
    return max(ranked, key=lambda pair: pair[0])[1]


def show_portraits(net: RecurrentNet, portraits: Sequence[Clip]) -> None:
    """How a first frame is scored, and how far the answer moves after the first second while a portrait is held."""
    emotions = [portrait.emotion for portrait in portraits]
    maps = trunk_maps(net.trunk, torch.cat([portrait.crops for portrait in portraits]))
    first = face_figures.score_held(net, maps, 1)[:, 0]
    held = face_figures.score_held(net, maps[:DRIFT_PORTRAITS], DRIFT_FRAMES)[:, face_figures.HELD_FRAMES :]
    figures = {
        "AUC pleasure": face_figures.auc(emotions, first[:, 0], (["happy"], ["neutral"])),
        "greatest drift": (held - held[:, :1]).abs().max().item(),
    }
    show(f"{len(portraits)} London portraits", figures)
    show_means(emotions, first)


def show_means(emotions: Sequence[str], values: Tensor) -> None:
    """Each emotion's mean of `values`, (examples, 2)."""
    for emotion in sorted(set(emotions)):
        means = values[torch.tensor([other == emotion for other in emotions])].mean(dim=0)
        show(f"  {emotion}", dict(zip(MEASURES, means.tolist(), strict=True)))


def write_held_out(clips: Sequence[Clip], outputs: Sequence[Tensor]) -> None:
    """Each clip's rows of start_s, pleasure and arousal."""
    rows = {}
    for clip, values in zip(clips, outputs, strict=True):
        rows[clip.file] = [[start_s, *pair] for start_s, pair in zip(clip.starts_s, values.tolist(), strict=True)]
    HELD_OUT_FACES.parent.mkdir(exist_ok=True)
    HELD_OUT_FACES.write_text(json.dumps(rows), encoding="utf-8")


def main(data: Path) -> None:
    still_net = face_trunk.StillNet().eval()
    still_net.load_state_dict(face_trunk.trained_weights(data))
    clips = read_videos(data)
    best = choose(data, Material(still_net, read_stills(data, "Training"), clips), clips)
    network = PictureNetwork("resnet18", best.head, picture_nets.to_arrays(best.net))
    modelfile.save(scorer.to_model(network, ABOUT), modelfile.shipped_path(scorer.TASK))
    write_held_out(clips, best.held_out)
    print(f"Shipped: {best.name}. On {len(clips)} clips of actors held out:")
    show_means([clip.emotion for clip in clips], torch.stack([values.mean(dim=0) for values in best.held_out]))
    show_portraits(best.net, read_portraits(data))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
