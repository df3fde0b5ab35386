"""Labels from the names of folders and files."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from monitor.core.errors import MonitorError, UsageError
from monitor.emotion.training.corpus import names
from monitor.emotion.training.corpus.clip import Clip, Corpus, Note, listed
from monitor.emotion.training.corpus.words import emotion_of, folded, is_emotion, is_sex, sex_of, split_of, tokens

MIN_NAMED_SHARE = 0.8  # of the files, for the labels in their names to be the corpus's

_FIELDS: dict[str, Callable[[str], str]] = {
    "emotion": emotion_of,
    "speaker": folded,
    "split": lambda word: split_of(word) or folded(word),
    "sex": sex_of,
    "language": folded,
}
_PLACEHOLDER = re.compile(rf"\{{?({'|'.join(_FIELDS)}|\*)\}}?")
_SPEAKER_WORD = re.compile(r"actor|actress|speaker|spkr?(?![a-z])|subject|participant|talker")
_NUMBERED = re.compile(r"(?:[a-z]{1,3}|session)?[ _-]?\d+[fm]?")  # as speakers are, and emotions seldom
_NOT_SPEAKERS = re.compile(r"(sentence|text|take|intensity|low|medium|high|weak|normal|strong|faible|fort)[ _-]?\d*")
_MODIFIERS = frozenset({"no", "non", "not", "very", "slightly", "low", "high", "mild", "strong", "hot", "cold"})


class _Level(NamedTuple):
    """The folders that lie equally deep."""

    depth: int  # from 0
    names: list[str]  # distinct, in lower case

    def all(self, test: Callable[[str], object]) -> bool:
        return all(map(test, self.names))

    @property
    def has_emotions(self) -> bool:
        """Whether the folders are named for emotions. One speaker who is called Joy is not enough."""
        count = sum(map(is_emotion, self.names))
        return count >= 2 or 2 * count >= len(self.names)

    @property
    def has_other_meaning(self) -> bool:
        return self.all(split_of) or self.all(is_sex) or self.all(_NOT_SPEAKERS.fullmatch)

    @property
    def has_speakers(self) -> bool:
        return self.all(_SPEAKER_WORD.search) or self.all(_NUMBERED.fullmatch)


def read_paths(root: Path, files: Sequence[Path], layout: str, note: Note) -> Corpus:
    """The labels of files below `root`. Without a `layout`, the words in their paths show which part is what."""
    key = re.sub(r"\W", "", layout)
    if key in names.SCHEMES:
        return _from_names(files, names.read_names(files, [key]), note)
    if layout:
        return _from_pattern(root, files, layout, note)

    levels = _levels(root, files)
    emotion_levels = [level for level in levels if level.has_emotions]
    if len(emotion_levels) > 1:
        # The one folder of an emotion that holds the rest says less than the level that has several.
        emotion_levels = [level for level in emotion_levels if len(level.names) > 1]
        if len(emotion_levels) != 1:
            raise UsageError(_which_level(root, levels, "emotion"))
    if emotion_levels:
        corpus = _from_folders(root, files, levels, emotion_levels[0])
        return _with_names(corpus, note)

    named = names.read_names(files, names.possible_schemes(files))
    if len(named.clips) >= MIN_NAMED_SHARE * len(files):
        return _from_names(files, named, note)
    return _from_words(root, files, levels, note) or _from_unknown_classes(root, files, levels, note)


def _from_names(files: Sequence[Path], named: names.Named, note: Note) -> Corpus:
    if not named.clips:
        raise UsageError(f'No file has the names of that corpus: the first is "{files[0]}". Change --layout.')
    _note_unlabelled([path for path in files if path not in named.clips], note)
    spoken = names.spoken_once([path for path in files if path in named.clips], note)
    clips = [named.clips[path] for path in spoken]
    return Corpus(clips, f"the file names of {' and '.join(named.titles)}")


def _note_unlabelled(files: Sequence[Path], note: Note) -> None:
    if files:
        note(
            f"Warning: {len(files)} file(s) are named otherwise, and are left out: {listed(list(map(str, files)), 3)}."
        )


def _from_pattern(root: Path, files: Sequence[Path], layout: str, note: Note) -> Corpus:
    """Read the labels by --layout, which matches the start of each path, up to a slash or the suffix."""
    parts = _PLACEHOLDER.split(layout.replace("\\", "/").strip("/"))
    fields = [part for part in parts[1::2] if part != "*"]
    if "emotion" not in fields or len(set(fields)) < len(fields):
        raise UsageError(
            f'--layout "{layout}" must name "emotion" once, as in speaker/emotion, or be {", ".join(names.SCHEMES)}.'
        )
    expression = re.escape(parts[0])
    for placeholder, literal in zip(parts[1::2], parts[2::2], strict=True):
        expression += "[^/]*?" if placeholder == "*" else f"(?P<{placeholder}>[^/]+?)"
        expression += re.escape(literal)
    pattern = re.compile(rf"{expression}(?:/|(?:\.\w+)?$)")

    clips = []
    unmatched = []
    for path in files:
        if match := pattern.match(folded(path.relative_to(root).as_posix())):
            clips.append(_clip_of(path, match.groupdict()))
        else:
            unmatched.append(path)
    if not clips:
        raise UsageError(f'--layout "{layout}" fits no file: the first is "{files[0].relative_to(root)}". Change it.')
    _note_unlabelled(unmatched, note)
    return Corpus(clips, f"the paths, as {layout}")


def _clip_of(path: Path, words: dict[str, str]) -> Clip:
    labels = {field: read(words.get(field, "")) for field, read in _FIELDS.items()}
    return Clip(
        path,
        labels["speaker"],
        labels["emotion"],
        sex=labels["sex"],
        language=labels["language"],
        split=labels["split"],
    )


def _levels(root: Path, files: Sequence[Path]) -> list[_Level]:
    folders = [folder.relative_to(root).parts for folder in {path.parent for path in files}]
    levels = []
    for depth in range(max(map(len, folders))):
        levels.append(_Level(depth, sorted({folded(parts[depth]) for parts in folders if len(parts) > depth})))
    return levels


def _unexplained(levels: Sequence[_Level]) -> list[_Level]:
    """The levels that may be speakers or emotions."""
    varying = [level for level in levels if len(level.names) > 1]
    return [level for level in varying if not level.has_other_meaning]


def _depths(root: Path, levels: Sequence[_Level], emotions: _Level | None) -> dict[str, int]:
    """The depth of the folders that give each field."""
    depths = {level.depth: "sex" for level in levels if level.all(is_sex)}
    others = [level for level in _unexplained(levels) if level != emotions]
    if len(others) > 1:
        named = [level for level in others if level.all(_SPEAKER_WORD.search)]
        others = named or [level for level in others if level.has_speakers]
        if len(others) != 1:
            raise UsageError(_which_level(root, [level for level in levels if level != emotions], "speaker"))
    if others:
        depths[others[0].depth] = "speaker"
    if emotions:
        depths[emotions.depth] = "emotion"
    return {field: depth for depth, field in sorted(depths.items())}


def _which_level(root: Path, levels: Sequence[_Level], field: str) -> str:
    unexplained = _unexplained(levels)
    first, second, *_ = unexplained if len(unexplained) > 1 else levels
    return (
        f'The {field}s in "{root}" may be the folders {listed(first.names, 3)}, or {listed(second.names, 3)}. '
        "Say which with --layout, as in speaker/emotion, emotion/speaker or emotion/*/speaker."
    )


def _words_of_folders(root: Path, path: Path, depths: dict[str, int]) -> dict[str, str]:
    folders = path.relative_to(root).parts[:-1]
    return {field: folders[depth] for field, depth in depths.items() if depth < len(folders)}


def _from_folders(root: Path, files: Sequence[Path], levels: Sequence[_Level], emotions: _Level) -> Corpus:
    depths = _depths(root, levels, emotions)
    clips = []
    for path in files:
        words = _words_of_folders(root, path, depths)
        if "emotion" not in words:
            raise MonitorError(
                f'"{path}" has no label. Move it to a folder named for its emotion, or list it in a CSV.'
            )
        clips.append(_clip_of(path, words))
    fields = {depth: field.upper() for field, depth in depths.items()}
    layout = "/".join(fields.get(depth, "*") for depth in range(max(fields) + 1))
    return Corpus(clips, f"the folders, as {layout}")


def _with_names(corpus: Corpus, note: Note) -> Corpus:
    """Add speakers and sexes from a corpus's file names, which files that were sorted by emotion may still have."""
    files = [clip.path for clip in corpus.clips]
    try:
        named = names.read_names(files, names.possible_schemes(files)).clips
    except UsageError:  # both readings of seven numbers have the same speakers
        named = {path: clip._replace(emotion="") for path, clip in names.read_names(files, ["ravdess"]).clips.items()}

    clips = []
    differing = []
    for clip in corpus.clips:
        by_name = named.get(clip.path, clip)
        clips.append(clip._replace(speaker=clip.speaker or by_name.speaker, sex=clip.sex or by_name.sex))
        if by_name.emotion not in ("", clip.emotion):
            differing.append(clip)
    if differing:
        first = differing[0]
        note(
            f'Warning: "{first.path}" is {first.emotion} by its folder and {named[first.path].emotion} by its name; '
            f"{len(differing)} file(s) differ so. The folders are used. For the names, give --layout and the corpus."
        )
    return corpus._replace(clips=clips)


