"""Train models/whisper/model.safetensors, and print the figures for its card. It needs the extra `neural`.

python -m models.recipes.whisper DATA

The gates are those of the shipped emotion model, so train that first.
"""

import sys
from pathlib import Path

import torch

from models.recipes import emotion, emotion_network, whisper_states
from models.recipes.data import FOLDS
from models.recipes.emotion_network import Design
from models.recipes.speech_labels import CORPORA
from monitor.emotion.training import fitting
from monitor.emotion.training.methods import WHISPER_SETS, WHISPER_WEIGHTS
from monitor.learn import stages

DESIGN = Design(WHISPER_SETS, WHISPER_WEIGHTS, 384, steps=900, members=3, neutral_bias=0, stretch=(1.35, 1.42, 1.2))
ABOUT = "Vocal expression through whisper-small, learnt from five corpora of acted speech and three of ordinary talk."


def main(data: Path) -> None:
    torch.set_num_threads(1)
    parts = [whisper_states.sessions(data, corpus, fold) for fold in range(FOLDS) for corpus in CORPORA]
    sessions = [session for part in parts for session in part]
    shipped = fitting.shipped_scorer()
    gates = stages.subnetwork(shipped.network, *shipped.gates)
    emotion.ship("whisper", ABOUT, gates, emotion_network.fit(data, sessions, DESIGN))
    emotion.leave_corpora_out(data, gates, sessions, whisper_states.meetings(data), DESIGN)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
