"""A stream of tokens with one of look-ahead."""

import re

from countwalk.errors import InputError
from countwalk.formats.source import Source, shown


class Tokens:
    """`kind` is the name of the pattern's group that matched, or "end"; `value` is that group's text.

    The pattern skips blanks and comments itself, and must match at every position.
    """

    def __init__(self, source: Source, pattern: re.Pattern[str]) -> None:
        self.source, self._text, self._match = source, source.text, pattern.match
        self.value = ""
        self.resume(0)

    def resume(self, position: int) -> None:
        """Make the first token from `position` on the current one."""
        match = self._match(self._text, position)
        assert match is not None and match.lastgroup is not None
        self.kind = kind = match.lastgroup
        self.value, (self.start, self.stop) = match[kind], match.span(kind)

    def take(self) -> str:
        value = self.value
        self.resume(self.stop)
        return value

    def accept(self, mark: str) -> bool:
        """Take the current token if it is this punctuation."""
        if self.value != mark:
            return False
        self.resume(self.stop)
        return True

    def expect(self, mark: str) -> None:
        if not self.accept(mark):
            raise self.unexpected(repr(mark))

    def error(self, message: str) -> InputError:
        return self.source.error(self.source.line_at(min(self.start, len(self._text.rstrip()))), message)

    def unexpected(self, wanted: str) -> InputError:
        if self.kind == "end":
            return self.error(f"the file ends where {wanted} should be; check that it is not cut short")
        if self.value in ('"', "/*"):
            return self.error(f"{shown(self.value)} is never closed; close it")
        return self.error(f"{shown(self.value)} stands where {wanted} should be; correct it")
