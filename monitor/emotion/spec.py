"""The emotion task's entry in the registry, and its record types."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from monitor.core.errors import UsageError
from monitor.core.options import Option
from monitor.core.records import Label, Record, RecordType
from monitor.tasks import Command, TaskSpec

if TYPE_CHECKING:
    from argparse import Namespace

    from monitor.batch.tally import RecordFilter
    from monitor.config.fields import Section, TaskSettings
    from monitor.config.schema import Config, Rule
    from monitor.learn.modelfile import Model
    from monitor.outputs.dashboard.panels import Panels
    from monitor.pipeline.extractor import Extractor
    from monitor.pipeline.task import Task
    from monitor.station.rules import Condition


_PER = Option(
    "--per",
    type=str.lower,
    choices=("window", "utterance", "file"),
    default="window",
    help="emotion: one record per (default: window)",
)
_PLOT = Option("--plot", type=Path, metavar="PNG", help="emotion: draw the PAD timeline")


def _likeliest(pad: Record) -> Label:
    return Label(pad["emotion"], pad["probabilities"][pad["emotion"]])


def _pad_sentence(pad: Record) -> str:
    """A `pad` record in words. The first release stored these records without a speaker."""
    emotion = pad["emotion"]
    if pad.get("unsure") or pad.get("poor"):
        emotion += "?"
    scores = "P {pleasure:+.2f}, A {arousal:+.2f}, D {dominance:+.2f}".format_map(pad)
    speaker = f" ({pad['speaker']})" if "speaker" in pad else ""
    return f"{emotion}: {scores}{speaker}"


def _laughter(record: Record) -> str:
    return f"Laughter for {record['end_s'] - record['start_s']:.0f} s"


def _held(record: Record) -> str:
    return f"{record['rule']}: {record['emotion']} for {record['alert_s'] - record['start_s']:.0f} s"


class EmotionSpec(TaskSpec):
    """Pleasure, arousal and dominance in speech."""

    name = "emotion"
    models = ("emotion", "whisper")
    private = True
    silence_is_fault = False
    calibrates = True
    data_help = "a folder of labelled clips, or a CSV of files"
    record_types = (
        RecordType(
            "pad",
            _pad_sentence,
            private=True,
            frequent=True,
            identity=("channel", "state"),  # it has no state, but stored ids were made from two fields
            label=_likeliest,
            nested={"probabilities": "p_"},
        ),
        RecordType("laughter", _laughter, private=True, label=lambda record: Label("laughter", 1.0)),
        RecordType("emotion_held", _held, alert=True, acts=True, private=True, clip=True),
    )
    flags: Mapping[str, Mapping[str, Any]] = {
        "profile": {"metavar": "NAME", "help": "emotion: a speaker from `monitor calibrate`, or several with commas"},
        "speakers": {"type": int, "metavar": "N", "help": "emotion: how many people speak (default: find out)"},
        "rttm": {"metavar": "PATH", "help": "emotion: take who speaks when from an RTTM file, or a folder of them"},
    }

    def settings(self) -> type[TaskSettings]:
        from monitor.emotion.settings import EmotionSettings

        return EmotionSettings

    def read_inputs(self, config: Config) -> dict[str, Any]:
        from monitor.emotion import profile
        from monitor.emotion.settings import EmotionSettings
        from monitor.emotion.speakers import rttm
        from monitor.emotion.speakers.naming import Cast

        settings = EmotionSettings.of(config)
        turns = rttm.read(settings.rttm) if settings.rttm else None
        return {"cast": Cast(profile.load_all(settings.profile or []), settings.speakers, turns)}

    def build(self, model: Model | None, hop_s: float, inputs: Mapping[str, Any]) -> Task:
        from monitor.emotion.processor import EmotionTask

        assert model
        return EmotionTask(model, hop_s=hop_s, **inputs)

    def explain_unshipped(self, model_name: str) -> str | None:
        from monitor.learn.neural import CLASSIFIERS, REGRESSORS

        if model_name not in CLASSIFIERS + REGRESSORS:
            return None
        command = f"monitor train DATA --task emotion --method {model_name}"
        return f"No {model_name} model is shipped. Make one with `{command}`."

    def extractors(self) -> Mapping[str, Extractor]:
        from monitor.emotion.features.extractors import EXTRACTORS

        return EXTRACTORS

    def panels(self) -> Panels:
        from monitor.emotion.panels import EmotionPanels

        return EmotionPanels()

    def rule_settings(self) -> type[Section]:
        from monitor.emotion.settings import EmotionRule

        return EmotionRule

    def rule_condition(self, rule: Rule, tasks: Sequence[Task]) -> Condition | None:
        from monitor.emotion.rules import condition_of

        return condition_of(rule, tasks)

    def calibrate(self, options: Namespace, config: Config) -> None:
        from monitor.emotion.calibrate_command import learn_profile

        learn_profile(options, config)

    def options(self, command: Command) -> Sequence[Option]:
        if command == "analyze":
            return (_PER, _PLOT)
        from monitor.emotion.training import flags

        return flags.TRAIN if command == "train" else flags.EVALUATE

    def record_filter(self, options: Namespace, task: Task, recordings: int) -> RecordFilter:
        from monitor.emotion.analyze_command import PadFilter

        wants_turns = getattr(options, "format", None) == "rttm"  # the library has no formats
        if wants_turns and options.per == "file":
            raise UsageError("RTTM holds turns, and not whole files. Leave out --per.")
        per = "utterance" if wants_turns else options.per
        return PadFilter(per, options.plot, task.hop_s, recordings)

    def findings(self, counts: Mapping[str, int]) -> str:
        laughs = f" and {counts['laughter']} laugh(s)" if counts.get("laughter") else ""
        return f"{counts.get('pad', 0)} window(s) of speech{laughs}"

    def train(self, options: Namespace, config: Config) -> None:
        from monitor.emotion.training import commands

        commands.train(options, config)

    def evaluate(self, options: Namespace, config: Config) -> None:
        from monitor.emotion.training import commands

        commands.evaluate(options, config)


SPEC = EmotionSpec()
