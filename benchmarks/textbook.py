"""The textbook walks in bulk, and users' own problems. Each suite yields the rows of a table."""

import math
import operator

import networkx as nx
import numba
import numpy as np

import countwalk as cw
from benchmarks import peers, posets
from benchmarks.timing import ratio, seconds, timed
from countwalk import textbook
from countwalk.custom import FactorModel

STEPS, WALKS = 40_000, 256


@numba.njit
def in_cube(point):
    inside = True
    for coordinate in point:
        inside &= abs(coordinate) <= 1
    return inside


def walks(options):
    """Steps a second on one thread, none of them lazy, beside a scalar Numba walk on the grid's independent sets."""
    grid, weights = nx.grid_2d_graph(32, 32), np.random.default_rng(0).integers(1, 10**6, 1024)
    matrix = nx.adjacency_matrix(grid)
    peers.textbook_walk(matrix.indptr, matrix.indices, 1)
    scalar, _ = timed(lambda seed: peers.textbook_walk(matrix.indptr, matrix.indices, STEPS * WALKS))
    problems = {
        "independent sets, 32x32 grid": cw.IndependentSets(grid),
        "matchings, 32x32 grid": cw.Matchings(grid),
        "knapsack, 1,024 items": cw.Knapsack(weights, weights.sum() // 4),
        "linear extensions, 1,024 elements": cw.LinearExtensions(posets.random_poset(1024, 3)),
    }
    cases = {name: textbook.walk(problem, lazy=False) for name, problem in problems.items()}
    for d in (2, 4, 16):
        cases[f"ball, cube of dimension {d}"] = textbook.walk(cw.ConvexBody(in_cube, np.zeros(d), 1, math.sqrt(d)))
    yield "Walk", "Steps a second", "Ratio"
    yield "scalar loop", f"{STEPS * WALKS / scalar / 1e6:.0f} M", ratio(1)
    for name, walk in cases.items():
        walk.run(1)
        time, _ = timed(lambda seed, walk=walk: walk.run(STEPS, WALKS, rng=seed, workers=1), runs=3)
        yield name, f"{STEPS * WALKS / time / 1e6:.0f} M", ratio(scalar / time)


def estimators(options):
    """The same count of independent sets at eps 0.1 by each method, on one thread."""
    problem = cw.IndependentSets(nx.grid_2d_graph(6, 6))
    yield "Method", "Time", "Guarantee"
    for method in ("naive", "product", "sandwich", "anneal"):
        time, result = timed(
            lambda seed, method=method: cw.count(problem, eps=0.1, method=method, rng=seed, workers=1), 3
        )
        yield method, seconds(time), result.guarantee


def own_problems(options):
    """Factor models written in plain Python, counted at eps 0.05 on two threads."""
    grid = nx.grid_2d_graph(10, 10)
    models = {
        "4-colourings of the 10x10 grid": FactorModel(grid, range(4), [(edge, operator.ne) for edge in grid.edges]),
        "Ising model on it, at coupling 0.44": FactorModel(
            grid, (-1, 1), [(edge, bond) for edge in grid.edges], log=True
        ),
    }
    yield "Model", "Time", "ln"
    for name, model in models.items():
        time, result = timed(
            lambda seed, model=model: cw.count(model, method="anneal", rng=seed, workers=2, progress=False), 3
        )
        yield name, seconds(time), result.ln_interval()


def bond(first, second):
    return 0.44 * first * second


SUITES = {"textbook-walks": walks, "textbook-estimators": estimators, "own-problems": own_problems}
