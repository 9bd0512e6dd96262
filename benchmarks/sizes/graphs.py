"""Independent sets, matchings and linear extensions. Sizes are vertices or elements."""

import math

import networkx as nx

import countwalk as cw
from benchmarks import families
from benchmarks.sizes import OPTIONS, Case, Tiny

SETS, MATCHINGS, ORDERS = cw.IndependentSets, cw.Matchings, cw.LinearExtensions
LINEAR, N_LOG_N, QUADRATIC = 10, 13, 100


def graphs(family):
    return lambda n: families.undirected(family(n))


def sparse_order(n):
    return families.random(n, 3)


def count(kind, **options):
    return lambda matrix: cw.count(kind(matrix), **OPTIONS, **options)


def count_ln(matrix):
    """To 0.1% in ln, which is about 0.4 for each vertex of a grid."""
    return count(SETS, eps=math.expm1(0.0004 * matrix.shape[0]))(matrix)


def sample(kind, n):
    return lambda matrix: cw.sample(kind(matrix), n, **OPTIONS)


CUBIC, SQUARE = graphs(families.regular), graphs(families.square)
CASES = [
    Case("independent sets, 3-regular, count", CUBIC, count(SETS), 1000, 10_000, QUADRATIC),
    Case("independent sets, grid, ln to 0.1%", SQUARE, count_ln, 10_000, 100_000, N_LOG_N),
    Case("independent sets, grid, 512 samples", SQUARE, sample(SETS, 512), 10_000, 100_000, N_LOG_N),
    Case("independent sets, small components, exact", graphs(families.crowd), count(SETS), 24_000, 240_000, LINEAR),
    Case("matchings, 3-regular, count at eps 0.2", CUBIC, count(MATCHINGS, eps=0.2), 1000, 10_000, QUADRATIC),
    Case("matchings, 3-regular, 2,048 samples", CUBIC, sample(MATCHINGS, 2048), 1000, 10_000, N_LOG_N),
    Case("matchings, tree, exact", graphs(families.tree), count(MATCHINGS), 20_000, 200_000, N_LOG_N),
    Case("linear extensions, random, count at eps 0.1", sparse_order, count(ORDERS, eps=0.1), 256, 2560, QUADRATIC),
    Case("linear extensions, random, count at eps 1", sparse_order, count(ORDERS, eps=1), 1024, 10_240, QUADRATIC),
    Case("linear extensions, random, 512 samples", sparse_order, sample(ORDERS, 512), 256, 2560, N_LOG_N),
    Case("linear extensions, tree, exact", families.tree, count(ORDERS), 10_000, 100_000, N_LOG_N),
    Case("linear extensions, small components, 100 samples", families.crowd, sample(ORDERS, 100), 1200, 12_000, LINEAR),
]

PETERSEN, GRID = nx.petersen_graph(), nx.grid_2d_graph(5, 5)
DENSE, SPARSE, TABLEAU = nx.to_numpy_array(GRID), nx.to_scipy_sparse_array(GRID), list(nx.grid_2d_graph(4, 4).edges)
TINY = [
    Tiny("independent sets, Petersen graph", lambda: SETS(PETERSEN)),
    Tiny("independent sets, 5x5 grid, dense, fugacity 0.3", lambda: SETS(DENSE, 0.3)),
    Tiny("matchings, Petersen graph", lambda: MATCHINGS(PETERSEN)),
    Tiny("matchings, 5x5 grid, sparse", lambda: MATCHINGS(SPARSE)),
    Tiny("linear extensions, 4x4 tableau", lambda: ORDERS(TABLEAU)),
]
