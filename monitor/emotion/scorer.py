"""An emotion model in use: from windows' features to speech or not, PAD and class probabilities."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field
from scipy import special

from monitor.core.arrays import Doubles, Flags, Floats, Ints
from monitor.emotion.baseline import EXTRA_COLUMNS, N_VARYING, Baseline, baseline_rows, learn_in_order
from monitor.emotion.features.inputs import INPUTS, PROFILED, Tables, shift_name, shifts, voiced_seconds
from monitor.emotion.norms import DIMENSIONS
from monitor.learn import stages
from monitor.learn.modelfile import Model
from monitor.learn.stages import Network

# The names of stages. Each of the GATES has one output, which is positive for yes. Only "gate" must be there.
GATES = (
    "screen",  # might it be speech or laughter? This reads few features, and spares the other gates most windows
    "gate",  # is it speech?
    "laughter",
    "poor",  # is the speech too noisy, distant or distorted to be judged?
)
OUTPUTS = ("pad", "logits")
TRAITS = "traits"  # what a `Baseline` averages
BASELINE = "baseline"  # the input that it gives
CALIBRATED = ("calibrated pad", "calibrated logits")  # the first release's outputs for a speaker with a profile

VOICED_S = "voiced seconds"  # (windows, 1), among the condensed tables
SURE_PROBABILITY = 0.5


FeatureLookup = Callable[[str, Ints], Floats]  # from a feature set's name and some windows' indices to their rows


class _Settings(BaseModel):
    """An emotion model file's own settings."""

    classes: list[str] = Field(min_length=1)


class Gating(NamedTuple):
    """What the gates make of some windows."""

    speech: Ints  # the indices of the windows that hold speech
    laughter: Ints  # those of the windows that hold laughter and no speech
    poor: Flags  # (speech,): whether conditions are too poor for a score to be trusted
    tables: Tables  # each (speech, features)


class Speaker(NamedTuple):
    """What a scorer knows of one voice."""

    baseline: Baseline
    profile: Tables | None  # only for a model that reads it through its CALIBRATED stages


def is_unsure(probabilities: Mapping[str, float]) -> bool:
    """Whether no class is likelier than all the others together."""
    return max(probabilities.values()) < SURE_PROBABILITY


