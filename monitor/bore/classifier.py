"""A bore model in use: from the SVM's margins to calibrated scores."""

import math
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from monitor.bore.events import EventMachine
from monitor.bore.methods import METHODS, Method
from monitor.core.arrays import Doubles, Flags, Floats
from monitor.learn import modelfile
from monitor.learn.machine import KernelMachine
from monitor.learn.modelfile import Model
from monitor.learn.stages import Stage

# The margin of a window that cannot be a bore. Lower margins are raised to it, or they would delay an alert.
LOWEST_MARGIN = -1.5
SENSITIVITY_SPAN = 1.6  # of margin, from sensitivity 0 to 1


class Rule(BaseModel):
    """How the SVM's margins become alerts."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    smoothing_s: float = Field(ge=0, le=600)
    hold_s: float = Field(ge=0, le=600)
    margin: float = Field(ge=-0.6, le=10)  # smoothed, for an alert at sensitivity 0.5
    slope: float = Field(gt=0, le=30)  # the log odds of a bore are slope * smoothed margin + offset
    offset: float = Field(ge=-30, le=30)

    def probability(self, margin: float) -> float:
        return 0.5 + 0.5 * math.tanh((self.slope * margin + self.offset) / 2)

    def threshold(self, sensitivity: float) -> float:
        """The score that an alert needs, at a sensitivity from 0 to 1."""
        return self.probability(self.margin + (0.5 - sensitivity) * SENSITIVITY_SPAN)

    def event_machine(self, sensitivity: float) -> EventMachine:
        """A new event machine, for one stream's scores."""
        return EventMachine(self.threshold(sensitivity), self.hold_s)


@dataclass(frozen=True)
class Classifier:
    """A bore model's features, SVM and rule."""

    method: Method
    machine: KernelMachine
    rule: Rule

    @classmethod
    def from_model(cls, model: Model) -> "Classifier":
        features, *_ = model.feature_sets(method.features for method in METHODS.values())
        model.check_wiring({features.name: len(features.names)}, {"bore": 1})
        machine, inputs = model.network["bore"]
        if not isinstance(machine, KernelMachine) or inputs != (features.name,):
            raise model.damaged()
        return cls(METHODS[features.name], machine, model.read_settings(Rule))

    def to_model(self, about: str) -> Model:
        features = self.method.features
        network = {"bore": Stage(self.machine, (features.name,))}
        return Model("bore", [features.record()], network, self.rule.model_dump(), about)


def margins_of(machine: KernelMachine, eligible: Flags, features: Floats) -> Doubles:
    """(windows,) of margins, given the (eligible windows, features)."""
    margins = np.full(len(eligible), LOWEST_MARGIN)
    if len(features):
        margins[eligible] = np.maximum(machine(features)[:, 0], LOWEST_MARGIN)
    return margins


class Smoother:
    """An exponential mean of one stream's margins."""

    def __init__(self, smoothing_s: float, hop_s: float) -> None:
        self._memory = math.exp(-hop_s / smoothing_s) if smoothing_s else 0.0
        self.smoothed = LOWEST_MARGIN

    def push(self, margins: Doubles) -> list[float]:
        """The mean after each of the next (windows,) margins."""
        smoothed = []
        for margin in margins.tolist():
            self.smoothed = margin + (self.smoothed - margin) * self._memory
            smoothed.append(self.smoothed)
        return smoothed


class Scorer:
    """One stream's margins as scores from 0 to 1: smoothed, then calibrated. Live audio and evaluation both use it."""

    def __init__(self, rule: Rule, hop_s: float) -> None:
        self.smoother = Smoother(rule.smoothing_s, hop_s)
        self._rule = rule

    def push(self, margins: Doubles) -> list[float]:
        """The score of each of the next (windows,) margins."""
        return list(map(self._rule.probability, self.smoother.push(margins)))


def shipped_classifier() -> Classifier:
    return Classifier.from_model(modelfile.load(modelfile.shipped_path("bore")))
