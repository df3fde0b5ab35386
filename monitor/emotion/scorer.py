"""An emotion model in use: from a window's features to speech or not, PAD and class probabilities."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, Field
from scipy import special

from monitor.core.arrays import Doubles, Flags
from monitor.emotion.features.inputs import INPUTS, PROFILED, Tables, shift_name, shifts
from monitor.emotion.norms import DIMENSIONS
from monitor.learn import stages
from monitor.learn.modelfile import Model
from monitor.learn.stages import Network

OUTPUTS = ("pad", "logits")
CALIBRATED = ("calibrated pad", "calibrated logits")  # stages that also read the speaker's profile


class _Settings(BaseModel):
    """An emotion model file's own settings."""

    classes: list[str] = Field(min_length=1)


@dataclass(frozen=True)
class Scorer:
    """A network with a stage "gate", which is positive for speech, the OUTPUTS, and perhaps the CALIBRATED ones."""

    network: Network
    classes: list[str]  # in the order of the logits

    @classmethod
    def from_model(cls, model: Model) -> "Scorer":
        """A model whose features or stages do not fit is refused."""
        scorer = cls(model.network, model.read_settings(_Settings).classes)

        input_widths = {}
        for features in model.feature_sets(known.features for known in INPUTS.values()):
            input_widths[features.name] = len(features.names)
            if features.name in PROFILED:
                input_widths[shift_name(features.name)] = len(features.names)

        widths = (len(DIMENSIONS), len(scorer.classes))
        output_widths = {"gate": 1}
        output_widths.update(zip(OUTPUTS, widths, strict=True))
        if scorer.takes_profiles:
            output_widths.update(zip(CALIBRATED, widths, strict=True))

        model.check_wiring(input_widths, output_widths)
        return scorer

    def to_model(self, about: str) -> Model:
        features = [INPUTS[name].features.record() for name in self.feature_sets(*self.network)]
        return Model("emotion", features, self.network, {"classes": self.classes}, about)

    def for_new_stream(self) -> "Scorer":
        """A copy that remembers nothing. The stream's windows must then be scored in order."""
        return Scorer(stages.for_new_stream(self.network), self.classes)

    @property
    def takes_profiles(self) -> bool:
        return CALIBRATED[0] in self.network

    @staticmethod
    def outputs(profile: Tables | None) -> tuple[str, str]:
        """The stages that give PAD and the logits."""
        return CALIBRATED if profile else OUTPUTS

    def feature_sets(self, *outputs: str) -> list[str]:
        """The names of the feature sets that these stages need."""
        needed = stages.subnetwork(self.network, *outputs)
        sources = {source for stage in needed.values() for source in stage.inputs}
        return [name for name in INPUTS if name in sources or shift_name(name) in sources]

    def is_speech(self, tables: Tables) -> Flags:
        """(windows,)"""
        return stages.run(self.network, "gate", dict(tables))[:, 0] > 0

    def score(self, tables: Tables, profile: Tables | None = None) -> Doubles:
        """(windows, 3 + classes): DIMENSIONS from −1 to 1, and then a probability for each class."""
        values = dict(tables)
        if profile:
            values |= shifts(tables, profile)
        pad_stage, logits_stage = self.outputs(profile)
        pad = stages.run(self.network, pad_stage, values)
        logits = stages.run(self.network, logits_stage, values)
        probabilities = special.softmax(logits.astype(np.float64), axis=1)
        return np.hstack([pad.clip(-1, 1), probabilities])
