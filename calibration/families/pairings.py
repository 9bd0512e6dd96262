"""Permanents and perfect matchings."""

import math

import networkx as nx
import numpy as np

import countwalk as cw
from calibration import oracles
from calibration.families.graphs import grid, regular
from calibration.family import Count, Family, Known
from calibration.oracles import ln


def permanent(matrix: np.ndarray) -> Known:
    return Known(cw.Permanent(matrix), ln(oracles.permanent(matrix)))


def perfect(graph: nx.Graph) -> Known:
    return Known(cw.PerfectMatchings(graph), ln(oracles.matchings(graph, perfect=True)))


def scaled_derangements(random: np.random.Generator) -> Known:
    """Scaling a row or a column scales the permanent, and n! / e is within 1 of the number of derangements."""
    n = 40
    rows, columns = random.normal(0, 30, (2, n))
    matrix = (1 - np.eye(n)) * np.exp(rows[:, None] + columns)
    return Known(cw.Permanent(matrix), math.lgamma(n + 1) - 1 + rows.sum() + columns.sum())


def staircase(n: int) -> Known:
    """Each row but the last has two columns left, whatever the rows before it took."""
    return Known(cw.Permanent(np.triu(np.ones((n, n)), -1)), (n - 1) * math.log(2))


def two_phase_ring(plain: int, turned: int) -> nx.Graph:
    """A ring of squares in which either every link is matched or none is.

    Each of the first `plain` squares has two matchings if the links are unmatched, and else one. The others have a
    vertex more at each side, which turns that round. So a proposal must weigh the phases long before it has seen them.
    """
    ring, squares = nx.Graph(), plain + turned
    for k in range(squares):
        way_in, way_out = (k, "in"), (k, "out")
        if k < plain:
            nx.add_cycle(ring, [way_in, (k, 0), (k, 1), way_out])
        else:
            nx.add_path(ring, [way_in, (k, 0), (k, 1), (k, 2), (k, 3), way_out])
            ring.add_edge((k, 0), (k, 3))
    ring.add_edges_from(((k, "out"), ((k + 1) % squares, "in")) for k in range(squares))
    return ring


def weighted_dominoes(side: int, spread: float, random: np.random.Generator) -> Known:
    """A board whose dominoes have log-normal weights, as the matrix between its two colours."""
    board = grid(side)
    white, black = ([cell for cell in board if sum(cell) % 2 == colour] for colour in (0, 1))
    links = nx.bipartite.biadjacency_matrix(board, white, black).toarray()
    return permanent(links * random.lognormal(0, spread, links.shape))


IMPORTANCE = Count("importance")
FAMILIES = (
    Family("permanent-exact", lambda r: permanent(r.lognormal(0, 3, (7, 7))), Count("exact"), "exact"),
    Family("permanent-dense", lambda r: permanent(r.random((12, 12))), Count("bounded", 0.02), "proven"),
    Family("permanent-auto", scaled_derangements, Count("auto"), "proven", chosen="bounded"),
    Family("permanent-sparse", lambda r: permanent(np.eye(18) + (r.random((18, 18)) < 0.2)), IMPORTANCE, "empirical"),
    Family("permanent-staircase", lambda r: staircase(60), IMPORTANCE, "empirical", True),
    Family("permanent-heavy-tails", lambda r: permanent(r.lognormal(0, 8, (12, 12))), IMPORTANCE, "empirical", True),
    Family("permanent-planar", lambda r: weighted_dominoes(6, 1, r), Count("determinant"), "empirical"),
    Family(
        "permanent-planar-heavy-tails", lambda r: weighted_dominoes(6, 30, r), Count("determinant"), "empirical", True
    ),
    Family("perfect-dominoes", lambda r: perfect(grid(10)), IMPORTANCE, "empirical"),
    Family("perfect-cubic", lambda r: perfect(regular(3, 50, r)), Count("importance", delta=0.3), "empirical"),
    Family("perfect-cubic-proven", lambda r: perfect(regular(4, 20, r)), Count("bounded", 0.1), "proven"),
    Family("perfect-large-eps", lambda r: perfect(grid(12)), Count("importance", 3), "empirical"),
    Family(
        "perfect-hidden-phase", lambda r: perfect(two_phase_ring(45, 42)), Count("importance", 0.3), "empirical", True
    ),
    Family(
        "perfect-hidden-mild",
        lambda r: perfect(two_phase_ring(14, 12)),
        Count("importance", 0.1, 0.3),
        "empirical",
        True,
    ),
)
