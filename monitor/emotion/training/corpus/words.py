"""The words in which corpora give emotions, splits and sexes."""

import re
from functools import lru_cache
from unicodedata import normalize

from monitor.core.spelling.matching import plain
from monitor.emotion.norms import WORD_PAD, canonical

_UNKNOWN = frozenset({"", "-", "--", "–", "—", "?", "na", "n/a", "#n/a", "nan", "nat", "null", "unknown"})
_NO_CLASS = ("xxx", "no agreement")  # IEMOCAP's and MSP-Podcast's raters did not agree
_ORDINAL = re.compile(r"^\d+[-_ .]+")  # of "01_angry"

# Besides those of `canonical`: corpora's abbreviations, and Chinese, French and German without their accents.
_SPELLINGS = {
    "angry": ("愤怒", "生气", "colere", "en colere", "fache", "wut", "arger"),
    "bored": ("无聊", "ennui", "langeweile"),
    "disgust": ("厌恶", "degout", "degoute", "ekel"),
    "excited": ("exc", "excitement", "兴奋"),
    "fear": ("scared", "害怕", "恐惧", "peur", "effraye", "angst"),
    "frustrated": ("fru", "frustration"),
    "happy": ("joyful", "高兴", "快乐", "开心", "喜悦", "joie", "joyeux", "heureux", "freude"),
    "neutral": ("中性", "中立", "neutre"),
    "other": ("oth",),
    "sad": ("悲伤", "伤心", "难过", "tristesse", "triste", "trauer"),
    "surprise": ("sur", "pleasant surprise", "pleasant surprised", "惊讶", "惊喜", "惊奇", "surpris", "uberraschung"),
}
_USUAL = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}
_EMOTIONS = frozenset({
    *WORD_PAD, *_SPELLINGS, "amused", "annoyed", "anxiety", "anxious", "calm", "concerned", "confident", "confused",
    "contempt", "depressed", "disappointed", "embarrassed", "guilt", "interested", "irritated", "negative", "nervous",
    "pain", "positive", "pride", "proud", "relief", "sarcastic", "shame", "sleepiness", "sleepy", "stress",
    "stressed", "tender", "tired", "worried",
})  # fmt: skip

_SPLITS = {
    "train": r"train(?:ing)?|entrainement|apprentissage|训练集?",
    "dev": r"dev(?:el|elopment|eloppement)?|val(?:id|idation)?|eval(?:uation)?|验证集?|开发集",
    "test": r"test(?:ing)?|(?:hold|held) ?out|测试集?",
}
_SPLIT_PATTERNS = {name: re.compile(rf"(?:{words}) ?(\d?)(?: ?(?:set|data))?") for name, words in _SPLITS.items()}
_SEXES = {
    "f": ("f", "female", "females", "woman", "women", "femme", "女"),
    "m": ("m", "male", "males", "man", "men", "homme", "男"),
}


def folded(text: str) -> str:
    """The text in lower case and in one Unicode form, since macOS decomposes the accents of file names."""
    return normalize("NFKC", text).strip().lower()


def tokens(text: str) -> list[str]:
    """Its runs of letters and of digits, in lower case. "EmoVal" is two."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return re.findall(r"[^\W\d_]+|\d+", folded(parted))


@lru_cache(maxsize=4096)
def known(text: str) -> str:
    """The text in lower case, or nothing if it only says that there is no value."""
    word = folded(text)
    return "" if word in _UNKNOWN else word


@lru_cache(maxsize=4096)
def emotion_of(text: str) -> str:
    """The usual name of a label's class. A word that is not known is a class of its own."""
    word = canonical(known(text))
    unnumbered = canonical(_ORDINAL.sub("", word))
    if unnumbered in _EMOTIONS or plain(unnumbered) in _USUAL:
        word = unnumbered
    if word in _NO_CLASS:
        return ""
    return _USUAL.get(plain(word).replace("_", " "), word)


def is_emotion(text: str) -> bool:
    return emotion_of(text) in _EMOTIONS


@lru_cache(maxsize=4096)
def split_of(text: str) -> str:
    """One of "train", "dev" and "test", with any number that it has, or nothing if the word names no split."""
    for name, pattern in _SPLIT_PATTERNS.items():
        if match := pattern.fullmatch(" ".join(tokens(plain(text)))):
            return name + match[1]
    return ""


@lru_cache(maxsize=4096)
def sex_of(text: str) -> str:
    """Either "f" or "m", or else the text in lower case."""
    word = known(text)
    return next((sex for sex, spellings in _SEXES.items() if word in spellings), word)


def is_sex(text: str) -> bool:
    return sex_of(text) in _SEXES
