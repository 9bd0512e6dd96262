"""The names in a file as labels: integers if every one is written as Python would print it, else text."""

import re
from collections.abc import Hashable, Iterable
from itertools import count

import numpy as np

from countwalk.formats.fields import Fields

# "007" and "+7" stay text, so that a label prints as the file wrote it. Python refuses to convert very long numbers.
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")


def typed(names: Iterable[str]) -> list[Hashable]:
    names = list(names)
    return [*map(int, names)] if all(map(_INTEGER.fullmatch, names)) else [*names]


def number_names(names: Fields) -> tuple[list[Hashable], np.ndarray]:
    """The distinct labels in order of first appearance, and the index among them of each name."""
    values = names.try_naturals()
    padded = names.start_with(b"0") & (names.stop - names.start > 1)
    if len(names) == 0 or values.min() < 0 or padded.any():
        seen: dict[str, int] = {}
        debuts = np.fromiter(map(seen.setdefault, names, count()), np.int64, len(names))
        labels = typed(seen)
    else:
        debuts = _debuts(values)
        labels = values[debuts == np.arange(len(names))].tolist()
    return labels, (np.cumsum(debuts == np.arange(len(names))) - 1)[debuts]


def _debuts(values: np.ndarray) -> np.ndarray:
    """Where each value first appears."""
    # Values that are nearly dense index a table themselves, which saves sorting them.
    codes = values if values.max() < 2 * len(values) else np.unique(values, return_inverse=True)[1]
    first = np.full(codes.max() + 1, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first[codes]
