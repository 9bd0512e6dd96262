"""What both exact methods return, and the arithmetic that they share."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from countwalk.problems.literals import Literals, LiteralWeights
from countwalk.problems.programme.arithmetic import Exact, ln_of


class Factor(NamedTuple):
    """The count of some components of a formula."""

    ln: float
    value: Exact | None  # None if the weights are rounded reals
    # draw(rows, random) fills their columns with exact samples. There is a column of zeros for every variable.
    draw: Callable[[np.ndarray, np.random.Generator], None]

    @staticmethod
    def exact(value: Exact, draw: Callable[[np.ndarray, np.random.Generator], None]) -> "Factor":
        return Factor(ln_of(value) if value >= 1 else -ln_of(1 / Fraction(value)), value, draw)


class Progress(NamedTuple):
    """A formula part way to being solved. Its variables keep their numbers."""

    factors: tuple[Factor, ...]
    clauses: Literals  # on the variables that are not solved, with two literals or more in each

    def after(self, factor: Factor, solved: np.ndarray) -> "Progress":
        """`solved` marks whole components."""
        firsts = np.abs(self.clauses.flat[self.clauses.starts[:-1]]) - 1
        return Progress((*self.factors, factor), self.clauses.kept(~solved[firsts]))


class NoModel(Exception):
    """The formula is unsatisfiable."""


def occurring(clauses: Literals, n_vars: int) -> np.ndarray:
    """Which variables are in some clause."""
    return np.bincount(np.abs(clauses.flat) - 1, minlength=n_vars) > 0


def is_exact(weights: LiteralWeights | None) -> bool:
    return weights is None or weights.exact is not None
