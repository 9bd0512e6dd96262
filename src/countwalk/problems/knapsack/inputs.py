"""Weights and capacities as exact numbers, checked."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Rational
from typing import Any

import numpy as np

from countwalk.errors import InputError

MAX_ITEMS, MAX_ENTRIES = 10**6, 10**7  # a hundred times the largest published instances
MAX_BITS = 2**32  # of a row's weights over their common denominator: 512 MB
MAX_DECIMAL_EXPONENT = 10**5  # a short Decimal can stand for an integer that takes minutes to write out

Number = int | Fraction


def as_constraints(weights: Any, capacity: Any) -> tuple[list[list[Number]], list[Number], list[Hashable] | None]:
    """Rows of weights, one capacity for each, and the items' names if `weights` is a mapping from them."""
    names = list(weights) if isinstance(weights, Mapping) else None
    entries = _listed(weights if names is None else weights.values())
    if entries is None:
        raise InputError(f"weights must be a list of numbers, or one list per constraint, not {type(weights).__name__}")
    rows: list[Any] = [entries]
    if entries and _listed(entries[0]) is not None:
        rows = [_listed(entry) for entry in entries]
        if any(row is None or len(row) != len(rows[0]) for row in rows):
            raise InputError("the lists of weights differ in length; give each item a weight in every constraint")
        if names is not None:
            rows = [list(row) for row in zip(*rows, strict=True)]
    capacities = _listed(capacity)
    capacities = [capacity] if capacities is None else capacities
    if not entries:
        rows *= len(capacities)
    if len(capacities) != len(rows) or not rows:
        raise InputError(
            f"there must be one capacity for each row of weights: {len(rows):,}, not {len(capacities):,}; "
            "a row is a constraint and a column an item"
        )
    if len(rows[0]) > MAX_ITEMS or len(rows) * len(rows[0]) > MAX_ENTRIES:
        raise InputError(f"the knapsack is past the limit of {MAX_ITEMS:,} items or {MAX_ENTRIES:,} weights")
    return [_exact_row(row, "weight") for row in rows], _exact_row(capacities, "capacity"), names


def as_names(given: Any, size: int) -> Sequence[Hashable]:
    if given is None:
        return range(size)
    names = _listed(given)
    if names is None or len(names) != size or not all(isinstance(name, Hashable) for name in names):
        raise InputError(f"names must list one name for each of the {size:,} items")
    if len(set(names)) != size:
        raise InputError("two items have the same name; give each its own")
    return names


def as_integers(row: list[Number], capacity: Number) -> tuple[list[int], int]:
    """The same constraint in whole numbers."""
    scale = 1
    for denominator in {weight.denominator for weight in row}:
        scale = math.lcm(scale, denominator)
        if scale.bit_length() * len(row) > MAX_BITS:
            raise InputError("the weights have too long a common denominator; round them to some number of decimals")
    return [weight.numerator * (scale // weight.denominator) for weight in row], math.floor(capacity * scale)


def _listed(given: Any) -> list[Any] | None:
    """The entries of a sequence or an array, or None for anything else."""
    if hasattr(given, "toarray"):
        if math.prod(given.shape) > MAX_ENTRIES:
            raise InputError(f"the knapsack is past the limit of {MAX_ENTRIES:,} weights")
        given = given.toarray()
    if hasattr(given, "columns") and hasattr(given, "astype"):
        given = given.astype(object)  # a data frame would round its long integers to match a column of floats
    if hasattr(given, "__array__"):
        given = np.asanyarray(given).tolist()  # a masked entry becomes None, and is refused
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes | Set | Mapping) else None


def _exact_row(row: list[Any], role: str) -> list[Number]:
    return [number if type(number) is int else _exact(number, role, at) for at, number in enumerate(row)]


def _exact(given: Any, role: str, at: int) -> Number:
    """A float stands for the binary fraction that it holds."""
    if type(given) is Fraction and given.denominator > 1:
        return given
    if type(given) is not float and isinstance(given, Integral | np.bool_):
        return int(given)
    if isinstance(given, Decimal) and given.is_finite() and abs(given.adjusted()) > MAX_DECIMAL_EXPONENT:
        raise InputError(f"the {role} at index {at:,} has an exponent past the limit of {MAX_DECIMAL_EXPONENT:,}")
    try:
        top, bottom = (given.numerator, given.denominator) if isinstance(given, Rational) else given.as_integer_ratio()
    except (AttributeError, ValueError, OverflowError):
        raise InputError(f"the {role} at index {at:,} must be a finite real number, not {given!r}") from None
    return int(top) if bottom == 1 else Fraction(int(top), int(bottom))
