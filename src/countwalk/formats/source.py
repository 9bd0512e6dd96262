"""A path to bytes and text, within limits, and the errors that point into them."""

import os
import re
import sys
import unicodedata
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import webencodings

from countwalk.errors import InputError, InputNote
from countwalk.formats.packing import check_length, read_whole, unpack

File = str | os.PathLike

_SHOWN_CHARACTERS = 40  # enough of a field to find it, in a message that stays short
# Normalising takes time quadratic in a run of accents, so it is done on pieces of this length, longer than any word.
MAX_NORMALISED_LENGTH = 200

_ACCENTED = re.compile(rf"[\0-\x7f]?[^\0-\x7f]{{1,{MAX_NORMALISED_LENGTH}}}")
_WIDE_SPACES = re.compile("[\xa0\u2000-\u200a\u202f\u3000]")
_MINUS_SIGNS = re.compile(r"\N{MINUS SIGN}|(?<!\w)\N{EN DASH}(?=[.,]?\d)")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")  # the last is the byte-order mark of a file joined on


@dataclass(frozen=True)
class Source:
    """The content of a file."""

    name: str
    suffix: str  # in lower case, without that of the compression
    data: bytes
    encoding: str = "utf-8"  # unless a byte-order mark names another
    arrays: Mapping[str, bytes] = field(default_factory=dict)  # the .npy files of an archive that holds no others

    @cached_property
    def text(self) -> str:
        """The content as text whose lines end in a line feed."""
        if self.arrays:
            raise self.error(None, "a .npz archive is read only as a polytope; save one array as .npy or Matrix Market")
        try:
            text = webencodings.decode(self.data, self.encoding, "strict")[0]
        except UnicodeError as error:
            line = self.data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise self._not_text(line, "this is not", "windows-1252") from None
        text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise self._not_text(line, "a zero byte shows that this is not", "utf-16le")
        return text if text.isascii() else _plain(text)

    def error(self, line: int | None, message: str) -> InputError:
        return InputError(f"{self.name}: {message}" if line is None else f"{self.name}, line {line}: {message}")

    def note(self, line: int | None, message: str) -> None:
        warnings.warn(str(self.error(line, message)), InputNote, stacklevel=2)

    def line_at(self, position: int) -> int:
        """The line that holds `text[position]`."""
        return self.text.count("\n", 0, position) + 1

    def _not_text(self, line: int, cause: str, example: str) -> InputError:
        advice = f"save it as UTF-8, or name its encoding, as in --encoding {example} (encoding={example!r})"
        return self.error(line, f"{cause} {self.encoding.upper()} text; {advice}")


def _plain(text: str) -> str:
    """What looks alike must be alike: pasted text has other spaces and minus signs, and accents have two spellings."""
    text = _MINUS_SIGNS.sub("-", _WIDE_SPACES.sub(" ", _INVISIBLE.sub("", text)))
    return _ACCENTED.sub(lambda piece: unicodedata.normalize("NFC", piece[0]), text)


def shown(field: str) -> str:
    """A field of a file, quoted and cut short for a message."""
    return repr(field if len(field) <= _SHOWN_CHARACTERS else field[:_SHOWN_CHARACTERS] + "...")


def format_option(name: str) -> str:
    """How to ask for a format, on the command line and in Python."""
    return f"--format {name} (format={name!r})"


def checked_format(format: Any, formats: Sequence[str], family: str) -> str | None:
    if format is not None and (format := str(format).lower()) not in formats:
        raise InputError(f"{format!r} is not a {family} format; choose from {', '.join(formats)}")
    return format


def load(path: File, encoding: str | None = None) -> Source:
    """Read a file, or standard input for "-"."""
    if encoding is not None and not (
        isinstance(encoding, str) and encoding.isascii() and webencodings.lookup(encoding)
    ):
        raise InputError(f"{encoding!r} is not an encoding; give a name such as utf-8, windows-1252 or shift_jis")
    with about(path):
        name = os.fsdecode(path)
        try:
            if name == "-":
                data = read_whole(sys.stdin.buffer)
            else:
                with open(name, "rb") as file:
                    check_length(os.fstat(file.fileno()).st_size)
                    data = read_whole(file)
        except InputError:
            raise
        except (OSError, ValueError) as error:
            raise InputError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from None
        suffix, data, arrays = unpack(name, data)
    return Source(_name(path), suffix, data, encoding or "utf-8", arrays)


@contextmanager
def about(path: File) -> Iterator[None]:
    """Whatever is refused within, be it by a problem or for want of memory, is refused in the file's name."""
    name = _name(path)
    try:
        yield
    except MemoryError:
        raise InputError(f"{name}: its content does not fit in memory") from None
    except InputError as error:
        if str(error).startswith((f"{name}: ", f"{name}, line ")):
            raise
        raise InputError(f"{name}: {error}") from None


def _name(path: File) -> str:
    if not isinstance(path, str | bytes | os.PathLike):
        raise InputError(f"a file is given by its path, not by {type(path).__name__}")
    return "standard input" if (name := os.fsdecode(path)) == "-" else name
