"""Glynn's formula: the permanent is the mean, over signs d with d[0] = 1, of prod_i d[i] prod_j sum_i d[i] A[i, j].

The rows are cut into three groups, each with a table of its signed sums, and the signs of any further rows name a
batch. A term then costs one addition and one multiplication per column, and no error builds up from term to term as it
does along a Gray code.
"""

import itertools
import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from countwalk.problems.permanent import residues
from countwalk.problems.permanent.residues import multiply_add
from countwalk.problems.permanent.scaling import scale
from countwalk.problems.permanent.support import Support
from countwalk.problems.programme.budget import Budget, TooCostly
from countwalk.runtime import lanes
from countwalk.runtime.compiler import helper, kernel
from countwalk.runtime.job import Job
from countwalk.runtime.vectors import join, load, spread, store

INNER_ROWS = 7  # their table stays in the first cache
MIDDLE_ROWS = 13  # so that a call of the kernel takes about a millisecond
OUTER_ROWS = 5  # so that a batch takes many times as long as making its tables
LANES = 4 * lanes.WORDS  # four products at a time hide the latency of each
FACTOR_WORK, REDUCTION_WORK, SETUP_WORK = 0.03, 0.2, 200_000
MAX_ERROR = 1e-7  # relative: a sum is given up if n roundings of each term, all one way, would exceed this


def permanent(support: Support, budget: Budget) -> tuple[float, int | None]:
    """The logarithm and, for integer weights, the value. There must be more than INNER_ROWS rows."""
    n, exact = support.pairs, support.weights.exact
    places, factors = support.places(np.arange(2 * n)), n * 2.0 ** (n - 1)
    if exact is None:
        budget.spend(SETUP_WORK + FACTOR_WORK * factors)
        matrix, scaled = np.zeros((n, n)), scale(support, budget.job)
        matrix[places] = scaled.weights
        return scaled.ln_unit + math.log(real_permanent(matrix, budget.job)), None
    ln_sums = np.full(n, -np.inf)
    np.logaddexp.at(ln_sums, places[1], support.weights.ln)
    needed = residues.primes_needed(ln_sums.sum())
    group = max(1, min(n, int(residues.FACTOR_BITS * math.log(2) / (ln_sums.max() + 1e-9))))
    budget.spend(needed * (SETUP_WORK + (FACTOR_WORK + REDUCTION_WORK / group) * factors))
    matrix, found = np.zeros((n, n), np.int64), []
    for prime in itertools.islice(residues.primes(), needed):
        matrix[places] = residues.centred(exact, prime)
        total = sum(int(part) for part, _ in _signed_sums(matrix, prime, group, budget.job))
        found.append((total * pow(2, 1 - n, prime), prime))
    value = residues.combine(found, budget.job)
    return math.log(value) - support.ln_denominator, value


def real_permanent(matrix: np.ndarray, job: Job) -> float:
    """Terms cancel least if the matrix is doubly stochastic."""
    total, magnitude = map(math.fsum, zip(*_signed_sums(matrix, 0, len(matrix), job), strict=True))
    if not len(matrix) * np.finfo(float).eps * magnitude < MAX_ERROR * total:
        raise TooCostly
    return total / 2 ** (len(matrix) - 1)


def _signed_sums(matrix: np.ndarray, prime: int, group: int, job: Job) -> Iterator[tuple[float, float]]:
    """Partial sums of the terms, and of their magnitudes. With a prime, `group` factors multiply without rounding."""
    work = FACTOR_WORK * len(matrix) * 2.0 ** min(len(matrix) - 1, INNER_ROWS + MIDDLE_ROWS + OUTER_ROWS)
    signs = itertools.product((1, -1), repeat=max(0, len(matrix) - 1 - INNER_ROWS - MIDDLE_ROWS - OUTER_ROWS))
    return job.share("signed sums", partial(_signed_sum, matrix, prime, group), signs, work)


def _signed_sum(
    matrix: np.ndarray, prime: int, group: int, signs: tuple[int, ...], job: Job, _: np.random.Generator
) -> tuple[float, float]:
    """The sum of the terms in which the last rows have these signs, an integer if there is a prime, and of sizes."""
    n, ends = len(matrix), np.cumsum([INNER_ROWS, MIDDLE_ROWS, OUTER_ROWS])
    inner_rows, middle_rows, outer_rows, last_rows = np.split(matrix[1:], ends)
    (inner, inner_signs), (middle, middle_signs) = _table(inner_rows, 0, prime), _table(middle_rows, 0, prime)
    inner = lanes.copy(np.vstack([inner_signs, inner.T]).reshape(n + 1, -1, LANES).transpose(1, 0, 2))
    outer, outer_signs = _table(outer_rows, sum(map(np.multiply, signs, last_rows), matrix[0]), prime)
    sums = np.empty((len(outer), 2, LANES))
    for row, row_sums in zip(outer, sums, strict=True):
        _add_terms(inner, middle, middle_signs, row, float(prime), group, row_sums)
        job.tick()
    terms = (sums[:, 0] * outer_signs[:, None] * math.prod(signs)).ravel().tolist()
    return sum(map(int, terms)) if prime else math.fsum(terms), float(sums[:, 1].sum())


def _table(rows: np.ndarray, base: Any, prime: int) -> tuple[np.ndarray, np.ndarray]:
    """`base` plus each signed sum of the rows, and the product of its signs."""
    sums, signs = np.zeros((1, rows.shape[1]), rows.dtype) + base, np.ones(1)
    for row in rows:
        sums, signs = np.vstack([sums + row, sums - row]), np.concatenate([signs, -signs])
    if prime and max(sums.max(), -sums.min()) > prime // 2:
        sums = residues.centred(sums, prime)
    return sums.astype(float), signs


@helper
def _load_lanes(array: np.ndarray, index: Any) -> Any:
    at = 4 * index
    return join(join(load(array, at), load(array, at + 1)), join(load(array, at + 2), load(array, at + 3)))


@helper
def _spread_lanes(number: float) -> Any:
    half = join(spread(number), spread(number))
    return join(half, half)


@kernel
def _add_terms(
    inner: np.ndarray,
    middle: np.ndarray,
    middle_signs: np.ndarray,
    outer: np.ndarray,
    prime: float,
    group: int,
    sums: np.ndarray,
) -> None:
    """Each block of `inner` has a row of signs, and then a row for each column of the matrix."""
    n, zero, modulus, inverse = len(outer), _spread_lanes(0.0), _spread_lanes(prime), _spread_lanes(1 / prime)
    total = magnitude = zero
    for row in range(len(middle)):
        for block in range(len(inner)):
            at = block * (n + 1)
            term = _load_lanes(inner, at) * middle_signs[row]
            for first in range(0, n, group):
                stop, product = min(first + group, n), _spread_lanes(1.0)
                for column in range(np.uint64(first), np.uint64(stop)):
                    product *= _load_lanes(inner, at + 1 + np.int64(column)) + (middle[row, column] + outer[column])
                if prime == 0:
                    term *= product
                    total += term
                    magnitude += max(term, zero - term)
                elif stop < n:
                    term = multiply_add(term, product, zero, modulus, inverse)
                else:
                    total = multiply_add(term, product, total, modulus, inverse)
    store(sums, 0, total)
    store(sums, 4, magnitude)
