"""A third task, from outside the package: it hears knocks. docs/architecture.md walks through it."""

import numpy as np
from pydantic import Field
from rich.layout import Layout
from rich.text import Text

from monitor.config.fields import TaskSettings
from monitor.core.records import Label, RecordType
from monitor.outputs.dashboard.panels import Panels
from monitor.pipeline.task import Processor, Result, WaveformTask
from monitor.tasks import TaskSpec


class KnockSettings(TaskSettings):
    """The `[knock]` section."""

    section = "knock"

    loudness: float = Field(default=0.5, ge=0, le=1)


class KnockProcessor(Processor):
    """Gives a record for each window with a loud peak."""

    def __init__(self, loudness):
        self._loudness = loudness

    def process(self, windows):
        result = Result([], [])
        for samples, (start_s, end_s) in zip(windows.each_samples(), windows.times_s.tolist(), strict=True):
            peak = round(float(np.abs(samples).max()), 2)
            result.readings.append(peak)
            if peak > self._loudness:
                result.records.append({"type": "knock", "start_s": start_s, "end_s": end_s, "peak": peak})
        return result


class KnockTask(WaveformTask):
    """Reads half a second of plain samples at a time."""

    name = "knock"

    def __init__(self, loudness):
        super().__init__(window_s=0.5, rate_hz=8000)
        self.columns = ["start_s", "end_s", "peak"]
        self._loudness = loudness

    def start(self, name, clock):
        return KnockProcessor(self._loudness)


class KnockPanels(Panels):
    """Shows the highest peak."""

    def layouts(self, view, spectrogram, height, elsewhere):
        return [Layout(Text(f"highest peak {max(view.readings, default=0)}"))]


class KnockSpec(TaskSpec):
    """The task's entry in the registry."""

    name = "knock"
    event_columns = ("peak",)
    record_types = (
        RecordType(
            "knock",
            "A knock of {peak}".format_map,
            alert=True,
            acts=True,
            clip=True,
            label=lambda record: Label("knock", record["peak"]),
        ),
    )
    flags = {"loudness": {"type": float, "help": "knock: the least peak"}}  # noqa: RUF012

    def settings(self):
        return KnockSettings

    def read_inputs(self, config):
        return {"loudness": KnockSettings.of(config).loudness}

    def build(self, model, hop_s, inputs):
        return KnockTask(**inputs)

    def panels(self):
        return KnockPanels()
