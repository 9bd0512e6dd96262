"""Planar graphs, by Kasteleyn's theorem.

Direct the edges so that every face but one has an odd number of them going clockwise, and let K be the skew matrix
of their weights. Then all perfect matchings have the same sign in the Pfaffian of K, so det K is the square of the
count. In a bipartite graph the block of rows against columns has the count itself for its determinant.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.sparse import coo_array, csc_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from countwalk.errors import TargetNotReached
from countwalk.problems.permanent.banded import Band
from countwalk.problems.permanent.elimination import factors, ln_determinant
from countwalk.problems.permanent.kasteleyn import directions
from countwalk.problems.permanent.scaling import scale
from countwalk.problems.permanent.support import Support
from countwalk.problems.programme.budget import Budget, TooCostly
from countwalk.runtime.child import in_child
from countwalk.runtime.job import Job

EMBEDDING_WORK = 40_000  # for each edge
MAX_EDGES = 500_000  # the test of planarity holds about 3 kB for each
MAX_EDGES_HERE = 20_000  # a longer test would run on for seconds after a stop, so it goes to a child
SOLVE_WORK = 60  # for each entry of the inverse
MAX_BAND_BYTES = 700_000_000
MAX_SLIP = 1e-9  # of the probabilities at each step of a sample: their sum from 1, and each below 0
SAMPLE_WORK = 0.06  # times the cube of the number of vertices, for the inverse and one sample
MAX_SAMPLED_VERTICES = 5000  # four dense matrices of this size are held
DRAW_CELLS = 2**20  # of the samples that are drawn together


def count(support: Support, budget: Budget) -> tuple[float, int | None]:
    """The logarithm and, for integer weights, the value. The graph is connected."""
    if (exact := support.weights.exact) is None:
        return count_in_floats(support, budget)[0], None
    band, power, edges, flips = _layout(support)
    ln_squares = np.full(band.size, -np.inf)
    np.logaddexp.at(ln_squares, band.rows, 2 * support.weights.ln[edges])
    ln_bound = ln_squares.sum() / 2  # Hadamard's
    if band.bytes > MAX_BAND_BYTES:
        raise TooCostly
    signs = _directions(support, band.work(ln_bound), budget)[edges] * flips
    value = abs(band.determinant(signs * exact[edges], ln_bound, budget.job))
    value = value if power == 1 else math.isqrt(value)
    return math.log(value) - support.ln_denominator, value


def count_in_floats(support: Support, budget: Budget) -> tuple[float, float]:
    """The logarithm, and the range of its values from several eliminations."""
    band, power, edges, flips = _layout(support)
    signs = _directions(support, band.work(0), budget)[edges] * flips  # floats cost about as much as one prime
    scaled = scale(support, budget.job)
    ln, difference = ln_determinant(csc_array((signs * scaled.weights[edges], (band.rows, band.columns))), budget.job)
    return scaled.ln_unit + ln / power, difference


def _layout(support: Support) -> tuple[Band, int, np.ndarray, np.ndarray]:
    """The matrix's places, the power of the count that its determinant is, and each entry's edge and sign."""
    order, edges = _narrow_order(support), np.arange(len(support.graph.edges))
    if support.is_bipartite:
        return Band(support.pairs, *support.places(order)), 1, edges, 1 - 2 * support.side[support.graph.edges[:, 0]]
    u, v = order.argsort()[support.graph.edges].T
    return Band(len(order), np.r_[u, v], np.r_[v, u]), 2, np.tile(edges, 2), np.repeat([1, -1], len(u))


def sampler(support: Support, budget: Budget) -> Callable[[int, np.random.Generator], np.ndarray]:
    n, (u, v), job = len(support.graph), support.graph.edges.T, budget.job
    if n > MAX_SAMPLED_VERTICES:
        raise TooCostly
    signs = _directions(support, SAMPLE_WORK * n**3, budget)
    weights = signs * scale(support, budget.job).weights
    matrix = csc_array((np.r_[weights, -weights], (np.r_[u, v], np.r_[v, u])))
    solve, inverse = factors(matrix, job).solve, np.eye(n)
    for first, stop in job.slices(n, SOLVE_WORK * n):
        inverse[first:stop] = solve(inverse[first:stop].T, "T").T
    draw = partial(_draw, matrix.toarray(), inverse, job)
    try:
        draw(1, np.random.default_rng(0))  # to leave an unstable graph to other methods
    except TargetNotReached:
        raise TooCostly from None
    return draw


def _draw(matrix: np.ndarray, inverse: np.ndarray, job: Job, samples: int, random: np.random.Generator) -> np.ndarray:
    mates = np.full((samples, len(matrix)), -1, np.int32)
    at_once = 1 + DRAW_CELLS // matrix.size
    for first in range(0, samples, at_once):
        _match(matrix, inverse, mates[first : first + at_once], job, random)
    return mates


def _match(matrix: np.ndarray, inverse: np.ndarray, mates: np.ndarray, job: Job, random: np.random.Generator) -> None:
    """Wilson's method: with A the inverse of K, the edge vu has probability K[v, u] A[u, v].

    Taking it leaves a graph whose inverse is A less (A[v]' A[u] - A[u]' A[v]) / A[v, u]. These corrections are kept
    as pairs of rows, and applied only to the rows that are needed.
    """
    samples, n = mates.shape
    each, kept = np.arange(samples), np.zeros((samples, n, n))

    def current_rows(vertices: np.ndarray, done: int, low: int) -> np.ndarray:
        coefficients = kept[each, :done, vertices].reshape(samples, -1, 2)[:, :, ::-1] * [-1, 1]
        return inverse[vertices, low:] - (coefficients.reshape(samples, 1, -1) @ kept[:, :done, low:])[:, 0]

    for done in range(0, n, 2):
        job.tick()
        v = mates.argmin(axis=1)
        low = v.min()  # all before it are matched in every sample
        first = current_rows(v, done, low)
        chances = -matrix[v, low:] * first * (mates[:, low:] < 0)
        running = np.maximum(chances, 0).cumsum(axis=1)
        if not (abs(running[:, -1] - 1).max() < MAX_SLIP and chances.min() > -MAX_SLIP):
            raise TargetNotReached("rounding spoilt the probabilities of a planar sample; try the method importance")
        u = low + (running > (random.random(samples) * running[:, -1])[:, None]).argmax(axis=1)
        kept[:, done + 1, low:] = current_rows(u, done, low) / first[each, u - low][:, None]
        kept[:, done, low:] = first
        mates[each, v], mates[each, u] = u, v


def _narrow_order(support: Support) -> np.ndarray:
    n, (u, v) = len(support.graph), support.graph.edges.T
    return reverse_cuthill_mckee(coo_array((np.ones(len(u)), (u, v)), shape=(n, n)).tocsr())


def _directions(support: Support, later_work: float, budget: Budget) -> np.ndarray:
    """For each edge, 1 if Kasteleyn's direction is the one listed and else -1. `later_work` is paid for too."""
    edges = support.graph.edges
    budget.require(EMBEDDING_WORK * len(edges) + later_work if len(edges) <= MAX_EDGES else math.inf)
    budget.spend(EMBEDDING_WORK * len(edges))
    pairs, job = edges.tolist(), budget.job
    signs = job.aside(directions, pairs) if len(edges) <= MAX_EDGES_HERE else in_child(directions, (pairs,), job)
    if signs is None:
        raise TooCostly
    budget.spend(later_work)
    return np.array(signs)
