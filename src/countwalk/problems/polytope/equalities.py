"""Solving linear equalities: their affine hull, and least squares."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lstsq, qr

from countwalk.problems.polytope.algebra import BLOCK_WORK, FACTOR_WORK, blocks, factored, product, solve_triangle
from countwalk.problems.polytope.inputs import check_size
from countwalk.problems.polytope.matrices import Entries, Matrix, as_dense, maxima, row_counts
from countwalk.problems.polytope.scaling import NOISE, ULPS
from countwalk.runtime.job import Job

LEAST_PIVOT = 1e-3  # in a row whose largest entry was 1; what has cancelled further is left to the dense method
PIVOT_SHARE = 0.5  # of the largest entry in its row
MAX_GROWTH = 1e3  # of an entry, in elimination
UNCLEAR = 1e-15, 1e-9  # between these, what elimination has left of a row may be its rounding or not
FILLED_SHARE, FEW_PIVOTS = 0.1, 0.002  # of the cells and of the rows, at which dense work becomes the cheaper
FLICKER = 1e-7  # an entry of a solution below this may be rounding, magnified by the rows' condition
PROBES = 4  # random roundings, of which the largest effect is taken
DAMPING = 1e-8  # the root of the rounding, so that dependent rows neither fail nor magnify it


class Solution(NamedTuple):
    """The x with `matrix @ x = sides` are `table @ (1, *x[free])`."""

    free: np.ndarray
    table: np.ndarray
    solve: Callable[[np.ndarray], np.ndarray]  # for columns of other sides, with the free variables at zero


def affine_hull(
    matrix: Matrix, sides: np.ndarray, u: np.ndarray, job: Job
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The point u put on `matrix @ u = sides`, the variables left free, and how all depend on those."""
    u, entries, single = u.copy(), Entries.of(matrix), row_counts(matrix) == 1
    singles, loose = entries.rows(single), np.ones(len(u), bool)
    u[singles.col], loose[singles.col] = sides[single] / singles.data + 0.0, False
    row, column, data = (part[loose[entries.col]] for part in entries)
    sizes = maxima(row, np.abs(data), len(sides))
    live = sizes > 0
    block = Entries(row, column, data / sizes[row]).rows(live).matrix(int(live.sum()), len(u))[:, loose]
    residuals = (sides - matrix @ u)[live] / sizes[live]
    solution = _by_elimination(block, residuals, job) if sparse.issparse(block) else None
    solution = solution or _by_reflections(block, residuals, job)[0]
    free, table = solution.free, solution.table
    _steady(block, solution, job)
    free, basis, bound = np.flatnonzero(loose)[free], np.zeros((len(u), len(free))), loose.copy()
    u[loose] += table[:, 0]
    basis[loose], bound[free] = table[:, 1:], False
    # A variable that the equalities fix does not flicker, and is exactly zero if they fix it there, as a blocked flux.
    constant = np.abs(basis).max(axis=1, initial=0) < NOISE
    basis[constant] = 0
    constant[entries.col[sides[entries.row] != 0]] = False
    u[constant & (np.abs(u) < NOISE * np.abs(u[bound]).max(initial=0))] = 0
    return u, free, basis


def _steady(matrix: Matrix, solution: Solution, job: Job) -> None:
    """Clear the table of dependences that are only rounding. At a bound, such a one would cut the body in two.

    A step of refinement leaves each row the error of its own terms alone. What errors of that size can move is noise.
    """
    basis = solution.table[:, 1:]
    sizes = np.abs(basis).max(axis=1, initial=0)
    if not ((sizes >= NOISE) & (sizes < FLICKER)).any():
        return
    basis -= solution.solve(product(matrix, basis, job))
    sizes = np.abs(basis).max(axis=1)
    roundings = ULPS * (abs(matrix) @ sizes) * np.random.default_rng(0).standard_normal((PROBES, matrix.shape[0]))
    basis[sizes < np.minimum(np.abs(solution.solve(roundings.T)).max(axis=1), FLICKER)] = 0


def _by_reflections(matrix: Matrix, sides: np.ndarray, job: Job) -> tuple[Solution, np.ndarray]:
    """For rows of size 1, by QR with pivots. Those are returned too."""
    check_size("the equalities", *matrix.shape)
    order, rank, pivots = np.arange(matrix.shape[1]), 0, np.zeros(0)
    if min(matrix.shape):
        rotation, root, order = factored(job, qr, as_dense(matrix), mode="economic", pivoting=True, check_finite=False)
        pivots = np.abs(root.diagonal())
        rank = int((pivots > NOISE * max(pivots[0], 1)).sum())
    bound, free = order[:rank], order[rank:]
    check_size("the solutions of the equalities", len(order), len(free))
    table = np.zeros((len(order), 1 + len(free)))
    table[free, 1 + np.arange(len(free))] = 1
    if rank:
        targets = np.column_stack([sides @ rotation[:, :rank], -root[:rank, rank:]])
        table[bound] = solve_triangle(root[:rank, :rank], targets, job)

    def solve(sides: np.ndarray) -> np.ndarray:
        x = np.zeros((len(order), sides.shape[1]))
        if rank:
            x[bound] = solve_triangle(root[:rank, :rank], product(rotation[:, :rank].T, sides, job), job)
        return x

    return Solution(free, table, solve), pivots


