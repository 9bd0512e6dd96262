"""Slow, plain, exact counts that share no code with the package. All take and give integers or fractions."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import networkx as nx
import numpy as np

Exact = int | Fraction


def ln(count: Exact) -> float:
    return math.log(count.numerator) - math.log(count.denominator) if count else -math.inf


def independent_sets(graph: nx.Graph, fugacities: Sequence[Exact]) -> Exact:
    """Decide the vertices in order, and keep the weight of each set of later vertices that is ruled out."""
    graph = nx.convert_node_labels_to_integers(graph)
    ways: Mapping[int, Exact] = {0: 1}
    for v, fugacity in zip(graph, fugacities, strict=True):
        rivals, after = sum(1 << u - v for u in graph[v] if u > v), defaultdict[int, Exact](int)
        for blocked, weight in ways.items():
            after[blocked >> 1] += weight
            if not blocked & 1:
                after[(blocked | rivals) >> 1] += weight * fugacity
        ways = after
    return ways[0]


def matchings(graph: nx.Graph, fugacity: Exact = 1, perfect: bool = False) -> Exact:
    """Likewise, with the later vertices that are matched already. An edge's `weight` multiplies the fugacity."""
    graph = nx.convert_node_labels_to_integers(graph)
    ways: Mapping[int, Exact] = {0: 1}
    for v in graph:
        partners = [(1 << u - v, fugacity * edge.get("weight", 1)) for u, edge in graph[v].items() if u > v]
        after = defaultdict[int, Exact](int)
        for taken, weight in ways.items():
            if taken & 1 or not perfect:
                after[taken >> 1] += weight
            for partner, factor in partners:
                if not taken & (partner | 1):
                    after[(taken | partner) >> 1] += weight * factor
        ways = after
    return ways.get(0, 0)


def permanent(matrix: np.ndarray) -> Exact:
    graph = nx.empty_graph(2 * len(matrix))
    graph.add_weighted_edges_from(
        (i, len(matrix) + j, Fraction(matrix[i, j].item())) for i, j in np.argwhere(matrix).tolist()
    )
    return matchings(graph, perfect=True)


def packings_by_load(weights: Sequence[int], capacity: int) -> int:
    """One constraint with positive weights and a modest capacity."""
    ways = np.zeros(capacity + 1, object)
    ways[0] = 1
    for weight in weights:
        ways[weight:] = ways[weight:] + ways[:-weight]
    return ways.sum()


def packings_by_halves(weights: np.ndarray, capacities: np.ndarray) -> int:
    """Any constraints on about two dozen items: try each subset of one half with each of the other."""
    first, second = (assignments(half.shape[1]) @ half.T for half in np.array_split(weights, 2, axis=1))
    return sum(int((second <= capacities - load).all(axis=1).sum()) for load in first)


def linear_extensions(dag: nx.DiGraph) -> int:
    """The paths through the lattice of down-sets."""
    dag = nx.convert_node_labels_to_integers(dag)
    needs = {1 << v: sum(1 << u for u in dag.pred[v]) for v in dag}
    ways = Counter([0])
    for _ in dag:
        ways, before = Counter(), ways
        for done, count in before.items():
            ways.update({done | v: count for v, earlier in needs.items() if done & (earlier | v) == earlier})
    return ways.total()


def assignments(n: int) -> np.ndarray:
    """A row of n truth values for each number below 2^n."""
    return np.unpackbits(np.arange(2**n, dtype="<u4").view(np.uint8).reshape(-1, 4), 1, n, "little").view(bool)


def holding(terms: Sequence[Sequence[int]], n: int) -> np.ndarray:
    """For each row of `assignments(n)`, whether all the literals of some term hold."""
    table = np.zeros((2,) * n, bool)
    for term in terms:
        corner: list[Any] = [slice(None)] * n
        for literal in term:
            corner[-abs(literal)] = int(literal > 0)
        table[tuple(corner)] = True
    return table.ravel()
