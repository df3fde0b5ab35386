"""An emotion model in use: from a window's features to speech or not, PAD and class probabilities."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, Field
from scipy import special

from monitor.core.arrays import Doubles, Flags
from monitor.emotion.features.inputs import INPUTS, PROFILED, Tables, shifts
from monitor.emotion.norms import DIMENSIONS
from monitor.learn import stages
from monitor.learn.modelfile import Model
from monitor.learn.stages import Network

OUTPUTS = ("pad", "logits")
CALIBRATED = ("calibrated pad", "calibrated logits")  # stages that also read the speaker's profile


class _Settings(BaseModel):
    classes: list[str] = Field(min_length=1)


@dataclass(frozen=True)
class Scorer:
    """The network has a stage "gate", which is positive for speech, the OUTPUTS, and perhaps the CALIBRATED ones."""

    network: Network
    classes: list[str]

    @classmethod
    def from_model(cls, model: Model) -> "Scorer":
        scorer = cls(model.network, model.read_settings(_Settings).classes)
        widths = {one.name: len(one.names) for one in model.feature_sets(one.features for one in INPUTS.values())}
        names = OUTPUTS + CALIBRATED if scorer.takes_profiles else OUTPUTS
        outputs = dict(zip(names, [len(DIMENSIONS), len(scorer.classes)] * 2, strict=False)) | {"gate": 1}
        model.check_wiring(widths | {f"{name} shift": widths[name] for name in PROFILED if name in widths}, outputs)
        return scorer

    def to_model(self, about: str) -> Model:
        features = [INPUTS[name].features.record() for name in self.reads(*self.network)]
        return Model("emotion", features, self.network, {"classes": self.classes}, about)

    def started(self) -> "Scorer":
        """For one stream, whose windows are then scored in order."""
        return Scorer(stages.started(self.network), self.classes)

    @property
    def takes_profiles(self) -> bool:
        return CALIBRATED[0] in self.network

    def reads(self, *outputs: str) -> list[str]:
        """The feature sets that these stages need."""
        sources = {source for stage in stages.needed(self.network, *outputs).values() for source in stage.inputs}
        return [name for name in INPUTS if {name, f"{name} shift"} & sources]

    def is_speech(self, tables: Tables) -> Flags:
        return stages.run(self.network, "gate", dict(tables))[:, 0] > 0

    def score(self, tables: Tables, profile: Tables | None = None) -> Doubles:
        """One row a window: DIMENSIONS, then a probability for each class."""
        values = tables | (shifts(tables, profile) if profile else {})
        pad, logits = (stages.run(self.network, name, values) for name in (CALIBRATED if profile else OUTPUTS))
        return np.hstack([pad.clip(-1, 1), special.softmax(logits.astype(np.float64), axis=1)])
