"""`DNF`, and what it offers to the methods."""

from typing import Any

import numpy as np

from countwalk.methods.bounded import Trials
from countwalk.methods.exact import Reduction
from countwalk.problems.dnf.formula import Formula
from countwalk.problems.dnf.solution import OpenTerms
from countwalk.problems.literals import as_literals, as_weights, defined
from countwalk.problems.reductions import empty, unsolved
from countwalk.results.models import Models
from countwalk.results.text import counted
from countwalk.runtime.job import Job


class DNF:
    """The assignments to the variables 1 to `n_vars` in which every literal of some term holds.

    A term is a list of signed literals: v for true and -v for false. `weights` maps literals to non-negative numbers,
    or lists each variable's probability of being true; the count is then the sum over those assignments of the product
    of their literals' weights.

    >>> import countwalk as cw
    >>> cw.count(cw.DNF([[1, 2], [-1, 3]], 3)).value
    4
    """

    samples_type = Models

    def __init__(self, terms: Any, n_vars: int | None = None, weights: Any = None) -> None:
        self.terms, self.n_vars = as_literals(terms, n_vars, "term")
        self.weights = as_weights(weights, self.n_vars)
        self.labels = range(1, self.n_vars + 1)
        self._formula = Formula(self.terms, self.n_vars, self.weights)

    def __repr__(self) -> str:
        return f"<DNF of {counted(self.n_vars, 'variable')} and {counted(len(self.terms), 'term')}>"

    def definition(self) -> tuple:
        return "dnf", *defined(self.terms, self.n_vars, self.weights)

    def member(self, row: np.ndarray) -> list[int]:
        """A signed literal for each variable."""
        return (np.arange(1, self.n_vars + 1) * np.where(row, 1, -1)).tolist()

    def reduce(self, work: float, job: Job, sampling: bool) -> Reduction:
        if not len(self._formula.terms):
            return empty("no assignment with a weight above zero satisfies the formula")
        diagram = OpenTerms(self._formula, work, job)
        if not diagram.built:
            return unsolved(self)
        return Reduction(*diagram.count(), None, lambda n, _, random: diagram.sample(n, random))

    def trials(self, job: Job) -> Trials | None:
        from countwalk.problems.dnf.karp_luby import KarpLuby

        return KarpLuby(self._formula) if len(self._formula.terms) else None
