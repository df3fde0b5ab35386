"""The stage that reads pictures. It can be loaded without PyTorch, which is imported when it first runs."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from monitor.core.arrays import Floats
from monitor.learn.kinds import Machine, register
from monitor.learn.neural import CROP_PX, HEADS, TRUNKS

if TYPE_CHECKING:
    from monitor.learn.neural.convlstm import RecurrentNet
    from monitor.learn.neural.picture_nets import PictureScorer


@register(*(f"{trunk} {head}" for trunk in TRUNKS for head in HEADS))
@dataclass(frozen=True, eq=False)
class PictureNetwork(Machine):
    """A trunk and a head. A row is a crop's grey levels. It remembers earlier rows, so each stream needs its own."""

    trunk: str
    head: str
    arrays: dict[str, NDArray[Any]] = field(repr=False)  # see `picture_nets.to_arrays`
    _net: "RecurrentNet | None" = field(default=None, repr=False)  # shared by the copies for each stream

    def __post_init__(self) -> None:
        if self.arrays["dense.bias"].ndim != 1:
            raise ValueError("the arrays of a network do not fit together")

    @property
    def shape(self) -> tuple[int, int]:
        return CROP_PX**2, len(self.arrays["dense.bias"])

    @cached_property
    def net(self) -> "RecurrentNet":
        """The network, ready to score. It raises ValueError if the arrays do not fit it."""
        from monitor.learn.neural import picture_nets

        return self._net or picture_nets.for_scoring(self.trunk, self.head, self.arrays)

    @cached_property
    def _scorer(self) -> "PictureScorer":
        from monitor.learn.neural.picture_nets import PictureScorer

        return PictureScorer(self.net)

    def __call__(self, inputs: Floats) -> Floats:
        scores = [self._scorer.score(row.reshape(CROP_PX, CROP_PX)) for row in inputs]
        return np.array(scores, np.float32).reshape(-1, self.shape[1])

    def stored_kind(self) -> str:
        return f"{self.trunk} {self.head}"

    def to_arrays(self) -> dict[str, Floats]:
        return self.arrays

    @classmethod
    def from_arrays(cls, kind: str, arrays: dict[str, Floats]) -> Self:
        trunk, head = kind.split()
        return cls(trunk, head, arrays)

    def for_new_stream(self) -> Self:
        return replace(self, _net=self.net)  # the copy lacks the cached scorer, which holds the state
