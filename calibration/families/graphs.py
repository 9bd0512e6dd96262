"""Independent sets and matchings."""

import math
from collections.abc import Sequence
from fractions import Fraction

import networkx as nx
import numpy as np

import countwalk as cw
from calibration import oracles
from calibration.family import Count, Family, Known, Mean
from calibration.oracles import Exact, ln


def sets(graph: nx.Graph, fugacity: Exact | Sequence[Exact] = 1) -> Known:
    fugacities = fugacity if isinstance(fugacity, Sequence) else [fugacity] * len(graph)
    return Known(cw.IndependentSets(graph, fugacity), ln(oracles.independent_sets(graph, fugacities)))


def matchings(graph: nx.Graph, fugacity: Exact = 1) -> Known:
    return Known(cw.Matchings(graph, fugacity), ln(oracles.matchings(graph, fugacity)))


def grid(side: int) -> nx.Graph:
    return nx.grid_2d_graph(side, side)


def regular(degree: int, n: int, random: np.random.Generator) -> nx.Graph:
    """A random regular graph, in an order that keeps the oracle's frontier narrow."""
    graph = nx.random_regular_graph(degree, n, random)
    ordered = nx.empty_graph(nx.utils.reverse_cuthill_mckee_ordering(graph))
    ordered.add_edges_from(graph.edges)
    return ordered


def two_phases(isolated: int, cliques: int, size: int) -> nx.Graph:
    """Isolated vertices, all joined to every vertex of some cliques.

    The phases hold 2^isolated and (size + 1)^cliques sets. At low fugacity the cliques' many vertices win, and no walk
    crosses later.
    """
    crowd = nx.disjoint_union_all([nx.complete_graph(size)] * cliques)
    return nx.full_join(nx.empty_graph(isolated), crowd, rename=("isolated ", "clique "))


def planted(n: int, size: int, density: float, random: np.random.Generator) -> nx.Graph:
    """A random graph with an independent set whose members have the same expected degree as the other vertices."""
    across = density * (n - 1) / (n - size)
    chances = np.full((n, n), (density * (n - 1) - across * size) / (n - size - 1))
    chances[:size], chances[:size, :size] = across, 0
    return nx.Graph(np.triu(random.random((n, n)) < chances, 1))


def wide_fugacities(random: np.random.Generator) -> Known:
    return sets(grid(6), [Fraction(10) ** power for power in random.integers(-6, 7, 36).tolist()])


def easy_beside_hard(n: int, fugacity: Exact) -> Known:
    """`auto` solves a cycle, and walks on the ways to place peaceful rooks on an n by n board."""
    cycle, board = nx.cycle_graph(50), nx.cartesian_product(nx.complete_graph(n), nx.complete_graph(n))
    rooks = sum(math.comb(n, k) * math.perm(n, k) * fugacity**k for k in range(n + 1))
    return Known(cw.IndependentSets(nx.disjoint_union(cycle, board), fugacity), sets(cycle, fugacity).truth + ln(rooks))


def occupied(graph: nx.Graph, fugacity: Exact = 1) -> Known:
    """The chance that the first vertex is in the set."""
    others = [fugacity] * (len(graph) - 1)
    without, total = (oracles.independent_sets(graph, [first, *others]) for first in (0, fugacity))
    return Known(cw.IndependentSets(graph, fugacity), float(1 - without / total))


ANNEAL, SANDWICH = Count("anneal"), Count("sandwich")
FAMILIES = (
    Family("sets-exact", lambda r: sets(regular(3, 24, r), Fraction(3, 2)), Count("exact"), "exact"),
    Family("sets-grid", lambda r: sets(grid(16)), ANNEAL, "empirical"),
    Family("sets-grid-proven", lambda r: sets(grid(12), 2), SANDWICH, "proven"),
    Family("sets-cubic-proven", lambda r: sets(regular(3, 50, r)), Count("sandwich", delta=0.3), "proven"),
    Family("sets-large-delta", lambda r: sets(regular(5, 40, r)), Count("anneal", 0.02, 0.3), "empirical"),
    Family("sets-small-delta", lambda r: sets(grid(8)), Count("anneal", delta=1e-6), "empirical"),
    Family("sets-large-eps", lambda r: sets(nx.grid_2d_graph(300, 5)), Count("anneal", eps=5), "empirical"),
    Family("sets-large-eps-proven", lambda r: sets(nx.grid_2d_graph(300, 5)), Count("sandwich", eps=5), "proven"),
    Family("sets-auto", lambda r: easy_beside_hard(25, Fraction(1, 40)), Count("auto"), "proven", chosen="sandwich"),
    Family("sets-product", lambda r: sets(nx.petersen_graph()), Count("product", eps=0.2), "proven"),
    Family("sets-tiny-fugacity", lambda r: sets(grid(10), Fraction(1, 50)), Count("anneal", 2e-3), "empirical", True),
    Family("sets-crystal", lambda r: sets(grid(7), 100), ANNEAL, "empirical", True),
    Family("sets-wide-fugacities", wide_fugacities, Count("anneal", 0.1), "empirical", True),
    Family("sets-hidden-phase", lambda r: sets(two_phases(90, 10, 100)), Count("anneal", 0.1), "empirical", True),
    Family("sets-hidden-half", lambda r: sets(two_phases(22, 5, 20)), ANNEAL, "empirical", True),
    Family("sets-hidden-tenth", lambda r: sets(two_phases(19, 5, 20)), Count("anneal", 0.2, 0.3), "empirical", True),
    Family("sets-hidden-twentieth", lambda r: sets(two_phases(18, 5, 20)), ANNEAL, "empirical", True),
    Family("sets-hidden-large-eps", lambda r: sets(two_phases(19, 5, 20)), Count("anneal", 2), "empirical", True),
    Family("sets-planted", lambda r: sets(planted(150, 14, 0.7, r), 2), Count("anneal", 0.1), "empirical", True),
    Family(
        "sets-near-bound", lambda r: sets(planted(80, 17, 0.5, r), 2), Count("anneal", delta=0.3), "empirical", True
    ),
    Family("sets-heavy-hub", lambda r: sets(nx.star_graph(20), [2**19] + [1] * 20), ANNEAL, "empirical", True),
    Family("sets-marginal", lambda r: occupied(grid(8), 2), Mean("sandwich", 2000), "exact"),
    Family("sets-marginal-walked", lambda r: occupied(regular(5, 30, r), 2), Mean("anneal", 2000), "empirical"),
    Family("matchings-grid", lambda r: matchings(grid(10)), ANNEAL, "empirical"),
    Family("matchings-cubic-proven", lambda r: matchings(regular(3, 40, r)), SANDWICH, "proven"),
    Family("matchings-naive", lambda r: matchings(nx.petersen_graph()), Count("naive", eps=0.1), "proven"),
    Family("matchings-huge-fugacity", lambda r: matchings(grid(6), 10**4), Count("anneal", 0.1), "empirical", True),
)
