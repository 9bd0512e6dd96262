"""A weighted graph, cut down to the edges that lie in some perfect matching."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from countwalk.methods.rows import watched
from countwalk.problems.graph import Graph
from countwalk.problems.programme.components import Components, Part
from countwalk.problems.programme.weights import Weights
from countwalk.runtime.job import SECOND, Job

# Judging edges one vertex at a time can cost vertices x edges. Past this product, SciPy's import is the smaller cost.
SEARCH_PRODUCT = 10**7
MAX_SEARCH_WORK = SECOND  # an edge that is left in by mistake costs time, and changes no answer


class Arcs(NamedTuple):
    """Both directions of each edge: vertex v has those from `start[v]` up to `start[v + 1]`."""

    start: np.ndarray
    heads: np.ndarray
    edges: np.ndarray

    @classmethod
    def of(cls, graph: Graph) -> "Arcs":
        from countwalk.problems.permanent.blossom import list_arcs

        start, (heads, edges) = np.r_[0, graph.degrees.cumsum()], np.empty((2, graph.edges.size), np.int32)
        list_arcs(np.array(graph.edges, np.int32, order="C"), start.copy(), heads, edges)
        return cls(start, heads, edges)


@dataclass(frozen=True, eq=False)
class Support:
    """A graph that has a perfect matching. An edge weighs its entry of `weights` over `denominator`."""

    graph: Graph
    weights: Weights  # exact ones are integers
    denominator: int
    side: np.ndarray  # for each vertex: 0 or 1 in a bipartite component, and -1 in any other

    @property
    def pairs(self) -> int:
        return len(self.graph) // 2

    @property
    def is_bipartite(self) -> bool:
        return bool((self.side >= 0).all())

    @property
    def ln_denominator(self) -> float:
        """Of the weight of a perfect matching."""
        return self.pairs * math.log(self.denominator)

    @cached_property
    def arcs(self) -> Arcs:
        return Arcs.of(self.graph)

    def part(self, part: Part) -> "Support":
        return Support(part.graph, self.weights[part.edges], self.denominator, self.side[part.vertices])

    def rounded(self) -> "Support":
        return replace(self, weights=replace(self.weights, exact=None))

    def places(self, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The row and column of each edge of a bipartite graph, with each side numbered in the given order."""
        place, side = np.empty(len(order), np.int64), self.side[order]
        place[order[side == 0]] = place[order[side == 1]] = np.arange(self.pairs)
        u, v = self.graph.edges.T
        return place[np.where(self.side[u] == 0, u, v)], place[np.where(self.side[u] == 0, v, u)]


def paired(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The partner of each vertex, from rows that list the two ends of each edge of a perfect matching."""
    mates = np.empty((len(first), 2 * first.shape[1]), np.int32)
    np.put_along_axis(mates, first, second, axis=1)
    np.put_along_axis(mates, second, first, axis=1)
    return mates


def find_support(graph: Graph, weights: Weights, denominator: int, job: Job) -> Support | None:
    """None if there is no perfect matching."""
    if len(graph) == 0:
        return Support(graph, weights, denominator, np.zeros(0, np.int8))
    if len(graph) % 2 or not graph.degrees.all():
        return None
    from countwalk.problems.permanent import blossom

    arcs = watched(job, graph.edges.size, Arcs.of, graph)
    mate = blossom.perfect_matching(arcs.start, arcs.heads, job, None)
    if mate.min() < 0:
        return None
    job.tick()
    side, usable = _sides(graph, arcs, job), np.ones(len(graph.edges), bool)
    searched = side < 1  # one end of each edge is enough
    if len(graph) * len(graph.edges) > SEARCH_PRODUCT and (side >= 0).any():
        usable, searched = _on_alternating_cycles(graph, mate, side), side < 0
    job.tick()
    usable[arcs.edges[~blossom.usable_arcs(*arcs[:2], mate, searched.nonzero()[0], MAX_SEARCH_WORK, job)]] = False
    if usable.all():
        return Support(graph, weights, denominator, side)
    graph = Graph(graph.labels, graph.edges[usable])
    job.tick()
    return Support(graph, weights[usable], denominator, _sides(graph, Arcs.of(graph), job) if side.min() < 0 else side)


def _sides(graph: Graph, arcs: Arcs, job: Job) -> np.ndarray:
    from countwalk.problems.permanent import blossom

    side = blossom.sides(arcs.start, arcs.heads).astype(np.int8)
    clashes = side[graph.edges[:, 0]] == side[graph.edges[:, 1]]
    if clashes.any():
        components = Components(graph, job)
        side[np.isin(components.of_vertex, components.of_edge[clashes])] = -1
    return side


def _on_alternating_cycles(graph: Graph, mate: np.ndarray, side: np.ndarray) -> np.ndarray:
    """Dulmage and Mendelsohn: let each row point to the partners of its columns, and keep the arcs on cycles.

    Edges of components that are not bipartite are all kept.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    u, v = graph.edges.T
    rows, targets = np.where(side[u] == 0, u, v), mate[np.where(side[u] == 0, v, u)]
    pointers = coo_array((np.ones(len(rows)), (rows, targets)), shape=(len(graph), len(graph)))
    strong = connected_components(pointers, connection="strong")[1]
    return (strong[rows] == strong[targets]) | (side[u] < 0)
