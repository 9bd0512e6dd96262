"""Linear extensions."""

import math
from itertools import accumulate

import networkx as nx
import numpy as np

import countwalk as cw
from calibration import oracles
from calibration.family import Count, Family, Known, Mean
from calibration.oracles import ln


def extensions(dag: nx.DiGraph) -> Known:
    return Known(cw.LinearExtensions(dag), ln(oracles.linear_extensions(dag)))


def random_order(n: int, density: float, random: np.random.Generator) -> nx.DiGraph:
    return nx.DiGraph(np.triu(random.random((n, n)) < density, 1))


def rectangle(rows: int, columns: int) -> nx.DiGraph:
    """Its extensions are the standard Young tableaux of that shape."""
    return nx.DiGraph(sorted(edge) for edge in nx.grid_2d_graph(rows, columns).edges)


def tableaux(rows: int, columns: int) -> Known:
    """The hook length formula of Frame, Robinson and Thrall."""
    hooks = math.prod(i + j + 1 for i in range(rows) for j in range(columns))
    return Known(cw.LinearExtensions(rectangle(rows, columns)), ln(math.factorial(rows * columns) // hooks))


def fence(n: int) -> Known:
    """The alternating permutations, counted by the rank of the last element."""
    ways = [1]
    for _ in range(n - 1):
        ways = [0, *accumulate(reversed(ways))]
    return Known(cw.LinearExtensions([(k, k + 1) if k % 2 else (k + 1, k) for k in range(n - 1)]), ln(sum(ways)))


def first_place(dag: nx.DiGraph) -> Known:
    """The chance that element 0, which nothing precedes, comes first."""
    rest = dag.subgraph(range(1, len(dag)))
    return Known(cw.LinearExtensions(dag), oracles.linear_extensions(rest) / oracles.linear_extensions(dag))


FAMILIES = (
    Family("orders-exact", lambda r: extensions(random_order(12, 0.25, r)), Count("exact"), "exact"),
    Family("orders-random", lambda r: extensions(random_order(24, 0.15, r)), Count("anneal"), "empirical"),
    Family("orders-tableaux", lambda r: tableaux(7, 7), Count("sandwich"), "proven"),
    Family("orders-product", lambda r: extensions(random_order(7, 0.3, r)), Count("product", 0.2), "proven"),
    Family("orders-tall", lambda r: tableaux(2, 30), Count("anneal", 0.1), "empirical", True),
    Family("orders-256", lambda r: fence(256), Count("anneal", 0.2), "empirical", True),
    Family("orders-large-eps", lambda r: tableaux(12, 12), Count("anneal", 3), "empirical", True),
    Family("orders-marginal", lambda r: first_place(random_order(8, 0.2, r)), Mean("textbook", 1000, (0, 0)), "proven"),
)
