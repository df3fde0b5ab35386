"""Where emotions lie in PAD space, and the names that they go by."""

DIMENSIONS = ("pleasure", "arousal", "dominance")

# Mean ratings of the words, from Russell and Mehrabian (1977) by way of second-hand copies. Neutral is the origin.
WORD_PAD = {
    "angry": (-0.51, 0.59, 0.25),
    "bored": (-0.65, -0.62, -0.33),
    "disgust": (-0.60, 0.35, 0.11),
    "excited": (0.62, 0.75, 0.38),
    "fear": (-0.64, 0.60, -0.43),
    "happy": (0.81, 0.51, 0.46),
    "neutral": (0.0, 0.0, 0.0),
    "relaxed": (0.68, -0.46, 0.06),
    "sad": (-0.63, -0.27, -0.33),
    "surprise": (0.40, 0.67, -0.13),
}
_SPELLINGS = {
    "angry": ("anger", "ang"),
    "bored": ("boredom",),
    "disgust": ("disgusted", "dis"),
    "fear": ("fearful", "afraid", "fea"),
    "happy": ("happiness", "joy", "hap"),
    "neutral": ("neu",),
    "sad": ("sadness",),
    "surprise": ("surprised",),
}
_CANONICAL = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}


def canonical(emotion: str) -> str:
    """The class's usual name, so that "Anger" and "angry" are one class."""
    word = emotion.strip().lower()
    return _CANONICAL.get(word, word)