@dataclass(frozen=True)
class Scorer:
    """A network with some of the GATES, the OUTPUTS, and perhaps TRAITS and the CALIBRATED stages."""

    network: Network
    classes: list[str]  # in the order of the logits

    @classmethod
    def from_model(cls, model: Model) -> "Scorer":
        """The model's scorer. A model whose features or stages do not fit is refused."""
        scorer = cls(model.network, model.read_settings(_Settings).classes)

        input_widths = {}
        for features in model.feature_sets(known.features for known in INPUTS.values()):
            input_widths[features.name] = len(features.names)
            if features.name in PROFILED and scorer._is_calibrated:
                input_widths[shift_name(features.name)] = len(features.names)
        if TRAITS in model.network:
            if not set(model.network[TRAITS].inputs) <= set(INPUTS) or scorer._n_traits < N_VARYING:
                raise model.damaged()
            input_widths[BASELINE] = scorer._n_traits + EXTRA_COLUMNS

        widths = (len(DIMENSIONS), len(scorer.classes))
        output_widths = dict.fromkeys(["gate", *scorer.gates], 1)
        output_widths.update(zip(OUTPUTS, widths, strict=True))
        if scorer._is_calibrated:
            output_widths.update(zip(CALIBRATED, widths, strict=True))

        model.check_wiring(input_widths, output_widths)
        return scorer

    def to_model(self, about: str) -> Model:
        features = [INPUTS[name].features.record() for name in self.feature_sets(*self.network)]
        return Model("emotion", features, self.network, {"classes": self.classes}, about)

    def for_new_stream(self) -> "Scorer":
        """A copy that remembers nothing. The stream's windows must then be scored in order."""
        return Scorer(stages.for_new_stream(self.network), self.classes)

    def with_open_gates(self) -> "Scorer":
        """A copy that reads the same features, but takes every window for speech."""
        network = dict(self.network)
        for name in self.gates:
            n_inputs, _ = network[name].machine.shape
            network[name] = network[name]._replace(machine=stages.linear(np.zeros((n_inputs, 1)), 1))
        return Scorer(network, self.classes)

    @property
    def gates(self) -> list[str]:
        """The names of those of the GATES that it has."""
        return [name for name in GATES if name in self.network]

    @property
    def takes_profiles(self) -> bool:
        """Whether a profile changes its scores. A profile holds only the PROFILED feature sets."""
        if TRAITS in self.network:
            return set(self.network[TRAITS].inputs) <= set(PROFILED)
        return self._is_calibrated

    @property
    def _is_calibrated(self) -> bool:
        return CALIBRATED[0] in self.network

    @property
    def _n_traits(self) -> int:
        return self.network[TRAITS].machine.shape[1] if TRAITS in self.network else 0

    def feature_sets(self, *outputs: str) -> list[str]:
        """The names of the feature sets that these stages need."""
        needed = stages.subnetwork(self.network, *outputs)
        sources = {source for stage in needed.values() for source in stage.inputs}
        if BASELINE in sources:
            sources.update(["voice", *self.network[TRAITS].inputs])
        return [name for name in INPUTS if name in sources or shift_name(name) in sources]

    def needs(self, *, profiles: bool = False) -> set[str]:
        """The names of all the feature sets that `gate` and `condense` read."""
        names = {"voice", *self.feature_sets(*self.gates, *OUTPUTS)}
        if profiles and self._is_calibrated:
            names.update(PROFILED, self.feature_sets(*CALIBRATED))
        return names

    def gate(self, count: int, features: FeatureLookup, names: Iterable[str]) -> Gating:
        """Sort `count` windows, and give the named feature sets of those with speech. None is extracted twice."""
        indices = np.arange(count)
        values: Tables = {}  # the rows of `indices`

        def fetch(wanted: Iterable[str]) -> None:
            for name in wanted:
                if name not in values:
                    values[name] = features(name, indices)

        def says_yes(stage: str) -> Flags:
            if stage not in self.network:
                return np.zeros(len(indices), np.bool_)
            fetch(self.feature_sets(stage))
            return stages.run(self.network, stage, values)[:, 0] > 0

        if "screen" in self.network:
            passed = says_yes("screen")
            indices = indices[passed]
            values = {name: table[passed] for name, table in values.items()}

        is_speech = says_yes("gate")
        laughter = indices[says_yes("laughter") & ~is_speech]
        indices = indices[is_speech]
        values = {name: table[is_speech] for name, table in values.items()}

        poor = says_yes("poor")
        fetch(names)
        tables = {name: table for name, table in values.items() if name in INPUTS}
        return Gating(indices, laughter, poor, tables)

    def gate_tables(self, tables: Tables) -> Gating:
        """`gate`, for windows whose feature sets have all been extracted."""
        count = len(next(iter(tables.values())))
        return self.gate(count, lambda name, indices: tables[name][indices], tables)

    def new_speaker(self, profile: Tables | None = None, hop_s: float = 1.0, *, is_legacy: bool = False) -> Speaker:
        """The state of a speaker who has not yet spoken. A model that takes no profile ignores it.

        A profile that `is_legacy` was made by the first release, and goes to the CALIBRATED stages if they are there.
        """
        if not profile or not self.takes_profiles:
            return Speaker(Baseline(self._n_traits, hop_s), None)
        if TRAITS not in self.network or (is_legacy and self._is_calibrated):
            return Speaker(Baseline(self._n_traits, hop_s), profile)
        means = {name: mean[None] for name, mean in profile.items()}
        [traits] = stages.run(self.network, TRAITS, means)
        return Speaker(Baseline(self._n_traits, hop_s, traits), None)

    def condense(self, tables: Tables, *, profiles: bool = False) -> Tables:
        """Run the stages that do not depend on who speaks, and return the few tables that `score_speakers` reads.

        `profiles` says that some of the speakers may have one.
        """
        personal = {BASELINE}  # what depends on the speaker
        kept = {TRAITS} & set(self.network)
        for name, stage in stages.subnetwork(self.network, *OUTPUTS).items():
            if personal.intersection(stage.inputs):
                personal.add(name)
                kept.update(stage.inputs)
        kept = kept.union(OUTPUTS) - personal
        if profiles and self._is_calibrated:
            kept.update(PROFILED, self.feature_sets(*CALIBRATED))

        values = dict(tables)
        condensed = {name: stages.run(self.network, name, values) for name in sorted(kept)}
        return condensed | {VOICED_S: voiced_seconds(tables)}

    def score_speakers(self, condensed: Tables, speakers: Sequence[Speaker]) -> Doubles:
        """(windows, 3 + classes): DIMENSIONS from −1 to 1, and then a probability for each class.

        The windows come from `condense`, in order of time. `speakers` has one for each, whose baseline learns from it.
        """
        values = dict(condensed)
        if TRAITS in self.network:
            past = learn_in_order([speaker.baseline for speaker in speakers], values[TRAITS], values[VOICED_S][:, 0])
            values[BASELINE] = baseline_rows(values[TRAITS], past)
        scores = self._run(OUTPUTS, values)

        profiled = [row for row, speaker in enumerate(speakers) if speaker.profile]
        if profiled:
            profiles = [speaker.profile for speaker in speakers if speaker.profile]
            means = {name: np.array([profile[name] for profile in profiles]) for name in PROFILED}
            chosen = {name: table[profiled] for name, table in condensed.items()}
            scores[profiled] = self._run(CALIBRATED, chosen | shifts(chosen, means))
        return scores

    def _run(self, outputs: tuple[str, str], values: Tables) -> Doubles:
        pad_stage, logits_stage = outputs
        pad = stages.run(self.network, pad_stage, values)
        logits = stages.run(self.network, logits_stage, values)
        probabilities = special.softmax(logits.astype(np.float64), axis=1)
        return np.hstack([pad.clip(-1, 1), probabilities])
