"""The simple undirected graph that the graph problems share, made from whatever the user has."""

import sys
import warnings
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from countwalk.errors import InputError, InputNote
from countwalk.results.text import counted

# Far above real use, and low enough that vertices and edge ends have 32-bit indices.
MAX_VERTICES = 50_000_000
MAX_EDGES = 500_000_000

_FOR_EDGES = "for a list of edges use networkx.Graph(edges)"


@dataclass(frozen=True, eq=False)
class Network:
    """Vertices and pairs as a file or an object lists them, repeats and self-loops included."""

    labels: Sequence[Hashable]
    pairs: np.ndarray  # (m, 2) integers: indices into `labels`
    directed: bool = False  # the source says that its pairs are arcs
    weighted: bool = False  # the source gives weights, which are not kept


@dataclass(frozen=True, eq=False)
class Graph:
    """A simple undirected graph. Vertices and edges keep the order in which the source first named them."""

    labels: Sequence[Hashable]
    edges: np.ndarray  # (m, 2) int32: indices into `labels`

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def degrees(self) -> np.ndarray:
        return np.bincount(self.edges.ravel(), minlength=len(self))

    @cached_property
    def adjacency(self) -> tuple[np.ndarray, np.ndarray]:
        """`(start, neighbours)`, both uint32: vertex v has `neighbours[start[v]:start[v + 1]]`, in rising order."""
        ends = self.edges.astype(np.uint64)
        arcs = np.sort((ends << np.uint64(32) | ends[:, ::-1]).ravel())
        return np.r_[0, np.cumsum(self.degrees)].astype(np.uint32), arcs.astype(np.uint32)

    def induced(self, kept: np.ndarray) -> "Graph":
        """The graph on the vertices of a mask, labelled by their new numbers."""
        numbers = np.cumsum(kept, dtype=np.int32) - np.int32(1)
        return Graph(range(int(kept.sum())), numbers[self.edges[kept[self.edges].all(axis=1)]])

    def definition(self) -> tuple:
        """Plain data that determines the graph and the order of its edges, whichever way round each was given."""
        return len(self), np.sort(self.edges, axis=1)

    def edge_labels(self) -> list[tuple[Hashable, Hashable]]:
        labels = np.fromiter(self.labels, object, len(self))
        return list(zip(*labels[self.edges.T].tolist(), strict=True))


