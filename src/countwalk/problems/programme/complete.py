"""Closed forms for the components that are cliques or bicliques, when all sites have the same fugacity.

Isolated vertices, single edges and stars are among them. Alike components are solved once and drawn together.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from countwalk.problems.programme.arithmetic import Exact, assembly_work, power, quotient
from countwalk.problems.programme.arrays import run_heads
from countwalk.problems.programme.budget import Budget
from countwalk.problems.programme.circuit import Factor
from countwalk.problems.programme.components import Components, Part


class Family(NamedTuple):
    """Copies of K(a, b), with a <= b, or of the clique on b vertices when a is 0."""

    a: int
    b: int
    copies: np.ndarray  # their numbers as components
    part: Part  # copy after copy: the vertices by side, the smaller first, and the edges in lexicographic order


def families(components: Components) -> Iterator[Family]:
    graph, n, m = components.graph, components.n_vertices, components.n_edges
    # In a biclique, the neighbours of any one vertex are one side.
    is_first = np.zeros(len(graph), bool)
    is_first[components.first_vertex] = True
    side = graph.degrees[components.first_vertex]
    is_clique, is_biclique = 2 * m == n * (n - 1), m == side * (n - side)
    if not (is_clique | is_biclique).any():
        return
    u, v = graph.edges.T
    opposite = np.zeros(len(graph), bool)
    opposite[u[is_first[v]]] = opposite[v[is_first[u]]] = True
    is_biclique[components.of_edge[opposite[u] == opposite[v]]] = False
    on_larger_side = opposite == (2 * side >= n)[components.of_vertex]

    a = np.where(is_clique, 0, np.minimum(side, n - side))
    found = (is_clique | is_biclique).nonzero()[0]
    found = found[np.lexsort((a[found], n[found]))]
    for copies in np.split(found, (run_heads(a[found]) | run_heads(n[found])).nonzero()[0])[1:]:
        part = components.part(copies)
        order = (2 * components.of_vertex[part.vertices] + on_larger_side[part.vertices]).argsort(kind="stable")
        ends = order.argsort()[part.graph.edges]
        edges = (np.minimum(*ends.T) * len(order) + np.maximum(*ends.T)).argsort()
        smaller = int(a[copies[0]])
        yield Family(
            smaller, int(n[copies[0]]) - smaller, copies, Part(part.graph, part.vertices[order], part.edges[edges])
        )


def independent_sets(family: Family, fugacity: Exact | float, budget: Budget) -> Factor:
    """Z = 1 + b f for a clique, and (1 + f)^a + (1 + f)^b - 1 for a biclique, at fugacity f."""
    a, b, copies, f = family.a, family.b, len(family.copies), float(fugacity)
    gap = (a - b) * math.log1p(f)  # ln of the smaller side's weight over the larger's
    ln = b * math.log1p(f) + math.log1p(-math.exp(gap) * math.expm1(-a * math.log1p(f))) if a else math.log1p(b * f)
    value = None
    if not isinstance(fugacity, float):
        _pay_for_power(ln, b if a else 1, copies, fugacity, budget)
        value = power(power(1 + fugacity, b) + (power(1 + fugacity, a) - 1) if a else 1 + b * fugacity, copies)

    def draw_cliques(n: int, random: np.random.Generator) -> np.ndarray:
        rows = np.zeros((n * copies, b), np.uint8)
        rows[np.arange(len(rows)), random.integers(b, size=len(rows))] = random.random(len(rows)) < b * f / (1 + b * f)
        return rows.reshape(n, -1)

    def draw_bicliques(n: int, random: np.random.Generator) -> np.ndarray:
        """Pick a side by weight and fill it freely. The empty set belongs to the larger side, so the other retries."""
        rows = np.zeros((n * copies, a + b), np.uint8)
        waiting = np.arange(len(rows))
        while len(waiting):
            smaller = random.random(len(waiting)) < math.exp(gap) / (1 + math.exp(gap))
            larger, waiting = waiting[~smaller], waiting[smaller]
            rows[larger, a:] = random.random((len(larger), b)) < f / (1 + f)
            rows[waiting, :a] = random.random((len(waiting), a)) < f / (1 + f)
            waiting = waiting[~rows[waiting, :a].any(axis=1)]
        return rows.reshape(n, -1)

    return Factor(copies * ln, value, draw_bicliques if a else draw_cliques)


def matchings(family: Family, fugacity: Exact | float, budget: Budget) -> Factor:
    """A matching of k edges can be extended by `free[k]` edges, and one of k + 1 edges arises in k + 1 ways."""
    a, b, copies = family.a, family.b, len(family.copies)
    free = [(a - k) * (b - k) for k in range(a)] if a else [math.comb(b - 2 * k, 2) for k in range(b // 2)]
    largest = len(free)
    with np.errstate(divide="ignore"):
        ratios = np.log(float(fugacity) * np.array(free, float) / np.arange(1, largest + 1))
    ln_by_size = np.concatenate([[0], ratios.cumsum()])
    ln = float(np.logaddexp.reduce(ln_by_size))
    value = None
    if not isinstance(fugacity, float):
        _pay_for_power(ln, largest, copies, fugacity, budget)
        term = total = 1  # times q^k, at fugacity p / q
        for k, edges in enumerate(free):
            term = term * edges * fugacity.numerator // (k + 1)
            total = total * fugacity.denominator + term
        value = power(quotient(total, fugacity.denominator**largest), copies)

    def draw(n: int, random: np.random.Generator) -> np.ndarray:
        """Pick the size, then pair off that many vertices from random orders."""
        rows = np.zeros((n * copies, len(family.part.edges) // copies), np.uint8)
        chances = np.exp(ln_by_size - ln)
        sizes = random.choice(largest + 1, len(rows), p=chances / chances.sum())
        shuffled = random.permuted(np.tile(np.arange(b), (len(rows), 1)), axis=1)
        if a:
            edges = random.permuted(np.tile(np.arange(a), (len(rows), 1)), axis=1) * b + shuffled[:, :a]
        else:
            u, v = shuffled[:, :largest], shuffled[:, largest : 2 * largest]
            u, v = np.minimum(u, v), np.maximum(u, v)
            edges = u * b - u * (u + 1) // 2 + v - u - 1
        np.put_along_axis(rows, edges, np.arange(largest) < sizes[:, None], axis=1)
        return rows.reshape(n, -1)

    return Factor(copies * ln, value, draw)


def _pay_for_power(ln: float, degree: int, copies: int, fugacity: Exact, budget: Budget) -> None:
    """Each copy gives a polynomial of this degree in the fugacity, with this logarithm."""
    bits = copies * (ln / math.log(2) + degree * math.log2(fugacity.denominator))
    budget.spend(assembly_work(bits, fractional=False))
