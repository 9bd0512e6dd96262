"""Elimination forests, and the search for a cheap one.

Eliminating a vertex joins its remaining neighbours, its separator, into a clique. The width of the vertex is the size
of that separator, and its parent is the member that goes first. Every edge then joins a vertex to an ancestor.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from countwalk.problems.graph import Graph
from countwalk.problems.programme.arrays import Ancestry
from countwalk.problems.programme.budget import LEVEL_WORK, MAX_LEVEL_BYTES, Budget
from countwalk.problems.programme.heuristics import (
    Neighbours,
    ball,
    far_vertex,
    minimum_degree,
    minimum_fill,
    paced,
    pass_work,
    strip,
    sweep,
)

PREDICTION_WORK = 100_000  # the fixed cost of judging one order
MIN_PASSES = 6  # over the graph, to order it and to lay out its tree
BYTES_PER_WORK = 1.5  # the lists and sets of a heuristic, per unit of work in one pass
SMALLEST_PIECE = 5_000  # a ball of this many vertices in a square lattice is already too wide
PIECE_GROWTH = 4  # so that all the pieces together cost a third of the whole
SEARCH_SHARE = 0.1  # of the predicted work, or of all the work if that is less, which may go into finding an order
MAX_GAIN = 30  # the most that restarts are likely to save on the first two orders, as a factor
BLOCKING = 0.3  # a vertex with k later neighbours is free of them about 1 time in 1 + 0.3 k (fitted)
SCALE = 2**16  # bits are summed in fixed point, so that the order of a set's members cannot matter
RESTARTS = 6  # of the heuristics with other ties and other starts; more seldom find anything


class Forest(NamedTuple):
    parent: np.ndarray  # the number of vertices, for a root
    width: np.ndarray
    freedom: np.ndarray  # about log2 of the number of independent sets in the separator
    signature: np.ndarray  # equal for equal separators, and seldom otherwise; it affects cost alone

    def restricted(self, kept: np.ndarray) -> "Forest":
        """The forest of the vertices in a mask, which holds whole trees."""
        number = np.concatenate([[0], kept.cumsum()])
        return Forest(number[self.parent[kept]], self.width[kept], self.freedom[kept], self.signature[kept])

    @staticmethod
    def union(forests: Sequence["Forest"]) -> "Forest":
        """The forests side by side."""
        parent, width, freedom, signature = map(np.concatenate, zip(*forests, strict=True))
        sizes = np.array([len(forest.parent) for forest in forests])
        moved = parent + (sizes.cumsum() - sizes).repeat(sizes)
        return Forest(np.where(width > 0, moved, len(parent)), width, freedom, signature)


def best_forest(
    graph: Graph, predict: Callable[[Graph, Forest], np.ndarray], budget: Budget
) -> tuple[Forest | None, float]:
    """The cheapest forest found for a connected graph and the work of its tables, or None if all are hopeless."""
    one_pass = pass_work(len(graph), 2 * len(graph.edges))
    budget.require(MIN_PASSES * one_pass)
    if BYTES_PER_WORK * one_pass > MAX_LEVEL_BYTES or _has_hopeless_piece(graph, budget):
        return None, math.inf
    before = budget.work
    budget.spend(one_pass)
    start, ends = (array.tolist() for array in graph.adjacency)
    neighbours = [ends[low:high] for low, high in pairwise(start)]
    best, tables, least = None, math.inf, math.inf
    for tried, order in enumerate(_candidates(neighbours, budget), 1):
        if order is not None:
            budget.spend(PREDICTION_WORK)
            forest = elimination_forest(neighbours, order, budget)
            work = float(predict(graph, forest).sum())
            total = work + LEVEL_WORK * Ancestry(forest.parent).depth.max()
            if total < least:
                best, tables, least = forest, work, total
        spent = before - budget.work
        if spent > SEARCH_SHARE * tables:
            break
        if tried >= 2 and (spent > SEARCH_SHARE * before or tables > MAX_GAIN * before):
            break
    return best, tables


def _has_hopeless_piece(graph: Graph, budget: Budget) -> bool:
    """A graph is at least as wide as any piece of it, so a huge one can be given up after a look at a small ball."""
    size = SMALLEST_PIECE
    while PIECE_GROWTH * size <= len(graph):
        if not any(islice(_candidates(ball(graph, size, budget), budget), 2)):
            return True
        size *= PIECE_GROWTH
    return False


def _candidates(neighbours: Neighbours, budget: Budget) -> Iterator[list[int] | None]:
    """Minimum degree suits trees with some cycles, a sweep suits lattices, and minimum fill most other graphs."""
    yield minimum_degree(neighbours, budget)
    first, rest, skeleton = strip(neighbours, budget)
    if rest:
        for order in _skeleton_orders(skeleton, budget):
            yield order and first + [rest[index] for index in order]


def _skeleton_orders(neighbours: Neighbours, budget: Budget) -> Iterator[list[int] | None]:
    yield sweep(neighbours, far_vertex(neighbours, far_vertex(neighbours, 0, budget), budget), budget)
    random = np.random.default_rng(0)
    for _ in range(RESTARTS):
        yield minimum_fill(neighbours, random.permutation(len(neighbours)).tolist(), budget)
        for start in random.integers(len(neighbours), size=2).tolist():
            yield (order := sweep(neighbours, start, budget))
            yield order and order[::-1]


def elimination_forest(neighbours: Neighbours, order: Sequence[int], budget: Budget) -> Forest:
    """A vertex's separator is made of its later neighbours and of what its children's separators have left."""
    n = len(order)
    rank = [0] * n
    for position, vertex in enumerate(order):
        rank[vertex] = position
    later = [
        [rank[other] for other in neighbours[vertex] if rank[other] > position]
        for position, vertex in enumerate(paced(order, neighbours, budget))
    ]
    bits = [round(SCALE * math.log2(1 + 1 / (1 + BLOCKING * len(around)))) for around in later]
    parent, width, freedom, signature = [n] * n, [0] * n, [0] * n, [0] * n
    inherited: dict[int, set[int]] = {}
    for position, vertex in enumerate(paced(order, neighbours, budget)):
        separator = inherited.pop(position, None) or set()
        separator.discard(position)
        separator.update(later[position])
        if separator:
            first = min(separator)
            parent[vertex], width[vertex], signature[vertex] = order[first], len(separator), sum(separator)
            freedom[vertex] = sum(map(bits.__getitem__, separator))
            if inherited.setdefault(first, separator) is not separator:
                inherited[first] |= separator
    return Forest(np.array(parent), np.array(width), np.array(freedom) / SCALE, np.array(signature))
