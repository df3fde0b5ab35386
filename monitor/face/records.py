"""The face task's records and readings. Its spec imports this at start-up, so it imports nothing heavy."""

from collections.abc import Sequence
from typing import NamedTuple

from monitor.core.records import Label, Record, RecordType

DIGITS = 4
MEASURES = ("pleasure", "arousal")  # a face gives no dominance
FUSED_MEASURES = (*MEASURES, "dominance")
COLUMNS = ["start_s", "end_s", *MEASURES]
FUSED_COLUMNS = ["type", "start_s", "end_s", *FUSED_MEASURES, "made_from"]
FUSED_COLUMNS += [f"{part}_{name}" for part in ("face", "voice") for name in MEASURES]
MADE_FROM = {"both": "voice and face", "face": "face alone", "voice": "voice alone"}  # in words


class Reading(NamedTuple):
    """One picture, for display."""

    end_s: float
    in_view: bool
    face: Record | None
    fused: Sequence[Record]  # the records of earlier pictures, whose sound has come with this one

    @classmethod
    def of(cls, end_s: float, face: Record | None, fused: Sequence[Record] = ()) -> "Reading":
        return cls(end_s, face is not None, face, fused)


def face_record(start_s: float, end_s: float, pleasure: float, arousal: float) -> Record:
    scores = {"pleasure": round(float(pleasure), DIGITS), "arousal": round(float(arousal), DIGITS)}
    return {"type": "face", "start_s": start_s, "end_s": end_s, **scores}


def _scores(record: Record) -> str:
    known = [name for name in FUSED_MEASURES if record.get(name) is not None]
    return ", ".join(f"{name[0].upper()} {record[name]:+.2f}" for name in known)


def _origin(record: Record) -> str:
    return MADE_FROM[record["made_from"]] if "made_from" in record else "face"


def _sentence(record: Record) -> str:
    return f"{_origin(record).capitalize()}: {_scores(record)}"


def _label(record: Record) -> Label:
    return Label(_sentence(record), record["pleasure"])


def _held(record: Record) -> str:
    held_s = record["alert_s"] - record["start_s"]
    return f"{record['rule']}: held for {held_s:.0f} s ({_origin(record)}: {_scores(record)})"


RECORD_TYPES = (
    RecordType("face", _sentence, private=True, frequent=True, rapid=True, label=_label, measures=MEASURES),
    RecordType(
        "fused",
        _sentence,
        private=True,
        frequent=True,
        rapid=True,
        label=_label,
        measures=FUSED_MEASURES,
        nested={"face": "face_", "voice": "voice_"},
    ),
    RecordType(
        "face_held",
        _held,
        alert=True,
        acts=True,
        private=True,
        example={"rule": "smile", "alert_s": 5.0, "pleasure": 0.62, "arousal": 0.31},
    ),
)
