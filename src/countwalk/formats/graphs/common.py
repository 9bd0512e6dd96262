"""The options and checks that the graph readers share."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from countwalk.formats.fields import Fields
from countwalk.formats.source import Source
from countwalk.problems.graph import MAX_EDGES, MAX_VERTICES, Network, matrix_network

HEADER, NO_HEADER = "--header (header=True)", "--no-header (header=False)"
UNDECLARED = "the edge names {}, which is no node's id; declare that node"


@dataclass(frozen=True)
class Options:
    header: bool | None  # whether a table has a header, or None to tell from its content
    directed: bool  # the caller needs arcs


def check_size(source: Source, line: int | None, vertices: int, edges: int = 0) -> None:
    """Refuse a declared size past the limits, before anything of that size is made."""
    for count, limit, things in ((vertices, MAX_VERTICES, "vertices"), (edges, MAX_EDGES, "edges")):
        if count > limit:
            raise source.error(line, f"{count:,} {things} are past the limit of {limit:,}; check the declared size")


def check_count(source: Source, line: int, declared: int, found: int, things: str) -> None:
    if found != declared:
        advice = "if the file is not cut short, correct the count" if found < declared else "correct the count"
        raise source.error(line, f"{declared:,} {things} are declared here, but the file has {found:,}; {advice}")


def allow_undirected(source: Source, line: int | None, options: Options, advice: str) -> None:
    """Refuse a graph that declares itself undirected, if the caller needs arcs."""
    if options.directed:
        raise source.error(line, f"the graph is undirected, so it does not say what comes first; {advice}")


def vertex_indices(fields: Fields, vertices: int) -> np.ndarray:
    """The indices of vertices that the file numbers from 1."""
    numbers = fields.naturals()
    fields.refuse(
        (numbers < 1) | (numbers > vertices),
        f"vertex {{}} is outside 1 to {vertices:,}; number the vertices from 1, up to the declared count",
    )
    return numbers - 1


def entries_network(
    labels: Sequence[Hashable], rows: np.ndarray, columns: np.ndarray, values: np.ndarray, options: Options
) -> Network:
    """The network of a matrix's finite entries. As arcs, a symmetric pattern keeps both directions."""
    network = matrix_network(labels, rows, columns, values)
    if options.directed and not network.directed:
        return replace(network, pairs=np.column_stack([rows, columns])[values != 0], directed=True)
    return network


def dense_network(labels: Sequence[Hashable], matrix: np.ndarray, options: Options) -> Network:
    rows, columns = np.nonzero(matrix)
    return entries_network(labels, rows, columns, matrix[rows, columns], options)
