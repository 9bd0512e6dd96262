"""Nested sets for the product estimator, for each discrete problem. Each says how small a share can be."""

import math
from functools import partial
from typing import Any

import numpy as np

from countwalk.errors import TargetNotReached
from countwalk.methods.sampling import CELL_WORK
from countwalk.methods.stages import Link, Nesting
from countwalk.problems.graph import Graph, Network
from countwalk.runtime.job import Job

MAX_LINKS = 20_000  # the work grows as their cube, and for so many would take weeks at any eps


def _check_links(count: int) -> None:
    if count > MAX_LINKS:
        raise TargetNotReached(f"the product estimator is limited to {MAX_LINKS:,} stages; try the method auto")


def _nesting(ln_known: float, links: list[Link], rising: bool, problem: Any) -> Nesting:
    return Nesting(float(ln_known), links, rising, CELL_WORK * len(problem.labels))


def _last_is(value: int, rows: np.ndarray) -> np.ndarray:
    return rows[:, -1] == value


def independent_sets(problem: Any, job: Job) -> Nesting:
    """Edge removal: put the edges back one at a time, from every subset. At fugacity 1 a share is at least 3/4."""
    graph = problem.graph
    _check_links(len(graph.edges))

    def before(edge: int) -> Any:
        return type(problem)(Graph(graph.labels, graph.edges[:edge]), problem.fugacity)

    def respected(edge: int, rows: np.ndarray) -> Any:
        return ~rows[:, graph.edges[edge]].all(axis=1)

    pairs = enumerate(graph.edge_labels())
    links = [Link(f"edge {u}--{v}", partial(before, edge), partial(respected, edge)) for edge, (u, v) in pairs]
    return _nesting(np.log1p(problem.fugacity.values).sum(), links, False, problem)


def matchings(problem: Any, job: Job) -> Nesting:
    """Add the edges one at a time, from the empty matching. At fugacity f a share is at least 1 / (1 + f)."""
    graph = problem.graph
    _check_links(len(graph.edges))

    def first(count: int) -> Any:
        return type(problem)(Graph(graph.labels, graph.edges[:count]), problem.fugacity[np.arange(count)])

    pairs = enumerate(graph.edge_labels(), 1)
    links = [Link(f"edge {u}--{v}", partial(first, count), partial(_last_is, 0)) for count, (u, v) in pairs]
    return _nesting(0, links, True, problem)


def knapsack(problem: Any, job: Job) -> Nesting:
    """Free the items one at a time, from the lightest solution. A share is at least 1/2."""
    from countwalk.textbook.knapsack import Constraints

    _check_links(len(problem.labels))
    constraints = Constraints(problem)
    if constraints.mixed:
        raise TargetNotReached("an item has weights of both signs, so no solution is known to start from")
    if not constraints.fit(constraints.lightest[None])[0]:
        return _nesting(-math.inf, [], True, problem)
    lightest = constraints.lightest.tolist()

    def first(count: int) -> Any:
        held = (sum(min(0, weight) for weight in row[count:]) for row in problem.weights)
        capacities = [capacity - load for capacity, load in zip(problem.capacities, held, strict=True)]
        return type(problem)([row[:count] for row in problem.weights], capacities)

    items = enumerate(problem.labels)
    links = [Link(f"item {name}", partial(first, item + 1), partial(_last_is, lightest[item])) for item, name in items]
    return _nesting(0, links, True, problem)


def linear_extensions(problem: Any, job: Job) -> Nesting:
    """Add the covering pairs one at a time, from all n! orders. A share is at least 1 / n.

    The pairs come in the topological order of their lower elements, so nothing is yet above the upper one. Moving it
    to the end therefore respects the pair, and takes at most n orders to each.
    """
    labels, covers = problem.labels, problem._indices[problem._poset.covers.astype(int)]
    _check_links(len(covers))

    def before(pair: int) -> Any:
        return type(problem)(Network(range(len(labels)), covers[:pair], directed=True))

    def respected(pair: int, rows: np.ndarray) -> np.ndarray:
        return (rows == covers[pair, 0]).argmax(axis=1) < (rows == covers[pair, 1]).argmax(axis=1)

    links = [
        Link(f"{labels[u]} before {labels[v]}", partial(before, pair), partial(respected, pair))
        for pair, (u, v) in enumerate(covers.tolist())
    ]
    return _nesting(math.lgamma(len(labels) + 1), links, False, problem)
