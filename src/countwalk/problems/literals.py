"""The parts of a Boolean formula, checked: lists of signed DIMACS literals, and the weights of literals."""

import math
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import chain, pairwise
from numbers import Integral, Rational, Real
from typing import Any

import numpy as np

from countwalk.errors import InputError
from countwalk.problems.programme.arithmetic import product
from countwalk.runtime.job import Job

MAX_VARIABLES = 10**7  # some 30 times the largest formulas that are counted in practice
MAX_WEIGHT = 1e300  # and its inverse is the least above zero, so that a weight and the sum of two are normal floats
SHORT = 2**512  # a ratio of two positive integers below this is within those limits
FRACTION_WORK = 3000  # to put a variable's two weights over one denominator

Weight = int | Fraction | float


@dataclass(frozen=True, eq=False)
class Literals:
    """Clauses or terms. Group i is `flat[starts[i] : starts[i + 1]]`, in which -v is the negation of v."""

    flat: np.ndarray  # int64
    starts: np.ndarray  # int64, one more than there are groups

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def owners(self) -> np.ndarray:
        """The group of each literal."""
        return np.arange(len(self)).repeat(self.lengths)

    def lists(self) -> list[list[int]]:
        flat = self.flat.tolist()
        return [flat[low:high] for low, high in pairwise(self.starts.tolist())]

    def kept(self, groups: np.ndarray, literals: np.ndarray | bool = True) -> "Literals":
        """The groups in a mask, each with those of its literals that are in another."""
        literals = groups.repeat(self.lengths) & literals
        before = np.concatenate([[0], literals.cumsum()])
        return Literals(self.flat[literals], before[self.starts[np.append(groups, True)]])


@dataclass(frozen=True, eq=False)
class LiteralWeights:
    """Row v - 1 has the weight of variable v being false, then true. An assignment weighs the product of its own."""

    values: np.ndarray  # float64, (n_vars, 2)
    exact: np.ndarray | None  # the same as `int` and `Fraction` objects, or None if some weight is a rounded real

    def __getitem__(self, rows: np.ndarray) -> "LiteralWeights":
        return LiteralWeights(self.values[rows], None if self.exact is None else self.exact[rows])


def as_integers(weights: LiteralWeights | None, counted: np.ndarray, job: Job) -> tuple[np.ndarray, int]:
    """Each counted variable's two exact weights over a denominator of their own, and the product of those."""
    integers, denominators = np.ones((len(counted), 2), object), []
    if weights is not None and weights.exact is not None:
        variables = np.flatnonzero(counted)
        for first, stop in job.slices(len(variables), FRACTION_WORK):
            for variable, pair in zip(
                variables[first:stop], weights.exact[variables[first:stop]].tolist(), strict=True
            ):
                denominators.append(math.lcm(*(weight.denominator for weight in pair)))
                integers[variable] = [weight.numerator * denominators[-1] // weight.denominator for weight in pair]
    return integers, int(product(denominators))


def defined(literals: Literals, n_vars: int, weights: LiteralWeights | None) -> tuple:
    """A formula as plain data."""
    table = None if weights is None else weights.values if weights.exact is None else weights.exact.tolist()
    return n_vars, literals.flat, literals.starts, table


def as_literals(given: Any, n_vars: Any, group: str) -> tuple[Literals, int]:
    """Check the groups, which a message calls `group`, and their number of variables: by default, the highest named.

    Each group comes back in order of variable, without repeats. One that holds both v and -v is dropped, since as a
    clause it is always true and as a term never. An empty group stays.
    """
    literals = given if isinstance(given, Literals) else _flattened(given, group)
    flat = literals.flat
    if n_vars is not None and not (is_integer(type(n_vars)) and 0 <= n_vars <= MAX_VARIABLES):
        raise InputError(f"n_vars must be a whole number from 0 to {MAX_VARIABLES:,}, not {n_vars!r}")
    highest = MAX_VARIABLES if n_vars is None else int(n_vars)
    for at in np.flatnonzero((flat == 0) | (flat > highest) | (flat < -highest))[:1]:
        cause = f"the variables go up to {highest:,}" if flat[at] else "variables count from 1; leave out a closing 0"
        raise InputError(f"{group} {literals.owners[at] + 1:,} has the literal {flat[at]}, but {cause}")
    n_vars = int(np.abs(flat).max(initial=0)) if n_vars is None else highest
    return _tidied(literals, n_vars), n_vars


def as_weights(given: Any, n_vars: int) -> LiteralWeights | None:
    """Check a mapping from literals to weights, or a sequence with each variable's probability of being true.

    In a mapping, a variable that is left out weighs 1 either way, and a lone weight w with 0 < w < 1 gives the
    opposite literal 1 - w. The result is None when every weight is 1.
    """
    if given is None or isinstance(given, LiteralWeights):
        return given
    if not isinstance(given, Mapping):
        numbers = _probabilities(given, n_vars)
        if set(map(type, numbers)) == {float} and _are_rounded_chances(chances := np.array(numbers)):
            return LiteralWeights(np.column_stack([1 - chances, chances]), None)
        given = _by_literal(numbers)
    weights = {_literal(literal, n_vars): checked_weight(literal, weight) for literal, weight in given.items()}
    weights |= {-literal: opposite_weight(literal, weights[literal]) for literal in weights if -literal not in weights}
    if all(weight == 1 for weight in weights.values()):
        return None
    literals, table = np.array(list(weights)), np.ones((n_vars, 2), object)
    table[np.abs(literals) - 1, (literals > 0).astype(int)] = np.array(list(weights.values()), object)
    return LiteralWeights(table.astype(float), None if float in set(map(type, weights.values())) else table)


def checked_weight(literal: int, given: Any) -> Weight:
    """The weight as an `int` or a `Fraction` where it is exact, else as a float."""
    number: Any = given.item() if isinstance(given, np.generic) else given
    if not isinstance(number, Real | Decimal):
        raise InputError(f"the weight of the literal {literal} must be a real number, not {given!r}")
    if type(number) is Fraction and number.denominator > 1 and 0 < number.numerator < SHORT > number.denominator:
        return number  # to compare a fraction with the limits takes far longer
    weight: Any = number
    is_nan = weight.is_nan() if isinstance(weight, Decimal) else weight != weight
    if is_nan or not (weight == 0 or 1 / MAX_WEIGHT <= weight <= MAX_WEIGHT):
        raise InputError(f"the weight of the literal {literal} must be 0 or from {1 / MAX_WEIGHT:g} to {MAX_WEIGHT:g}")
    if weight == int(weight):
        return int(weight)
    return Fraction(weight) if isinstance(number, Rational | Decimal) else float(weight)


def opposite_weight(literal: int, weight: Weight) -> Weight:
    """The weight of -literal when none is given. Only for a probability do the conventions agree."""
    if not 0 < weight < 1:
        raise InputError(
            f"the literal {literal} has a weight that is not strictly between 0 and 1, and {-literal} has none; "
            "give both"
        )
    return checked_weight(-literal, 1 - weight)


def is_integer(kind: type) -> bool:
    return kind is int or (issubclass(kind, Integral) and kind is not bool)


def _literal(given: Any, n_vars: int) -> int:
    if not is_integer(type(given)) or not 0 < abs(int(given)) <= n_vars:
        raise InputError(f"a weight is given for {given!r}, which is no literal of the variables 1 to {n_vars:,}")
    return int(given)


def _probabilities(given: Any, n_vars: int) -> list[Any]:
    given = given.tolist() if isinstance(given, np.ndarray) else given
    numbers = list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes | Set) else None
    if numbers is None or len(numbers) != n_vars:
        raise InputError(f"weights must map literals to numbers, or list {n_vars:,} probabilities, one per variable")
    return numbers


