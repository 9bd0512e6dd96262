"""Dense linear algebra that a job can stop: it is cut into blocks of rows, or else waited for."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack, qr

from countwalk.problems.polytope.matrices import Matrix
from countwalk.runtime.job import SECOND, Job

PRODUCT_WORK, FACTOR_WORK = 0.05, 0.5  # of one term in a product of matrices, and in a factorisation with pivots
BLOCK_WORK, BLOCK_CELLS, LEAST_BLOCK = SECOND // 10, 2**20, 128  # fewer rows would wait for memory
PIVOTING_WORK = SECOND
FAIR_CONDITION = 1e4  # with unit columns; its square times the rounding is the error of a logarithm by Cholesky
CANDIDATES, PIVOT_SHARE = 256, 0.7  # the rows tried together, and how near to the longest one must be
PANEL = 32  # columns that LAPACK reflects together
SMALL_TRIANGLE = 1024  # is inverted in a few hundredths of a second


def lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))


def _is_large(matrix: np.ndarray) -> bool:
    """Whether QR with pivots, which waits for memory, is worth avoiding."""
    return FACTOR_WORK * matrix.size * min(matrix.shape) > PIVOTING_WORK


def factored(job: Job, function: Callable[..., Any], matrix: np.ndarray, *arguments: Any, **keywords: Any) -> Any:
    """Call a factorisation that cannot be cut. It must release the GIL, as NumPy's do and few of SciPy's."""
    if FACTOR_WORK * matrix.size * min(matrix.shape) < BLOCK_WORK:
        return function(matrix, *arguments, **keywords)
    return job.aside(function, matrix, *arguments, **keywords)


def blocks(rows: int, width: int, inner: int, job: Job) -> Iterator[slice]:
    """The rows of a product, a few at a time."""
    length = max(LEAST_BLOCK, int(min(BLOCK_WORK / (PRODUCT_WORK * width * inner + 1), BLOCK_CELLS / (width + 1))))
    for first in range(0, rows, length):
        job.tick()
        yield slice(first, first + length)


def product(left: Matrix, right: np.ndarray, job: Job) -> np.ndarray:
    result = np.empty((left.shape[0], right.shape[1]))
    for rows in blocks(len(result), right.shape[1], len(right) if isinstance(left, np.ndarray) else 1, job):
        result[rows] = left[rows] @ right
    return result


def times_triangle(left: np.ndarray, upper: np.ndarray, job: Job) -> np.ndarray:
    result, upper = np.empty(left.shape), np.asfortranarray(upper)
    for rows in blocks(len(left), len(upper), len(upper), job):
        result[rows] = blas.dtrmm(1.0, upper, left[rows].T, trans_a=True).T
    return result


def solve_triangle(upper: np.ndarray, targets: np.ndarray, job: Job) -> np.ndarray:
    result, upper = np.empty(targets.shape), np.asfortranarray(upper)
    for columns in blocks(targets.shape[1], len(upper), len(upper), job):
        result[:, columns] = blas.dtrsm(1.0, upper, targets[:, columns])
    return result


def inverse_triangle(upper: np.ndarray, job: Job) -> np.ndarray:
    if len(upper) <= SMALL_TRIANGLE:
        return lapack.dtrtri(upper)[0]
    first, second, inverse = slice(len(upper) // 2), slice(len(upper) // 2, None), np.zeros(upper.shape, order="F")
    inverse[first, first], inverse[second, second] = (inverse_triangle(upper[k, k], job) for k in (first, second))
    corner = times_triangle(upper[first, second], inverse[second, second], job)
    inverse[first, second] = -product(inverse[first, first], corner, job)
    return inverse


def triangle(matrix: np.ndarray, weights: np.ndarray, job: Job, with_ones: bool = False) -> np.ndarray:
    """The square R of a QR factorisation of the rows times their weights, perhaps beside a column of ones."""
    width = matrix.shape[1] + with_ones
    root = np.zeros((width, width), order="F")
    for rows in blocks(len(matrix), width, 2 * width, job):
        block = np.ones((len(weights[rows]), width), order="F")
        np.multiply(matrix[rows], weights[rows, None], out=block[:, : matrix.shape[1]])
        root = lapack.dtpqrt(0, min(PANEL, width), root, block, overwrite_a=True, overwrite_b=True)[0]
    return root


def gram_root(matrix: np.ndarray, weights: np.ndarray, job: Job) -> np.ndarray | None:
    """The same R, several times faster, by Cholesky's method. It squares the condition, and may fail."""
    width = matrix.shape[1]
    gram = np.zeros((width, width), order="F")
    for rows in blocks(len(matrix), width, width, job):
        gram = blas.dsyrk(1.0, (matrix[rows] * weights[rows, None]).T, 1.0, gram, lower=True, overwrite_c=True)
    try:
        root = factored(job, np.linalg.cholesky, gram).T
    except np.linalg.LinAlgError:
        return None
    return root if np.isfinite(root.diagonal()).all() else None


def ln_gram_root(basis: np.ndarray, job: Job) -> float:
    """The logarithm of the volume that the columns span. Sorted rows and pivots keep it right at any scale of rows."""
    if basis.size == 0:
        return 0.0
    sizes = np.abs(basis).max(axis=1)
    basis = basis[np.argsort(-sizes)[: np.count_nonzero(sizes)]]
    root = gram_root(basis, np.ones(len(basis)), job) if _is_large(basis) else None
    if root is None or not np.linalg.norm(lengths(basis.T) * lengths(inverse_triangle(root, job))) < FAIR_CONDITION:
        root = factored(job, qr, basis, mode="raw", pivoting=True, check_finite=False)[1]
    return float(np.log(np.abs(root.diagonal())).sum())


def spanning_order(rows: np.ndarray, job: Job) -> np.ndarray:
    """An order of rows that have full rank, in which each is about the furthest from the span of those before."""
    if not _is_large(rows):
        return factored(job, qr, rows.T, mode="raw", pivoting=True, check_finite=False)[2]
    left, chosen = rows.copy(), np.zeros(0, int)
    while (missing := rows.shape[1] - len(chosen)) > 0:
        longest = np.argsort(-lengths(left))[:CANDIDATES]
        axes, root, order = qr(left[longest].T, mode="economic", pivoting=True, check_finite=False)
        taken = min(missing, int((np.abs(root.diagonal()) >= PIVOT_SHARE * abs(root[0, 0])).sum()))
        chosen, axes = np.concatenate([chosen, longest[order[:taken]]]), axes[:, :taken]
        for block in blocks(len(left), left.shape[1], 2 * taken, job):
            left[block] -= left[block] @ axes @ axes.T
    return np.concatenate([chosen, np.setdiff1d(np.arange(len(rows)), chosen)])
