"""Gives each component to the exact method that suits it.

No method's cost is known well enough to rank them all, so they are tried in rounds with a rising limit on work. The
limits rise so fast that the programme's failed rounds cost little, and are not charged for.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from countwalk.problems.permanent.support import Support, paired
from countwalk.problems.programme import solve_perfect_matchings
from countwalk.problems.programme.arithmetic import Exact, power, product, quotient
from countwalk.problems.programme.budget import Budget, TooCostly
from countwalk.problems.programme.circuit import Draw
from countwalk.problems.programme.components import Components
from countwalk.results.checks import Check
from countwalk.runtime.job import SECOND, Job

ROUNDS = (SECOND / 300, SECOND / 20, SECOND / 2, 5 * SECOND, math.inf)
FRACTION_WORK = SECOND / 20  # after this round fractions are rounded, since their digits multiply the cost
LINEAR_WORK = 3000  # for each vertex and edge, on top of any limit: enough for a crowd of small components
PLANAR_WORK = 150_000  # the same for each edge of a graph that may be planar, as an estimate would cost more
FEW_PAIRS = 7  # components up to this size are left to the programme, which solves thousands together
MAX_GLYNN_PAIRS = 44
MAX_PROGRAMME_DEGREE = 18  # a graph is at least as wide as its least degree
MAX_DRAWN_CELLS = 2**25  # the programme draws a byte for each edge


@dataclass
class Solution:
    """The components that were solved. Each draw gives the partner of each of its vertices, by place among them."""

    ln: float = 0.0
    value: Exact | None = 1
    draws: list[tuple[np.ndarray, Draw]] = field(default_factory=list)
    left: np.ndarray | None = None  # the vertices of the others, which are those of `rest`
    rest: Support | None = None


def solve(support: Support, work: float, job: Job, sampling: bool) -> Solution:
    if support.pairs == 0:
        return Solution()
    solver = _Solver(support.rounded() if sampling else support, work, job, sampling)
    solver.use_closed_forms()
    for limit in ROUNDS:
        last = limit >= solver.work
        if limit > FRACTION_WORK and support.denominator > 1:
            solver.support = support.rounded()
        solver.try_formulas(limit)
        solver.try_programme(limit)
        if limit == ROUNDS[0]:
            solver.try_planar()
        if last or not solver.unsolved.any():
            break
    return solver.solution()


def in_floats(support: Support, job: Job) -> tuple[float, Check]:
    """ln of the count of a planar graph, and the check of its rounding. Raises `TooCostly` for another."""
    components = Components(support.graph, job)
    if not _may_be_planar(components, support).all():
        raise TooCostly
    from countwalk.problems.permanent import elimination, planar

    budget = Budget(PLANAR_WORK * len(support.graph.edges) + ROUNDS[-2], job)
    parts = (support.part(components.part(number)) for number in np.arange(len(components))[:, None])
    lns, differences = zip(*(planar.count_in_floats(part, budget) for part in parts), strict=True)
    limit = elimination.AGREEMENT * len(lns)
    return math.fsum(lns), Check("rounding", sum(differences), limit, "the eliminations gave different determinants")


def _may_be_planar(components: Components, support: Support) -> np.ndarray:
    """By Euler's formula."""
    sizes, bipartite = components.n_vertices, support.side[components.first_vertex] >= 0
    return components.n_edges <= np.maximum(1, np.where(bipartite, 2 * sizes - 4, 3 * sizes - 6))


