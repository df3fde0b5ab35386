"""FER2013's stills with the votes of FER+'s raters, and the pleasure and arousal that are derived from the votes."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from models.recipes.data import Labels, read_labels
from monitor.emotion.norms import WORD_PAD, canonical

STILL_PX = 48
SHEET_TILES = 64  # along each side of a sheet
VOTE_COLUMNS = ("neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear", "contempt")
CATEGORIES = tuple(canonical(column) for column in VOTE_COLUMNS)
# Our word norms have no contempt, so it is taken as a mild disgust.
NORMS = WORD_PAD | {"contempt": tuple(value / 2 for value in WORD_PAD["disgust"])}
CATEGORY_VALUES = torch.tensor([NORMS[category][:2] for category in CATEGORIES])  # (categories, 2)
# The trust in the first label of a still without votes. Raters often see sadness or surprise in FER2013's fear.
UNVOTED_TRUST = {"fear": 0.4, "disgust": 1.0}
BALANCE = 0.4  # 0 draws the categories as they come, and 1 draws them equally often


@dataclass(frozen=True)
class Stills:
    """One split of the stills."""

    crops: Tensor  # uint8, (stills, STILL_PX, STILL_PX)
    shares: Tensor  # of the votes, (stills, categories). A still without votes has all on its first label
    is_voted: Tensor  # (stills,)
    trust: Tensor  # (stills,), from 0 to 1

    @property
    def targets(self) -> Tensor:
        """Pleasure and arousal, (stills, 2): the mean of the votes' word norms."""
        return self.shares @ CATEGORY_VALUES

    @property
    def chances(self) -> Tensor:
        """How often each is drawn in training, (stills,): more for a rare category, and less for a doubtful label."""
        counts = self.trust @ self.shares
        return self.trust * (self.shares @ counts**-BALANCE)


@cache
def read_stills(data: Path, split: str) -> Stills:
    """The split "Training", "PublicTest" or "PrivateTest"."""
    folder = data / "faces" / "fer"
    rows = read_labels(folder)
    tiles = torch.cat([_read_sheet(path) for path in sorted(folder.glob("*.webp"))])
    chosen = [index for index, row in enumerate(rows) if row["split"] == split and any(_votes(row))]
    rows = [rows[index] for index in chosen]
    votes = torch.tensor([_votes(row) for row in rows])
    is_voted = torch.tensor([bool(row["votes_neutral"]) for row in rows])
    trust = torch.tensor([1.0 if row["votes_neutral"] else UNVOTED_TRUST.get(row["emotion"], 0.0) for row in rows])
    return Stills(tiles[chosen], votes / votes.sum(dim=1, keepdim=True), is_voted, trust)


def _votes(row: Labels) -> list[float]:
    if row["votes_neutral"]:
        return [float(row[f"votes_{column}"]) for column in VOTE_COLUMNS]
    return [float(category == row["emotion"]) for category in CATEGORIES]


def _read_sheet(path: Path) -> Tensor:
    """(tiles, STILL_PX, STILL_PX), row by row."""
    sheet = np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE))
    tiles = sheet.reshape(-1, STILL_PX, SHEET_TILES, STILL_PX).swapaxes(1, 2)
    return torch.tensor(tiles.reshape(-1, STILL_PX, STILL_PX))
