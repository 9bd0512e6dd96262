"""The walk on independent sets: a site is a vertex, and its neighbours block it."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numba import uint64

from countwalk.methods.walks import Coupling
from countwalk.problems.graph import Graph
from countwalk.problems.hard_core import moves, searches
from countwalk.problems.hard_core.clique_coupling import CliqueCoupling
from countwalk.problems.hard_core.site_coupling import SiteCoupling
from countwalk.problems.hard_core.walk import HardCoreWalk
from countwalk.runtime.compiler import helper
from countwalk.runtime.stages import Stages, coloured
from countwalk.runtime.vectors import load, prefetch, spread, store

MAX_HOMES = 6  # cliques to a vertex, on average
MAX_COVER_SWEEPS = 200


@helper
def _vacate(links: Any, state: np.ndarray, vertex: int) -> Any:
    start, neighbours = links
    blocked = spread(uint64(0))
    for arc in range(start[vertex], start[vertex + uint64(1)]):
        blocked |= load(state, neighbours[arc])
    return ~blocked


@helper
def _occupy(links: Any, state: np.ndarray, vertex: int, bits: Any) -> None:
    store(state, vertex, bits)


@helper
def _fetch(links: Any, state: np.ndarray, vertex: int) -> None:
    start, neighbours = links
    for arc in range(start[vertex], start[vertex + uint64(1)]):
        prefetch(state, neighbours[arc])


class VertexWalk(HardCoreWalk):
    _sweep = staticmethod(moves.sweep_kernel(_vacate, _occupy, _fetch))
    _fill = staticmethod(moves.fill_kernel(_vacate, _occupy))

    def __init__(self, graph: Graph, fugacity: np.ndarray) -> None:
        super().__init__(graph.adjacency, fugacity, graph.degrees, len(graph), reads=graph.degrees)

    @classmethod
    def specimen(cls) -> Self:
        """Bow ties, so that there is a coupling of cliques too, and enough of them that a tally carries."""
        edges = np.array([[0, 1], [0, 2], [1, 2], [2, 3], [2, 4], [3, 4]]) + np.arange(0, 20, 5)[:, None, None]
        return cls(Graph(range(20), edges.reshape(-1, 2).astype(np.int32)), np.linspace(0.3, 1.5, 20))

    def colour_classes(self) -> Stages:
        return coloured(self.links, (np.arange(self.sites + 1), np.arange(self.sites)), self.sites)

    def greedy_orders(self) -> Iterator[np.ndarray]:
        """Even depths first, then odd depths first: the two crystals of a graph that is nearly bipartite."""
        order, depths = searches.breadth_first(self.links)
        even, odd = order[depths[order] % 2 == 0], order[depths[order] % 2 == 1]
        yield np.r_[even, odd]
        yield np.r_[odd, even]

    def cliques(self) -> np.ndarray:
        return searches.clique_partition(self.links)

    def couplings(self) -> Iterator[Coupling]:
        yield SiteCoupling(self.tables, self.team, self.sites, self.sweep_work)
        # Cliques help only where a few of them hold each vertex's edges. Finding them costs about the squared degrees.
        arcs, degrees = len(self.links[1]), self.conflicts.astype(float)
        if degrees @ degrees <= MAX_COVER_SWEEPS * self.cpu_work:
            cover = searches.clique_cover(self.links, min(MAX_HOMES * self.sites, 3 * arcs // 4 + self.sites // 8))
            if cover is not None:
                yield CliqueCoupling(
                    *cover, cover[0].max(initial=-1) + 1, self.walked_fugacity(), self.sites, self.team
                )
