"""The two problems as users meet them. Both sum the weights of the perfect matchings of a graph."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from countwalk.methods.exact import Reduction
from countwalk.methods.method import Declined
from countwalk.problems.graph import EdgeLabels, Graph, as_graph
from countwalk.problems.permanent import exact
from countwalk.problems.permanent.inputs import as_entries, plain_weights, positive_weights, unit_weights
from countwalk.problems.permanent.samples import Assignments
from countwalk.problems.permanent.support import Support, find_support
from countwalk.problems.programme.budget import TooCostly
from countwalk.problems.reductions import empty
from countwalk.results.checks import Check
from countwalk.results.text import counted
from countwalk.runtime.job import Job

if TYPE_CHECKING:
    from countwalk.methods.bounded import Trials
    from countwalk.methods.populations import Construction
    from countwalk.problems.permanent.sequence import Ordered

MAX_ESTIMATED_VERTICES = 100_000  # one population of more would not fit in memory


class _Pairings(ABC):
    _ordered: "Ordered | None" = None
    # Rows of samples, from the partner of each vertex. It travels to workers, so it holds none of the user's labels.
    _rows: Callable[[np.ndarray], np.ndarray]

    @abstractmethod
    def _support(self, job: Job) -> Support | None: ...

    def reduce(self, work: float, job: Job, sampling: bool) -> Reduction:
        support = self._support(job)
        if support is None:
            return empty("there is no perfect matching")
        solution = exact.solve(support, work, job, sampling)

        def complete(n: int, rows: np.ndarray | None, random: np.random.Generator) -> np.ndarray:
            mates = np.empty((n, len(support.graph)), np.int32)
            for vertices, draw in solution.draws:
                mates[:, vertices] = vertices[draw(n, random)]
            if solution.left is not None:
                mates[:, solution.left] = solution.left[rows]
            return self._rows(mates)

        return Reduction(solution.ln, solution.value, solution.rest and _Remainder(solution.rest), complete)

    def trials(self, job: Job) -> "Trials | None":
        from countwalk.problems.permanent.offers import BoundedTrials

        ordered = self._order(job)
        return None if ordered is None else BoundedTrials(ordered, self._rows, job)

    def construction(self, job: Job) -> "Construction | None":
        from countwalk.problems.permanent.offers import GuessedSequence

        ordered = self._order(job)
        return None if ordered is None else GuessedSequence(ordered, self._rows, job)

    def in_floats(self, job: Job) -> tuple[float, Check]:
        if (support := self._support(job)) is not None and support.pairs:
            with suppress(TooCostly):
                return exact.in_floats(support, job)
        raise Declined("the determinant needs a planar graph that has a perfect matching, and that floats can resolve")

    def _order(self, job: Job) -> "Ordered | None":
        from countwalk.problems.permanent.sequence import Ordered

        if self._ordered is None and (support := self._support(job)) is not None:
            if support.pairs == 0:
                raise Declined("there is nothing to match, and so nothing to estimate; use the method auto")
            if len(support.graph) > MAX_ESTIMATED_VERTICES:
                raise Declined(f"estimates are limited to {MAX_ESTIMATED_VERTICES:,} vertices, or half as many rows")
            self._ordered = Ordered.of(support, job)
        return self._ordered


class _Remainder(_Pairings):
    """The components that were not solved exactly."""

    def __init__(self, support: Support) -> None:
        self._given, self._rows = support, np.asarray

    def _support(self, job: Job) -> Support:
        return self._given


class Permanent(_Pairings):
    """The sum, over permutations p, of the products of `matrix[i, p[i]]`.

    `matrix` is square and non-negative: an array, nested lists, a SciPy sparse matrix or a pandas frame. Integers of
    any size stay exact. A sample lists the column of each row, and is drawn in proportion to its product.

    >>> import countwalk as cw
    >>> cw.count(cw.Permanent([[1, 2], [3, 4]])).value
    10
    """

    samples_type = Assignments

    def __init__(self, matrix: Any) -> None:
        entries = as_entries(matrix)
        self.labels, self.column_labels = entries.row_labels, entries.column_labels
        positive, self._weights, self._denominator = positive_weights(entries)
        edges = np.column_stack([entries.rows[positive], entries.columns[positive] + len(self.labels)])
        self._graph, self._rows = Graph(range(2 * len(self.labels)), edges.astype(np.int32)), _columns

    def definition(self) -> tuple:
        return "permanent", len(self.labels), self._graph.edges, plain_weights(self._weights), self._denominator

    def member(self, row: np.ndarray) -> list[Hashable]:
        return [self.column_labels[column] for column in row.tolist()]

    def _support(self, job: Job) -> Support | None:
        return find_support(self._graph, self._weights, self._denominator, job)

    def __repr__(self) -> str:
        entries = counted(len(self._graph.edges), "positive entry", "positive entries")
        return f"<Permanent of a matrix with {counted(len(self.labels), 'row')} and {entries}>"


class PerfectMatchings(_Pairings):
    """The sets of edges that cover every vertex once, in any graph.

    `graph` is a NetworkX graph, or a sparse or dense adjacency matrix.

    >>> import countwalk as cw, networkx as nx
    >>> cw.count(cw.PerfectMatchings(nx.grid_2d_graph(8, 8))).value
    12988816
    """

    def __init__(self, graph: Any) -> None:
        self.graph = as_graph(graph)
        self.labels, self._rows = EdgeLabels(self.graph), partial(_matched, self.graph.edges)

    def definition(self) -> tuple:
        return "perfect matchings", *self.graph.definition()

    def member(self, row: np.ndarray) -> set[Hashable]:
        labels = self.labels
        return {labels[edge] for edge in np.flatnonzero(row).tolist()}

    def _support(self, job: Job) -> Support | None:
        graph = Graph(range(len(self.graph)), self.graph.edges)
        return find_support(graph, unit_weights(len(graph.edges)), 1, job)

    def __repr__(self) -> str:
        vertices, edges = counted(len(self.graph), "vertex", "vertices"), counted(len(self.graph.edges), "edge")
        return f"<PerfectMatchings of a graph with {vertices} and {edges}>"


def _columns(mates: np.ndarray) -> np.ndarray:
    size = mates.shape[1] // 2
    return mates[:, :size] - np.int32(size)


def _matched(edges: np.ndarray, mates: np.ndarray) -> np.ndarray:
    return (mates[:, edges[:, 0]] == edges[:, 1]).view(np.uint8)
