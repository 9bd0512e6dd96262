"""Users' labels, and numbers of things, as text."""


def printable(text: str) -> str:
    """The text with control characters spelled out, so that it stays on one line and cannot drive a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