def _by_elimination(matrix: Matrix, sides: np.ndarray, job: Job) -> Solution | None:
    """Gaussian elimination while the rows stay sparse, and QR on the rest. None if that leaves the rank in doubt."""
    left, steps, shifts = np.arange(matrix.shape[1]), [], []
    while 0 < matrix.nnz < FILLED_SHARE * matrix.shape[0] * matrix.shape[1]:
        job.tick()
        pivots = _independent_pivots(matrix)
        if len(pivots.row) <= FEW_PIVOTS * matrix.shape[0]:
            break
        # x = step @ (the variables that are left) + shift @ sides, and the rows that are left have `passed @ sides`.
        kept, others = np.setdiff1d(np.arange(len(left)), pivots.col), np.setdiff1d(np.arange(len(sides)), pivots.row)
        shift = Entries(pivots.col, pivots.row, 1 / pivots.data).sparse(len(left), len(sides))
        step = (sparse.eye_array(len(left), format="csr") - shift @ matrix)[:, kept]
        passed = (sparse.eye_array(len(sides), format="csr") - matrix @ shift)[others]
        matrix = _cancelled(matrix[others], step)
        if np.abs(matrix.data).max(initial=0) > MAX_GROWTH:
            return None
        left, live = left[kept], row_counts(matrix) > 0
        steps.append((step, shift, passed[live]))
        shifts.append(shift @ sides)
        matrix, sides = matrix[live], passed[live] @ sides
    (free, table, solve_rest), sizes = _by_reflections(matrix, sides, job)
    if ((UNCLEAR[0] < sizes) & (sizes < UNCLEAR[1])).any():
        return None
    for (step, _, _), shift in zip(reversed(steps), reversed(shifts), strict=True):
        check_size("the solutions of the equalities", len(shift), len(free))
        table = product(step, table, job)
        table[:, 0] += shift

    def solve(sides: np.ndarray) -> np.ndarray:
        shares = []  # of the pivots' variables
        for _, shift, passed in steps:
            pivots = np.flatnonzero(row_counts(shift))
            shares.append((pivots, product(shift[pivots], sides, job)))
            sides = product(passed, sides, job)
        x = solve_rest(sides)
        for (step, _, _), (pivots, share) in zip(reversed(steps), reversed(shares), strict=True):
            x = product(step, x, job)
            x[pivots] += share
        return x

    return Solution(left[free], table, solve)


def _independent_pivots(matrix: Matrix) -> Entries:
    """Large entries that add few others (Markowitz), of which none is in the column of an entry in another's row."""
    (m, n), (row, column, data) = matrix.shape, Entries.of(matrix)
    sizes = np.abs(data)
    fill = (row_counts(matrix)[row] - 1) * (np.bincount(column, minlength=n)[column] - 1)
    large = np.flatnonzero(sizes >= np.maximum(PIVOT_SHARE * maxima(row, sizes, m)[row], LEAST_PIVOT))
    ranked = large[np.lexsort((np.random.default_rng(m).random(len(large)), -sizes[large], fill[large]))]
    for line in (row, column):  # the best of each
        ranked = ranked[np.sort(np.unique(line[ranked], return_index=True)[1])]
    ranked = ranked[: (len(ranked) + 1) // 2]
    of_row, of_column = np.full(m, -1), np.full(n, -1)
    of_row[row[ranked]] = of_column[column[ranked]] = np.arange(len(ranked))
    one, other = of_row[row], of_column[column]
    chosen = np.delete(ranked, np.maximum(one, other)[(one >= 0) & (other >= 0) & (one != other)])
    return Entries(row[chosen], column[chosen], data[chosen])


def _cancelled(first: Matrix, second: Matrix) -> Matrix:
    """The product, without the entries that are only the rounding of their terms."""
    full = first @ second
    return sparse.csr_array(full.multiply(abs(full) > ULPS * (abs(first) @ abs(second))))


def least_squares(matrix: Matrix, targets: np.ndarray, job: Job) -> np.ndarray:
    """The shortest of the best solutions, for rows of about size 1. A sparse matrix is damped, and so less exact."""
    if isinstance(matrix, np.ndarray):
        if FACTOR_WORK * (matrix.size + targets.size) * min(matrix.shape) < BLOCK_WORK:
            return lstsq(matrix, targets, cond=NOISE, lapack_driver="gelsy", check_finite=False)[0]
        return job.aside(np.linalg.lstsq, matrix, targets, NOISE)[0]
    from scipy.sparse.linalg import splu

    (m, n), columns = matrix.shape, targets.reshape(len(targets), -1)
    system = [[DAMPING * sparse.eye_array(n), matrix.T], [matrix, -DAMPING * sparse.eye_array(m)]]
    factors, solution = job.aside(splu, sparse.block_array(system, format="csc")), np.empty((n, columns.shape[1]))
    for block in blocks(columns.shape[1], factors.nnz, 1, job):
        solution[:, block] = factors.solve(np.pad(columns[:, block], ((n, 0), (0, 0))))[:n]
    return solution.reshape(n, *targets.shape[1:])
