"""Sinkhorn's scaling: a factor for each vertex, so that the edges at every vertex add up to 1.

Every perfect matching gains the product of all the factors, so any factors at all leave the problem as it was. Good
ones make each edge's weight a guess at its probability.
"""

import math
from typing import NamedTuple

import numpy as np

from countwalk.methods.rows import watched
from countwalk.problems.permanent.support import Support
from countwalk.runtime.compiler import kernel
from countwalk.runtime.job import SECOND, Job

# Sweeps are slow to move a factor by many powers of e. So the weights are first raised to a power that brings their
# logarithms within this range, and the power is doubled each time the sums have settled.
FIRST_RANGE = 16
TOLERANCE = 1e-3  # on the sum at every vertex
SWEEPS = 32  # between two foldings of the factors into the logarithms
MAX_FOLDINGS, MAX_POWER_WORK = 64, SECOND // 4  # at one power
MAX_FACTOR = 1e100
ARC_WORK = 1


class Scaled(NamedTuple):
    weights: np.ndarray  # of the edges
    ln_unit: float  # ln(count) = ln_unit + ln(count with these weights)


def scale(support: Support, job: Job) -> Scaled:
    (u, v), ln = support.graph.edges.T, support.weights.ln
    arcs = watched(job, 2 * len(u), lambda: support.arcs)
    shift = np.full(len(support.graph), -ln.max() / 2)  # the logarithms of the factors, divided by the power
    work = SWEEPS * ARC_WORK * len(arcs.heads)
    for halvings in reversed(range(1 + math.ceil(math.log2(max(1, np.ptp(ln) / FIRST_RANGE))))):
        power = 0.5**halvings
        for _ in range(min(MAX_FOLDINGS, 1 + MAX_POWER_WORK // work)):
            factors, weights = np.ones(len(shift)), np.exp(power * (ln + shift[u] + shift[v]))
            error = _sweep(arcs.start, arcs.heads, weights[arcs.edges], factors)
            shift += np.log(factors) / power
            job.tick()
            if error < TOLERANCE:
                break
    return Scaled(np.exp(ln + shift[u] + shift[v]), -math.fsum(shift) - support.ln_denominator)


@kernel
def _sweep(start: np.ndarray, heads: np.ndarray, weights: np.ndarray, factors: np.ndarray) -> float:
    """Set each vertex's sum to 1 in turn. Returns the largest correction of the last sweep."""
    error = 0.0
    for _ in range(SWEEPS):
        error = 0.0
        for v in range(len(factors)):
            total = 0.0
            for arc in range(np.uint64(start[v]), np.uint64(start[v + 1])):
                total += weights[arc] * factors[np.uint32(heads[arc])]
            error = max(error, abs(total * factors[v] - 1))
            factors[v] = min(max(1 / total, 1 / MAX_FACTOR), MAX_FACTOR)
        if error < TOLERANCE:
            break
    return error
