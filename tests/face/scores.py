"""A camera's updates, from scores that are written out. No network runs."""

from monitor.core.clock import Clock
from monitor.face.records import Reading, face_record
from monitor.pipeline.update import Health, SourceInfo, Update

CAMERA = SourceInfo("desk", "face", has_sound=False, has_pictures=True)
WITH_VOICE = CAMERA._replace(has_sound=True)
ORIGIN = 1_800_000_000.0  # a whole minute
WATCHING = Health("listening")
BLACK = Health("deaf", "The picture is black.")


def face(number, pleasure=0.62):
    """That of the picture with this number."""
    return face_record(number / 5, (number + 1) / 5, pleasure, 0.31) | {"source": CAMERA.name}


def fused(number, made_from="both"):
    record = face(number, 0.5) | {"type": "fused", "dominance": None, "made_from": made_from}
    if made_from != "voice":
        record["face"] = {"pleasure": 0.62, "arousal": 0.31}
    if made_from != "face":
        record |= {"dominance": 0.4, "voice": {"pleasure": -0.5, "arousal": 0.7}}
    return record


def picture(number, *records, source=CAMERA, health=WATCHING, **fields):
    """The update of one picture, with these records."""
    end_s = (number + 1) / 5
    seen = next((record for record in records if record["type"] == "face"), None)
    reading = Reading.of(end_s, seen, [record for record in records if record["type"] == "fused"])
    return Update(source, "timeline", Clock(ORIGIN), end_s, records, [reading], health=health, pictures=1, **fields)
