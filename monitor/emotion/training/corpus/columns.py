"""Which column of a table has which role, by its heading."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

from monitor.core.errors import UsageError
from monitor.core.spelling.matching import plain
from monitor.core.tables import Row, Table
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.training.corpus.cells import is_number, unit_in
from monitor.emotion.training.corpus.words import folded, known, split_of, tokens
from monitor.emotion.training.flags import ROLES

Columns = dict[str, list[int]]  # the indices of each role's columns. Only a rating has several, one for each rater

SAMPLE_ROWS = 200  # whose cells may show that a heading means something else

_HEADINGS = {  # of each of the ROLES, the preferred one first, and without _FILLERS
    "file": "file path audio wav clip recording fname utterance utt video image fichier 文件 文件名 路径 音频",
    "emotion": "emotion label class category emo 情绪 情感 标签 类别",
    "speaker": "speaker spkr spk actor subject participant talker person locuteur 说话人 发音人",
    "sex": "sex gender sexe 性别",
    "language": "language lang langue 语言",
    "split": "split splitset partition subset set ensemble 划分 数据集",
    "pleasure": "pleasure valence val pleasantness p v plaisir 愉悦度 效价",
    "arousal": "arousal activation act aro a eveil 激活度 唤醒度",
    "dominance": "dominance dom potency d 优势度 支配度",
    "start": "start begin onset from tstart tmin debut 开始 开始时间",
    "end": "end stop to tend tmax fin 结束 结束时间",
    "duration": "duration dur length duree 时长",
    "time": "time frametime timestamp t seconds temps 时间",
    "rater": "rater annotator worker listener evaluator 标注者",
}
_ROLE_OF = {heading: (role, rank) for role in ROLES for rank, heading in enumerate(_HEADINGS[role].split())}
_COMPOUNDS = {  # that are often written as one word
    "filename": "file", "filepath": "path", "audiofile": "file", "audiopath": "path", "wavfile": "file",
    "wavpath": "path", "speakerid": "speaker", "spkrid": "spkr", "spkid": "spk", "actorid": "actor",
    "emoclass": "class", "emoval": "val", "emoact": "act", "emodom": "dom", "starttime": "start",
    "begintime": "begin", "endtime": "end", "stoptime": "stop", "speakersex": "sex", "speakergender": "gender",
    "audiofilepath": "path", "nomdufichier": "file",
}  # fmt: skip
_FILLERS = frozenset({
    "id", "name", "no", "nr", "number", "mean", "avg", "average", "rating", "score", "value", "level", "gold",
    "consensus", "label", "emo", "emotion", "emotional", "primary", "segment", "seg", "relative", "in", "s", "sec",
    "secs", "second", "seconds", "ms", "msec", "milliseconds", "sample", "samples", "hh", "mm", "ss",
})  # fmt: skip
_BRACKETS = re.compile(r"\(.*\)|\[.*\]|[-−]?\d+\s*(?:-|–|\.\.|_|to)\s*\+?\d+$")
_AMBIGUOUS = frozenset({
    "val", "act", "dom", "p", "v", "a", "d", "t", "from", "to", "time", "timestamp", "seconds", "length",
})  # fmt: skip


@lru_cache(maxsize=1024)
def _word_of(heading: str) -> str:
    """The word of _HEADINGS that it amounts to, if any. Case, accents, plurals and brackets are ignored."""
    words = tokens(_BRACKETS.sub("", plain(heading)))
    telling = [word for word in words if word not in _FILLERS]
    whole = "".join(words)
    for joined in (whole, "".join(telling), whole.removesuffix("s") if len(whole) > 4 else ""):
        word = _COMPOUNDS.get(joined, joined)
        if word in _ROLE_OF or word == "offset":
            return word
    names_a_class = {"emo", "emotion", "label"} & set(words) and not {"rating", "score", "level", "mean"} & set(words)
    return "emotion" if names_a_class and not telling else ""


def roles_in(row: Row, chosen: Mapping[str, Sequence[str]]) -> set[str]:
    """The roles that the row would have columns for, if it were the header."""
    return set(_candidates(row, chosen))


def find_columns(table: Table, where: str, chosen: Mapping[str, Sequence[str]]) -> Columns:
    """Each role's columns. `chosen` are the headings that the user gave, and `where` is the header's place."""
    columns = {}
    for role, candidates in _candidates(table.header, chosen).items():
        if role in chosen:
            columns[role] = candidates
        elif plausible := [column for column in candidates if _is_plausible(table, role, column)]:
            columns[role] = plausible

    files = {row.cell(columns["file"][0]) for row in table.body} if "file" in columns else set()
    if len(files) == len(table.body):  # with a row for each file, these mean nothing
        for role in ("time", "rater"):
            columns.pop(role, None)
    for role in columns:
        if role not in chosen:
            columns[role] = [_only(table, where, role, columns[role])]
    return columns


def _candidates(header: Row, chosen: Mapping[str, Sequence[str]]) -> Columns:
    """Each role's possible columns, the preferred one first."""
    candidates = defaultdict(list)
    for role, headings in chosen.items():
        for heading in headings:
            if (column := column_named(header, heading)) is not None:
                candidates[role].append(column)
    taken = {column for columns in candidates.values() for column in columns}

    words = {column: _word_of(cell) for column, cell in enumerate(header.cells) if column not in taken}
    has_other_letters = any(re.fullmatch(r"[fhns]", folded(cell)) for cell in header.cells)  # "A" is then anger
    has_start = bool({"onset", "start", "begin"} & set(words.values()))
    for column, word in words.items():
        if word == "offset":  # where a sound ends beside "onset", and where it starts beside "duration"
            words[column] = "end" if has_start else "start"

    ranked = []
    for column, word in words.items():
        if word and not (len(word) == 1 and has_other_letters):
            role, rank = _ROLE_OF[word]
            ranked.append((folded(header.cells[column]) != role, rank, column, role))
    for _, _, column, role in sorted(ranked):
        if role not in chosen:
            candidates[role].append(column)
    return dict(candidates)


