"""The names in a file as labels: integers if every one is written as Python would print it, else text."""

import re
from collections.abc import Hashable, Iterable, Iterator
from itertools import count

import numpy as np

from countwalk.formats.fields import Fields

# "007" and "+7" stay text, so that a label prints as the file wrote it. Python refuses to convert very long numbers.
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_MANY, _LONGEST_HASHED = 10_000, 64  # names, and bytes in one: for fewer or longer ones a dict is as fast
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # any odd number with no pattern in its bits
_MASKS = np.array([256**length - 1 for length in range(9)], np.uint64)


def typed(names: Iterable[str]) -> list[Hashable]:
    names = list(names)
    return [*map(int, names)] if all(map(_INTEGER.fullmatch, names)) else [*names]


def number_names(names: Fields) -> tuple[list[Hashable], np.ndarray]:
    """The distinct labels in order of first appearance, and the index among them of each name."""
    values = names.try_naturals()
    padded = names.start_with(b"0") & (names.stop - names.start > 1)
    if len(names) and values.min() >= 0 and not padded.any():
        debuts = _debuts(values)
        labels = values[debuts == np.arange(len(names))].tolist()
    else:
        debuts = _text_debuts(names)
        labels = typed(names[debuts == np.arange(len(names))])
    return labels, (np.cumsum(debuts == np.arange(len(names))) - 1)[debuts]


def _text_debuts(names: Fields) -> np.ndarray:
    """Where each name first appears. A dict of millions misses the cache at every step, and sorting does not."""
    if len(names) >= _MANY and (names.stop - names.start).max() <= _LONGEST_HASHED:
        hashes = np.zeros(len(names), np.uint64)
        for word in _words(names):
            hashes = (hashes ^ (hashes >> np.uint64(29))) * _MIXER + word
        debuts = _debuts(hashes)
        if all(np.array_equal(word, word[debuts]) for word in _words(names)):
            return debuts
    seen: dict[str, int] = {}
    return np.fromiter(map(seen.setdefault, names, count()), np.int64, len(names))


def _words(names: Fields) -> Iterator[np.ndarray]:
    """The first eight bytes of each name as a number, then the next eight, and so on. No name holds a zero byte."""
    padded, lengths = names.buffer + bytes(_LONGEST_HASHED + 8), names.stop - names.start
    at_each_byte = np.ndarray(len(padded) - 7, "<u8", padded, strides=1)
    for offset in range(0, lengths.max(), 8):
        yield at_each_byte[names.start + offset] & _MASKS[np.clip(lengths - offset, 0, 8)]


def _debuts(values: np.ndarray) -> np.ndarray:
    """Where each value first appears."""
    # Values that are nearly dense index a table themselves, which saves sorting them.
    codes = values.astype(np.int64) if values.max() < 2 * len(values) else np.unique(values, return_inverse=True)[1]
    first = np.full(codes.max() + 1, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first[codes]
