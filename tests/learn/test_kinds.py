"""A task and a kind of stage that the package knows nothing of."""

import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

from monitor.core.errors import MonitorError
from monitor.dsp.frames import FrontEnd
from monitor.learn import kinds, modelfile, stages
from monitor.learn.modelfile import FeatureSet, Model
from monitor.learn.stages import Stage
from tests.support import ROOT

FRONT = FrontEnd(8000, 200, 80, 256, 12, 4, 0.0, 0.0, 4000.0, pitch=False)
FEATURES = FeatureSet("chirps", 1, FRONT, ["low", "high"], window_s=0.5)


@kinds.register("test threshold")
@dataclass(frozen=True, eq=False)
class Threshold(kinds.Machine):
    """1 where an input is above its limit, and 0 elsewhere."""

    limits: np.ndarray  # (inputs,)

    def __post_init__(self):
        if self.limits.ndim != 1:
            raise ValueError("one limit for each input")

    @property
    def shape(self):
        return len(self.limits), len(self.limits)

    def __call__(self, inputs):
        return (inputs > self.limits).astype(np.float32)


def bird_model(machine):
    network = {"loud": Stage(machine, ("chirps",)), "birds": Stage(stages.linear([[1], [10]]), ("loud",))}
    return Model("birds", [FEATURES.record()], network, {"species": "wren"}, "Counts chirps.")


def test_a_third_task_saves_loads_and_runs_a_kind_of_its_own():
    modelfile.save(bird_model(Threshold(np.float32([0, 5]))), Path("m"))
    model = modelfile.load(Path("m"))
    assert model.task == "birds"
    assert model.settings == {"species": "wren"}
    assert model.feature_sets([FEATURES]) == [FEATURES]
    model.check_wiring({"chirps": 2}, {"birds": 1})
    outputs = stages.run(stages.for_new_stream(model.network), "birds", {"chirps": np.float32([[1, 1], [1, 9]])})
    assert outputs.tolist() == [[1], [11]]


def test_features_of_another_window_length_are_refused():
    with pytest.raises(MonitorError, match="learnt on features"):
        bird_model(Threshold(np.float32([0, 5]))).feature_sets([replace(FEATURES, window_s=2.0)])


def test_arrays_that_a_kind_refuses_make_its_file_damaged(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Threshold, "to_arrays", lambda self: {"limits": np.zeros((2, 2))})
        modelfile.save(bird_model(Threshold(np.float32([0, 5]))), Path("m"))
    with pytest.raises(MonitorError, match="damaged"):
        modelfile.load(Path("m"))


def test_a_subclass_is_not_saved_as_its_parents_kind():
    class Unregistered(Threshold):
        """It might compute something else from the same arrays."""

    with pytest.raises(TypeError, match=r"Unregistered cannot be saved.*register"):
        modelfile.save(bird_model(Unregistered(np.float32([0, 5]))), Path("m"))
    assert not Path("m").exists()


def test_a_kind_cannot_be_taken_over():
    with pytest.raises(ValueError, match="already belongs to Linear"):
        kinds.register("linear")(Threshold)


def test_loading_a_model_finds_its_kinds_and_needs_no_training_library():
    program = """
import sys
from monitor.learn import modelfile
for name in ("bore", "emotion"):
    modelfile.load(modelfile.shipped_path(name))
print(sorted({"sklearn", "torch"} & set(sys.modules)))"""
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr
