"""The weight that each vertex or edge gives to the sets that hold it."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from numbers import Rational, Real
from typing import Any

import numpy as np

from countwalk.errors import InputError

MAX_FUGACITY = 1e100  # and its inverse is the least above zero, so that products of a few stay within floats


@dataclass(frozen=True, eq=False)
class Fugacity:
    """One non-negative weight per site, which is a vertex or an edge."""

    values: np.ndarray  # float64
    exact: np.ndarray | None  # the same as `int` and `Fraction` objects, or None if some weight is a rounded real

    def __getitem__(self, sites: np.ndarray) -> "Fugacity":
        return Fugacity(self.values[sites], None if self.exact is None else self.exact[sites])

    def definition(self) -> tuple:
        """Plain data that equal weights share: the floats, and the exact numbers unless the floats hold them all."""
        if self.exact is None:
            return self.values, None
        return self.values, () if (self.exact == self.values).all() else tuple(self.exact.tolist())


def as_fugacity(given: Any, size: int, site: str, spellings: Callable[[], Sequence[Sequence[Hashable]]]) -> Fugacity:
    """Check one number, a sequence in the sites' order, or a mapping from sites.

    `spellings()` lists, for each site, the keys that name it in a mapping.
    """
    if isinstance(given, Fugacity):
        return given
    if isinstance(given, Mapping):
        given = _in_order(given, site, spellings())
    if isinstance(given, np.ndarray):
        if _plainly_real(given, size):
            return Fugacity(given.astype(float), None)
        given = given.tolist()
    if isinstance(given, str) or not hasattr(given, "__len__"):
        number = _checked(given)
        exact = None if isinstance(number, float) else np.full(size, number, object)
        return Fugacity(np.full(size, float(number)), exact)
    if len(given) != size:
        raise InputError(f"fugacity needs one number, or one per {site}: {size:,} of them, not {len(given):,}")
    numbers = [_checked(number) for number in given]
    rounded = any(isinstance(number, float) for number in numbers)
    return Fugacity(np.array(numbers, float), None if rounded else np.array(numbers, object))


def _plainly_real(given: np.ndarray, size: int) -> bool:
    """Whether an array holds valid weights, some of them rounded, which spares a look at each one."""
    if type(given) is not np.ndarray or given.shape != (size,) or given.dtype != float:  # a mask would hide some
        return False
    return bool(((given == 0) | (given >= 1 / MAX_FUGACITY) & (given <= MAX_FUGACITY)).all() and (given % 1).any())


def _in_order(given: Mapping[Any, Any], site: str, spellings: Sequence[Sequence[Hashable]]) -> list[Any]:
    unused, numbers = set(given), []
    for keys in spellings:
        found = [key for key in keys if key in given]
        if not found:
            raise InputError(f"no fugacity is given for {site} {keys[0]!r}")
        if any(given[key] != given[found[0]] for key in found[1:]):
            raise InputError(f"{site} {keys[0]!r} is given two different fugacities")
        numbers.append(given[found[0]])
        unused.difference_update(found)
    if unused:
        raise InputError(f"a fugacity is given for {min(unused, key=repr)!r}, which is no {site} of the graph")
    return numbers


def _checked(given: Any) -> int | Fraction | float:
    """The number as an `int` or a `Fraction` where it is exact, else as a float."""
    number: Any = given
    if not isinstance(given, Real | Decimal):
        raise InputError(f"a fugacity must be a number, not {given!r}")
    if number != number or not (number == 0 or 1 / MAX_FUGACITY <= number <= MAX_FUGACITY):
        shown = Decimal(number.numerator) / number.denominator if isinstance(number, int | Fraction) else number
        raise InputError(
            f"a fugacity must be 0 or lie between {1 / MAX_FUGACITY:g} and {MAX_FUGACITY:g}, not {shown:.6g}"
        )
    if number == int(number):
        return int(number)
    return Fraction(number) if isinstance(given, Rational | Decimal) else float(number)
