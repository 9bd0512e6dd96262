"""Knapsacks, formulas, permanents, perfect matchings and users' own problems."""

import operator
import random

import networkx as nx
import numpy as np

import countwalk as cw
from benchmarks.permanents import uniform
from benchmarks.sizes import OPTIONS, Case, Tiny


def counting(make, **options):
    return lambda source: cw.count(make(source), **OPTIONS, **{"eps": 0.1} | options)


def sampling(make, **options):
    return lambda source: cw.sample(make(source), 100, **OPTIONS, **options)


def long_weights(n):
    source = random.Random(0)
    return [source.getrandbits(64) for _ in range(n)]


def tenth(weights):
    return cw.Knapsack(weights, sum(weights) // 10)


def quarters(weights):
    return cw.Knapsack(weights, weights.sum(axis=1) // 4)


def terms(m):
    """Terms lengthen with their number, so that their chances add up to about 1."""
    return np.random.default_rng(0).integers(1, m * 4 // 3, (m, m.bit_length() - 1)).tolist()


def banded_clauses(n):
    """Two clauses for each variable, each of three among the next six."""
    source = np.random.default_rng(0)
    variables = np.arange(1, n - 4).repeat(2)[:, None] + source.random((2 * n - 10, 6)).argsort()[:, :3]
    return (variables * np.c_[np.ones(len(variables), int), source.choice([-1, 1], (len(variables), 2))]).tolist()


def board(squares):
    return nx.grid_2d_graph(side := 2 * round(squares**0.5 / 2), side)


def hypercube(vertices):
    return nx.hypercube_graph(vertices.bit_length() - 1)


def colourings(graph):
    return cw.FactorModel(graph, range(5), [(edge, operator.ne) for edge in graph.edges])


def mixed_signs(n):
    return np.random.default_rng(0).integers(-500, 1001, (10, n))


def eighths(weights):
    return cw.Knapsack(weights, weights.sum(axis=1) // 8)


def constraints(n):
    return np.random.default_rng(0).integers(1, 1001, (5, n))


CASES = [
    Case("knapsack, proven", long_weights, counting(tenth, proven=True), 10_000, 100_000, 10**1.5),
    Case("knapsack, 100 samples", long_weights, sampling(tenth), 10_000, 100_000, 10**1.5),
    Case("knapsack of 5 constraints", constraints, counting(quarters), 100, 1000, 10**3.5),
    Case("knapsack of mixed signs", mixed_signs, counting(eighths, method="anneal"), 200, 2000, 10),
    Case("DNF, proven", terms, counting(cw.DNF), 11_250, 112_500, 10 * 16 / 13),
    Case("DNF, 100 samples", terms, sampling(cw.DNF), 11_250, 112_500, 10 * 16 / 13),
    Case("CNF of low width, exact", banded_clauses, counting(cw.CNF, method="exact"), 2000, 20_000, 30),
    Case("dense permanent, proven", uniform, counting(cw.Permanent, proven=True), 100, 1000, 100),
    Case("dense permanent, 100 samples", uniform, sampling(cw.Permanent), 100, 1000, 100),
    Case(
        "perfect matchings of a hypercube", hypercube, counting(cw.PerfectMatchings, method="importance"), 64, 512, 8**3
    ),
    Case("dominoes, in floats", board, counting(cw.PerfectMatchings, method="determinant"), 10_000, 100_000, 10, 400),
    Case("colourings of a grid", board, counting(colourings, method="anneal"), 16, 144, 9**2),
]

RULES = [[-2, 1], [-1, 3, 4], [-3, -4], [5, 6, -7], [7, 8, 9], [-9, 10, 2]]
PETERSEN, CHESSBOARD, SIX = nx.petersen_graph(), board(64), uniform(6)
TINY = [
    Tiny("knapsack of 12 items", lambda: cw.Knapsack([23, 31, 29, 44, 53, 38, 63, 85, 89, 82, 7, 11], 165)),
    Tiny("knapsack of 12 reals", lambda: tenth(uniform(12)[0].cumsum())),
    Tiny("DNF of 10 variables", lambda: cw.DNF(RULES, weights=[0.1] * 10)),
    Tiny("CNF of 10 variables", lambda: cw.CNF(RULES)),
    Tiny("permanent of 6 rows", lambda: cw.Permanent(SIX)),
    Tiny("permanent of 10 rows", lambda: cw.Permanent(uniform(10) < 0.7)),
    Tiny("perfect matchings, Petersen graph", lambda: cw.PerfectMatchings(PETERSEN)),
    Tiny("dominoes on a chessboard", lambda: cw.PerfectMatchings(CHESSBOARD)),
    Tiny("colourings, Petersen graph", lambda: colourings(PETERSEN)),
    Tiny("Metropolis on a die", lambda: cw.Metropolis(1, lambda k: [k - 1, k + 1], lambda k: k * (1 <= k <= 6))),
    Tiny(
        "weighted ring of 9",
        lambda: cw.WeightedSet(9, lambda r: int(r.integers(9)), lambda n: [(n + 1) % 9, (n - 1) % 9], lambda n: n + 1),
    ),
]
