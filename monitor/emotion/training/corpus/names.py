"""Corpora that give their labels as codes in the files' names."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from monitor.core.errors import UsageError
from monitor.emotion.training.corpus.clip import Clip, Note, listed
from monitor.emotion.training.corpus.locate import best_copy
from monitor.emotion.training.corpus.words import emotion_of

_EMODB = re.compile(r"(\d\d)[ab]\d\d([WLEAFTN])[a-z](?:xx)?", re.IGNORECASE)
_EMODB_EMOTIONS = {"W": "angry", "L": "bored", "E": "disgust", "A": "fear", "F": "happy", "T": "sad", "N": "neutral"}
_EMODB_SEXES = dict.fromkeys(("03", "10", "11", "12", "15"), "m") | dict.fromkeys(("08", "09", "13", "14", "16"), "f")
_CREMAD = re.compile(r"(\d{4})_[A-Z]{3}_(ANG|DIS|FEA|HAP|NEU|SAD)_(?:LO|MD|HI|XX?)", re.IGNORECASE)
_SAVEE = re.compile(r"(DC|JE|JK|KL)[_/](a|d|f|h|n|sa|su)\d\d")  # the speaker is a folder, or begins the name
_SAVEE_EMOTIONS = {
    "a": "angry",
    "d": "disgust",
    "f": "fear",
    "h": "happy",
    "n": "neutral",
    "sa": "sad",
    "su": "surprise",
}

# Modality, speech or song, emotion, intensity, sentence, repetition and actor. Two corpora share this form.
_SEVEN_NUMBERS = re.compile(r"\d\d(?:-\d\d){6}")
_RAVDESS = re.compile(r"0[123]-0[12]-(0[1-8])-0[12]-0[12]-0[12]-(0[1-9]|1\d|2[0-4])")
_RAVDESS_EMOTIONS = ("neutral", "calm", "happy", "sad", "angry", "fear", "disgust", "surprise")
_BANGLASER = re.compile(r"03-01-(0[125]-01|0[34]-02)-0[123]-0[123]-(0[1-9]|[12]\d|3[0-4])")
_BANGLASER_EMOTIONS = ("happy", "sad", "angry", "surprise", "neutral")
_SONG = re.compile(r"\d\d-02-")
_SILENT_VIDEO = "02-"
_LARYNGOGRAMS = ("laryngo", "lar")  # folders in which EMO-DB repeats its names


def _emodb(path: Path) -> Clip | None:
    match = _EMODB.fullmatch(path.stem)
    if not match:
        return None
    sex = _EMODB_SEXES.get(match[1], "")
    return Clip(path, match[1], _EMODB_EMOTIONS[match[2].upper()], sex=sex, language="de")


def _cremad(path: Path) -> Clip | None:
    match = _CREMAD.fullmatch(path.stem)
    return Clip(path, match[1], emotion_of(match[2]), language="en") if match else None


def _savee(path: Path) -> Clip | None:
    match = _SAVEE.fullmatch(path.stem) or _SAVEE.fullmatch(f"{path.parent.name}/{path.stem}")
    return Clip(path, match[1].lower(), _SAVEE_EMOTIONS[match[2]], sex="m", language="en") if match else None


def _numbered(path: Path, emotions: Sequence[str], language: str) -> Clip | None:
    """The clip of a file that is named with seven numbers. Odd actors are men."""
    if not _SEVEN_NUMBERS.fullmatch(path.stem):
        return None
    _, _, emotion, _, _, _, actor = path.stem.split("-")
    if not 1 <= int(emotion) <= len(emotions):
        return None
    sex = "m" if int(actor) % 2 else "f"
    return Clip(path, actor, emotions[int(emotion) - 1], sex=sex, language=language)


class Scheme(NamedTuple):
    """One corpus's way of naming files."""

    title: str
    read: Callable[[Path], Clip | None]


