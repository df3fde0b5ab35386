"""The bore task's entry in the registry, and its record types."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from monitor.core.options import Option
from monitor.core.records import Label, Record, RecordType
from monitor.tasks import Command, TaskSpec

if TYPE_CHECKING:
    from argparse import Namespace

    from monitor.config.fields import TaskSettings
    from monitor.config.schema import Config
    from monitor.learn.modelfile import Model
    from monitor.outputs.dashboard.panels import Panels
    from monitor.outputs.timetable import Timetable
    from monitor.pipeline.extractor import Extractor
    from monitor.pipeline.task import Task


_REVIEWED = Option(
    "--reviewed",
    action="store_true",
    help="bore: the clips marked in `monitor review`",
    implies_task=True,
    replaces_data=True,
)
_ARRIVALS = Option("--arrivals", type=Path, metavar="TABLE", help="bore: arrival times, in place of labels")
_PRESET = Option(
    "--preset", type=str.lower, choices=("default", "paper"), help="bore: paper is the recipe of Wang et al. (2016)"
)
_PAPER = Option(
    "--paper", action="store_true", help="rerun the papers' comparisons, in place of a model", replaces_model=True
)
_OPTIONS = {"train": (_REVIEWED, _ARRIVALS, _PRESET), "evaluate": (_REVIEWED, _ARRIVALS, _PAPER)}


def _prediction(record: Record) -> str:
    if "expected" not in record:
        return ""
    return ", as predicted" if record["expected"] else ", NOT predicted"


def _approaching(record: Record) -> str:
    return f"Bore approaching, score {record['score']:.2f}{_prediction(record)}"


def _passed(record: Record) -> str:
    if "score" not in record:
        return "A bore that was missed, added in review"
    warning_s = record["passage_s"] - record["alert_s"]
    return f"Bore loudest {warning_s:.0f} s after the alert, score {record['score']:.2f}{_prediction(record)}"


def _unwatched(record: Record) -> str:
    due_at = datetime.fromisoformat(record["predicted"])
    return f"A bore is due at about {due_at:%H:%M}, and this station cannot hear it. {record['reason']}"


class BoreSpec(TaskSpec):
    """Tidal bores, from a microphone on the bank."""

    name = "bore"
    models = ("bore",)
    data_help = "a folder of labelled recordings, or --reviewed for a station's marked bores"
    event_columns = ("passage_time", "peak_db")
    training_flags = ("sensitivity", "tide_column", "tide_timezone")
    record_types = (
        RecordType(
            "bore_alert",
            _approaching,
            tone="warning",
            alert=True,
            acts=True,
            urgent=True,
            clip=True,
            event="bore",
            opens=True,
            example={"alert_s": 0.0, "score": 0.99},
        ),
        RecordType("bore", _passed, clip=True, event="bore", label=lambda record: Label("bore", record["score"])),
        RecordType("bore_missed", lambda record: "A predicted bore was not heard", alert=True),
        RecordType("bore_masked", tone="warning"),
        RecordType("bore_unmasked", lambda record: "The noise no longer hides a bore", tone="success"),
        RecordType("bore_unwatched", _unwatched, tone="failure", alert=True),
        RecordType("tides_unusable", tone="failure", alert=True),
    )
    flags: Mapping[str, Mapping[str, Any]] = {
        "sensitivity": {"type": float, "metavar": "S", "help": "bore: 0 to 1 (default: 0.5)"},
        "tides": {"type": Path, "metavar": "TABLE", "help": "bore: predicted arrival times"},
        "tide_column": {"metavar": "NAME", "help": "bore: the table's column, place or sheet to use"},
        "tide_timezone": {"metavar": "ZONE", "help": "bore: the table's zone (default: as it states)"},
    }

    def settings(self) -> type[TaskSettings]:
        from monitor.bore.settings import BoreSettings

        return BoreSettings

    def for_source(self, config: Config, name: str) -> Config:
        from monitor.bore.settings import BoreSettings

        settings = BoreSettings.of(config)
        if settings.tides and not settings.tide_place:
            return config.changed("bore.tide_place", name)
        return config

    def read_inputs(self, config: Config) -> dict[str, Any]:
        from monitor.bore.settings import BoreSettings
        from monitor.bore.tides import TideTable

        settings = BoreSettings.of(config)
        tides = None
        if settings.tides:
            tides = TideTable.read(settings.tides, settings.hints(config), settings.tide_tolerance_min)
            tides.warn()
        return {"sensitivity": settings.sensitivity, "tides": tides}

    def build(self, model: Model | None, hop_s: float, inputs: Mapping[str, Any]) -> Task:
        from monitor.bore.processor import BoreTask

        assert model
        return BoreTask(model, hop_s=hop_s, **inputs)

    def extractors(self) -> Mapping[str, Extractor]:
        from monitor.bore.extractors import EXTRACTORS

        return EXTRACTORS

    def timetable(self, config: Config, sources: Mapping[str, Config]) -> Timetable | None:
        from monitor.bore.settings import BoreSettings

        if not any(BoreSettings.of(one).tides for one in (config, *sources.values())):
            return None
        from monitor.bore.timetable import TideTimetable

        return TideTimetable(config, sources)

    def panels(self) -> Panels:
        from monitor.bore.panels import BorePanels

        return BorePanels()

    def tables(self, config: Config, now: float) -> list[Record]:
        from monitor.bore.shown_tides import shown_tides

        return shown_tides(config, now)

    def options(self, command: Command) -> Sequence[Option]:
        return _OPTIONS.get(command, ())

    def findings(self, counts: Mapping[str, int]) -> str:
        bores = f"{counts.get('bore', 0)} bore(s)"
        if counts.get("bore_masked"):
            return f"{bores} and {counts['bore_masked']} spell(s) too noisy to hear one"
        return bores

    def train(self, options: Namespace, config: Config) -> None:
        from monitor.bore.training import train_command

        train_command.train(options, config)

    def evaluate(self, options: Namespace, config: Config) -> None:
        from monitor.bore.training import evaluate_command

        evaluate_command.evaluate(options, config)


SPEC = BoreSpec()
