"""The walk on matchings: a site is an edge. A state has a row per edge, then one per vertex, set if it is covered."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from countwalk.methods.walks import Coupling
from countwalk.problems.graph import Graph
from countwalk.problems.hard_core import moves
from countwalk.problems.hard_core.clique_coupling import CliqueCoupling
from countwalk.problems.hard_core.walk import HardCoreWalk
from countwalk.runtime.compiler import helper
from countwalk.runtime.stages import Stages, coloured
from countwalk.runtime.vectors import load, prefetch, store


@helper
def _vacate(ends: np.ndarray, state: np.ndarray, edge: int) -> Any:
    return load(state, edge) | ~(load(state, ends[edge, 0]) | load(state, ends[edge, 1]))


@helper
def _occupy(ends: np.ndarray, state: np.ndarray, edge: int, bits: Any) -> None:
    changed = load(state, edge) ^ bits
    store(state, edge, bits)
    for side in range(2):
        store(state, ends[edge, side], load(state, ends[edge, side]) ^ changed)


@helper
def _fetch(ends: np.ndarray, state: np.ndarray, edge: int) -> None:
    for side in range(2):
        prefetch(state, ends[edge, side])


class EdgeWalk(HardCoreWalk):
    _sweep = staticmethod(moves.sweep_kernel(_vacate, _occupy, _fetch))
    _fill = staticmethod(moves.fill_kernel(_vacate, _occupy))

    def __init__(self, graph: Graph, fugacity: np.ndarray) -> None:
        self._graph, edges = graph, len(graph.edges)
        ends, conflicts = (
            np.ascontiguousarray(graph.edges + edges, np.uint32),
            graph.degrees[graph.edges].sum(axis=1) - 2,
        )
        super().__init__(ends, fugacity, conflicts, edges + len(graph), reads=np.broadcast_to(6, edges))

    @classmethod
    def specimen(cls) -> Self:
        """A triangle with a tail, and enough lone edges that a tally carries."""
        edges = np.vstack([[[0, 1], [0, 2], [1, 2], [2, 3]], np.arange(4, 36).reshape(-1, 2)])
        return cls(Graph(range(36), edges.astype(np.int32)), np.linspace(1.5, 0.3, 20))

    def colour_classes(self) -> Stages:
        ends = 2 * np.arange(self.sites + 1), self._graph.edges.ravel()
        return coloured(ends, ends, len(self._graph))

    def greedy_orders(self) -> Iterator[np.ndarray]:
        """None is needed: matchings have no phase transition (Heilmann and Lieb)."""
        return iter(())

    def cliques(self) -> np.ndarray:
        """Each edge goes with its end of higher degree."""
        edges = self._graph.edges
        return edges[np.arange(self.sites), self._graph.degrees[edges].argmax(axis=1)]

    def couplings(self) -> Iterator[Coupling]:
        """The edges at a vertex are a clique, whose row in met bounds says that the vertex is covered."""
        ends, edges, vertices = self._graph.edges.ravel(), np.arange(self.sites).repeat(2), len(self._graph)
        yield CliqueCoupling(ends, edges, vertices, self.walked_fugacity(), self.sites + vertices, self.team)
