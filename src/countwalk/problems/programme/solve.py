"""Shares the work among the components of a graph, easy ones first, and multiplies the answers of those that fit."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from countwalk.problems.fugacity import Fugacity
from countwalk.problems.graph import Graph
from countwalk.problems.programme.arithmetic import Exact, assembly_work, ln_of, product
from countwalk.problems.programme.budget import (
    EDGE_BYTES,
    EDGE_WORK,
    LEVEL_WORK,
    MAX_LEVEL_BYTES,
    VERTEX_BYTES,
    VERTEX_WORK,
    Budget,
    TooCostly,
)
from countwalk.problems.programme.circuit import Circuit, Draw, Factor
from countwalk.problems.programme.complete import Family, families
from countwalk.problems.programme.components import Components, Part
from countwalk.problems.programme.orders import Forest, best_forest
from countwalk.problems.programme.peeling import peel
from countwalk.runtime.job import Job

BATCH_WORK = 10**8  # of the components that share one join tree: enough to hide the cost of its levels
LIGHT_WORK = LEVEL_WORK // 2  # per vertex: below this, a better order or a tree of its own would not pay
PEEL_VERTICES = 300  # fewer than this, in a few components, are ordered sooner by Python's loops
PEEL_COMPONENTS = 3
SITES_AT_ONCE = 2**23  # sites times samples in one step of drawing, which bounds its memory


@dataclass(frozen=True)
class Solved:
    """The part of a graph that the programme could solve."""

    ln: float  # of the product of the partition functions of the solved components
    value: Exact | None  # that product, or None if the fugacities are rounded reals
    unsolved: np.ndarray  # bool per vertex: the whole components that did not fit
    draw: Draw  # draw(n, random): exact samples, uint8 (n, sites), 0 on unsolved sites; only if `sampling` was set


class Rules(NamedTuple):
    """What the programme needs to know about a problem."""

    sites: Callable[[Part], np.ndarray]
    max_edges_per_vertex: float  # a denser component is hopeless unless it has a closed form
    closed_form: Callable[[Family, Exact | float, Budget], Factor] | None
    predict: Callable[[Graph, Forest], np.ndarray]  # roughly, the work of each vertex's tables
    build: Callable[[Graph, Forest, Budget], Circuit]


def solve(rules: Rules, graph: Graph, fugacity: Fugacity, work: float, job: Job, sampling: bool) -> Solved:
    solver = _Solver(rules, Components(graph, job), fugacity, Budget(work, job), sampling)
    solver.use_closed_forms()
    solver.peel_easy_components()
    solver.order_the_rest()
    return solver.result()


class _Solver:
    def __init__(
        self, rules: Rules, components: Components, fugacity: Fugacity, budget: Budget, sampling: bool
    ) -> None:
        self._rules = rules
        self._components = components
        self._fugacity = fugacity
        self._budget = budget
        self._sampling = sampling
        self._unsolved = np.ones(len(components), bool)
        self._open = (components.n_edges <= rules.max_edges_per_vertex * components.n_vertices) & (
            VERTEX_BYTES * components.n_vertices + EDGE_BYTES * components.n_edges <= MAX_LEVEL_BYTES
        )
        self._layout_work = VERTEX_WORK * components.n_vertices + EDGE_WORK * components.n_edges
        self._factors: list[tuple[np.ndarray, Factor]] = []  # with their sites
        self._bits = 0  # of the exact factors together

    def use_closed_forms(self) -> None:
        numbers = self._fugacity.values if self._fugacity.exact is None else self._fugacity.exact
        if self._rules.closed_form and len(self._components) and (numbers == numbers[:1]).all():
            (number,) = numbers[:1].tolist() or [1]
            for family in families(self._components):
                with suppress(TooCostly):
                    self._budget.spend(LEVEL_WORK)
                    self._record(family.copies, family.part, self._rules.closed_form(family, number, self._budget))

    def peel_easy_components(self) -> None:
        components, left = self._components, self._left()
        if len(left) < PEEL_COMPONENTS and components.n_vertices[left].sum() < PEEL_VERTICES:
            return
        with suppress(TooCostly):
            for batch in self._batches(left, self._layout_work[left]):
                part = components.part(batch)
                within = np.arange(len(batch)).repeat(components.n_vertices[batch])
                forest, too_dense = peel(part.graph, within, self._budget)
                work = np.bincount(within, self._rules.predict(part.graph, forest))
                light = (~too_dense & (work < LIGHT_WORK * components.n_vertices[batch])).nonzero()[0]
                for some in self._batches(light, work[light]):
                    chosen = np.zeros(len(batch), bool)
                    chosen[some] = True
                    self._attempt(batch[some], forest.restricted(chosen[within]))

    def order_the_rest(self) -> None:
        """Light components wait for one another, and a heavy one gets a join tree of its own."""
        waiting: dict[int, Forest] = {}
        waiting_work = 0.0
        with suppress(TooCostly):
            for number in self._left().tolist():
                self._budget.require(self._layout_work[number])
                graph = self._components.part(np.array([number])).graph
                forest, work = best_forest(graph, self._rules.predict, self._budget)
                if forest is None:
                    continue
                if work > LIGHT_WORK * len(graph):
                    self._attempt(np.array([number]), forest)
                    continue
                waiting[number] = forest
                waiting_work += work + self._layout_work[number] + LEVEL_WORK
                if waiting_work > self._batch_work():
                    self._attempt_together(waiting)
                    waiting, waiting_work = {}, 0
        self._attempt_together(waiting)

    def result(self) -> Solved:
        factors, n_sites, job = self._factors, len(self._fugacity.values), self._budget.job

        def draw(n: int, random: np.random.Generator) -> np.ndarray:
            rows = np.zeros((n, n_sites), np.uint8)
            for sites, factor in factors:
                at_once = 1 + SITES_AT_ONCE // (1 + len(sites))
                for low in range(0, n if len(sites) else 0, at_once):
                    job.tick()
                    rows[low : low + at_once, sites] = factor.draw(min(at_once, n - low), random)
            return rows

        unsolved = self._unsolved[self._components.of_vertex]
        if self._fugacity.exact is None:
            return Solved(math.fsum(factor.ln for _, factor in factors), None, unsolved, draw)
        value = product([factor.value for _, factor in factors if factor.value is not None])
        return Solved(ln_of(value), value, unsolved, draw)

    def _left(self) -> np.ndarray:
        """The components still worth a try, smallest first."""
        left = (self._unsolved & self._open).nonzero()[0]
        return left[self._layout_work[left].argsort(kind="stable")]

    def _batch_work(self) -> float:
        """Batches shrink as the work runs out, so that little is lost with the one that fails."""
        return min(BATCH_WORK, self._budget.work / 4)

    def _batches(self, items: np.ndarray, work: np.ndarray) -> Iterator[np.ndarray]:
        total, low = work.cumsum(), 0
        while low < len(items):
            self._budget.require(work[low] + LEVEL_WORK)
            high = max(low + 1, total.searchsorted(total[low] - work[low] + self._batch_work()))
            yield items[low:high]
            low = high

    def _attempt_together(self, forests: dict[int, Forest]) -> None:
        """If the shared tree fails, one wrong prediction may be the cause, so each component gets a try of its own."""
        if len(forests) > 1:
            self._attempt(np.array(list(forests)), Forest.union(list(forests.values())))
        for number, forest in forests.items():
            if self._unsolved[number]:
                self._attempt(np.array([number]), forest)

    def _attempt(self, chosen: np.ndarray, forest: Forest) -> None:
        """Run the programme on some components, and leave them unsolved if it gives up."""
        budget, free_bytes = self._budget, self._budget.bytes
        with suppress(TooCostly):
            budget.spend(self._layout_work[chosen].sum())
            part = self._components.part(chosen)
            circuit = self._rules.build(part.graph, forest, budget)
            self._record(chosen, part, circuit.solve(self._fugacity[self._rules.sites(part)], budget, self._sampling))
            if self._sampling:
                return  # the circuit stays in memory
        budget.bytes = free_bytes

    def _record(self, chosen: np.ndarray, part: Part, factor: Factor) -> None:
        if factor.value is not None:  # pay now for its share of the final product
            bits, fractional = factor.value.numerator.bit_length(), factor.value.denominator > 1
            together, mine, others = (assembly_work(size, fractional) for size in (self._bits + bits, bits, self._bits))
            self._budget.spend(max(0, together - mine - others))
            self._bits += bits
        self._factors.append((self._rules.sites(part), factor))
        self._unsolved[chosen] = False