SCHEMES = {
    "emodb": Scheme("EMO-DB", _emodb),
    "cremad": Scheme("CREMA-D", _cremad),
    "savee": Scheme("SAVEE", _savee),
    "ravdess": Scheme("RAVDESS", lambda path: _numbered(path, _RAVDESS_EMOTIONS, "en")),
    "banglaser": Scheme("BanglaSER", lambda path: _numbered(path, _BANGLASER_EMOTIONS, "bn")),
}
UNAMBIGUOUS = ("emodb", "cremad", "savee")  # the other two share the form of seven numbers


class Named(NamedTuple):
    """The files that have a corpus's names."""

    clips: dict[Path, Clip]
    titles: list[str]  # of their corpora


def read_names(paths: Sequence[Path], keys: Sequence[str]) -> Named:
    """Read the names by these of the SCHEMES. In a mixture of corpora, a speaker's name begins with its corpus's."""
    by_key = {}
    for key in keys:
        if clips := [clip for clip in map(SCHEMES[key].read, paths) if clip]:
            by_key[key] = clips
    named = Named({}, [SCHEMES[key].title for key in by_key])
    for key, clips in by_key.items():
        for clip in clips:
            named.clips[clip.path] = clip._replace(speaker=f"{key} {clip.speaker}") if len(by_key) > 1 else clip
    return named


def possible_schemes(paths: Sequence[Path]) -> list[str]:
    """The keys of the SCHEMES that the names may follow. Raises `UsageError` if seven numbers have two readings."""
    numbered = [path for path in paths if _SEVEN_NUMBERS.fullmatch(path.stem)]
    if not numbered:
        return list(UNAMBIGUOUS)
    misfits = {}
    for key, pattern in (("ravdess", _RAVDESS), ("banglaser", _BANGLASER)):
        misfits[key] = next((path for path in numbered if not pattern.fullmatch(path.stem)), None)
    fitting = [key for key, misfit in misfits.items() if misfit is None]
    if len(fitting) != 1:
        fitting = _named_by_folders(numbered)
    if len(fitting) != 1:
        raise UsageError(_two_readings(misfits["ravdess"] or numbered[0]))
    return [*UNAMBIGUOUS, *fitting]


def _named_by_folders(paths: Sequence[Path]) -> list[str]:
    folders = " ".join({str(path.absolute().parent).lower() for path in paths})
    keys = [key for key in ("ravdess", "banglaser") if key in folders]
    if not keys and all(re.fullmatch(r"Actor_\d\d", path.parent.name) for path in paths):
        return ["ravdess"]
    return keys


def _two_readings(path: Path) -> str:
    readings = []
    for key in ("ravdess", "banglaser"):
        clip = SCHEMES[key].read(path)
        readings.append(f"{clip.emotion if clip else 'no emotion'} in {SCHEMES[key].title}")
    return f'"{path}" would be {" and ".join(readings)}. Add --layout ravdess or --layout banglaser, or give a table.'


def spoken_once(paths: Sequence[Path], note: Note) -> list[Path]:
    """One copy of each spoken utterance among files with a corpus's names. A download may hold several, and songs."""
    has_speech = not all(_is_song(path) for path in paths)
    copies = defaultdict(list)
    left_out = defaultdict(list)
    for path in paths:
        is_numbered = _SEVEN_NUMBERS.fullmatch(path.stem)
        if has_speech and _is_song(path):
            left_out["song"].append(path)
        elif is_numbered and path.stem.startswith(_SILENT_VIDEO):
            left_out["video without sound"].append(path)
        elif path.parent.name.lower() in _LARYNGOGRAMS:
            left_out["laryngograms"].append(path)
        elif clip := _savee(path):  # its speakers' files have the same names
            copies[f"{clip.speaker} {path.stem.rpartition('_')[2]}"].append(path)
        else:
            copies[path.stem[3:] if is_numbered else path.stem].append(path)  # whatever its modality

    kept = []
    for same in copies.values():
        kept.append(best_copy(same))
        for path in same:
            if path != kept[-1]:
                left_out["copies of others"].append(path)
    for reason, files in left_out.items():
        note(f"{len(files)} file(s) are left out as {reason}: {listed(list(map(str, files)), 1)}.")
    return kept


def _is_song(path: Path) -> bool:
    return bool(_SEVEN_NUMBERS.fullmatch(path.stem) and _SONG.match(path.stem))
