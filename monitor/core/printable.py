"""Users' text, made safe to print."""


def printable(text: str) -> str:
    """The text with control characters spelt out, so that a file's name cannot drive the terminal."""
    return "".join(
        c if c.isprintable() or c in "\xa0\u202f\u3000" else c.encode("unicode_escape").decode() for c in text
    )
