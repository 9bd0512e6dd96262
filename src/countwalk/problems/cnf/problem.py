"""The models of a formula in conjunctive normal form."""

import math
from array import array
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from countwalk.errors import InputError
from countwalk.methods.exact import Reduction
from countwalk.problems.cnf.branching import branch, simplify
from countwalk.problems.cnf.factors import NoModel, Progress, is_exact, occurring
from countwalk.problems.cnf.ordering import LITERAL_WORK
from countwalk.problems.literals import Literals, LiteralWeights, as_literals, as_weights, defined, is_integer
from countwalk.problems.programme.arithmetic import product
from countwalk.problems.programme.budget import Budget
from countwalk.problems.reductions import empty
from countwalk.results.models import Models
from countwalk.results.text import counted
from countwalk.runtime.job import Job

PROBE_WORK = 3 * 10**7  # of the first search: about the cost of planning a contraction
PROBE_LITERAL_WORK = 3000  # more for each literal, which is enough for a long formula that is easy throughout
PROBE_SHARE = 0.8  # of all the work, at most


class CNF:
    """The assignments to the variables 1 to `n_vars` that make a literal of every clause true.

    A clause is a list of signed integers, as in DIMACS. `weights` maps literals to numbers, or lists each variable's
    probability, and an assignment then weighs the product of its literals' weights. With a `projection`, which lists
    variables, the members are the assignments to those alone that some model extends.

    A sample is a list of signed literals, and its row has a 0 or a 1 for each variable, or each of the projection,
    in rising order.

    >>> import countwalk as cw
    >>> cw.count(cw.CNF([[1, 2, 3], [3, 20]], 20)).value
    720896
    """

    samples_type = Models

    def __init__(
        self, clauses: Any, n_vars: int | None = None, weights: Any = None, projection: Iterable[int] | None = None
    ) -> None:
        self.clauses, self.n_vars = as_literals(clauses, n_vars, "clause")
        self.weights = as_weights(weights, self.n_vars)
        self.shown = _shown(projection, self.n_vars)
        if self.weights is not None:
            table = self.weights.values if self.weights.exact is None else self.weights.exact
            for variable in np.flatnonzero(~self.shown)[(table[~self.shown] != 1).any(axis=1)][:1] + 1:
                raise InputError(
                    f"variable {variable} has a weight but is outside the projection; show it, or drop its weight"
                )

    def __repr__(self) -> str:
        weighted = "" if self.weights is None else ", weighted"
        projected = "" if self.shown.all() else f", projected on {self.shown.sum():,}"
        size = f"{counted(len(self.clauses), 'clause')} in {counted(self.n_vars, 'variable')}"
        return f"<CNF of {size}{projected}{weighted}>"

    def definition(self) -> tuple:
        return "cnf", *defined(self.clauses, self.n_vars, self.weights), self.shown

    @cached_property
    def labels(self) -> Sequence[int]:
        return range(1, self.n_vars + 1) if self.shown.all() else self._variables.tolist()

    def member(self, row: np.ndarray) -> list[int]:
        return np.where(row, self._variables, -self._variables).tolist()

    def clausal_form(self) -> tuple[tuple[array, array], int, list[int], np.ndarray | None]:
        weights = None if self.weights is None else self.weights.values
        hard = self._hard_clauses()  # as arrays that a solver's process can read without NumPy
        return (
            (array("q", hard.flat.tobytes()), array("q", hard.starts.tobytes())),
            self.n_vars,
            list(self.labels),
            weights,
        )

    def ln_assignments(self) -> float:
        if self.weights is None:
            return len(self.labels) * math.log(2)
        totals = self.weights.values[self.shown].sum(axis=1)
        return math.fsum(np.log(totals[totals > 0]))  # still a bound if some variable has no weight at all

    def reduce(self, work: float, job: Job, sampling: bool) -> Reduction:
        try:
            factors, clauses = self._solved(work, job, sampling)
        except NoModel:
            return empty("the formula has no model of positive weight")
        unsolved, values = occurring(clauses, self.n_vars), [f.value for f in factors if f.value is not None]

        def complete(n: int, rest: np.ndarray | None, random: np.random.Generator) -> np.ndarray:
            rows = np.zeros((n, self.n_vars), np.uint8)
            for factor in factors:
                factor.draw(rows, random)
            if rest is not None:
                rows[:, unsolved & self.shown] = rest
            return rows if self.shown.all() else rows[:, self.shown]

        job.tick()
        ln, value = math.fsum(factor.ln for factor in factors), product(values) if is_exact(self.weights) else None
        return Reduction(ln, value, self._restricted(unsolved, clauses) if len(clauses) else None, complete)

    def _solved(self, work: float, job: Job, sampling: bool) -> Progress:
        """A short search settles what is small or tight. Contraction knows its cost, so it precedes a long search."""
        shown, weights = self.shown, self.weights
        progress = simplify(self._hard_clauses(), shown, weights, job)
        probe = Budget(min(PROBE_SHARE * work, PROBE_WORK + PROBE_LITERAL_WORK * len(progress.clauses.flat)), job)
        budget = Budget(work - probe.work, job)
        if len(progress.clauses):
            progress = branch(progress, shown, weights, probe)
        budget.work += probe.work
        if len(progress.clauses) and budget.work > LITERAL_WORK * len(progress.clauses.flat):
            from countwalk.problems.cnf.contraction import contract

            progress = contract(progress, shown, weights, budget, sampling)
        return branch(progress, shown, weights, budget) if len(progress.clauses) else progress

    @cached_property
    def _variables(self) -> np.ndarray:
        return np.flatnonzero(self.shown) + 1

    def _hard_clauses(self) -> Literals:
        """The clauses, and one against each literal of weight 0, so that every model has some weight."""
        if self.weights is None:
            return self.clauses
        variables, true = np.nonzero(self.weights.values == 0)
        flat, starts = self.clauses.flat, self.clauses.starts
        units = (variables + 1) * (1 - 2 * true)
        return Literals(np.append(flat, units), np.append(starts, len(flat) + 1 + np.arange(len(units))))

    def _restricted(self, kept: np.ndarray, clauses: Literals) -> "CNF":
        """The formula of some clauses, on the variables of a mask."""
        flat = np.sign(clauses.flat) * kept.cumsum()[np.abs(clauses.flat) - 1]
        weights: LiteralWeights | None = None if self.weights is None else self.weights[kept]
        if weights is not None and ((weights.values if weights.exact is None else weights.exact) == 1).all():
            weights = None
        projection = None if self.shown.all() else np.flatnonzero(self.shown[kept]) + 1
        return CNF(Literals(flat, clauses.starts), int(kept.sum()), weights, projection)


def _shown(projection: Any, n_vars: int) -> np.ndarray:
    if projection is None:
        return np.ones(n_vars, bool)
    variables = projection.tolist() if isinstance(projection, np.ndarray) else projection
    if isinstance(variables, str | bytes) or not isinstance(variables, Iterable):
        raise InputError(f"the projection must list variables, such as [1, 2, 5], not {projection!r}")
    shown = np.zeros(n_vars, bool)
    for variable in variables:
        if not is_integer(type(variable)) or not 1 <= int(variable) <= n_vars:
            raise InputError(f"the projection holds {variable!r}, which is none of the variables 1 to {n_vars:,}")
        shown[int(variable) - 1] = True
    return shown
