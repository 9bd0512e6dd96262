"""The constraints as one scaled system, and how much of a slack may be rounding."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from countwalk.errors import InputError
from countwalk.problems.polytope.algebra import factored, product
from countwalk.problems.polytope.inputs import System
from countwalk.problems.polytope.matrices import DENSE_SHARE, Entries, Matrix, as_dense, maxima, row_counts
from countwalk.problems.polytope.sizes import fitted_units
from countwalk.runtime.job import Job

NOISE = 1e-13  # relative: a few hundred roundings, which is what data that were themselves computed may carry
ULPS = 4 * np.finfo(float).eps
SCALING_ROUNDS = 2
MAX_GROWTH = 1e10  # of a unit over its variable's bounds, which must stay well above NOISE
FAINT = 1e-11  # of the largest in its row: a coefficient that the solver or a test of rank may take for zero
FELT = 1e-6  # the share of a row above which its faint terms cannot be ignored
RIDGE = 1e-6  # whitening magnifies rounding by up to 1 / RIDGE, below a linear program's tolerance


@dataclass(frozen=True, eq=False)
class Scaled:
    """`matrix @ u <= sides`, with equality from row `inequalities` on. The user's point is `scales * u`."""

    matrix: Matrix
    sides: np.ndarray
    inequalities: int
    scales: np.ndarray
    factors: np.ndarray  # by which the user's rows were multiplied
    box: np.ndarray  # the lower and upper limits on u that single rows set
    sources: np.ndarray  # each row's place among the user's: A, the lower bounds, the upper bounds, and A_eq
    exact: np.ndarray  # the rows whose slack has no rounding: one variable, a power of two, and a side that is a float
    lone: np.ndarray  # those of them that are bounds of a variable in no other row
    faint: Entries  # the magnitudes that are faint, of variables that need not be zero

    @cached_property
    def magnitudes(self) -> Matrix:
        return abs(self.matrix)

    @cached_property
    def general(self) -> np.ndarray:
        """The rows with several variables."""
        return row_counts(self.matrix) > 1

    def variables_in(self, rows: np.ndarray) -> np.ndarray:
        """From one mask to another."""
        return rows @ self.magnitudes > 0

    def rows_with(self, variables: np.ndarray) -> np.ndarray:
        return self.magnitudes @ variables > 0

    def check_faint_terms(self, sizes: np.ndarray, rows: np.ndarray | float) -> None:
        """Refuse the input if, for variables of these sizes, faint terms count beside the size given for each row."""
        row, column, magnitudes = self.faint
        if (np.bincount(row, magnitudes * sizes[column], len(self.sides)) > FELT * rows).any():
            raise InputError(
                "the polytope's variables differ too much in size for double precision: terms that matter in a "
                "constraint pass for rounding; rescale the variables to like sizes, or give the small ones tight bounds"
            )

    def noise(self, u: np.ndarray, shared: bool) -> np.ndarray:
        """The slack at u that is as good as zero. With `shared`, linked variables have the error of the largest."""
        linked = self.variables_in(self.general)
        sizes = np.where(linked & shared, np.abs(u[linked]).max(initial=0), np.abs(u))
        noise = self.magnitudes @ (np.where(linked, NOISE, ULPS) * sizes) + ULPS * np.abs(self.sides)
        return np.where(self.lone, 0, noise)