def _emotion_in(name: str) -> str:
    """The one emotion that a name spells out, with a word before it such as "not"."""
    words = tokens(name)
    places = [place for place, word in enumerate(words) if is_emotion(word)]
    if len({emotion_of(words[place]) for place in places}) != 1:
        return ""
    place = places[0]
    if place and words[place - 1] in _MODIFIERS:
        return f"{words[place - 1]} {emotion_of(words[place])}"
    return emotion_of(words[place])


def _from_words(root: Path, files: Sequence[Path], levels: Sequence[_Level], note: Note) -> Corpus | None:
    """Read folders such as TESS's "OAF_angry", or else files such as "anna_sad_01.wav"."""
    for level in levels:
        if (speakers := _speakers_before_emotions(level)) is not None:
            clips = []
            for path in files:
                folder = folded(_words_of_folders(root, path, {"both": level.depth}).get("both", ""))
                clips.append(Clip(path, speakers.get(folder, ""), _emotion_in(folder)))
            return Corpus(clips, "the folders, as SPEAKER_EMOTION")

    emotions = {path: emotion for path in files if (emotion := _emotion_in(path.stem))}
    if len(emotions) < MIN_NAMED_SHARE * len(files) or len(set(emotions.values())) < 2:
        return None
    _note_unlabelled([path for path in files if path not in emotions], note)
    depths = _depths(root, levels, None)
    clips = [_clip_of(path, _words_of_folders(root, path, depths) | {"emotion": emotions[path]}) for path in emotions]
    return Corpus(clips, "the emotions in the file names")


