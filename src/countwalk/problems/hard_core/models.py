"""The two problems as users meet them."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from countwalk.methods.exact import Reduction
from countwalk.methods.walks import Walk
from countwalk.problems import programme
from countwalk.problems.fugacity import Fugacity, as_fugacity
from countwalk.problems.graph import EdgeLabels, Graph, as_graph
from countwalk.problems.programme.budget import spared_work, stoppably
from countwalk.results.samples import Samples
from countwalk.results.text import counted
from countwalk.runtime.job import Job

LINEAR_WORK = 1500  # for each vertex and edge, on top of any limit: enough for a forest, and less than a walk costs
PAIR_WORK = 40  # a count by the walk, at the default eps, costs this for each pair of sites
BUILDING_WORK = 350  # for each vertex and edge, to make the walk and its bounds


class _HardCore(ABC):
    samples_type = Samples
    graph: Graph
    fugacity: Fugacity

    @abstractmethod
    def __init__(self, graph: Any, fugacity: Any = 1) -> None: ...

    @property
    @abstractmethod
    def labels(self) -> Sequence[Hashable]:
        """The name of each site, in the order of a row of samples."""

    @abstractmethod
    def definition(self) -> tuple:
        """Plain data that determines the problem and the meaning of a sample's columns."""

    @abstractmethod
    def _solve(self, fugacity: Fugacity, work: float, job: Job, sampling: bool) -> programme.Solved: ...

    @abstractmethod
    def _sites_within(self, vertices: np.ndarray) -> np.ndarray:
        """Which sites belong to the components that a mask of vertices marks."""

    @property
    def _size(self) -> int:
        return len(self.graph) + len(self.graph.edges)

    @property
    def building_work(self) -> float:
        return BUILDING_WORK * self._size

    def member(self, row: np.ndarray) -> set[Hashable]:
        labels = self.labels
        return {labels[site] for site in np.flatnonzero(row).tolist()}

    def reduce(self, work: float, job: Job, sampling: bool) -> Reduction:
        return stoppably(job, LINEAR_WORK * self._size, self._reduce, work, job, sampling)

    def _reduce(self, work: float, job: Job, sampling: bool) -> Reduction:
        fugacity, work = self.fugacity, work + LINEAR_WORK * self._size
        if sampling:  # samples need no long integers
            fugacity = Fugacity(fugacity.values, None)
        else:
            work = max(work, spared_work(PAIR_WORK * len(fugacity.values) ** 2, job))
        solved = self._solve(fugacity, work, job, sampling)
        left = self._sites_within(solved.unsolved)

        def complete(n: int, rows: np.ndarray | None, random: np.random.Generator) -> np.ndarray:
            if rows is not None and left.all():
                return rows
            whole = solved.draw(n, random)
            if rows is not None:
                whole[:, left] = rows
            return whole

        return Reduction(solved.ln, solved.value, self._part(solved.unsolved, left) if left.any() else None, complete)

    def _part(self, vertices: np.ndarray, sites: np.ndarray) -> Self:
        return self if sites.all() else type(self)(self.graph.induced(vertices), self.fugacity[sites])

    def __repr__(self) -> str:
        vertices, edges = counted(len(self.graph), "vertex", "vertices"), counted(len(self.graph.edges), "edge")
        return f"<{type(self).__name__} of a graph with {vertices} and {edges}>"


class IndependentSets(_HardCore):
    """The sets of vertices with no edge inside, the empty set included.

    `graph` is a NetworkX graph, or a sparse or dense adjacency matrix. A set weighs the product of its vertices'
    fugacities, so the count is the partition function of the hard-core model. `fugacity` is one number, a sequence in
    the order of the vertices, or a mapping from vertices.

    >>> import countwalk as cw, networkx as nx
    >>> cw.count(cw.IndependentSets(nx.petersen_graph())).value
    76
    """

    def __init__(self, graph: Any, fugacity: Any = 1) -> None:
        self.graph = as_graph(graph)
        self.fugacity = as_fugacity(fugacity, len(self.graph), "vertex", lambda: [(label,) for label in self.labels])

    @property
    def labels(self) -> Sequence[Hashable]:
        return self.graph.labels

    def definition(self) -> tuple:
        return "independent sets", *self.graph.adjacency, *self.fugacity.definition()

    def _solve(self, fugacity: Fugacity, work: float, job: Job, sampling: bool) -> programme.Solved:
        return programme.solve_independent_sets(self.graph, fugacity, work, job, sampling)

    def _sites_within(self, vertices: np.ndarray) -> np.ndarray:
        return vertices

    def walk(self) -> Walk:
        from countwalk.problems.hard_core.vertices import VertexWalk

        return VertexWalk(self.graph, self.fugacity.values)


class Matchings(_HardCore):
    """The sets of edges that share no vertex, the empty set included.

    `graph` is a NetworkX graph, or a sparse or dense adjacency matrix. A matching weighs the product of its edges'
    fugacities, so the count is the partition function of the monomer-dimer model. `fugacity` is one number, a
    sequence in the order of the edges, or a mapping from pairs of vertices, either way round.

    >>> import countwalk as cw, networkx as nx
    >>> cw.count(cw.Matchings(nx.petersen_graph())).value
    332
    """

    def __init__(self, graph: Any, fugacity: Any = 1) -> None:
        self.graph = as_graph(graph)
        self.fugacity = as_fugacity(
            fugacity, len(self.graph.edges), "edge", lambda: [(pair, pair[::-1]) for pair in self.labels]
        )

    @cached_property
    def labels(self) -> EdgeLabels:
        return EdgeLabels(self.graph)

    def definition(self) -> tuple:
        return "matchings", *self.graph.definition(), *self.fugacity.definition()

    def _solve(self, fugacity: Fugacity, work: float, job: Job, sampling: bool) -> programme.Solved:
        return programme.solve_matchings(self.graph, fugacity, work, job, sampling)

    def _sites_within(self, vertices: np.ndarray) -> np.ndarray:
        return vertices[self.graph.edges[:, 0]]

    def walk(self) -> Walk:
        from countwalk.problems.hard_core.edges import EdgeWalk

        return EdgeWalk(self.graph, self.fugacity.values)