class EdgeLabels(Sequence[tuple[Hashable, Hashable]]):
    """`graph.edge_labels()`, made only when one is read: millions of pairs take seconds, and few callers need them."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    @cached_property
    def _pairs(self) -> list[tuple[Hashable, Hashable]]:
        return self._graph.edge_labels()

    def __len__(self) -> int:
        return len(self._graph.edges)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):  # a writer that goes slice by slice needs no room for them all
            labels = self._graph.labels
            return [(labels[u], labels[v]) for u, v in self._graph.edges[index].tolist()]
        return self._pairs[index]

    def __iter__(self) -> Iterator[tuple[Hashable, Hashable]]:
        return iter(self._pairs)

    def __eq__(self, other: object) -> bool:
        return self._pairs == other

    def __repr__(self) -> str:
        return repr(self._pairs)


def as_graph(source: Any) -> Graph:
    """The simple graph of a NetworkX graph, a sparse or dense adjacency matrix, or a `Network`."""
    if isinstance(source, Graph):
        return source
    network = as_network(source)
    if len(network.labels) == 2 and isinstance(source, list | tuple | np.ndarray) and _looks_like_two_edges(source):
        raise InputError(f"these could be two edges or an adjacency matrix; {_FOR_EDGES}, and for a matrix use floats")
    return _simplify(network)


def _looks_like_two_edges(rows: Any) -> bool:
    matrix = np.asarray(rows)
    simple = matrix[0, 1] == matrix[1, 0] and not matrix.diagonal().any()
    return matrix.dtype.kind in "iu" and not simple and (isinstance(rows[0], tuple) or matrix.max() > 1)


def as_network(source: Any) -> Network:
    """The vertices and pairs of a NetworkX graph or of a square matrix, whose non-zero entries are pairs."""
    if isinstance(source, Network):
        return source
    # An object of these libraries cannot exist before they are imported, and importing them is slow.
    networkx, sparse = sys.modules.get("networkx"), sys.modules.get("scipy.sparse")
    if networkx and isinstance(source, networkx.Graph):
        labels = list(source)
        index = {label: position for position, label in enumerate(labels)}
        ends = np.fromiter(map(index.__getitem__, chain.from_iterable(source.edges())), np.int32)
        return Network(labels, ends.reshape(-1, 2), source.is_directed())
    if sparse and sparse.issparse(source):
        _check_matrix(source.shape, source.dtype)
        by_rows = sparse.csr_array(source, copy=True)
        by_rows.sum_duplicates()  # ten times sooner than in coordinate form
        entries = by_rows.tocoo()
        return matrix_network(range(source.shape[0]), entries.row, entries.col, entries.data)
    try:
        matrix = np.asarray(source)
    except ValueError as error:
        raise InputError("the rows of the adjacency matrix differ in length") from error
    if matrix.ndim == 0:
        raise InputError(
            f"a graph is a NetworkX graph or an adjacency matrix, not {type(source).__name__}; for a file use cw.read"
        )
    _check_matrix(matrix.shape, matrix.dtype)
    rows, columns = np.nonzero(matrix)
    return matrix_network(range(len(matrix)), rows, columns, matrix[rows, columns])


def matrix_network(labels: Sequence[Hashable], rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> Network:
    """The network of a matrix's entries. A symmetric pattern is undirected, and gives each edge once."""
    if not np.isfinite(values).all():
        bad = np.argmin(np.isfinite(values))
        raise InputError(f"entry ({rows[bad]}, {columns[bad]}) of the adjacency matrix is {values[bad]}")
    present = values != 0
    pairs = np.column_stack([rows[present], columns[present]]).astype(np.int64)
    directed = not np.array_equal(np.sort(pairs @ [len(labels), 1]), np.sort(pairs @ [1, len(labels)]))
    if not directed:
        pairs = pairs[pairs[:, 0] <= pairs[:, 1]]
    return Network(labels, pairs, directed, bool((values[present] != 1).any()))


def _check_matrix(shape: tuple[int, ...], dtype: np.dtype) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"an adjacency matrix must be square, not of shape {shape}; {_FOR_EDGES}")
    if dtype.kind not in "biuf":
        raise InputError(f"an adjacency matrix must hold real numbers, not {dtype}")


def _simplify(network: Network) -> Graph:
    """Merge repeated edges and drop directions, weights and self-loops, with one note that says so."""
    n, pairs = len(network.labels), network.pairs
    if n > MAX_VERTICES or len(pairs) > MAX_EDGES:
        raise InputError(f"the graph is past the limit of {MAX_VERTICES:,} vertices and {MAX_EDGES:,} edges")
    proper = pairs[pairs[:, 0] != pairs[:, 1]]
    low, high = np.minimum(proper[:, 0], proper[:, 1]), np.maximum(proper[:, 0], proper[:, 1])
    _, first = np.unique(low.astype(np.int64) * n + high, return_index=True)
    repeats, loops = len(proper) - len(first), len(pairs) - len(proper)
    changes = {
        f"merged {counted(repeats, 'repeated edge')}": repeats,
        f"dropped {counted(loops, 'self-loop')}": loops,
        "dropped directions": network.directed,
        "dropped weights": network.weighted,
    }
    if any(changes.values()):
        note = ", ".join(change for change, happened in changes.items() if happened)
        warnings.warn(f"the graph is taken as simple: {note}", InputNote, stacklevel=4)
    return Graph(network.labels, proper[np.sort(first)].astype(np.int32))