def column_named(header: Row, heading: str) -> int | None:
    """The column with this heading, or else with this number from 1."""
    for spelling in (str, folded, tokens):
        for column, cell in enumerate(header.cells):
            if spelling(cell) == spelling(heading):
                return column
    if heading.isdecimal() and 1 <= int(heading) <= len(header.cells):
        return int(heading) - 1
    return None


def _is_plausible(table: Table, role: str, column: int) -> bool:
    """Whether the cells suit the role, where the heading has several meanings: "act" may be a dialogue act."""
    if role == "split":
        return any(map(split_of, {row.cell(column) for row in table.body}))
    heading = table.header.cells[column]
    word = _word_of(heading)
    is_qualified_rating = role in DIMENSIONS and len(tokens(heading)) > 1  # "valence label" may hold words
    if (word not in _AMBIGUOUS and not is_qualified_rating) or unit_in(heading):
        return True
    cells = [cell for row in table.body[:SAMPLE_ROWS] if known(cell := row.cell(column))]
    if role in DIMENSIONS:
        return not cells or any(map(is_number, cells))
    return not cells or any(is_number(cell.replace(":", "").replace("0 days ", "")) for cell in cells)


def _only(table: Table, where: str, role: str, candidates: list[int]) -> int:
    """The column with the role's own name, or else any of several that say the same."""
    headings = table.header.cells
    first = candidates[0]
    for other in candidates[1:]:
        if folded(headings[first]) == role and folded(headings[other]) != role:
            continue
        if role == "file" and _word_of(headings[other]) not in ("file", "path"):  # "clip" is then only its name
            continue
        pairs = {(row.cell(first), row.cell(other)) for row in table.body}
        if role in (*DIMENSIONS, "start", "end", "time"):
            agree = all(one == another for one, another in pairs)
        else:
            agree = len(pairs) == len({one for one, _ in pairs}) == len({another for _, another in pairs})
        if not agree:
            name = other + 1 if headings[other] == headings[first] else headings[other]
            raise UsageError(
                f'{where}: the {role} may be "{headings[first]}" or "{headings[other]}", which differ. '
                f'Choose with --column "{role}={headings[first]}" or --column "{role}={name}".'
            )
    return _most_telling(table, role, candidates)


def _most_telling(table: Table, role: str, candidates: list[int]) -> int:
    """The best of some columns that say the same: a path is better than a name, and a word than its number."""
    first = candidates[0]
    if folded(table.header.cells[first]) == role or not table.body:
        return first
    cells = {column: table.body[0].cell(column) for column in candidates}
    if role == "file":
        return next((column for column in candidates if re.search(r"[/\\].*\.\w+$", cells[column])), first)
    return next((column for column in candidates if not is_number(cells[column])), first)
