"""What the words of a label say, in English, French or Chinese."""

import re
from difflib import get_close_matches
from enum import Enum
from functools import lru_cache

from monitor.core.spelling.matching import plain, without, words

MAX_CHARACTERS = 500  # of a label that are read


class LabelKind(Enum):
    """What a labelled stretch is."""

    BORE = "bore"
    DOUBTFUL = "doubtful"  # it may be a bore, or hold part of one
    OTHER = "other"


_BORE = words(
    r"(?:tidal)?bores?(?! ?(?:hole|pump))|mascarets?|pororoca|aegir|eagre",
    "涌潮|潮头|一线潮|交叉潮|回头潮|钱[江塘]潮",
)
_NEGATION = words(
    r"no|not|non|never|neither|nor|without|(?:is|was|are|did|does)n'?t|false|fake|absent|rejected|wrong"
    r"|missing|fp|other than|except|excluding|instead of|rather than"
    r"|pas|hors|sauf|autre que|absence|sans|aucune?|faux|fausse|ni|jamais",
    "[并而]?不是?|[并而]?非(?!常)|没有?|无|未[见有]?|否|假|误[报判]",
)
_DOUBT = words(
    r"maybe|perhaps|poss(?:ibl[ey])?|prob(?:abl[ey])?|(?:un)?likely|might|could|may be|or|suspected"
    r"|doubt(?:ful)?|ambiguous"
    r"|un(?:known|sure|certain|clear|identified|labell?ed|annotated|confirmed)|not (?:sure|certain)|unk|tbd|todo|n/a"
    r"|peut.etre|ou|inconnue?|incertaine?|indeterminee?|doute|douteux|pas sur|probablement",
    r"\?|吗|疑似|可能|也许|或|是否|是不是|不确定|不明|不清楚|未知|待定|存疑",
)
# Beside "bore", these say that the stretch is something near it or like it.
_RELATION = words(
    r"before|after|pre|post|behind|between|like|similar|resembl[a-z]*|mistaken|waiting|awaiting|expect[a-z]*|missed"
    r"|about|free|fail[a-z]*|cancell?ed|predicted|forecast|warning|announce[a-z]*|watchers?|spectators?"
    r"|avant|apres|comme|ressembl[a-z]*|attente|prevu|annonce",
    "[之以]前|[之以过]后|潮[前后]|像|似|等待|预[警报]|广播|以外",
)
_OF_THE_TIDE = words(
    r"waves?|tides?|tidal|surge|flood|front|roar|rumble|approach[a-z]*|arrival|passage|event|target|positive|yes|true"
    r"|vagues?|maree|flot|oui",
    "[潮浪]",
)
_CODE = re.compile(
    r"[\W_]*(?:[a-z]{1,2}|[a-z]?[\W_]*[1-9][\d.]*)?[\W_]*", re.IGNORECASE
)  # "b", "2" or "*" says nothing
_FILLER = words(
    r"an?|the|any|is|was|it|it's|this|that|real|true|really|tidal|here|heard|seen|alarm|positive|detection|at all"
    r"|une?|le|du|de|ce|c'est|n'est|est|vrai|alerte|positif",
    "[是的了这]|[看听]?[到见]|发现|出现|真正?",
)
_WITH_NO = words(r"with no|without|sans")
_CLAUSE = re.compile(r"[,;:=()\[\]。、]|[.!] | - | (?:but|mais) |但", re.IGNORECASE)
_NOT_IN_SIGNS = re.compile(r"^[!¬](?=\w)|= ?0$|(?:anything|everything|all) but", re.IGNORECASE)
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|_")


def names_bore(text: str) -> bool:
    """Whether the text has a word for a bore, even to deny it."""
    return bool(_BORE.search(_prepared(text)))


def is_doubt(text: str) -> bool:
    """Whether a remark says no more than "unsure"."""
    text = _prepared(text)
    return bool(_DOUBT.search(text)) and _is_nothing(_DOUBT.sub(" ", text))


@lru_cache(maxsize=4096)
def kind_of(text: str) -> LabelKind:
    """What a label marks. Only one that is empty, or that plainly names a bore, marks a bore."""
    if not text:
        return LabelKind.BORE
    text = _prepared(text)
    if _DOUBT.search(text):
        return LabelKind.DOUBTFUL
    clauses = _CLAUSE.split(text)
    kinds = {_of_clause(clause) for clause in clauses if _BORE.search(clause)}
    if any(map(_is_denial, clauses)) and (kinds or len(clauses) == 1):
        return LabelKind.OTHER
    if not kinds:
        return LabelKind.DOUBTFUL if _may_be_bore(text) else LabelKind.OTHER
    return kinds.pop() if len(kinds) == 1 else LabelKind.DOUBTFUL


def _prepared(text: str) -> str:
    text = _CAMEL.sub(" ", plain(text[:MAX_CHARACTERS]))
    return _NOT_IN_SIGNS.sub(" not ", text)


def _of_clause(clause: str) -> LabelKind:
    """What a clause that names a bore says of it."""
    before, after = _BORE.split(clause, maxsplit=1)
    if negations := list(_NEGATION.finditer(before)):
        # In "no wind during bore", something else is denied.
        return LabelKind.OTHER if _is_nothing(before[negations[-1].end() :]) else LabelKind.DOUBTFUL
    if _is_denial(after):
        return LabelKind.OTHER
    if _RELATION.search(clause) or _NEGATION.search(_WITH_NO.sub(" ", after)):
        return LabelKind.DOUBTFUL
    return LabelKind.BORE


def _is_denial(clause: str) -> bool:
    """Whether the clause is only a denial, such as "no" or "false alarm"."""
    return bool(_NEGATION.search(clause)) and _is_nothing(_NEGATION.sub(" ", clause)) and not re.search(r"\d", clause)


def _is_nothing(text: str) -> bool:
    return not re.search(r"[^\W\d_]", without(text, _FILLER))


def _may_be_bore(text: str) -> bool:
    """Whether a label that names no bore may yet mean one: a word of the tide, a bare code, or a misspelling."""
    if _OF_THE_TIDE.search(text) or _CODE.fullmatch(text):
        return True
    candidates = re.findall(r"\b(?:b|ma)[a-z]+", text.lower())
    return any(get_close_matches(word, ["bore", "mascaret"], cutoff=0.75) for word in candidates)