def _speakers_before_emotions(level: _Level) -> dict[str, str] | None:
    """Each folder's speaker, if each is named for a speaker and then an emotion."""
    speakers = {name: re.split(r"[-_ ]", name)[0] for name in level.names}
    are_names = not any(is_emotion(speaker) or speaker in _MODIFIERS for speaker in speakers.values())
    recur = 1 < len(set(speakers.values())) < len(speakers)  # unlike the numbers of "01_angry" and "02_sad"
    return speakers if are_names and recur and level.all(_emotion_in) else None


def _from_unknown_classes(root: Path, files: Sequence[Path], levels: Sequence[_Level], note: Note) -> Corpus:
    """No folder is named for a known emotion, so the classes are the one level that does not look like speakers."""
    unexplained = _unexplained(levels)
    if not unexplained:
        unexplained = [level for level in levels if len(level.names) > 1 and not level.all(split_of)]
    if not unexplained:
        raise MonitorError(
            f'"{files[0]}" has no label. Sort the files into a folder for each emotion, list them in a CSV, '
            "or describe their names with --layout."
        )
    candidates = [level for level in unexplained if not level.has_speakers]
    if len(candidates) != 1 and len(unexplained) > 1:
        raise UsageError(_which_level(root, levels, "emotion"))
    if not candidates:
        level = unexplained[0]
        raise UsageError(
            f'The folders {listed(level.names, 3)} in "{root}" may be speakers or emotions. If they are emotions, '
            f"add --layout '{'*/' * level.depth}emotion'. If not, list the files and their labels in a CSV."
        )
    note(
        f"Warning: the folders {listed(candidates[0].names)} are not known emotions, and are taken as the classes. "
        "If they are speakers, list the files and their labels in a CSV."
    )
    return _from_folders(root, files, levels, candidates[0])
