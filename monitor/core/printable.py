"""Users' text, made safe to print."""

_SPACES = "\xa0\u202f\u3000"  # which Python does not count as printable


def printable(text: str) -> str:
    """The text with control characters spelt out, so that a file's name cannot drive the terminal."""
    return "".join(map(_printable_character, text))


def _printable_character(character: str) -> str:
    if character.isprintable() or character in _SPACES:
        return character
    return character.encode("unicode_escape").decode()
