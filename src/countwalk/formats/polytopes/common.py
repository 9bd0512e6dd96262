"""What a polytope file holds, and the numbers in it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from countwalk.formats.fields import Fields
from countwalk.formats.numbers import matrix_numbers

_LARGEST = int(np.finfo(float).max)


class Constraints(NamedTuple):
    """The arguments of `Polytope`: A x <= b, A_eq x = b_eq, and a row (lower, upper) of bounds for each variable."""

    A: Any = None
    b: Any = None
    A_eq: Any = None
    b_eq: Any = None
    bounds: Any = None
    names: Sequence[str] | None = None


class Vertices(NamedTuple):
    points: np.ndarray
    names: Sequence[str] | None = None


def numbers(fields: Fields) -> np.ndarray:
    values = matrix_numbers(fields)
    if values.dtype == object:
        too_large = np.array([abs(value) > _LARGEST for value in values], bool)
        fields.refuse(too_large, "{} is past the range of floats; scale its row")
    return values
