"""Chooses a solver, and labels its answer with the guarantee that its own theorem and mode give."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib.util import find_spec
from itertools import chain
from typing import Any, Protocol, runtime_checkable

import numpy as np

from countwalk.errors import InputError, TargetNotReached
from countwalk.methods.estimate import ROUNDING, Estimate, padded
from countwalk.methods.method import Block, Declined, Method
from countwalk.methods.request import Request
from countwalk.methods.solver import calls
from countwalk.results.checks import Check
from countwalk.runtime.child import ChildFailed, in_child
from countwalk.runtime.job import SECOND, Job

TITLES = {"ganak": "Ganak", "approxmc": "ApproxMC", "unigen": "UniGen"}
# Ganak's cache compares 128-bit hashes, and it bounds the chance of a wrong count by look-ups * entries / 2^128.
# Entries have 32-bit numbers, and 2^46 look-ups would take years.
COLLISION_CHANCE = 2.0 ** (46 + 32 - 128)
WEIGHT_ROUNDING = 2.0**-52  # relative, of each weight that becomes a float
PIVOT = 9.84  # ApproxMC's cells hold about PIVOT * (1 + 1 / eps)^2 models
MIN_EPS, MAX_EPS = 1e-3, 2.0  # of ApproxMC: below, a cell holds over 10^7 models; above, it gains little
UNIGEN_TOLERANCE = 16.0  # what its source states for its kappa of 0.638
UNIGEN_TV = UNIGEN_TOLERANCE / (1 + UNIGEN_TOLERANCE)  # each model keeps 1 / (1 + tolerance) of its chance
UNIGEN_BATCH = 32  # samples: enough to repay the start of a process, and few to lose at a deadline
CALL_WORK = SECOND  # a guess: no solver's time can be forecast
UNSATISFIABLE = "The input formula is unsatisfiable"  # UniGen's last words


@runtime_checkable
class Clausal(Protocol):
    """A problem that is a formula in conjunctive normal form. Its `samples_type` has the field `tolerance`."""

    def clausal_form(self) -> tuple[calls.Packed, int, list[int], np.ndarray | None]:
        """The clauses, the number of variables, those that count, and each one's weights when false and true.

        The clauses rule out every literal of weight 0.
        """

    def ln_assignments(self) -> float:
        """The logarithm of the count if there were no clauses."""


class Solver(Method):
    name = "ganak"

    def __init__(self, problem: Any, request: Request, job: Job) -> None:
        super().__init__(problem, request, job)
        self.name = request.method if request.method in TITLES else self.name

    @staticmethod
    def applies(problem: Any, sampling: bool) -> bool:
        return isinstance(problem, Clausal)

    def estimates(self) -> Iterator[Estimate]:
        if self.name == "unigen":
            raise InputError("the method unigen only samples; to count use ganak, approxmc or auto")
        *formula, weights = self.problem.clausal_form()
        collision = Check("chance of a hash collision", COLLISION_CHANCE, self.request.delta, "Ganak may be wrong")
        if self.request.method == "auto" and weights is None and find_spec("pyapproxmc"):
            self.name = "ganak" if collision.passed and find_spec("pyganak") else "approxmc"
        if self.name == "approxmc":
            if weights is not None:
                raise Declined("ApproxMC takes no weights; use the method ganak")
            yield self._approximate(formula)
        elif not collision.passed:
            raise Declined(f"Ganak hashes, and may be wrong with a chance of {COLLISION_CHANCE:.1g}; raise delta")
        elif weights is None:
            count = self._ask(calls.ganak, formula)
            yield Estimate(_ln(count), _ln(count), _ln(count), "proven", (collision,), value=count)
        else:
            ln = self._ask(calls.weighted_ganak, formula, weights.tolist())
            slack = ROUNDING + WEIGHT_ROUNDING * len(weights)
            low, high = padded(ln - slack, ln + slack) if ln > -math.inf else (ln, ln)
            yield Estimate(ln, low, high, "proven", (collision,), value=None if ln > -math.inf else 0)

    def blocks(self, n: int) -> Iterator[Block]:
        if self.request.method not in ("auto", "unigen"):
            raise InputError(f"the method {self.name} only counts; to sample use unigen or auto")
        self.name, request = "unigen", self.request
        *formula, weights = self.problem.clausal_form()
        if weights is not None:
            raise Declined(
                "UniGen takes no weights, and the formula is too hard to sample exactly; try the method exact"
            )
        limit = 1.0 if request.tv == Request.tv else request.tv  # the default is for samples that have a proof
        distance = Check("UniGen's bound on total variation", UNIGEN_TV, limit, "its tolerance is too wide")
        for rows, listed in self._drawn(formula, n):
            if listed:
                yield Block(rows, "exact")
            elif request.proven or not distance.passed:
                raise Declined(
                    f"UniGen may be off by a factor of {1 + UNIGEN_TOLERANCE:g} in a model's chance, so it meets "
                    f"no proof and no tv below {UNIGEN_TV:.4f}; ask for neither, or try the method exact"
                )
            else:
                yield Block(rows, "empirical", (distance,), {"tolerance": UNIGEN_TOLERANCE})

    def fallback(self) -> Estimate:
        high = self.problem.ln_assignments()
        return Estimate(math.nan, -math.inf, high + ROUNDING * (1 + abs(high)), "none")

    def _approximate(self, formula: list[Any]) -> Estimate:
        """ApproxMC rounds its answer to a whole cell, of at least half the pivot, so it is asked for a little more."""
        gap = min(self.request.gap, math.log1p(MAX_EPS))
        if self.request.eps < MIN_EPS:
            raise Declined(f"ApproxMC cannot reach an eps below {MIN_EPS:g}; raise it, or use the method ganak")
        rounding = -math.log1p(-1 / (PIVOT * (1 + 1 / math.expm1(gap)) ** 2))
        count, listed = self._ask(calls.approxmc, formula, math.expm1(gap - rounding), self.request.delta)
        ln = _ln(count)
        return Estimate(ln, ln, ln, "exact", value=count) if listed else Estimate(ln, ln - gap, ln + gap, "proven")

    def _ask(self, function: Callable[..., Any], formula: list[Any], *more: Any) -> Any:
        """A solver's whole answer, as one batch, which a checkpoint keeps."""
        (answer,) = self._answers(function, formula, [more])
        return answer

    def _answers(self, function: Callable[..., Any], formula: list[Any], items: Iterable[tuple]) -> Iterator[Any]:
        title = TITLES[self.name]
        if find_spec(f"py{self.name}") is None:
            need = "the formula is beyond the exact method, and" if self.request.method == "auto" else "this method"
            raise Declined(f"{need} needs {title}, of the sat extra; run: pip install py{self.name}")
        self.job.phase(f"running {title}")
        return self.job.share(title, partial(_solve, title, function, formula), items, CALL_WORK)

    def _drawn(self, formula: list[Any], n: int) -> Iterator[tuple[np.ndarray, bool]]:
        """Blocks of rows, and whether every model was listed. The first finds the count that the others need."""
        cells, drawn, count = self._ask(calls.unigen, formula, min(n, calls.BLOCK), None)
        listed = calls.lists_all(count)
        size = calls.LISTED_BLOCK if listed else UNIGEN_BATCH
        items = ((min(size, n - first), tuple(count)) for first in range(drawn, n, size))
        for block, length, _ in chain([(cells, drawn, count)], self._answers(calls.unigen, formula, items)):
            yield block.reshape(length, len(formula[2])), listed


def _solve(
    title: str, function: Callable[..., Any], formula: list[Any], more: tuple, job: Job, random: np.random.Generator
) -> Any:
    try:
        answer = in_child(function, (*formula, int(random.integers(2**32)), *more), job)
    except ChildFailed as failure:
        if UNSATISFIABLE in failure.log:
            raise InputError("the formula has no model, so there is nothing to sample") from None
        raise TargetNotReached(f"{title} ended with {failure}; check its memory, or try another method") from None
    return (np.frombuffer(answer[0], np.uint8), *answer[1:]) if function is calls.unigen else answer


def _ln(count: int) -> float:
    return math.log(count) if count else -math.inf