class _Solver:
    def __init__(self, support: Support, work: float, job: Job, sampling: bool) -> None:
        self.support, self.work, self._job, self._sampling = support, work, job, sampling
        self._components = components = Components(support.graph, job)
        self.unsolved = np.ones(len(components), bool)
        self._pairs, self._bipartite = components.n_vertices // 2, support.side[components.first_vertex] >= 0
        self._least_degree = np.full(len(components), len(support.graph))
        np.minimum.at(self._least_degree, components.of_vertex, support.graph.degrees)
        self._lns: list[float] = []
        self._values: list[Exact | None] = []
        self._draws: list[tuple[np.ndarray, Draw]] = []

    def use_closed_forms(self) -> None:
        """Edges that every perfect matching holds, and complete graphs whose edges weigh alike."""
        if len(forced := (self._pairs == 1).nonzero()[0]):
            vertices, part = self._part(forced)
            exact, mates = part.weights.exact, np.arange(len(vertices), dtype=np.int32) ^ 1
            value = None if exact is None else product(exact.tolist())
            ln = math.fsum(part.weights.ln) - part.ln_denominator
            self._record(forced, vertices, ln, value, lambda n, random: np.tile(mates, (n, 1)))
        pairs = self._pairs
        complete = self._components.n_edges == np.where(self._bipartite, pairs * pairs, pairs * (2 * pairs - 1))
        for number in self._large(complete):
            vertices, part = self._part(number)
            numbers = part.weights.ln if part.weights.exact is None else part.weights.exact
            if (numbers == numbers[0]).all():
                ways = math.factorial(part.pairs) if part.is_bipartite else math.prod(range(1, 2 * part.pairs, 2))
                value = None if part.weights.exact is None else product([ways, power(int(numbers[0]), part.pairs)])
                ln = math.log(ways) + part.pairs * part.weights.ln[0] - part.ln_denominator
                self._record(number, vertices, ln, value, partial(_shuffle, part.side))

    def try_formulas(self, limit: float) -> None:
        """Glynn's formula counts, and a table of all subsets samples."""
        for number in self._large(self._bipartite & (self._pairs <= MAX_GLYNN_PAIRS)):
            from countwalk.problems.permanent import glynn, subsets

            work = min(limit, self.work) + LINEAR_WORK * self._components.n_edges[number[0]]
            with suppress(TooCostly):
                self._use(subsets.sampler if self._sampling else glynn.permanent, number, work)

    def try_planar(self) -> None:
        for number in self._large(_may_be_planar(self._components, self.support)):
            from countwalk.problems.permanent import planar

            work = self.work + PLANAR_WORK * self._components.n_edges[number[0]]
            with suppress(TooCostly):
                self._use(planar.sampler if self._sampling else planar.count, number, work)

    def try_programme(self, limit: float) -> None:
        chosen = (self.unsolved & (self._least_degree <= MAX_PROGRAMME_DEGREE)).nonzero()[0]
        if len(chosen) == 0:
            return
        (vertices, part), limit = self._part(chosen), min(limit, self.work)
        work = limit + LINEAR_WORK * (len(part.graph) + len(part.graph.edges))
        solved = solve_perfect_matchings(part.graph, part.weights, work, self._job, self._sampling)
        done = ~solved.unsolved
        if done.any():
            ln = solved.ln - done.sum() // 2 * math.log(part.denominator)
            draw = partial(_partners, solved.draw, (done.cumsum() - 1)[part.graph.edges], int(done.sum()))
            self._record(self._components.of_vertex[vertices[done]], vertices[done], ln, solved.value, draw)

    def solution(self) -> Solution:
        solution, denominator = Solution(math.fsum(self._lns), None, self._draws), self.support.denominator
        if None not in self._values:
            value, pairs = product([value for value in self._values if value]), int(self._pairs[~self.unsolved].sum())
            solution.value = quotient(int(value), int(power(denominator, pairs)))
        if self.unsolved.any():
            solution.left, solution.rest = self._part(self.unsolved.nonzero()[0])
        return solution

    def _large(self, wanted: np.ndarray) -> np.ndarray:
        """The unsolved components among those wanted, smallest first, each as an array of one number."""
        numbers = (wanted & self.unsolved & (self._pairs > FEW_PAIRS)).nonzero()[0]
        return numbers[self._pairs[numbers].argsort(kind="stable"), None]

    def _part(self, chosen: np.ndarray) -> tuple[np.ndarray, Support]:
        if len(self._components) == 1:
            return np.arange(len(self.support.graph)), self.support
        part = self._components.part(chosen)
        return part.vertices, self.support.part(part)

    def _use(self, method: Callable, number: np.ndarray, work: float) -> None:
        """Apply a method that counts, or one that makes a sampler, and pay for it even if it gives up."""
        (vertices, part), budget = self._part(number), Budget(work, self._job)
        try:
            outcome = method(part, budget)
        finally:
            self.work = max(0, self.work - (work - budget.work))
        found: Any = (0.0, None, outcome) if self._sampling else (*outcome, None)
        self._record(number, vertices, *found)

    def _record(self, chosen: np.ndarray, vertices: np.ndarray, ln: float, value: Exact | None, draw: Draw) -> None:
        self._lns.append(ln)
        self._values.append(value)
        self._draws.append((vertices, draw))
        self.unsolved[chosen] = False


def _shuffle(side: np.ndarray, n: int, random: np.random.Generator) -> np.ndarray:
    """Uniform perfect matchings of a complete graph, or of a complete bipartite one."""
    if side[0] < 0:
        first, second = np.hsplit(random.permuted(np.tile(np.arange(len(side)), (n, 1)), axis=1), 2)
    else:
        first, second = (np.tile((side == which).nonzero()[0], (n, 1)) for which in (0, 1))
        second = random.permuted(second, axis=1)
    return paired(first, second)


def _partners(draw: Draw, edges: np.ndarray, size: int, n: int, random: np.random.Generator) -> np.ndarray:
    at_once = 1 + MAX_DRAWN_CELLS // len(edges)
    taken = np.concatenate([draw(min(at_once, n - first), random).nonzero()[1] for first in range(0, n, at_once)])
    return paired(*edges[taken].T.reshape(2, n, size // 2))