def _are_rounded_chances(chances: np.ndarray) -> bool:
    between = (chances >= 1 / MAX_WEIGHT) & (chances < 1)
    return bool(between.any() and (between | (chances == 0) | (chances == 1)).all())


def _by_literal(numbers: list[Any]) -> dict[int, Weight]:
    weights: dict[int, Weight] = {}
    for variable, number in enumerate(numbers, 1):
        chance = checked_weight(variable, number)
        if chance > 1:
            raise InputError(f"the probability of variable {variable} is above 1; give other weights by literal")
        weights[variable], weights[-variable] = chance, 1 - chance
    return weights


def _flattened(given: Any, group: str) -> Literals:
    layout = f"the {group}s must be lists of signed integers, such as [[1, -2], [2, 3]]"
    if isinstance(given, str | bytes | Mapping):
        raise InputError(f"{layout}; for a file use cw.read")
    if type(given) is np.ndarray and given.ndim == 2 and given.dtype.kind == "i":
        return Literals(given.astype(np.int64).ravel(), given.shape[1] * np.arange(len(given) + 1))
    try:
        groups = given.tolist() if isinstance(given, np.ndarray) else list(given)
        if any(issubclass(kind, bytes | Mapping) for kind in set(map(type, groups))):
            raise InputError(layout)
        groups = [each if isinstance(each, list | tuple) else list(each) for each in groups]
    except TypeError:
        raise InputError(layout) from None
    flat = list(chain.from_iterable(groups))
    starts = np.cumsum([0, *map(len, groups)], dtype=np.int64)
    if not all(map(is_integer, set(map(type, flat)))):
        at = next(at for at, literal in enumerate(flat) if not is_integer(type(literal)))
        raise InputError(f"{group} {starts.searchsorted(at, 'right'):,} holds {flat[at]!r}; {layout}")
    try:
        return Literals(np.array(flat, np.int64), starts)
    except OverflowError:
        raise InputError(f"a literal is past the limit of {MAX_VARIABLES:,} variables") from None


def _tidied(literals: Literals, n_vars: int) -> Literals:
    owners = literals.owners
    keys = (owners * (n_vars + 1) + np.abs(literals.flat)) * 2 + (literals.flat > 0)
    keys.sort()
    flat = ((keys >> 1) - owners * (n_vars + 1)) * (2 * (keys & 1) - 1)
    change = keys ^ np.concatenate([[-1], keys[:-1]])  # 0 after the same literal, and 1 after its opposite
    consistent = np.ones(len(literals), bool)
    consistent[owners[change == 1]] = False
    return Literals(flat, literals.starts).kept(consistent, change != 0)