def scaled(system: System, job: Job) -> Scaled | None:
    """Equilibrate by powers of two, which is exact. None if one row alone cannot be met."""
    n, sides = len(system.low), np.concatenate([system.b, -system.low, system.high, system.b_eq])
    entries, equality = _stacked(system), np.arange(len(sides)) >= len(sides) - len(system.b_eq)
    counts = np.bincount(entries.row, minlength=len(sides))
    if (sides == -np.inf).any() or (np.where(equality, sides != 0, sides < 0) & (counts == 0)).any():
        return None
    job.tick()
    used = (counts > 0) & (sides < np.inf)
    sources, entries = np.flatnonzero(used), entries.rows(used)
    sides, single, equality = sides[used], counts[used] == 1, equality[used]
    box = _box(entries.rows(single), sides[single], equality[single], n)
    scales = _column_scales(entries.rows(~single), sides[~single], equality[~single], box, job)
    row, column, data = entries.row, entries.col, entries.data * scales[entries.col]
    sizes = maxima(row, np.abs(data), len(sides))
    factors = _inverse_power(sizes)
    data *= factors[row]
    job.tick()
    _, b, _, b_eq, low, high = system.given
    exact = single & (sizes * factors == 1) & (np.concatenate([b, -low, high, b_eq], dtype=object)[used] == sides)
    bounds = exact & ~equality & (sources >= len(b))
    linked = np.bincount(column[~bounds[row]], minlength=n) > 0
    lone = bounds & (np.bincount(row[linked[column]], minlength=len(sides)) == 0)
    is_faint = (np.abs(data) < FAINT) & (np.abs(box).max(axis=0) > 0)[column]
    faint = Entries(row[is_faint], column[is_faint], np.abs(data[is_faint]))
    matrix, inequalities = Entries(row, column, data).matrix(len(sides), n), int((~equality).sum())
    return Scaled(matrix, sides * factors, inequalities, scales, factors, box / scales, sources, exact, lone, faint)


def whitened(matrix: Matrix, job: Job) -> tuple[Matrix, Callable[[np.ndarray], np.ndarray]]:
    """A dense matrix with its columns made orthonormal, so that no skew misleads a linear program, and the way back."""
    if row_counts(matrix).sum() <= DENSE_SHARE * matrix.shape[0] * matrix.shape[1]:
        return matrix, lambda x: x
    matrix = as_dense(matrix)
    _, singular, directions = factored(job, np.linalg.svd, matrix, full_matrices=False)
    kept = singular > NOISE * singular[0]
    axes = directions[kept].T / np.maximum(singular[kept], RIDGE)
    return product(matrix, axes, job), lambda x: axes @ x


def _stacked(system: System) -> Entries:
    """The rows in the order of `Scaled.sources`."""
    (m, n), first, last = system.A.shape, Entries.of(system.A), Entries.of(system.A_eq)
    bounds = Entries(m + np.arange(2 * n), np.arange(2 * n) % n, np.repeat([-1.0, 1.0], n))
    return Entries(*map(np.concatenate, zip(first, bounds, last._replace(row=last.row + m + 2 * n), strict=True)))


def _box(singles: Entries, sides: np.ndarray, equality: np.ndarray, n: int) -> np.ndarray:
    """The lower and upper limits that the rows of one variable set."""
    reach, upper, limits = np.full((2, n), np.inf), (singles.data > 0).astype(int), sides / np.abs(singles.data)
    np.minimum.at(reach, (upper, singles.col), limits)
    np.minimum.at(reach, (1 - upper[equality], singles.col[equality]), -limits[equality])
    return reach * [[-1], [1]]


def _column_scales(entries: Entries, sides: np.ndarray, equality: np.ndarray, box: np.ndarray, job: Job) -> np.ndarray:
    """Bounds limit the growth of a unit: a tiny coefficient on a bounded variable is simply unimportant."""
    reach = np.abs(box).max(axis=0)
    scales = np.where((reach > 0) & (reach < 1), reach, 1)  # the rounds only grow units, so small ones start small
    scales, magnitudes = fitted_units(entries, sides, equality, box, scales, job), np.abs(entries.data)
    ceilings = np.maximum(reach, np.where(reach > 0, MAX_GROWTH * np.minimum(reach, 1 / MAX_GROWTH), 1))
    for _ in range(SCALING_ROUNDS):
        job.tick()
        current = magnitudes * scales[entries.col]
        current /= maxima(entries.row, current, len(sides))[entries.row]
        scales = np.minimum(scales * _inverse_power(maxima(entries.col, current, len(scales))), ceilings)
    return 1 / _inverse_power(scales)


def _inverse_power(sizes: np.ndarray) -> np.ndarray:
    """The power of two that brings each size into [1, 2), or 1 for zero."""
    return np.where(sizes > 0, np.ldexp(1.0, np.minimum(1 - np.frexp(sizes)[1], 1023)), 1.0)
