"""Fields kept as offsets into one buffer. Millions then cost no Python object each, and each still knows its line."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from countwalk.errors import InputError
from countwalk.formats.numerals import as_real
from countwalk.formats.source import Source, shown

_MAX_DIGITS = 18  # any number of this many digits fits in 64 bits
_WHOLE_FLOATS = 2**53
_BLOCK = 2**16  # fields converted at a time, so that the temporaries stay in the cache and Ctrl-C acts
POWERS = 10 ** np.arange(_MAX_DIGITS + 1)


class Decimals(NamedTuple):
    """Where `valid`, a field is a sign, digits and at most one mark, and its value is digits / 10^places."""

    valid: np.ndarray
    digits: np.ndarray
    places: np.ndarray
    marks: np.ndarray  # the code of the point or comma, or 0


@dataclass(frozen=True, eq=False)
class Fields:
    """A sequence of fields: field i is `buffer[start[i]:stop[i]]`. The buffer has the same lines as the source."""

    source: Source
    buffer: bytes  # ends in a line feed, so that every `start` is a valid index
    start: np.ndarray
    stop: np.ndarray
    separator: str | None = None  # None for white space

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, which: Any) -> "Fields":
        return Fields(self.source, self.buffer, self.start[which], self.stop[which], self.separator)

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(block._texts() for block in self._blocks())

    def text(self, index: int) -> str:
        return self.buffer[self.start[index] : self.stop[index]].decode()

    @property
    def filled(self) -> np.ndarray:
        return self.stop > self.start

    @property
    def characters(self) -> np.ndarray:
        return np.frombuffer(self.buffer, np.uint8)

    def start_with(self, characters: bytes) -> np.ndarray:
        """Which fields begin with one of these characters."""
        wanted = np.zeros(256, bool)
        wanted[list(characters)] = True
        return wanted[self.characters[self.start]] & self.filled

    def are(self, word: str) -> np.ndarray:
        """Which fields are this word of ASCII letters, in either case."""
        found = self.stop - self.start == len(word)
        for place, letter in enumerate(word.lower().encode()):
            found[found] = self.characters[self.start[found] + place] | (ord("a") - ord("A")) == letter
        return found

    def line(self, index: int) -> int:
        return self.buffer.count(b"\n", 0, self.start[index]) + 1

    def error(self, index: int, message: str) -> InputError:
        return self.source.error(self.line(index), message)

    def refuse(self, bad: np.ndarray, message: str) -> None:
        """Raise for the first bad field, if there is one. It stands for `{}` in the message."""
        if bad.any():
            index = int(bad.argmax())
            raise self.error(index, message.replace("{}", shown(self.text(index))))

    def try_naturals(self) -> np.ndarray:
        """The value of each field that is digits alone, and -1 for the others."""
        return np.concatenate([block._naturals() for block in self._blocks()])

    def naturals(self) -> np.ndarray:
        values = self.try_naturals()
        self.refuse(values < 0, f"{{}} is not a whole number of up to {_MAX_DIGITS} digits; correct it")
        return values

    def unsigned(self) -> "Fields":
        return replace(self, start=self.start + self.start_with(b"+-"))

    def decimals(self) -> Decimals:
        return Decimals(*map(np.concatenate, zip(*(block._decimals() for block in self._blocks()), strict=True)))

    def try_reals(self, decimals: Decimals | None = None) -> np.ndarray:
        """The value of each field: 0 for an empty one, and NaN for one that is no number."""
        valid, digits, places, _ = decimals or self.decimals()
        # A quotient of two floats that are exact is correctly rounded.
        values = digits / POWERS[places]
        rest = self.filled & ~(valid & (np.abs(digits) <= _WHOLE_FLOATS))
        values[rest] = np.concatenate([block._reals() for block in self[rest]._blocks()])
        return values

    def reals(self) -> np.ndarray:
        values = self.try_reals()
        self.refuse(~np.isfinite(values), "{} is not a finite number; correct it")
        return values

    def _blocks(self) -> Iterator["Fields"]:
        return (self[low : low + _BLOCK] for low in range(0, len(self) or 1, _BLOCK))

    def _texts(self) -> list[str]:
        buffer = self.buffer
        return [buffer[a:b].decode() for a, b in zip(self.start.tolist(), self.stop.tolist(), strict=True)]

    def _reals(self) -> np.ndarray:
        texts = self._texts()
        if "_" not in "".join(texts):
            with suppress(ValueError):  # where all are as Python writes them, this is the same and twice as fast
                return np.fromiter(map(float, texts), float)
        return np.fromiter(map(as_real, texts), float)

    def _columns(self, short: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Each place, counted from the right, and the characters in it. The short fields are padded with zeros."""
        characters, lengths = self.characters, self.stop - self.start
        for place in range(lengths.max(initial=0, where=short), 0, -1):
            # Bytes below "0" wrap round to large ones, so that one comparison finds all that are not digits.
            yield place, (characters.take(self.stop - place, mode="clip") - np.uint8(ord("0"))) * (lengths >= place)

    def _naturals(self) -> np.ndarray:
        values, good = np.zeros(len(self), np.int64), self.filled & (self.stop - self.start <= _MAX_DIGITS)
        for _, digits in self._columns(good):
            good &= digits <= 9
            values = values * 10 + digits
        return np.where(good, values, -1)

    def _decimals(self) -> Decimals:
        bare = self.unsigned()
        lengths = bare.stop - bare.start
        good, values = lengths <= _MAX_DIGITS, np.zeros(len(self), np.int64)
        places, marks = np.zeros(len(self), np.uint8), np.zeros(len(self), np.uint8)
        for place, digits in bare._columns(good):
            if not (others := digits > 9).any():
                values = values * 10 + digits
                continue
            codes = digits + np.uint8(ord("0"))
            good &= ~others | (((codes == ord(".")) | (codes == ord(","))) & (marks == 0))
            places, marks = np.where(others, np.uint8(place - 1), places), np.where(others, codes, marks)
            values = np.where(others, values, values * 10 + digits)
        good &= lengths > (marks > 0)
        return Decimals(good, np.where(self.start_with(b"-"), -values, values) * good, places * good, marks)
